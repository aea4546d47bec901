//! WebTransport, a browser's path for datagrams. It runs in the relay's loop, on the UDP ports.
//!
//! | File | Its job |
//! |---|---|
//! | `packets` | Tells QUIC's packets from the core's datagrams, and sends them. |
//! | `budget` | The time that a round may spend on them. |
//! | `identity` | The certificate, and QUIC's settings. |
//! | `session`, `http3` | One browser's connection, and what is said on it before datagrams flow. |

mod budget;
mod http3;
mod identity;
mod packets;
mod session;

use std::collections::{BTreeSet, HashMap};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use quinn_proto::{
    ConnectionEvent, ConnectionHandle, DatagramEvent, Endpoint, EndpointConfig, EndpointEvent,
    Incoming, VarInt,
};
use roomlet_core::{ConnectionId, MAX_DATAGRAM_BYTES, Relay};

use crate::Error;
use crate::linux::udp::Source;
use crate::shares::Shares;
use budget::{Budget, Payer};
use identity::Identity;
pub(crate) use packets::may_be_quic;
use packets::{Ids, Outgoing};
use session::Session;

/// A stranger keeps its place for all of this time unless it shows a key, even if it hangs up. So the
/// places also limit how many handshakes one address can cause.
const STRANGER_TIME: Duration = Duration::from_secs(10);
const MAX_STRANGERS: usize = 256;
const MAX_STRANGERS_PER_ADDRESS: usize = 32;
/// A connection is charged this for the handshake of a session that claims its path.
const HANDSHAKE_WORK: Duration = Duration::from_millis(1);
const H3_NO_ERROR: VarInt = VarInt::from_u32(0x100);

pub(crate) struct WebTransport {
    endpoint: Endpoint,
    identity: Identity,
    sessions: HashMap<ConnectionHandle, Box<Session>>,
    /// The session of each connection that has one, by [`ConnectionId::slot`].
    claimed: HashMap<usize, ConnectionHandle>,
    strangers: Shares<ConnectionHandle>,
    timers: BTreeSet<(Instant, ConnectionHandle)>,
    /// The sessions that may have something to send.
    touched: Vec<ConnectionHandle>,
    outgoing: Outgoing,
    budget: Budget,
}

impl WebTransport {
    pub fn start(relay: &mut Relay, date: Duration) -> Result<Self, Error> {
        let identity = Identity::new(date).map_err(Error::unexpected)?;
        relay.offer_webtransport(identity.hash);
        let mut config = EndpointConfig::default();
        config.cid_generator(|| Box::new(Ids)).supported_versions(vec![1]);
        Ok(Self {
            endpoint: Endpoint::new(config.into(), Some(Arc::clone(&identity.config)), false, None),
            identity,
            sessions: HashMap::new(),
            claimed: HashMap::new(),
            strangers: Shares::new(MAX_STRANGERS),
            timers: BTreeSet::new(),
            touched: Vec::new(),
            outgoing: Outgoing::new(),
            budget: Budget::default(),
        })
    }

    /// Replaces the certificate if it is due. Sessions that are open go on.
    pub fn begin_round(&mut self, relay: &mut Relay, date: Duration) {
        self.budget.begin_round();
        if !self.identity.is_fresh(date)
            && let Ok(identity) = Identity::new(date)
        {
            relay.offer_webtransport(identity.hash);
            self.endpoint.set_server_config(Some(Arc::clone(&identity.config)));
            self.identity = identity;
        }
    }

    /// Takes a packet that came to `source`, and gives the relay the datagrams in it. A packet is
    /// dropped if its sender has had its time for this round, as the network might have dropped it.
    pub fn receive(&mut self, relay: &mut Relay, source: Source, from: SocketAddr, packet: &[u8]) {
        if packets::is_of_handshake(packet) && self.budget.is_spent(Payer::Strangers) {
            return;
        }
        let (now, local, buffer) =
            (Instant::now(), Some(source.address), &mut self.outgoing.buffer);
        match self.endpoint.handle(now, from, local, None, packet.into(), buffer) {
            Some(DatagramEvent::NewConnection(incoming)) => self.admit(now, source, incoming),
            Some(DatagramEvent::Response(transmit)) => self.outgoing.push(source, &transmit),
            Some(DatagramEvent::ConnectionEvent(handle, event)) => {
                return self.receive_in_session(relay, now, handle, event);
            }
            None => {}
        }
        self.budget.spend(Payer::Strangers, now.elapsed());
    }

    /// Queues a datagram, which is lost if the connection has no session.
    pub fn send(&mut self, id: ConnectionId, datagram: &[u8]) {
        if let Some(&handle) = self.claimed.get(&id.slot())
            && let Some(session) = self.touch(handle)
        {
            session.send_datagram(datagram);
        }
    }

    /// Ends a connection's session, if it has one.
    pub fn close(&mut self, id: ConnectionId) {
        if let Some(handle) = self.claimed.remove(&id.slot()) {
            self.end(handle);
        }
    }

    /// Runs the timers that are due, and sends all that the sessions have.
    pub fn end_round(&mut self) {
        let now = Instant::now();
        while let Some(&(at, handle)) = self.timers.first().filter(|&&(at, _)| at <= now) {
            self.timers.remove(&(at, handle));
            if let Some(session) = self.touch(handle) {
                session.wakes_at = None;
                session.quic.handle_timeout(now);
            }
        }
        while let Some(handle) = self.touched.pop() {
            self.drive(now, handle);
        }
        self.outgoing.flush();
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.timers.first().map(|&(at, _)| at)
    }

    /// A packet's source can be forged, so a client first proves its address by answering a retry.
    fn admit(&mut self, now: Instant, source: Source, incoming: Incoming) {
        let (address, buffer) = (incoming.remote_address().ip(), &mut self.outgoing.buffer);
        let answer = if self.strangers.count(address) >= MAX_STRANGERS_PER_ADDRESS {
            return self.endpoint.ignore(incoming);
        } else if !incoming.remote_address_validated() {
            let retry = self.endpoint.retry(incoming, buffer);
            retry.map_err(|error| self.endpoint.ignore(error.into_incoming())).ok()
        } else {
            match self.endpoint.accept(incoming, now, buffer, None) {
                Ok((handle, quic)) => {
                    let session = Session::new(quic, source, now + STRANGER_TIME);
                    self.sessions.insert(handle, Box::new(session));
                    self.touch(handle);
                    if let Some(evicted) = self.strangers.admit(address, handle) {
                        self.end(evicted);
                    }
                    None
                }
                Err(error) => error.response,
            }
        };
        if let Some(transmit) = answer {
            self.outgoing.push(source, &transmit);
        }
    }

    fn receive_in_session(
        &mut self,
        relay: &mut Relay,
        began: Instant,
        handle: ConnectionHandle,
        packet: ConnectionEvent,
    ) {
        let payer = self.sessions.get(&handle).map_or(Payer::Strangers, |session| session.payer);
        if !self.budget.is_spent(payer)
            && let Some(session) = self.touch(handle)
        {
            session.receive(packet);
            // The core charges for its own part.
            self.budget.spend(payer, began.elapsed());
            self.deliver(relay, handle);
        }
    }

    fn deliver(&mut self, relay: &mut Relay, handle: ConnectionHandle) {
        let mut buffer = [0; MAX_DATAGRAM_BYTES];
        while let Some(session) = self.sessions.get_mut(&handle)
            && let Some(datagram) = session.take_datagram(&mut buffer)
        {
            if let Some(id) = session.owner {
                relay.handle_webtransport_datagram(id, datagram);
            } else if let Some(id) = relay.check_webtransport_claim(datagram) {
                (session.owner, session.ends_at) = (Some(id), None);
                session.payer = Payer::of_player(session.quic.remote_address().ip());
                self.strangers.release(|&stranger| stranger == handle);
                self.close(id);
                self.claimed.insert(id.slot(), handle);
                relay.charge_work(id, HANDSHAKE_WORK);
            }
        }
    }

    fn end(&mut self, handle: ConnectionHandle) {
        if let Some(session) = self.touch(handle) {
            session.ends_at = Some(Instant::now());
        }
    }

    /// Returns a session, and has the end of the round attend to it.
    fn touch(&mut self, handle: ConnectionHandle) -> Option<&mut Session> {
        let session = self.sessions.get_mut(&handle)?;
        if !std::mem::replace(&mut session.is_touched, true) {
            self.touched.push(handle);
        }
        Some(session)
    }

    fn drive(&mut self, now: Instant, handle: ConnectionHandle) {
        let Some(session) = self.sessions.get_mut(&handle) else {
            return;
        };
        session.is_touched = false;
        // The endpoint hears that a session is drained only when it is forgotten, so that it does
        // not give the handle to another.
        while let Some(event) = session.quic.poll_endpoint_events() {
            if !event.is_drained()
                && let Some(answer) = self.endpoint.handle_event(handle, event)
            {
                session.quic.handle_event(answer);
            }
        }
        let has_ended = session.has_ended(now);
        if has_ended {
            session.quic.close(now, H3_NO_ERROR, Bytes::new());
        }
        while let Some(transmit) = session.quic.poll_transmit(now, 1, &mut self.outgoing.buffer) {
            self.outgoing.push(session.source, &transmit);
        }
        // Each packet moves the deadline on. Waking early does no harm, so a timer is only brought forward.
        let deadline = session.next_deadline().into_iter().chain(session.wakes_at).min();
        let deadline = deadline.filter(|_| !has_ended);
        if deadline != session.wakes_at {
            if let Some(at) = std::mem::replace(&mut session.wakes_at, deadline) {
                self.timers.remove(&(at, handle));
            }
            self.timers.extend(deadline.map(|at| (at, handle)));
        }
        if has_ended {
            self.forget(handle);
        }
    }

    fn forget(&mut self, handle: ConnectionHandle) {
        self.endpoint.handle_event(handle, EndpointEvent::drained());
        match self.sessions.remove(&handle).and_then(|session| session.owner) {
            Some(id) if self.claimed.get(&id.slot()) == Some(&handle) => {
                self.claimed.remove(&id.slot());
            }
            Some(_) => {}
            None => self.strangers.release(|&stranger| stranger == handle),
        }
    }
}
