//! What the sockets have become ready for. A socket that would block is left with a waker, which
//! reports it here. So the loop owns every socket, and waits for no single one.

use std::sync::Arc;
use std::task::{Wake, Waker};

use roomlet_core::ConnectionId;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

#[derive(Clone, Copy)]
pub(super) enum Event {
    Writable(ConnectionId),
    Readable(ConnectionId),
    /// These two have the index of a listener.
    Datagrams(usize),
    Newcomers(usize),
}

/// The queue needs no bound, since a socket reports itself once for each time that it is tried.
pub(super) struct Events {
    sender: UnboundedSender<Event>,
    receiver: UnboundedReceiver<Event>,
}

struct Report(Event, UnboundedSender<Event>);

impl Wake for Report {
    fn wake(self: Arc<Self>) {
        // The loop may have ended.
        let _ = self.1.send(self.0);
    }
}

impl Events {
    pub fn new() -> Self {
        let (sender, receiver) = unbounded_channel();
        Self { sender, receiver }
    }

    pub fn waker(&self, event: Event) -> Waker {
        Arc::new(Report(event, self.sender.clone())).into()
    }

    /// Waits for events, and adds them all to `events`.
    pub async fn wait(&mut self, events: &mut Vec<Event>) {
        self.receiver.recv_many(events, usize::MAX).await;
        // The core drops a datagram that is ahead of its stream, and those who left free their
        // slots for those who arrive.
        events.sort_by_key(|event| matches!(event, Event::Datagrams(_) | Event::Newcomers(_)));
    }
}
