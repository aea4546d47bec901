//! The event loop. Each round waits, reads, accepts, and then writes once to each connection.

mod input;
mod output;
mod restart;
#[cfg_attr(not(feature = "tls"), path = "plain.rs")]
mod secure;

use std::net::SocketAddr;
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use nix::libc::{SIGHUP, SIGTERM};
use nix::sys::signalfd::SignalFd;
use roomlet_core::rules::Rules;
use roomlet_core::{ConnectionId, Limits, Protocol, Relay};
use rustix::buffer::spare_capacity;
use rustix::event::Timespec;
use rustix::event::epoll::{self, Event, EventData, EventFlags};
use rustix::io::Errno;

use crate::control::Control;
use crate::keys::KeyFile;
use crate::linux::checkpoint_file::CheckpointFile;
use crate::linux::listener::Listener;
use crate::linux::socket::{Cause, Socket};
use crate::linux::supervisor::Supervisor;
use crate::linux::workers::{BATCHES_PER_THREAD, Workers};
use crate::linux::{held, process};
use crate::{Error, Options, banner, setup};
use input::Inbound;
use output::Outbound;
use restart::Restart;
use secure::Secure;

const ACCEPTS_PER_ROUND: usize = 64;
const EVENTS_PER_ROUND: usize = 1024;

/// An epoll token with the top bit set names a listener, a UDP port or the signals. Any other token
/// is a connection's id.
const FIRST_LISTENER: u64 = 1 << 63;
const FIRST_UDP_PORT: u64 = FIRST_LISTENER | 1 << 62;
const SIGNALS: u64 = u64::MAX;

/// A relay on its sockets.
pub struct Server {
    relay: Relay<'static>,
    /// This field is dropped before `listeners`, so the threads end before their UDP sockets close.
    workers: Workers,
    epoll: OwnedFd,
    signals: SignalFd,
    supervisor: Supervisor,
    control: Control,
    listeners: Vec<Listener>,
    /// The sockets, indexed by [`ConnectionId::slot`]. A socket is missing while a batch has it.
    sockets: Vec<Option<Socket>>,
    events: Vec<Event>,
    inbound: Inbound,
    outbound: Outbound,
    secure: Secure,
    started: Instant,
    /// What the relay's clock read then. After a restart it goes on from the last run's.
    clock_at_start: Duration,
    /// This field is dropped last, so the ports are free by the time that the next relay has the lock.
    restart: Option<Restart>,
}

impl Server {
    /// Opens the ports, and takes all the memory that the plain relay will use.
    ///
    /// It blocks the signals that it handles on this thread, so call it before starting others.
    pub fn start(options: Options) -> Result<Self, Error> {
        let keys = options.key_file.as_ref().map(KeyFile::load).transpose()?;
        let file = options.keeps_rooms.then(|| CheckpointFile::open(&options.data)).transpose()?;
        if file.is_none() {
            CheckpointFile::warn_if_left(&options.data);
        }
        let epoll = epoll::create(epoll::CreateFlags::CLOEXEC)?;
        let signals = process::signals()?;
        epoll::add(&epoll, &signals, EventData::new_u64(SIGNALS), EventFlags::IN)?;
        let mut listeners = Vec::new();
        for (index, &(protocol, address)) in (0..).zip(&options.ports) {
            let listener = Listener::open(protocol, address, &options)?;
            let edges = EventFlags::IN | EventFlags::ET;
            epoll::add(&epoll, &listener, EventData::new_u64(FIRST_LISTENER + index), edges)?;
            if let Some(port) = &listener.udp {
                epoll::add(&epoll, port, EventData::new_u64(FIRST_UDP_PORT + index), edges)?;
            }
            listeners.push(listener);
        }
        held::release_held_listeners();

        process::avoid_huge_pages();
        let (storage, limits) = (setup::take_storage()?, setup::limits(&options));
        let seed = process::random_seed()?;
        let restart = file.map(|file| {
            let must_restore = file.check(Relay::new(storage, limits.clone(), seed))?;
            Ok::<_, Error>(Restart::new(file, must_restore))
        });
        let restart = restart.transpose()?;
        let mut relay = Relay::new(storage, limits, seed);
        setup::configure(&mut relay, &options, keys);
        let secure = Secure::start(&options, &mut relay)?;
        let connections = relay.limits().max_connections();
        process::allow_connections(
            relay.limits().max_players + Limits::SPARE_CONNECTIONS,
            connections + secure.descriptors(),
        )?;
        let workers = Workers::start(options.io_threads).map_err(Error::system)?;
        let server = Self {
            relay,
            epoll,
            signals,
            supervisor: Supervisor::from_environment()?,
            control: Control::new(&options),
            listeners,
            sockets: Vec::with_capacity(connections),
            events: Vec::with_capacity(EVENTS_PER_ROUND),
            inbound: Inbound::new(workers.parallelism(), connections),
            outbound: Outbound::new(workers.parallelism() * BATCHES_PER_THREAD, connections),
            workers,
            secure,
            started: Instant::now(),
            clock_at_start: Duration::ZERO,
            restart,
        };
        banner::log_start(&options, server.relay.limits(), &Vec::from_iter(server.addresses()));
        Ok(server)
    }

    /// Runs a game's own rules in the relay.
    pub fn with_rules(mut self, rules: impl Rules + Send + 'static) -> Self {
        let rules = Box::leak(Box::new(rules));
        match &mut self.restart {
            Some(restart) => restart.rules = Some(rules),
            None => self.relay.set_rules(rules),
        }
        self
    }

    /// The addresses that the relay listens on. Where the options gave port 0, this has the real port.
    pub fn addresses(&self) -> impl Iterator<Item = (Protocol, SocketAddr)> {
        self.listeners.iter().map(|listener| (listener.protocol, listener.address))
    }

    /// Serves until a signal or `--exit-when-empty` has stopped it.
    pub fn run(self) -> Result<(), Error> {
        self.restore()?.serve()
    }

    fn now(&self) -> Duration {
        self.clock_at_start + self.started.elapsed()
    }

    fn serve(mut self) -> Result<(), Error> {
        self.supervisor.notify("READY=1");
        while !self.relay.has_stopped() {
            self.wait()?;
            let now = self.now();
            self.relay.handle_time(now);
            let date = setup::wall_clock();
            self.relay.set_wall_clock(date);
            self.secure.begin_round(&mut self.relay, date);
            self.supervisor.ping_watchdog(now);
            self.note_events();
            if self.is_saved() {
                break;
            }
            // Reading comes first, so that players who left free their slots for those who arrive.
            self.read();
            self.read_datagrams();
            self.open_connections();
            self.accept(now);
            self.carry_out_actions();
            self.secure.end_round();
            self.relay.note_round(self.now() - now);
        }
        Ok(())
    }

    fn wait(&mut self) -> Result<(), Error> {
        let unread = self.has_input_left().then_some(Duration::ZERO);
        let accepts = self.listeners.iter().filter_map(|listener| listener.due);
        let secure = self
            .secure
            .deadline()
            .map(|at| self.clock_at_start + at.saturating_duration_since(self.started));
        let deadline = [unread, secure, self.supervisor.due, self.relay.poll_deadline()]
            .into_iter()
            .flatten()
            .chain(accepts)
            .min();
        let mut timeout = deadline.map(|deadline| deadline.saturating_sub(self.now()));
        // The pause saves wakes, and also meets deadlines that are finer than epoll's milliseconds.
        let pause = self.relay.poll_pause().min(timeout.unwrap_or_default());
        if !pause.is_zero() {
            std::thread::sleep(pause);
            timeout = Some(Duration::ZERO);
        }
        let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
        self.events.clear();
        match epoll::wait(&self.epoll, spare_capacity(&mut self.events), timeout.as_ref()) {
            Ok(_) | Err(Errno::INTR) => Ok(()),
            Err(errno) => Err(errno.into()),
        }
    }

    fn has_input_left(&self) -> bool {
        let mut ports = self.listeners.iter().filter_map(|listener| listener.udp.as_ref());
        self.inbound.has_input() || ports.any(|port| port.has_input())
    }

    fn note_events(&mut self) {
        for position in 0..self.events.len() {
            let Event { flags, data, .. } = self.events[position];
            match data.u64() {
                SIGNALS => {
                    self.take_signals();
                    if self.is_saved() {
                        return;
                    }
                }
                token @ FIRST_UDP_PORT.. => {
                    if let Some(port) = &mut self.listeners[(token - FIRST_UDP_PORT) as usize].udp {
                        port.readable = true;
                    }
                }
                token @ FIRST_LISTENER.. => {
                    self.listeners[(token - FIRST_LISTENER) as usize].due = Some(Duration::ZERO);
                }
                token => self.note_socket_event(ConnectionId::from_bits(token), flags),
            }
        }
    }

    fn take_signals(&mut self) {
        while !self.is_saved()
            && let Ok(Some(signal)) = self.signals.read_signal()
        {
            let signal = signal.ssi_signo as i32;
            if signal == SIGHUP {
                self.control.reload(&mut self.relay, self.secure.reload());
            } else {
                self.supervisor.notify("STOPPING=1");
                if !self.save() {
                    self.control.stop(&mut self.relay, signal == SIGTERM);
                }
            }
        }
    }

    fn note_socket_event(&mut self, id: ConnectionId, flags: EventFlags) {
        let Some(socket) = find(&mut self.sockets, id) else {
            return;
        };
        socket.hung_up |= flags.intersects(EventFlags::RDHUP | EventFlags::HUP | EventFlags::ERR);
        socket.readable |= flags.contains(EventFlags::IN) || socket.hung_up;
        if socket.readable && !socket.queued {
            self.inbound.enqueue(socket);
        }
        if flags.contains(EventFlags::OUT) {
            let unwatched = socket.watch_output(&self.epoll, false);
            let sent = unwatched.and_then(|()| socket.send_unsent(&self.epoll));
            self.relay.handle_writable(id);
            if let Some(errno) = sent.err().filter(|&errno| !socket.will_read(errno)) {
                self.relay.handle_error(id, &Cause(errno));
            }
        }
    }

    fn accept(&mut self, now: Duration) {
        for (index, listener) in self.listeners.iter_mut().enumerate() {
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
                let socket = self.sockets[id.slot()].insert(Socket::new(fd, id, index));
                socket.is_opening =
                    listener.protocol == Protocol::Native && self.secure.inspects_openings();
                self.relay.set_udp_port(id, listener.address.port());
                if let Err(errno) = socket.register(&self.epoll) {
                    self.relay.handle_error(id, &Cause(errno));
                }
            }
        }
    }
}

/// Returns the socket of `id`, or `None` if it is closed. Its slot may belong to another socket by now.
fn find(sockets: &mut [Option<Socket>], id: ConnectionId) -> Option<&mut Socket> {
    sockets.get_mut(id.slot())?.as_mut().filter(|socket| socket.id == id)
}
