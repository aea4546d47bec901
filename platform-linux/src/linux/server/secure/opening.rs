//! The opening of a connection to the native port: its TLS handshake if it begins one, and then the
//! head of its HTTP request, until it is clear whether the core should have it.
//!
//! The core counts the connection from the start. So its limits for each address, its time for a
//! handshake, and its turns all apply here too.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use roomlet_core::ConnectionId;
use rustix::io::Errno;
use tokio::sync::mpsc::Sender;

use super::Secure;
use crate::linux::server::{Server, find};
use crate::linux::socket::Socket;
use crate::shares::Shares;
use crate::web::{Route, Visitor};

/// The first byte of a TLS hello.
const TLS_HANDSHAKE: u8 = 22;
/// So many connections may be in the middle of opening. Each can hold about 48 KiB.
const MAX_OPENINGS: usize = 1024;
/// A round spends this long on them, and then attends to the games.
const ROUND_TIME: Duration = Duration::from_millis(1);
const READ_BYTES: usize = 2 << 10;

pub(super) struct Openings {
    places: Shares<ConnectionId>,
    /// What each has sent so far after its handshake, by [`ConnectionId::slot`].
    inputs: HashMap<usize, Vec<u8>>,
}

enum Step {
    Unfinished,
    ToCore,
    Elsewhere(Sender<Visitor>),
}

impl Openings {
    pub fn new() -> Self {
        Self { places: Shares::new(MAX_OPENINGS), inputs: HashMap::new() }
    }

    /// Frees a connection's place, and returns the input that was kept for it.
    pub fn finish(&mut self, id: ConnectionId) -> Vec<u8> {
        let input = self.inputs.remove(&id.slot());
        input.inspect(|_| self.places.release(|&holder| holder == id)).unwrap_or_default()
    }
}

impl Server {
    pub(in crate::linux::server) fn open_connections(&mut self) {
        let mut spent = Duration::ZERO;
        while spent < ROUND_TIME
            && let Some(id) = self.inbound.next_opening()
        {
            if self.relay.may_read(id) && self.take_place(id) {
                let began = Instant::now();
                let input = self.advance(id);
                let took = began.elapsed();
                self.relay.charge_work(id, took);
                self.give_bytes(id, &mut { input });
                spent += took;
            }
        }
    }

    /// Returns false if the connection was turned away for lack of a place.
    fn take_place(&mut self, id: ConnectionId) -> bool {
        let Openings { places, inputs } = &mut self.secure.openings;
        if inputs.contains_key(&id.slot()) {
            return true;
        }
        let Some(peer) = find(&mut self.sockets, id).and_then(|socket| socket.peer()) else {
            self.relay.handle_error(id, &"it has hung up");
            return false;
        };
        inputs.insert(id.slot(), Vec::new());
        let evicted = places.admit(peer, id);
        if let Some(evicted) = evicted {
            self.relay.handle_refusal(evicted, &"Too many connections are opening at once.");
        }
        evicted != Some(id)
    }

    /// Reads a socket once. Returns the input to give the core, if the connection is now the core's.
    fn advance(&mut self, id: ConnectionId) -> Vec<u8> {
        let Some(socket) = find(&mut self.sockets, id) else {
            return Vec::new();
        };
        let step = self.secure.step(socket).and_then(|step| {
            socket.send_unsent(&self.epoll)?;
            Ok(step)
        });
        match step {
            Ok(Step::Unfinished) => self.inbound.requeue(socket),
            Ok(Step::ToCore) => {
                (socket.is_opening, socket.readable) = (false, true);
                self.inbound.requeue(socket);
                return self.secure.openings.finish(id);
            }
            Ok(Step::Elsewhere(server)) => self.hand_over(id, &server),
            Err(error) if error.kind() != ErrorKind::InvalidData => {
                self.relay.handle_error(id, &error);
            }
            Err(_) if self.secure.acceptor.as_ref().is_some_and(|it| !it.has_certificate()) => {
                self.relay.handle_refusal(id, &"The relay has no certificate yet.");
            }
            Err(error) => {
                self.relay.handle_refusal(id, &format_args!("Its TLS handshake failed: {error}."));
            }
        }
        Vec::new()
    }

    /// A visitor that finds its server's queue full is closed.
    fn hand_over(&mut self, id: ConnectionId, server: &Sender<Visitor>) {
        let input = self.secure.openings.finish(id);
        if let Some(socket) = self.sockets[id.slot()].take()
            && let Some(peer) = socket.peer()
        {
            let (fd, tls) = socket.unregister(&self.epoll);
            let tls = tls.map(|tls| tls.into_connection());
            let _ = server.try_send(Visitor { peer, socket: fd.into(), tls, input });
        }
        self.relay.handle_takeover(id);
    }
}

impl Secure {
    fn step(&mut self, socket: &mut Socket) -> io::Result<Step> {
        let input = self.openings.inputs.entry(socket.id.slot()).or_default();
        if let Some(acceptor) = &self.acceptor
            && socket.tls.is_none()
            && input.is_empty()
        {
            match socket.peek() {
                Ok(Some(TLS_HANDSHAKE)) => {
                    socket.tls = Some(Box::new(acceptor.accept().map_err(io::Error::other)?));
                }
                Err(Errno::AGAIN) => {
                    socket.readable = false;
                    return Ok(Step::Unfinished);
                }
                peeked => drop(peeked?),
            }
        }
        if socket.shake_hands()? {
            return Ok(Step::Unfinished);
        } else if self.site.is_empty() {
            return Ok(Step::ToCore);
        }
        let mut buffer = [0; READ_BYTES];
        let outcome = socket.read(&mut buffer);
        socket.note_readable(outcome, READ_BYTES);
        match outcome {
            // The core learns of the end by reading again.
            Ok(0) => return Ok(Step::ToCore),
            Err(Errno::AGAIN) => return Ok(Step::Unfinished),
            outcome => input.extend_from_slice(&buffer[..outcome?]),
        }
        Ok(match self.site.route(input) {
            Route::Unknown => Step::Unfinished,
            Route::Core => Step::ToCore,
            Route::Elsewhere(server) => Step::Elsewhere(server.clone()),
        })
    }
}
