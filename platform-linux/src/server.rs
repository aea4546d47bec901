//! The event loop. Each round waits, reads, accepts, and then writes once to each connection.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use nix::sys::signalfd::SignalFd;
use roomlet_core::{Action, BLOCK_BYTES, ConnectionId, Limits, Protocol, Relay, Storage};
use rustix::buffer::spare_capacity;
use rustix::event::Timespec;
use rustix::event::epoll::{self, Event, EventData, EventFlags};
use rustix::io::Errno;
use static_cell::ConstStaticCell;

use crate::listener::Listener;
use crate::options::Size;
use crate::socket::{Cause, Socket};
use crate::{Error, Options, demo, process};

pub(crate) const MAX_PLAYERS: usize = 16_384;
/// Linux refuses to start a program whose statics exceed the machine's memory, even untouched.
pub(crate) const MAX_POOL_BYTES: usize = 256 << 20;
const MAX_CONNECTIONS: usize = MAX_PLAYERS + Limits::SPARE_CONNECTIONS;
const MAX_FRAME_BYTES: usize = 64 << 10;

/// What one connection may have read in a round before the others get their turn.
const READ_BYTES: usize = 64 << 10;
/// What a round reads before it turns to writing, and so what one write must be able to carry.
const ROUND_BYTES: usize = 256 << 10;
const ACCEPTS_PER_ROUND: usize = 64;
const EVENTS_PER_ROUND: usize = 1024;

/// Connections use tokens without the top bit.
const FIRST_LISTENER: u64 = 1 << 63;
const SIGNALS: u64 = u64::MAX;

static STORAGE: ConstStaticCell<
    Storage<MAX_CONNECTIONS, { MAX_POOL_BYTES / BLOCK_BYTES }, MAX_FRAME_BYTES>,
> = ConstStaticCell::new(Storage::new());

/// A relay on its sockets.
pub struct Server {
    relay: Relay<'static>,
    epoll: OwnedFd,
    _signals: SignalFd,
    listeners: Vec<Listener>,
    /// Indexed by [`ConnectionId::slot`].
    sockets: Vec<Option<Socket>>,
    /// Sockets with input left to read. Epoll will not report them again.
    readable: VecDeque<ConnectionId>,
    events: Vec<Event>,
    input: Vec<u8>,
    output: Vec<u8>,
    started: Instant,
}

impl Server {
    /// Opens the ports, and takes all the memory that the relay will use.
    ///
    /// It blocks SIGINT and SIGTERM on this thread, so call it before starting others.
    pub fn start(options: Options) -> Result<Self, Error> {
        let epoll = epoll::create(epoll::CreateFlags::CLOEXEC)?;
        let signals = process::stop_signals()?;
        epoll::add(&epoll, &signals, EventData::new_u64(SIGNALS), EventFlags::IN)?;
        let mut listeners = Vec::new();
        for (token, &(protocol, address)) in (FIRST_LISTENER..).zip(&options.ports) {
            let listener = Listener::open(protocol, address, &options.keepalive)?;
            epoll::add(
                &epoll,
                &listener,
                EventData::new_u64(token),
                EventFlags::IN | EventFlags::ET,
            )?;
            listeners.push(listener);
        }

        let storage = STORAGE.try_take().ok_or(Error::AlreadyStarted)?;
        let mut relay = Relay::new(storage, options.limits, process::random_seed()?);
        if options.demo {
            relay.set_pages(demo::PAGES);
        }
        let connections = relay.limits().max_connections();
        process::allow_connections(connections)?;
        let server = Self {
            relay,
            epoll,
            _signals: signals,
            listeners,
            sockets: Vec::with_capacity(connections),
            readable: VecDeque::with_capacity(connections),
            events: Vec::with_capacity(EVENTS_PER_ROUND),
            input: vec![0; READ_BYTES],
            output: vec![0; ROUND_BYTES + READ_BYTES],
            started: Instant::now(),
        };
        server.log_start(options.demo);
        Ok(server)
    }

    /// Where it listens, which tells the port that a 0 became.
    pub fn addresses(&self) -> impl Iterator<Item = (Protocol, SocketAddr)> {
        self.listeners.iter().map(|listener| (listener.protocol, listener.address))
    }

    /// Serves until SIGINT or SIGTERM, and then closes every connection.
    pub fn run(mut self) -> Result<(), Error> {
        loop {
            self.wait()?;
            let now = self.started.elapsed();
            self.relay.handle_time(now);
            let stopping = self.note_events();
            // Reading comes first, so that those who left make room for those who arrive.
            self.read();
            self.accept(now);
            self.carry_out_actions();
            if stopping {
                log::info!("stopping, with {} players connected", self.relay.stats().players);
                return Ok(());
            }
        }
    }

    fn wait(&mut self) -> Result<(), Error> {
        let unread = (!self.readable.is_empty()).then_some(Duration::ZERO);
        let accepts = self.listeners.iter().filter_map(|listener| listener.due);
        let deadline = accepts.chain(unread).chain(self.relay.poll_deadline()).min();
        let timeout = deadline.map(|deadline| deadline.saturating_sub(self.started.elapsed()));
        let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
        self.events.clear();
        match epoll::wait(&self.epoll, spare_capacity(&mut self.events), timeout.as_ref()) {
            Ok(_) | Err(Errno::INTR) => Ok(()),
            Err(errno) => Err(errno.into()),
        }
    }

    /// Returns whether a signal asked the relay to stop.
    fn note_events(&mut self) -> bool {
        let mut stopping = false;
        for position in 0..self.events.len() {
            let Event { flags, data, .. } = self.events[position];
            match data.u64() {
                SIGNALS => stopping = true,
                token @ FIRST_LISTENER.. => {
                    self.listeners[(token - FIRST_LISTENER) as usize].due = Some(Duration::ZERO);
                }
                token => self.note_socket_event(ConnectionId::from_bits(token), flags),
            }
        }
        stopping
    }

    fn note_socket_event(&mut self, id: ConnectionId, flags: EventFlags) {
        let Some(socket) = find(&mut self.sockets, id) else {
            return;
        };
        socket.hung_up |= flags.intersects(EventFlags::RDHUP | EventFlags::HUP | EventFlags::ERR);
        if (flags.contains(EventFlags::IN) || socket.hung_up) && !socket.listed {
            socket.listed = true;
            self.readable.push_back(id);
        }
        if flags.contains(EventFlags::OUT) {
            let unwatched = socket.watch_output(&self.epoll, false);
            self.relay.handle_writable(id);
            self.report(id, unwatched);
        }
    }

    /// Gives each readable socket one turn. Those that may have more go to the back of the list.
    fn read(&mut self) {
        let mut input = std::mem::take(&mut self.input);
        let mut round_bytes = 0;
        for _ in 0..self.readable.len() {
            let Some(socket) = self.readable.pop_front().and_then(|id| find(&mut self.sockets, id))
            else {
                continue;
            };
            let (id, read) = (socket.id, socket.read(&mut input));
            socket.listed =
                read.is_ok_and(|count| count == input.len() || (count > 0 && socket.hung_up));
            if socket.listed {
                self.readable.push_back(id);
            }
            match read {
                Ok(0) => {
                    socket.input_ended = true;
                    self.relay.handle_end_of_input(id);
                }
                Ok(count) => {
                    round_bytes += count;
                    // After an early flush, only a new round can tell which sockets take more.
                    if self.feed(id, &mut input[..count]) || round_bytes >= ROUND_BYTES {
                        break;
                    }
                }
                Err(Errno::AGAIN) => {}
                Err(errno) => self.relay.handle_error(id, &Cause(errno)),
            }
        }
        self.input = input;
    }

    /// Returns whether it had to flush.
    fn feed(&mut self, id: ConnectionId, bytes: &mut [u8]) -> bool {
        let mut flushed = false;
        for step in bytes.chunks_mut(Relay::INPUT_STEP_BYTES) {
            self.relay.handle_input(id, step);
            if self.relay.wants_flush() {
                self.carry_out_actions();
                flushed = true;
            }
        }
        flushed
    }

    fn accept(&mut self, now: Duration) {
        for listener in &mut self.listeners {
            for _ in 0..ACCEPTS_PER_ROUND {
                if listener.due.is_none_or(|due| now < due) {
                    break;
                }
                let Some((fd, peer)) = listener.accept(now) else {
                    continue;
                };
                let Some(id) = self.relay.handle_connect(listener.protocol, peer) else {
                    continue;
                };
                if id.slot() >= self.sockets.len() {
                    self.sockets.resize_with(id.slot() + 1, || None);
                }
                let socket = self.sockets[id.slot()].insert(Socket::new(fd, id));
                if let Err(errno) = socket.register(&self.epoll) {
                    self.relay.handle_error(id, &Cause(errno));
                }
            }
        }
    }

    fn carry_out_actions(&mut self) {
        let mut closed_a_listed_socket = false;
        while let Some(action) = self.relay.poll_action() {
            match action {
                Action::Write(id) => self.write(id),
                Action::Shutdown(id) => {
                    let shut =
                        find(&mut self.sockets, id).map_or(Ok(()), |socket| socket.shut_output());
                    self.report(id, shut);
                }
                Action::Close(id) => {
                    closed_a_listed_socket |=
                        self.sockets[id.slot()].take().is_some_and(|socket| socket.listed);
                }
            }
        }
        // Left in, they could make the list outgrow the memory that it was given at the start.
        if closed_a_listed_socket {
            self.readable.retain(|&id| find(&mut self.sockets, id).is_some());
        }
    }

    fn write(&mut self, id: ConnectionId) {
        let Some(socket) = find(&mut self.sockets, id) else {
            return;
        };
        let mut written = Ok(0);
        let left_over = self.relay.write_output(id, &mut self.output, |bytes| {
            written = socket.write(bytes);
            written.unwrap_or(0)
        });
        let outcome = match written {
            // Its last words may still be unread, and reading will find the same error after them.
            Err(Errno::PIPE | Errno::CONNRESET) if !socket.input_ended => Ok(()),
            Ok(_) if left_over => socket.watch_output(&self.epoll, true),
            _ => written.map(drop),
        };
        self.report(id, outcome);
    }

    fn report(&mut self, id: ConnectionId, outcome: Result<(), Errno>) {
        if let Err(errno) = outcome {
            self.relay.handle_error(id, &Cause(errno));
        }
    }

    fn log_start(&self, demo: bool) {
        let limits = self.relay.limits();
        log::info!(
            "roomlet {}: up to {} players, with a memory pool of {} and a backlog of {} for each",
            env!("CARGO_PKG_VERSION"),
            limits.max_players,
            Size(limits.pool_bytes),
            Size(limits.backlog_bytes),
        );
        for (protocol, address) in self.addresses() {
            let is_native = protocol == Protocol::Native;
            log::info!(
                "listening for {} players on {address}",
                if is_native { "native" } else { "classic" }
            );
            match address.ip().is_unspecified() {
                _ if !(demo && is_native) => {}
                true => {
                    log::info!("to play, open http://localhost:{}/ in two tabs", address.port())
                }
                false => log::info!("to play, open http://{address}/ in two tabs"),
            }
        }
    }
}

/// The socket of `id`, unless that has been closed, and its slot perhaps given to another.
fn find(sockets: &mut [Option<Socket>], id: ConnectionId) -> Option<&mut Socket> {
    sockets.get_mut(id.slot())?.as_mut().filter(|socket| socket.id == id)
}
