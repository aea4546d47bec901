//! Runs batches and gives them back in order. They run on the I/O threads, or on the calling thread
//! if there are no I/O threads.

use std::collections::VecDeque;
use std::sync::{Arc, Barrier};
use std::thread::{self, JoinHandle, Thread};

use heapless::spsc::{Consumer, Producer, Queue};

use crate::linux::batch::Batch;

/// An I/O thread runs one batch while the core's thread fills the other.
pub(crate) const BATCHES_PER_THREAD: usize = 2;

struct Worker {
    thread: JoinHandle<()>,
    /// `None` ends the thread.
    to_run: Producer<'static, Option<Batch>>,
    done: Consumer<'static, Batch>,
}

pub(crate) struct Workers {
    threads: Vec<Worker>,
    /// The batches that have run and are not yet collected, when there are no I/O threads.
    done: VecDeque<Batch>,
    /// Batches go to the threads in rotation, so these counts say which thread is next.
    submitted: u64,
    collected: u64,
}

impl Workers {
    /// Starts `count` I/O threads. Only the calling thread may collect their batches.
    pub fn start(count: usize) -> std::io::Result<Self> {
        Ok(Self {
            threads: (0..count).map(|_| Worker::start()).collect::<Result<_, _>>()?,
            done: VecDeque::with_capacity(BATCHES_PER_THREAD),
            submitted: 0,
            collected: 0,
        })
    }

    /// How many batches can run at once.
    pub fn parallelism(&self) -> usize {
        self.threads.len().max(1)
    }

    pub fn submit(&mut self, mut batch: Batch) {
        let index = self.thread_for(self.submitted);
        self.submitted += 1;
        if let Some(worker) = self.threads.get_mut(index) {
            worker.give(Some(batch));
        } else {
            batch.run();
            self.done.push_back(batch);
        }
    }

    /// Waits for the oldest batch, if any is out. No call in a batch blocks, so the wait is short.
    pub fn collect(&mut self) -> Option<Batch> {
        if self.collected == self.submitted {
            return None;
        }
        let index = self.thread_for(self.collected);
        self.collected += 1;
        match self.threads.get_mut(index) {
            Some(worker) => Some(wait_for(&mut worker.done)),
            None => self.done.pop_front(),
        }
    }

    fn thread_for(&self, batch_number: u64) -> usize {
        (batch_number % self.parallelism() as u64) as usize
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        while self.collect().is_some() {}
        for mut worker in self.threads.drain(..) {
            worker.give(None);
            let _ = worker.thread.join();
        }
    }
}

impl Worker {
    fn start() -> std::io::Result<Self> {
        let ((to_run, mut inbox), (mut outbox, done)) = (channel::<Option<Batch>>(), channel());
        let (core, ready) = (thread::current(), Arc::new(Barrier::new(2)));
        let started = Arc::clone(&ready);
        let thread = thread::Builder::new().name("io".into()).spawn(move || {
            started.wait();
            while let Some(mut batch) = wait_for(&mut inbox) {
                batch.run();
                send_and_wake(&mut outbox, batch, &core);
            }
        })?;
        // The thread must have allocated its memory before the relay starts.
        ready.wait();
        Ok(Self { thread, to_run, done })
    }

    fn give(&mut self, batch: Option<Batch>) {
        send_and_wake(&mut self.to_run, batch, self.thread.thread());
    }
}

fn channel<T>() -> (Producer<'static, T>, Consumer<'static, T>) {
    Box::leak(Box::new(Queue::<T, { BATCHES_PER_THREAD + 1 }>::new())).split()
}

fn send_and_wake<T>(queue: &mut Producer<T>, item: T, to: &Thread) {
    assert!(queue.enqueue(item).is_ok(), "a queue fits all the batches of its thread");
    to.unpark();
}

fn wait_for<T>(queue: &mut Consumer<T>) -> T {
    loop {
        match queue.dequeue() {
            Some(item) => return item,
            None => thread::park(),
        }
    }
}
