//! What a robot says to each kind of server. All do the same job: one connection for each player,
//! and each update to the others in its room.

mod classic;
mod colyseus;
mod datagrams;
pub mod native;
mod nats;
pub mod ticks;
mod valkey;

use std::net::{SocketAddr, UdpSocket};
use std::ops::Range;

use anyhow::Result;
use clap::ValueEnum;

use crate::load::Load;
use crate::tally::{Inbox, Tally, UPDATE_BYTES};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Protocol {
    /// roomlet's native protocol over TCP
    Tcp,
    /// The same over WebSocket
    Websocket,
    /// The same over WebSocket and TLS, with any certificate
    Wss,
    /// The same with State in datagrams; implies --state
    Udp,
    /// roomlet's classic protocol, on an empty relay whose --classic-room-size is --players
    Classic,
    /// NATS subjects
    Nats,
    /// Valkey or Redis pub/sub
    Valkey,
    /// Colyseus, as bench/matches/colyseus-relay.js runs it
    Colyseus,
    /// The same over TLS
    ColyseusWss,
}

/// Where a robot sits.
pub struct Seat {
    /// Keeps this run apart from others on the same server.
    pub run: u32,
    pub me: usize,
    pub mates: Range<usize>,
}

/// Takes the updates that a robot hears.
pub struct Ear<'a>(pub &'a mut Inbox, pub &'a mut Tally);

impl Ear<'_> {
    #[inline]
    fn hear(&mut self, update: &[u8]) -> Result<()> {
        self.0.take(update, self.1)
    }
}

/// Each method may add bytes to `out`, which go to the server.
pub trait Dialect {
    fn greet(&mut self, out: &mut Vec<u8>);
    /// Whether it would get an update that was sent now.
    fn is_ready(&self) -> bool;
    fn update(&mut self, update: &[u8; UPDATE_BYTES], out: &mut Vec<u8>);
    /// Handles the whole messages at the front of `input`, and returns their length.
    fn parse(&mut self, input: &[u8], ear: &mut Ear, out: &mut Vec<u8>) -> Result<usize>;
    /// Called twice a second.
    fn heartbeat(&mut self, _out: &mut Vec<u8>) {}
    /// When to have sent for tick 0, if the server has said when the room ticks.
    fn tick_origin_us(&self) -> Option<i64> {
        None
    }
    /// Called after the last update.
    fn rest(&mut self, _out: &mut Vec<u8>) {}
    /// Its link has dropped. It says nothing more until it greets on a new one.
    fn go_offline(&mut self) {}
    fn quit(&mut self, _out: &mut Vec<u8>) {}
    fn datagram_socket(&self) -> Option<&UdpSocket> {
        None
    }
    fn read_datagrams(&mut self, _ear: &mut Ear) -> Result<()> {
        Ok(())
    }
}

impl Protocol {
    pub fn is_native(self) -> bool {
        matches!(self, Self::Tcp | Self::Websocket | Self::Wss | Self::Udp)
    }

    pub fn is_websocket(self) -> bool {
        matches!(self, Self::Websocket | Self::Wss | Self::Colyseus | Self::ColyseusWss)
    }

    /// The path of a robot's WebSocket.
    pub fn path(self, server: &[SocketAddr], seat: &Seat) -> Result<String> {
        match self {
            Self::Colyseus | Self::ColyseusWss => colyseus::reserve(server, self, seat),
            _ => Ok("/".into()),
        }
    }

    pub fn dialect(self, seat: Seat, load: Load, server: SocketAddr) -> Result<Box<dyn Dialect>> {
        let tick_rate = load.timing.is_marked().then_some(load.hz);
        Ok(match self {
            Self::Tcp | Self::Websocket | Self::Wss => {
                Box::new(native::Native::new(seat, load.state, tick_rate, None))
            }
            Self::Udp => Box::new(native::Native::new(
                seat,
                true,
                tick_rate,
                Some(datagrams::Path::open(server)?),
            )),
            Self::Classic => Box::new(classic::Classic::default()),
            Self::Colyseus | Self::ColyseusWss => Box::new(colyseus::Colyseus::new(seat)),
            Self::Nats => Box::new(nats::Nats::new(seat)),
            Self::Valkey => Box::new(valkey::Valkey::new(seat)),
        })
    }
}

/// The line at the front of `input` without its CRLF, and what follows it.
fn split_line(input: &[u8]) -> Option<(&[u8], &[u8])> {
    let end = input.iter().position(|&byte| byte == b'\n')?;
    Some((&input[..end.saturating_sub(1)], &input[end + 1..]))
}
