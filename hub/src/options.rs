//! The command line.

use std::ffi::OsString;
use std::fs::{File, TryLockError};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use lexopt::{Arg, Parser, ValueExt};
use roomlet_internal::address::{self, NATIVE_LISTEN, Range};
use roomlet_internal::origin::Pattern;

use crate::error::Fatal;

pub const OWN_RELAY: &str = "own";
const HELP: &str = include_str!("help.txt").trim_ascii_end();
const VERSION: &str = concat!("roomlet-hub ", env!("CARGO_PKG_VERSION"));
const LISTEN: SocketAddr = SocketAddr::new(IpAddr::V6(Ipv6Addr::UNSPECIFIED), 6755);
const DATA: &str = "roomlet-data";
const KEY_FILE: &str = "ticket.key";
const LEASES_FILE: &str = "leases.checkpoint";

/// This type is not `Debug`, since its URLs may contain passwords.
pub struct Options {
    listen: Option<SocketAddr>,
    /// Whether its relay has a port for TLS, which serves the hub too.
    has_tls_port: bool,
    data: PathBuf,
    pub key_file: Option<PathBuf>,
    pub database: Option<String>,
    pub directory: Option<String>,
    pub platform_url: Option<String>,
    pub save_every: Duration,
    pub new_accounts_per_hour: usize,
    pub modes_only: bool,
    pub no_guests: bool,
    pub no_registration: bool,
    pub origins: Vec<String>,
    proxies: Vec<Range>,
    pub public_relay: Option<String>,
    no_relay: bool,
    relay_listen: Option<SocketAddr>,
    relay_flags: Vec<OsString>,
}

impl Options {
    pub fn parse(args: impl Iterator<Item = OsString>) -> Result<Self, Fatal> {
        let mut args: Vec<_> = args.collect();
        if args.first().is_some_and(|word| word == "ticket") {
            return Err(Fatal::Info(ticket(&args[1..])?));
        }
        let dashes = args.iter().position(|word| word == "--").unwrap_or(args.len());
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let mut options = Self {
            listen: None,
            has_tls_port: false,
            data: DATA.into(),
            key_file: None,
            database: variable("ROOMLET_DATABASE"),
            directory: variable("ROOMLET_DIRECTORY"),
            platform_url: variable("ROOMLET_PLATFORM_URL"),
            save_every: Duration::from_secs(5),
            new_accounts_per_hour: 100,
            modes_only: false,
            no_guests: false,
            no_registration: false,
            origins: Vec::new(),
            proxies: Vec::new(),
            public_relay: None,
            no_relay: false,
            relay_listen: None,
            relay_flags: args.drain(dashes..).skip(1).collect(),
        };
        let mut parser = Parser::from_args(args);
        while let Some(arg) = parser.next()? {
            match arg {
                Arg::Short('h') | Arg::Long("help") => return Err(Fatal::Info(HELP.into())),
                Arg::Short('V') | Arg::Long("version") => return Err(Fatal::Info(VERSION.into())),
                Arg::Long(name) => options.set(&format!("--{name}"), &mut parser)?,
                _ => return Err(arg.unexpected().into()),
            }
        }
        options.check()
    }

    fn set(&mut self, flag: &str, parser: &mut Parser) -> Result<(), Fatal> {
        let mut text = || Ok::<_, Fatal>(parser.value()?.string()?.trim().to_owned());
        let needs = |what: &str| Fatal::Usage(format!("{flag} needs {what}"));
        match flag {
            "--listen" => self.listen = Some(listen_address(flag, &text()?, LISTEN)?),
            "--data" => self.data = parser.value()?.into(),
            "--ticket-key-file" => self.key_file = Some(parser.value()?.into()),
            "--database" => self.database = Some(text()?),
            "--directory" => self.directory = Some(text()?),
            "--platform-url" => self.platform_url = Some(text()?),
            "--save-every" => {
                let seconds = text()?.trim_end_matches('s').parse().ok();
                let seconds = seconds.filter(|seconds| (1..=3600).contains(seconds));
                self.save_every =
                    Duration::from_secs(seconds.ok_or_else(|| needs("seconds from 1 to 3600"))?);
            }
            "--max-new-accounts" => {
                self.new_accounts_per_hour =
                    text()?.parse().map_err(|_| needs("a whole number"))?;
            }
            "--allow-origin" => {
                let what = "a site, such as https://example.com";
                let pattern = Pattern::parse(&mut text()?).map(|pattern| pattern.to_string());
                self.origins.push(pattern.ok_or_else(|| needs(what))?);
            }
            "--proxy" => {
                let what = "an IP address or a range, such as 172.17.0.0/16";
                self.proxies.push(address::parse_range(&text()?).ok_or_else(|| needs(what))?);
            }
            "--public-relay" => {
                let address = Some(text()?).filter(|text| !text.is_empty());
                self.public_relay = Some(address.ok_or_else(|| needs("an address"))?);
            }
            "--relay-listen" => {
                self.relay_listen = Some(listen_address(flag, &text()?, NATIVE_LISTEN)?)
            }
            "--modes-only" => self.modes_only = true,
            "--no-guests" => self.no_guests = true,
            "--no-registration" => self.no_registration = true,
            "--no-relay" => self.no_relay = true,
            "--tls" | "--tls-listen" | "--tls-cert" | "--tls-key" | "--acme-directory"
            | "--pages" => {
                self.has_tls_port |= matches!(flag, "--tls" | "--tls-listen");
                self.relay_flags.extend([flag.into(), parser.value()?]);
            }
            "--isolate-pages" | "--keep-rooms" => self.relay_flags.push(flag.into()),
            _ => return Err(Fatal::Usage(format!("there is no option {}", flag.escape_debug()))),
        }
        Ok(())
    }

    fn check(mut self) -> Result<Self, Fatal> {
        self.no_relay |= self.directory.is_some();
        let about_relay = self.relay_listen.is_some()
            || self.public_relay.is_some()
            || !self.relay_flags.is_empty();
        if self.no_relay && self.leases_file().is_some() {
            Err(Fatal::Usage("with --directory or --no-relay it has no rooms to keep; give --keep-rooms to each relay".into()))
        } else if self.no_relay && about_relay {
            Err(Fatal::Usage("with --directory or --no-relay it has no relay to set up, nor to serve TLS or pages".into()))
        } else if self.directory.is_some() && self.key_file.is_none() {
            Err(Fatal::Usage("--directory needs the cluster's --ticket-key-file".into()))
        } else if self.directory.is_some() && self.database.is_none() {
            Err(Fatal::Usage("--directory needs the cluster's --database".into()))
        } else {
            self.relay_flags.extend(self.modes_only.then(|| "--modes-only".into()));
            Ok(self)
        }
    }

    /// With a port for TLS, the plain ones are only for this machine unless they are named.
    pub fn listen(&self) -> SocketAddr {
        let loopback = SocketAddr::new(Ipv4Addr::LOCALHOST.into(), LISTEN.port());
        self.listen.unwrap_or(if self.has_tls_port { loopback } else { LISTEN })
    }

    pub fn is_proxy(&self, address: IpAddr) -> bool {
        address::is_in_ranges(address, &self.proxies)
    }

    /// Returns the path of a file in the data folder, and makes the folder if it is missing.
    pub fn data_file(&self, name: &str) -> Result<PathBuf, Fatal> {
        let made = crate::private::create_folder(&self.data);
        made.map_err(Fatal::about(format!("cannot make {:?}", self.data)))?;
        Ok(self.data.join(name))
    }

    /// Keeps other hubs from the folder's database. One that `--database` names has a list of its hubs.
    pub fn lock_data(&self) -> Result<Option<File>, Fatal> {
        if self.database.is_some() {
            return Ok(None);
        }
        // Windows cannot lock a folder.
        let lock = match cfg!(windows) {
            true => File::create(self.data_file("hub.lock")?),
            false => File::open(self.data_file(".")?),
        };
        let lock = lock.map_err(Fatal::about(format!("cannot open {:?}", self.data)))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                Err(Fatal::Failed(format!("another hub is using {:?}; see --data", self.data)))
            }
            // Some file systems have no locks.
            _ => Ok(Some(lock)),
        }
    }

    pub fn key_path(&self) -> Result<PathBuf, Fatal> {
        self.key_file.clone().map_or_else(|| self.data_file(KEY_FILE), Ok)
    }

    /// Where the directory waits during a restart, if the hub's own relay keeps its rooms.
    pub fn leases_file(&self) -> Option<PathBuf> {
        let keeps_rooms = self.relay_flags.iter().any(|flag| flag == "--keep-rooms");
        keeps_rooms.then(|| self.data.join(LEASES_FILE))
    }

    /// Returns the options of the hub's own relay, if it has one.
    pub fn relay(&self) -> Result<Option<roomlet::Options>, Fatal> {
        if self.no_relay {
            return Ok(None);
        }
        let beside = SocketAddr::new(self.listen().ip(), self.listen().port().saturating_sub(1));
        let relay = roomlet::HubRelay {
            listen: self.relay_listen.unwrap_or(beside),
            key_file: self.key_path()?,
            data: self.data.clone(),
            name: OWN_RELAY,
            origins: &self.origins,
            proxies: &self.proxies,
        };
        Ok(Some(relay.options(&self.relay_flags)?))
    }
}

/// Runs `roomlet ticket`, with the hub's own key unless another is named. Returns what to print.
fn ticket(args: &[OsString]) -> Result<String, Fatal> {
    if args.iter().any(|word| word == "-h" || word == "--help") {
        return Ok(HELP.into());
    }
    let (mut command, mut data) = (roomlet::TicketCommand::default(), PathBuf::from(DATA));
    let mut parser = Parser::from_args(args);
    while let Some(arg) = parser.next()? {
        match arg {
            Arg::Long("data") => data = parser.value()?.into(),
            Arg::Long(name) => command.set(&format!("--{name}"), &mut parser)?,
            _ => return Err(arg.unexpected().into()),
        }
    }
    Ok(command.sign(Some(data.join(KEY_FILE).into()))?)
}

fn listen_address(flag: &str, typed: &str, default: SocketAddr) -> Result<SocketAddr, Fatal> {
    address::parse_listen(typed, default).ok_or_else(|| {
        let what = "a port, an IP address, or both";
        Fatal::Usage(format!("{flag} needs {what}, such as 127.0.0.1:{}", default.port()))
    })
}
