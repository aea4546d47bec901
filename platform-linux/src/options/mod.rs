//! The command line.

mod https;
mod hub_relay;
mod keepalive;
mod ticket;
mod values;

use std::ffi::OsString;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use lexopt::{Arg, Parser};
use roomlet_core::{Access, Limits, Page, Protocol};
use roomlet_internal::address::{NATIVE_LISTEN, Range};

use crate::Error;
use crate::keys::KeyFile;
use crate::setup::{MAX_PLAYERS, MAX_POOL_BYTES};
use https::Https;
#[cfg(all(target_os = "linux", feature = "tls"))]
pub(crate) use https::{Acme, CertificateFiles, CertificateSource};
pub use hub_relay::HubRelay;
pub(crate) use keepalive::Keepalive;
pub use ticket::TicketCommand;
pub(crate) use values::Size;
use values::Value;

const HELP: &str = include_str!("help.txt").trim_ascii_end();
const VERSION: &str = concat!("roomlet ", env!("CARGO_PKG_VERSION"));
const CLASSIC_LISTEN: SocketAddr = SocketAddr::new(IpAddr::V6(Ipv6Addr::UNSPECIFIED), 6753);
const ADMIN_LISTEN: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 9754);
const DATA: &str = "roomlet-data";
/// A few requests, and the largest frame, must fit in a burst at the two lowest rates.
const MIN_MESSAGE_RATE: usize = 20;
const MIN_BYTE_RATE: usize = 16 << 10;
/// The pool must fit the largest frame, and the references that one step of input makes in the
/// largest room.
const MIN_POOL_BYTES: usize = 1 << 20;
/// A backlog must fit the roster of the largest room.
const MIN_BACKLOG_BYTES: usize = 128 << 10;
const MAX_IO_THREADS: usize = 16;
/// These are for a public server, and the other systems are for developing a game.
const LINUX_FLAGS: [&str; 7] = [
    "--tls",
    "--tls-listen",
    "--tls-cert",
    "--tls-key",
    "--acme-directory",
    "--keep-rooms",
    "--io-threads",
];

/// Where a relay listens, and its limits.
#[derive(Clone, Debug)]
pub struct Options {
    pub(crate) ports: Vec<(Protocol, SocketAddr)>,
    pub(crate) limits: Limits,
    pub(crate) keepalive: Keepalive,
    pub(crate) key_file: Option<KeyFile>,
    tickets_optional: bool,
    modes_only: bool,
    relay_name: Option<String>,
    proxies: Vec<Range>,
    origins: Vec<String>,
    pub(crate) drain_time: Duration,
    pub(crate) keeps_rooms: bool,
    /// The folder for certificates and the checkpoint.
    pub(crate) data: PathBuf,
    pub(crate) serves_pages: bool,
    /// These are served instead of the demo.
    pub(crate) own_pages: Option<&'static [Page]>,
    pub(crate) io_threads: usize,
    pub(crate) https: Https,
}

impl Options {
    /// Reads the arguments that `roomlet --help` lists, without the program's name.
    pub fn parse(args: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Self, Error> {
        let mut parser = Parser::from_args(args);
        if parser.raw_args()?.next_if(|word| word == "ticket").is_some() {
            return Err(Error::Info(ticket::make(&mut parser)?));
        }
        Self::defaults().with_flags(parser)
    }

    fn defaults() -> Self {
        let mut options = Self {
            ports: Vec::new(),
            limits: Limits::default(),
            keepalive: Keepalive::default(),
            key_file: None,
            tickets_optional: false,
            modes_only: false,
            relay_name: None,
            proxies: Vec::new(),
            origins: Vec::new(),
            drain_time: Duration::from_secs(30),
            keeps_rooms: false,
            data: DATA.into(),
            serves_pages: true,
            own_pages: None,
            io_threads: 0,
            https: Https::default(),
        };
        options.limits.udp = true;
        options
    }

    /// This is only for `roomlet-tokio`, and may change.
    #[doc(hidden)]
    pub fn from_parts(ports: Vec<(Protocol, SocketAddr)>, limits: Limits) -> Self {
        Self { ports, limits, ..Self::defaults() }
    }

    fn with_flags(mut self, mut parser: Parser) -> Result<Self, Error> {
        while let Some(arg) = parser.next()? {
            match arg {
                Arg::Short('h') | Arg::Long("help") => return Err(Error::Info(HELP.into())),
                Arg::Short('V') | Arg::Long("version") => return Err(Error::Info(VERSION.into())),
                Arg::Value(port) => self.add_classic(&Value::new("PORT", port))?,
                Arg::Long(name) => self.set(&format!("--{name}"), &mut parser)?,
                Arg::Short(letter) => return Err(unknown(&format!("-{letter}"))),
            }
        }
        if self.key_file.is_none() && (self.tickets_optional || self.relay_name.is_some()) {
            return Err(Error::Usage(
                "--tickets-optional and --relay-name need --ticket-key-file".into(),
            ));
        }
        if self.keeps_rooms && self.limits.empty_time.is_some() {
            return Err(Error::Usage(
                "--exit-when-empty closes the rooms, so leave out either it or --keep-rooms".into(),
            ));
        }
        // Every native port takes TLS, so one that `--listen` has named is not opened twice.
        let tls_address = self.https.check()?.filter(|&address| !self.has_native_port(address));
        self.ports.extend(tls_address.map(|address| (Protocol::Native, address)));
        if self.ports.iter().all(|&(protocol, _)| protocol == Protocol::Admin) {
            // The classic protocol has no way to show a ticket.
            if !self.needs_tickets() {
                self.ports.push((Protocol::Classic, CLASSIC_LISTEN));
            }
            self.ports.push((Protocol::Native, NATIVE_LISTEN));
        }
        Ok(self)
    }

    /// Serves these on the native port in place of the demo, unless the command line has
    /// `--no-demo`. The JavaScript client is served beside them, as `/roomlet/index.js`.
    pub fn with_pages(self, pages: &'static [Page]) -> Self {
        Self { own_pages: Some(pages), ..self }
    }

    fn has_native_port(&self, wanted: SocketAddr) -> bool {
        wanted.port() != 0
            && self.ports.iter().any(|&(protocol, named)| {
                (protocol, named.port()) == (Protocol::Native, wanted.port())
                    && (wanted.ip().is_unspecified() || named.ip() == wanted.ip())
            })
    }

    pub(crate) fn needs_tickets(&self) -> bool {
        self.key_file.is_some() && !self.tickets_optional
    }

    /// The files and folders that must never be served.
    #[cfg(web)]
    pub(crate) fn secrets(&self) -> Vec<PathBuf> {
        let keys =
            self.https.key.clone().into_iter().chain(self.key_file.as_ref().map(KeyFile::path));
        [self.data.clone(), self.data.join("tls")].into_iter().chain(keys).collect()
    }

    /// The lists are leaked, since a process has one relay, for all its life.
    pub(crate) fn access(&self) -> Access<'static> {
        let leak = |text: &String| &*text.clone().leak();
        let mut access = Access::default();
        access.tickets_optional = self.tickets_optional;
        access.modes_only = self.modes_only;
        access.relay_name = self.relay_name.as_ref().map(leak);
        access.proxies = self.proxies.clone().leak();
        access.origins = self.origins.iter().map(leak).collect::<Vec<_>>().leak();
        access
    }

    fn set(&mut self, flag: &str, parser: &mut Parser) -> Result<(), Error> {
        let mut value = || parser.value().map(|text| Value::new(flag, text));
        let (limits, keepalive) = (&mut self.limits, &mut self.keepalive);
        match flag {
            _ if !cfg!(target_os = "linux") && LINUX_FLAGS.contains(&flag) => {
                return Err(Error::Usage(format!("{flag} works only on Linux; leave it out here")));
            }
            "--classic" => self.add_classic(&value()?)?,
            "--listen" => self.ports.push((Protocol::Native, value()?.address(NATIVE_LISTEN)?)),
            "--admin" => self.ports.push((Protocol::Admin, value()?.address(ADMIN_LISTEN)?)),
            "--ticket-key-file" => self.key_file = Some(KeyFile::new(parser.value()?)),
            "--tickets-optional" => self.tickets_optional = true,
            "--modes-only" => self.modes_only = true,
            "--relay-name" => self.relay_name = Some(value()?.name()?),
            "--proxy" => self.proxies.push(value()?.range()?),
            "--allow-origin" => self.origins.push(value()?.origin()?),
            "--drain-time" => self.drain_time = value()?.time()?,
            "--keep-rooms" => self.keeps_rooms = true,
            "--data" => self.data = values::path(flag, parser)?,
            "--exit-when-empty" => limits.empty_time = Some(value()?.time()?),
            "--max-per-address" => limits.players_per_address = value()?.count(1..=MAX_PLAYERS)?,
            "--max-new-rooms" => limits.rooms_per_minute = value()?.count(1..=1_000_000)?,
            "--max-message-rate" => {
                limits.messages_per_second = value()?.count(MIN_MESSAGE_RATE..=100_000_000)?;
            }
            "--max-byte-rate" => limits.bytes_per_second = value()?.size(MIN_BYTE_RATE, 1 << 30)?,
            "--max-player-state" => {
                limits.player_state_bytes = value()?.size(0, MAX_POOL_BYTES / 8)?
            }
            "--max-room-state" => limits.room_state_bytes = value()?.size(0, MAX_POOL_BYTES / 8)?,
            "--no-demo" => self.serves_pages = false,
            "--no-udp" => limits.udp = false,
            "--gather" => limits.gather_time = value()?.millis(Limits::MAX_GATHER_TIME)?,
            "--io-threads" => self.io_threads = value()?.count(0..=MAX_IO_THREADS)?,
            "--seat-hold" => limits.hold_time = value()?.time()?,
            "--max-silence" => limits.silence_time = value()?.time()?,
            "--max-players" => limits.max_players = value()?.count(1..=MAX_PLAYERS)?,
            "--classic-room-size" => {
                limits.classic_room_size = value()?.count(1..=Limits::MAX_CLASSIC_ROOM_SIZE)?;
            }
            "--pool-size" => limits.pool_bytes = value()?.size(MIN_POOL_BYTES, MAX_POOL_BYTES)?,
            "--max-backlog" => {
                limits.backlog_bytes = value()?.size(MIN_BACKLOG_BYTES, MAX_POOL_BYTES / 4)?;
            }
            "--max-stall" => limits.stall_time = value()?.time()?,
            "--keepalive-idle" => keepalive.idle = value()?.time()?,
            "--keepalive-interval" => keepalive.interval = value()?.time()?,
            "--keepalive-probes" => {
                keepalive.probes = value()?.count(1..=Keepalive::MAX_PROBES)? as u32
            }
            _ if Https::FLAGS.contains(&flag) => self.https.set(flag, parser)?,
            _ => return Err(unknown(flag)),
        }
        Ok(())
    }

    fn add_classic(&mut self, value: &Value) -> Result<(), Error> {
        self.ports.push((Protocol::Classic, value.address(CLASSIC_LISTEN)?));
        Ok(())
    }
}

fn unknown(flag: &str) -> Error {
    Error::Usage(format!("there is no option {}", flag.escape_debug()))
}

#[doc(hidden)]
impl From<lexopt::Error> for Error {
    fn from(error: lexopt::Error) -> Self {
        Self::Usage(error.to_string())
    }
}
