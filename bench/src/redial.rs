//! When robots whose links have dropped try again. They wait as the real clients do.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::net::SocketAddr;

const FIRST_WAIT_US: u64 = 25_000;
const LAST_WAIT_US: u64 = 2_000_000;

pub struct Redials {
    pub server: SocketAddr,
    /// Times and robots.
    due: BinaryHeap<Reverse<(u64, usize)>>,
    /// Each robot's next wait, once it has dropped.
    waits_us: HashMap<usize, u64>,
}

impl Redials {
    pub fn new(server: SocketAddr) -> Self {
        Self { server, due: BinaryHeap::new(), waits_us: HashMap::new() }
    }

    pub fn add(&mut self, robot: usize, now_us: u64) {
        let wait_us = self.waits_us.entry(robot).or_insert(FIRST_WAIT_US);
        self.due.push(Reverse((now_us + fastrand::u64(*wait_us / 2..*wait_us), robot)));
        *wait_us = LAST_WAIT_US.min(*wait_us * 2);
    }

    pub fn due_us(&self) -> Option<u64> {
        self.due.peek().map(|&Reverse((due_us, _))| due_us)
    }

    pub fn take(&mut self, now_us: u64) -> Option<usize> {
        self.due_us().filter(|&due_us| due_us <= now_us)?;
        self.due.pop().map(|Reverse((_, robot))| robot)
    }

    pub fn robots_dropped(&self) -> usize {
        self.waits_us.len()
    }
}
