//! A player's socket. No call here waits: one that cannot go on arranges for an event instead.

use std::io;
use std::net::{IpAddr, Shutdown};
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use roomlet_core::ConnectionId;
use socket2::SockRef;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

use super::events::{Event, Events};
use crate::Visitor;

pub(super) struct Connection {
    stream: TcpStream,
    peer: IpAddr,
    /// The index of the listener that accepted it.
    pub listener: usize,
    /// Its input so far, while it has yet to be decided if that is for the core.
    pub opening: Option<Vec<u8>>,
    readable: Waker,
    writable: Waker,
}

impl Connection {
    pub fn new(
        id: ConnectionId,
        (stream, peer): (TcpStream, IpAddr),
        listener: usize,
        events: &Events,
    ) -> Self {
        let [readable, writable] =
            [Event::Readable, Event::Writable].map(|it| events.waker(it(id)));
        Self { stream, peer, listener, opening: None, readable, writable }
    }

    pub fn read_next_round(&self) {
        self.readable.wake_by_ref();
    }

    pub fn read(&mut self, buffer: &mut [u8]) -> Poll<io::Result<usize>> {
        let (context, mut buffer) =
            (&mut Context::from_waker(&self.readable), ReadBuf::new(buffer));
        Pin::new(&mut self.stream)
            .poll_read(context, &mut buffer)
            .map_ok(|()| buffer.filled().len())
    }

    pub fn write(&mut self, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(&mut Context::from_waker(&self.writable), bytes)
    }

    /// If this fails the socket is broken, which a read finds.
    pub fn shut_output(&self) {
        let _ = SockRef::from(&self.stream).shutdown(Shutdown::Write);
    }

    pub fn into_visitor(self, input: Vec<u8>) -> io::Result<Visitor> {
        Ok(Visitor { peer: self.peer, socket: self.stream.into_std()?, tls: None, input })
    }
}
