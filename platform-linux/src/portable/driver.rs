//! Gives the core what the sockets have, and carries out its actions.

use std::collections::HashMap;
use std::task::Poll;

use roomlet_core::{Action, ConnectionId, MAX_DATAGRAM_BYTES, Protocol, Relay};
use tokio::io::ReadBuf;

use super::connection::Connection;
use super::events::{Event, Events};
use super::listener::Listener;
use crate::web::{Route, Site};

/// A socket is read once in a round, so that a busy one lets the others have their turn.
const READ_BYTES: usize = 8 << 10;
const WRITE_BYTES: usize = 64 << 10;
const DATAGRAMS_PER_ROUND: usize = 256;

/// A relay and its sockets.
pub(super) struct Driver {
    pub relay: Relay<'static>,
    pub events: Events,
    pub listeners: Vec<Listener>,
    pub site: Site,
    connections: HashMap<ConnectionId, Connection>,
    output: Vec<u8>,
}

impl Driver {
    pub fn new(
        relay: Relay<'static>,
        events: Events,
        listeners: Vec<Listener>,
        site: Site,
    ) -> Self {
        let (connections, output) = (HashMap::new(), vec![0; WRITE_BYTES]);
        Self { relay, events, listeners, site, connections, output }
    }

    pub fn handle(&mut self, event: Event) {
        match event {
            Event::Writable(id) => self.relay.handle_writable(id),
            Event::Readable(id) => self.read(id),
            Event::Datagrams(listener) => self.read_datagrams(listener),
            Event::Newcomers(listener) => self.accept(listener),
        }
    }

    pub fn carry_out_actions(&mut self) {
        while let Some(action) = self.relay.poll_action() {
            match action {
                Action::Write(id) => self.write(id),
                Action::SendDatagrams(id) => self.send_datagrams(id),
                Action::Read(id) => self.with(id, Connection::read_next_round),
                Action::Shutdown(id) => self.with(id, Connection::shut_output),
                Action::Close(id) => drop(self.connections.remove(&id)),
                _ => {}
            }
        }
    }

    /// A socket is gone before its connection if it has left with an HTTP request.
    fn with(&self, id: ConnectionId, act: fn(&Connection)) {
        self.connections.get(&id).map(act);
    }

    fn accept(&mut self, index: usize) {
        let listener = &self.listeners[index];
        if let Some((stream, peer)) = listener.accept()
            && let Some(id) = self.relay.handle_connect(listener.protocol, peer)
        {
            self.relay.set_udp_port(id, listener.address.port());
            let mut connection = Connection::new(id, (stream, peer.ip()), index, &self.events);
            let may_be_visitor = listener.protocol == Protocol::Native && !self.site.is_empty();
            connection.opening = may_be_visitor.then(Vec::new);
            connection.read_next_round();
            self.connections.insert(id, connection);
        }
    }

    fn read(&mut self, id: ConnectionId) {
        let Some(connection) = self.connections.get_mut(&id).filter(|_| self.relay.may_read(id))
        else {
            return;
        };
        let mut buffer = [0; READ_BYTES];
        match connection.read(&mut buffer) {
            Poll::Pending => {}
            Poll::Ready(Err(error)) => self.relay.handle_error(id, &error),
            Poll::Ready(Ok(0)) => self.relay.handle_end_of_input(id),
            Poll::Ready(Ok(len)) => {
                connection.read_next_round();
                match connection.opening.take() {
                    Some(earlier) => self.route(id, [&earlier, &buffer[..len]].concat()),
                    None => self.give_input(id, &mut buffer[..len]),
                }
            }
        }
    }

    /// Passes a new connection on, once its input shows who should answer it.
    fn route(&mut self, id: ConnectionId, mut input: Vec<u8>) {
        match self.site.route(&input) {
            Route::Unknown => {
                self.connections.entry(id).and_modify(|it| it.opening = Some(input));
            }
            Route::Core => self.give_input(id, &mut input),
            Route::Elsewhere(server) => {
                if let Some(Ok(visitor)) =
                    self.connections.remove(&id).map(|it| it.into_visitor(input))
                {
                    // A visitor that finds its server's queue full is closed.
                    let _ = server.try_send(visitor);
                }
                self.relay.handle_takeover(id);
            }
        }
    }

    fn give_input(&mut self, id: ConnectionId, bytes: &mut [u8]) {
        for step in bytes.chunks_mut(Relay::INPUT_STEP_BYTES) {
            self.relay.handle_input(id, step);
            self.flush_if_wanted();
        }
    }

    fn read_datagrams(&mut self, listener: usize) {
        let mut buffer = [0; MAX_DATAGRAM_BYTES];
        for _ in 0..DATAGRAMS_PER_ROUND {
            let mut buffer = ReadBuf::new(&mut buffer);
            let Some(from) = self.listeners[listener].receive(&mut buffer) else { return };
            self.relay.handle_datagram(from, buffer.filled_mut());
            self.flush_if_wanted();
        }
        self.listeners[listener].receive_next_round();
    }

    fn flush_if_wanted(&mut self) {
        if self.relay.wants_flush() {
            self.carry_out_actions();
        }
    }

    /// What the socket does not take stays in the core, which limits it.
    fn write(&mut self, id: ConnectionId) {
        let Some(connection) = self.connections.get_mut(&id) else { return };
        let len = self.relay.copy_output(id, &mut self.output);
        match connection.write(&self.output[..len]) {
            // The next write then either goes on, or arranges for an event.
            Poll::Ready(Ok(written)) => {
                if self.relay.confirm_output(id, written) {
                    self.relay.handle_writable(id);
                }
            }
            // The peer's last input may be unread, and a read finds the error after that.
            Poll::Ready(Err(_)) | Poll::Pending => drop(self.relay.confirm_output(id, 0)),
        }
    }

    fn send_datagrams(&mut self, id: ConnectionId) {
        let listener = self.connections.get(&id).map(|it| &self.listeners[it.listener]);
        let mut buffer = [0; MAX_DATAGRAM_BYTES];
        while let Some((len, to)) = self.relay.take_datagram(id, &mut buffer) {
            listener.inspect(|listener| listener.send(&buffer[..len], to));
        }
    }
}
