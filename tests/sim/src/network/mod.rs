//! A platform made of vectors. It checks the core's side of the platform's contract as it goes.

pub(crate) mod restart;

use std::collections::{HashSet, VecDeque};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use roomlet_core::{
    Action, BLOCK_BYTES, ConnectionId, Limits, MAX_DATAGRAM_BYTES, Protocol, Relay, Stats, Storage,
};

pub(crate) const CONNECTIONS: usize = 48;

pub type Memory = Storage<CONNECTIONS, 4096, 8192>;
/// What the Linux platform has with its default flags.
type FullMemory = Storage<8448, { (32 << 20) / BLOCK_BYTES }, { 64 << 10 }>;

/// A step reads so much from one socket, and takes so many datagrams, as the Linux platform does.
const READ_BYTES: usize = 16 << 10;
const DATAGRAMS_PER_STEP: usize = 256;

/// The memory for [`Network::full_size`].
pub struct FullSize(Box<FullMemory>);

impl Default for FullSize {
    fn default() -> Self {
        // It passes through a stack on its way to the heap, and a test's own is too small.
        let thread = std::thread::Builder::new().stack_size(4 * size_of::<FullMemory>());
        Self(thread.spawn(Box::default).unwrap().join().unwrap())
    }
}

/// One simulated socket.
pub struct Link {
    pub id: Option<ConnectionId>,
    /// Bytes that the relay wrote and the client has not taken.
    pub received: Vec<u8>,
    /// Bytes that the client sent and the relay has refused to read, and whether its end follows them.
    pub unread: VecDeque<u8>,
    has_hung_up: bool,
    /// Datagrams that the relay sent for it, with where to.
    pub datagrams: Vec<(SocketAddr, Vec<u8>)>,
    /// How many more bytes the socket takes.
    window: usize,
    /// Whether the relay has output that the socket would not take.
    pub(crate) blocked: bool,
    /// Whether the client would see the end of the stream.
    pub ended: bool,
    pub closed: bool,
}

impl Link {
    pub fn window(&self) -> usize {
        self.window
    }
}

pub struct Network<'a> {
    pub relay: Relay<'a>,
    pub now: Duration,
    pub links: Vec<Link>,
    pub write_buffer: Vec<u8>,
    /// Where new connections come from.
    pub address: IpAddr,
    /// By a connection's slot, the link that had it last.
    by_slot: Vec<usize>,
    /// Blocked links whose windows have opened since.
    writable: Vec<usize>,
    /// Links that the relay has said to read again.
    readable: Vec<usize>,
    /// Whether the relay works only in [`Self::step`]. Otherwise each call runs it until it is idle.
    pub is_stepped: bool,
    datagrams: Vec<(SocketAddr, Vec<u8>)>,
}

impl<'a> Network<'a> {
    /// The relay does no gathering, so that output is there at once however little time passes.
    pub fn new(memory: &'a mut Memory, mut limits: Limits) -> Self {
        limits.gather_time = Duration::ZERO;
        Self::gathering(memory, limits)
    }

    /// A platform that never makes a sender wait, with no gathering either.
    pub fn without_backpressure(memory: &'a mut Memory, mut limits: Limits) -> Self {
        limits.gather_time = Duration::ZERO;
        Self::seeded(memory, limits, [1; 32])
    }

    pub fn gathering(memory: &'a mut Memory, mut limits: Limits) -> Self {
        limits.backpressure = true;
        Self::seeded(memory, limits, [1; 32])
    }

    /// A relay of the size that the Linux platform gives it, with no gathering.
    pub fn full_size(memory: &'a mut FullSize, mut limits: Limits) -> Self {
        (limits.gather_time, limits.backpressure) = (Duration::ZERO, true);
        limits.spare_connections += limits.max_players;
        let mut network = Self::seeded(&mut memory.0, limits, [1; 32]);
        network.write_buffer = vec![0; 320 << 10];
        network
    }

    pub fn seeded<const C: usize, const B: usize, const F: usize>(
        memory: &'a mut Storage<C, B, F>,
        mut limits: Limits,
        seed: [u8; 32],
    ) -> Self {
        limits.udp = true;
        Self {
            relay: Relay::new(memory, limits, seed),
            now: Duration::ZERO,
            links: Vec::new(),
            by_slot: vec![0; C],
            writable: Vec::new(),
            readable: Vec::new(),
            is_stepped: false,
            datagrams: Vec::new(),
            address: Ipv4Addr::LOCALHOST.into(),
            write_buffer: vec![0; 16 << 10],
        }
    }

    pub fn connect(&mut self, protocol: Protocol) -> usize {
        let link = self.links.len();
        let id = self.relay.handle_connect(protocol, (self.address, link as u16).into());
        id.inspect(|id| self.by_slot[id.slot()] = link);
        self.links.push(Link {
            id,
            received: Vec::new(),
            unread: VecDeque::new(),
            has_hung_up: false,
            datagrams: Vec::new(),
            window: usize::MAX,
            blocked: false,
            ended: id.is_none(),
            closed: id.is_none(),
        });
        self.flush();
        link
    }

    pub fn send(&mut self, link: usize, bytes: &[u8]) {
        if self.links[link].unread.is_empty() {
            self.readable.push(link);
        }
        self.links[link].unread.extend(bytes);
        if !self.is_stepped {
            self.read_all();
        }
        self.flush();
    }

    fn read_all(&mut self) {
        for link in std::mem::take(&mut self.readable) {
            if let Some(id) = self.links[link].id {
                self.read(link, id);
            }
        }
    }

    /// Gives the relay one read of a link's input, if it wants that.
    fn read(&mut self, link: usize, id: ConnectionId) {
        if !self.links[link].closed && !self.relay.may_read(id) {
            return;
        }
        let unread = &mut self.links[link].unread;
        let mut bytes: Vec<u8> = unread.drain(..unread.len().min(READ_BYTES)).collect();
        let is_drained = unread.is_empty();
        for step in bytes.chunks_mut(Relay::INPUT_STEP_BYTES) {
            self.relay.handle_input(id, step);
            if self.relay.wants_flush() {
                self.run_round();
                self.report_writable();
            }
        }
        if !is_drained {
            self.readable.push(link);
        } else if self.links[link].has_hung_up {
            self.relay.handle_end_of_input(id);
        }
    }

    pub fn send_without_flush(&mut self, link: usize, bytes: &[u8]) {
        if let Some(id) = self.links[link].id {
            self.relay.handle_input(id, &mut bytes.to_vec());
        }
    }

    pub fn send_datagram(&mut self, from: SocketAddr, bytes: &[u8]) {
        if self.is_stepped {
            return self.datagrams.push((from, bytes.to_vec()));
        }
        self.relay.handle_datagram(from, &mut bytes.to_vec());
        self.flush();
    }

    pub fn has_space_for_datagram(&self) -> bool {
        self.datagrams.len() < DATAGRAMS_PER_STEP
    }

    /// All the work that the relay has counted.
    pub fn work(&self) -> Duration {
        Duration::from_nanos(self.relay.audit_work())
    }

    /// Runs one round.
    pub fn step(&mut self) {
        self.relay.handle_time(self.now);
        self.report_writable();
        self.read_all();
        for (from, mut bytes) in std::mem::take(&mut self.datagrams) {
            self.relay.handle_datagram(from, &mut bytes);
        }
        self.run_round();
    }

    pub fn hang_up(&mut self, link: usize) {
        self.links[link].has_hung_up = true;
        if self.links[link].unread.is_empty() {
            self.call(link, |relay, id| relay.handle_end_of_input(id));
        }
    }

    pub fn reset(&mut self, link: usize) {
        self.call(link, |relay, id| relay.handle_error(id, &"reset"));
    }

    pub fn set_window(&mut self, link: usize, bytes: usize) {
        self.links[link].window = bytes;
        if self.links[link].blocked && bytes > 0 {
            self.writable.push(link);
        }
        self.flush();
    }

    pub fn take(&mut self, link: usize) -> Vec<u8> {
        std::mem::take(&mut self.links[link].received)
    }

    /// Lets time pass, waking the relay only when it asked to be woken.
    pub fn wait(&mut self, time: Duration) {
        let end = self.now + time;
        while self.now < end {
            let deadline = self.relay.poll_deadline();
            assert!(deadline.is_none_or(|deadline| deadline > self.now), "the platform would spin");
            self.now = deadline.map_or(end, |deadline| deadline.min(end));
            self.relay.handle_time(self.now);
            self.flush();
        }
    }

    /// Waits until no output is being gathered.
    pub fn wait_for_output(&mut self) {
        while !self.relay.poll_pause().is_zero() {
            self.wait(self.relay.poll_pause());
        }
    }

    /// Ends every connection, and checks that the relay is left as it began.
    pub fn assert_winds_down(mut self) {
        for link in 0..self.links.len() {
            self.hang_up(link);
        }
        self.audit();
        self.wait(Duration::from_secs(3600));
        assert!(self.links.iter().all(|link| link.closed), "a socket was never closed");
        assert_eq!(self.relay.stats(), Stats::default());
        assert_eq!(self.relay.poll_deadline(), None);
    }

    /// Closed links keep their id, so these calls also try stale ones.
    fn call(&mut self, link: usize, call: impl FnOnce(&mut Relay, ConnectionId)) {
        if let Some(id) = self.links[link].id {
            call(&mut self.relay, id);
            self.flush();
        }
    }

    /// Runs rounds, in no time, until the relay has nothing left to do now.
    pub fn flush(&mut self) {
        if self.is_stepped {
            return;
        }
        for round in 0.. {
            assert!(round < 1_000_000, "the platform would spin");
            self.run_round();
            if self.relay.poll_deadline().is_some_and(|deadline| deadline <= self.now) {
                self.relay.handle_time(self.now);
            } else if self.writable.is_empty() && self.readable.is_empty() {
                return;
            }
            self.report_writable();
            self.read_all();
        }
    }

    fn report_writable(&mut self) {
        for link in self.writable.drain(..) {
            self.links[link].blocked = false;
            self.relay.handle_writable(self.links[link].id.unwrap());
        }
    }

    fn run_round(&mut self) {
        let mut written = HashSet::new();
        while let Some(action) = self.relay.poll_action() {
            let (Action::Write(id)
            | Action::SendDatagrams(id)
            | Action::Read(id)
            | Action::Shutdown(id)
            | Action::Close(id)) = action
            else {
                panic!("{action:?}")
            };
            let link = &mut self.links[self.by_slot[id.slot()]];
            assert_eq!(link.id, Some(id), "an action for a connection that is gone");
            assert!(!link.closed, "{action:?} after the close");
            match action {
                Action::Write(_) => {
                    assert!(!link.ended && !link.blocked, "a write that the socket cannot take");
                    assert!(written.insert(id), "two writes in one round");
                    let count = self.relay.copy_output(id, &mut self.write_buffer).min(link.window);
                    link.window -= count;
                    link.received.extend(&self.write_buffer[..count]);
                    link.blocked = self.relay.confirm_output(id, count);
                    if link.blocked && link.window > 0 {
                        self.writable.push(self.by_slot[id.slot()]);
                    }
                }
                Action::SendDatagrams(_) => {
                    assert!(!link.ended, "a datagram after the end");
                    let mut buffer = [0; MAX_DATAGRAM_BYTES];
                    while let Some((len, to)) = self.relay.take_datagram(id, &mut buffer) {
                        link.datagrams.push((to, buffer[..len].to_vec()));
                    }
                }
                Action::Read(_) => self.readable.push(self.by_slot[id.slot()]),
                Action::Shutdown(_) => link.ended = true,
                Action::Close(_) => (link.ended, link.closed) = (true, true),
                _ => unreachable!(),
            }
        }
        assert!(self.relay.stats().pool_used_bytes <= self.relay.limits().pool_bytes);
    }

    /// Checks that every used block has an owner, and that every player is counted.
    pub fn audit(&self) {
        let unowned = self.relay.audit_unowned_blocks();
        assert!(unowned.abs() < 0.01, "{unowned} blocks have no owner");
        assert!(self.relay.audit_census(), "the metrics have lost count of the players");
    }
}
