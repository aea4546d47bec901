//! A robot's connection: a byte stream over TCP or WebSocket, with or without TLS, that never blocks.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use rustls::{ClientConnection, StreamOwned};
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{Error, Message, WebSocket};

use crate::dialect::Protocol;
use crate::tls::trust;

pub const PATIENCE: Duration = Duration::from_secs(10);

pub enum Link {
    Tcp(TcpStream),
    WebSocket(Box<WebSocket<Box<dyn Stream>>>),
}

pub trait Stream: Read + Write + Send {
    fn socket(&self) -> &TcpStream;
}

impl Stream for TcpStream {
    fn socket(&self) -> &TcpStream {
        self
    }
}

impl Stream for StreamOwned<ClientConnection, TcpStream> {
    fn socket(&self) -> &TcpStream {
        &self.sock
    }
}

/// A stream that blocks, with TLS if the protocol has it.
pub fn dial(addresses: &[SocketAddr], protocol: Protocol) -> Result<Box<dyn Stream>> {
    let stream = dial_tcp(addresses)?;
    Ok(match protocol {
        Protocol::Wss | Protocol::ColyseusWss => {
            Box::new(StreamOwned::new(trust::connection()?, stream))
        }
        _ => Box::new(stream),
    })
}

fn dial_tcp(addresses: &[SocketAddr]) -> Result<TcpStream> {
    let stream = TcpStream::connect(addresses).context("cannot connect to the server")?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    Ok(stream)
}

impl Link {
    /// Only a WebSocket has a `path`.
    pub fn connect(addresses: &[SocketAddr], protocol: Protocol, path: &str) -> Result<Self> {
        let link = if protocol.is_websocket() {
            let stream = dial(addresses, protocol)?;
            let url = format!("ws://{}{path}", stream.socket().peer_addr()?);
            let config = WebSocketConfig::default().read_buffer_size(16 << 10);
            let opened = tungstenite::client::client_with_config(url, stream, Some(config));
            let opened = opened.map_err(|error| anyhow!("the server takes no WebSocket: {error}"));
            Self::WebSocket(Box::new(opened?.0))
        } else {
            Self::Tcp(dial_tcp(addresses)?)
        };
        link.stream().set_nonblocking(true)?;
        Ok(link)
    }

    pub fn stream(&self) -> &TcpStream {
        match self {
            Self::Tcp(stream) => stream,
            Self::WebSocket(socket) => socket.get_ref().socket(),
        }
    }

    /// Reads into `buffer`, or for a WebSocket all that has come. Returns the length.
    pub fn read(&mut self, buffer: &mut Vec<u8>, start: usize) -> Result<usize> {
        match self {
            Self::Tcp(stream) => match stream.read(&mut buffer[start..]) {
                Ok(0) => bail!(io::Error::other("the server closed a connection")),
                Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(0),
                read => Ok(read?),
            },
            Self::WebSocket(socket) => {
                let mut end = start;
                loop {
                    match socket.read() {
                        Ok(Message::Binary(bytes)) => {
                            buffer.resize(buffer.len().max(end + bytes.len()), 0);
                            buffer[end..][..bytes.len()].copy_from_slice(&bytes);
                            end += bytes.len();
                        }
                        Ok(_) => {}
                        // What came before an error is parsed first, since it may say why.
                        Err(error) if end > start || would_block(&error) => return Ok(end - start),
                        Err(error) => return Err(error.into()),
                    }
                }
            }
        }
    }

    /// Takes what it can from the front of `bytes`.
    pub fn write(&mut self, bytes: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Tcp(stream) => match stream.write(bytes) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                written => drop(bytes.drain(..written?)),
            },
            Self::WebSocket(socket) => match socket.send(Message::binary(std::mem::take(bytes))) {
                // It keeps the rest, and sends it with the next message.
                Err(error) if would_block(&error) => {}
                sent => sent?,
            },
        }
        Ok(())
    }
}

fn would_block(error: &Error) -> bool {
    matches!(error, Error::Io(error) if error.kind() == ErrorKind::WouldBlock)
}
