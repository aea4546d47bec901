//! The command line. It has other defaults than `roomlet`'s, and takes other forms, such as `500ms`.

use std::error::Error;
use std::fmt::Display;
use std::net::{AddrParseError, IpAddr, Ipv4Addr, SocketAddr};

use lexopt::Arg::{Long, Short};
use lexopt::Parser;
use roomlet::Options;
use roomlet_core::{Limits, Protocol};

const HELP: &str = "\
Usage: roomlet-tokio [OPTIONS]

With no address it opens 6754 (native) and 6753 (classic). Otherwise it opens only what is named.
An ADDR is a port, an IP address, or both. A port alone is on 127.0.0.1; use 0.0.0.0 for a LAN.

  --listen ADDR            the native protocol, over TCP, WebSocket and UDP
  --classic ADDR           the classic protocol
  --no-udp                 do not take UDP on the native port
  --max-players N          players at once, up to 16384 [4096]
  --classic-room-size N    seats in a classic room, up to 900 [10]
  --max-message-rate N     frames a second from one connection [5000]
  --max-byte-rate SIZE     bytes a second from one connection [2MiB]
  --max-backlog SIZE       cut off a player this far behind, up to 8MiB [2MiB]
  --max-stall TIME         cut off a player whose socket stays full [30s]
  --max-silence TIME       drop a WebSocket that answers no ping [30s]";

const NATIVE: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 6754);
const CLASSIC: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 6753);

pub fn from_command_line() -> Result<Options, Box<dyn Error>> {
    let (mut native, mut classic, mut limits) = (None, None, Limits::default());
    limits.udp = true;
    let args = &mut Parser::from_env();
    while let Some(arg) = args.next()? {
        match arg {
            Long("listen") => native = Some(value(args, |text| address(text, NATIVE))?),
            Long("classic") => classic = Some(value(args, |text| address(text, CLASSIC))?),
            Long("no-udp") => limits.udp = false,
            Long("max-players") => limits.max_players = value(args, str::parse)?,
            Long("classic-room-size") => limits.classic_room_size = value(args, str::parse)?,
            Long("max-message-rate") => limits.messages_per_second = value(args, str::parse)?,
            Long("max-byte-rate") => limits.bytes_per_second = value(args, size)?,
            Long("max-backlog") => limits.backlog_bytes = value(args, size)?,
            Long("max-stall") => limits.stall_time = value(args, humantime::parse_duration)?,
            Long("max-silence") => limits.silence_time = value(args, humantime::parse_duration)?,
            Short('h') | Long("help") => {
                println!("{HELP}");
                std::process::exit(0);
            }
            _ => return Err(format!("{}; try --help", arg.unexpected()).into()),
        }
    }
    if (native, classic) == (None, None) {
        (native, classic) = (Some(NATIVE), Some(CLASSIC));
    }
    let ports = [Some(Protocol::Native).zip(native), Some(Protocol::Classic).zip(classic)];
    Ok(Options::from_parts(ports.into_iter().flatten().collect(), limits))
}

fn value<T, E: Display>(
    args: &mut Parser,
    parse: impl Fn(&str) -> Result<T, E>,
) -> Result<T, Box<dyn Error>> {
    let typed = args.value()?;
    let parsed = parse(&typed.to_string_lossy().trim().to_lowercase());
    Ok(parsed.map_err(|error| format!("cannot use {typed:?}: {error}; try --help"))?)
}

fn address(text: &str, usual: SocketAddr) -> Result<SocketAddr, AddrParseError> {
    let text = text.replace("localhost", "127.0.0.1");
    let port = text.parse().map(|port| SocketAddr::new(usual.ip(), port));
    let ip = text.parse().map(|ip| SocketAddr::new(ip, usual.port()));
    port.or(ip).or(text.parse())
}

/// `2M` and `2MB` are `2MiB`, as they are to `roomlet`.
fn size(text: &str) -> Result<usize, parse_size::Error> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text)?;
    Ok(bytes.try_into().unwrap_or(usize::MAX))
}
