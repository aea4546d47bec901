//! A client's sockets, and the framing that `docs/reference/protocol.md` describes.

use std::collections::VecDeque;
use std::fmt;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream, UdpSocket};

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use tungstenite::{Error, Message, WebSocket};

use super::KINDS;
use crate::support::{PATIENCE, dial, read_some};

const MAC_BYTES: usize = 12;

#[derive(PartialEq)]
pub struct Frame {
    pub kind: u8,
    pub mode: u8,
    pub channel: u16,
    pub peer: u32,
    pub body: Vec<u8>,
}

impl Frame {
    pub fn read(from: &mut impl Read) -> Self {
        let head = take(from, 12);
        let number = |at: usize| u32::from_le_bytes(head[at..at + 4].try_into().unwrap());
        let (channel, body) = ((number(0) >> 16) as u16, take(from, number(8) as usize));
        Self { kind: head[0], mode: head[1], channel, peer: number(4), body }
    }

    pub fn encode(&self) -> Vec<u8> {
        let (channel, peer) = (self.channel.to_le_bytes(), self.peer.to_le_bytes());
        let length = (self.body.len() as u32).to_le_bytes();
        [&[self.kind, self.mode][..], &channel, &peer, &length, &self.body].concat()
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, mode, channel, peer, body } = self;
        let kind = KINDS.get(usize::from(*kind).wrapping_sub(1)).unwrap_or(&"unknown");
        write!(f, "{kind} {mode} {channel} {peer} ")?;
        match str::from_utf8(body) {
            Ok(json) if json.starts_with('{') => f.write_str(json),
            _ => body.iter().try_for_each(|byte| write!(f, "{byte:02x}")),
        }
    }
}

pub fn take(from: &mut impl Read, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    from.read_exact(&mut bytes).expect("reading from the relay");
    bytes
}

enum Stream {
    Tcp(TcpStream),
    WebSocket(Box<WebSocket<TcpStream>>),
}

pub struct Connection {
    stream: Stream,
    datagrams: UdpSocket,
    unread: VecDeque<u8>,
    /// A WebSocket's status and reason.
    farewell: String,
}

impl Connection {
    pub fn tcp(relay: SocketAddr) -> Self {
        Self::new(Stream::Tcp(dial(relay)), relay)
    }

    pub fn websocket(relay: SocketAddr) -> Self {
        let stream = dial(relay);
        // With a timeout, another test's SIGCHLD could interrupt the handshake.
        stream.set_read_timeout(None).unwrap();
        let (socket, _) = tungstenite::client(format!("ws://{relay}/any/path"), stream).unwrap();
        socket.get_ref().set_read_timeout(Some(PATIENCE)).unwrap();
        Self::new(Stream::WebSocket(Box::new(socket)), relay)
    }

    fn new(stream: Stream, relay: SocketAddr) -> Self {
        let datagrams = UdpSocket::bind((relay.ip(), 0)).unwrap();
        datagrams.connect(relay).unwrap();
        datagrams.set_read_timeout(Some(PATIENCE)).unwrap();
        Self { stream, datagrams, unread: VecDeque::new(), farewell: String::new() }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        match &mut self.stream {
            Stream::Tcp(stream) => stream.write_all(bytes).unwrap(),
            Stream::WebSocket(socket) => socket.send(Message::binary(bytes.to_vec())).unwrap(),
        }
    }

    /// Waits for the relay to close it, with nothing more to say. Returns the farewell.
    pub fn end(mut self) -> String {
        let mut rest = Vec::new();
        self.read_to_end(&mut rest).unwrap();
        assert!(rest.is_empty(), "got {}", rest.escape_ascii());
        self.farewell
    }

    pub fn send_datagram(&self, key: &[u8], mut datagram: Vec<u8>) {
        datagram.extend(mac(key, &datagram));
        self.datagrams.send(&datagram).unwrap();
    }

    /// Without its MAC, which must be right.
    pub fn read_datagram(&self, key: &[u8]) -> Vec<u8> {
        let mut buffer = [0; 2000];
        let length = loop {
            match self.datagrams.recv(&mut buffer) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                read => break read.expect("a datagram"),
            }
        };
        let (datagram, tag) = buffer[..length].split_at(length - MAC_BYTES);
        assert_eq!(tag, mac(key, datagram), "the MAC");
        datagram.into()
    }
}

impl Read for Connection {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.unread.is_empty() {
            match &mut self.stream {
                Stream::Tcp(stream) => match read_some(stream) {
                    Some(bytes) => self.unread.extend(bytes),
                    None => return Ok(0),
                },
                Stream::WebSocket(socket) => match socket.read() {
                    Ok(Message::Binary(bytes)) => self.unread.extend(bytes),
                    Ok(Message::Ping(_)) => {}
                    Ok(Message::Close(Some(close))) => {
                        self.farewell = format!("{} {}", close.code, close.reason);
                        return Ok(0);
                    }
                    Err(Error::Io(error)) => return Err(error),
                    other => panic!("got {other:?}"),
                },
            }
        }
        self.unread.read(buffer)
    }
}

fn mac(key: &[u8], bytes: &[u8]) -> Vec<u8> {
    let hmac = Hmac::<Sha256>::new_from_slice(key).unwrap().chain_update(bytes);
    hmac.finalize().into_bytes()[..MAC_BYTES].into()
}
