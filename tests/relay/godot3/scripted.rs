//! A server that the test itself plays.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;

use socket2::SockRef;

use crate::support::PATIENCE;

pub const OWN_ID: &[u8] = b"00000000-0000-4000-8000-000000000000";
pub const MATE_ID: &[u8] = b"11111111-1111-4111-8111-111111111111";

/// A port at which the test itself answers.
pub struct Listener(pub TcpListener);

impl Listener {
    pub fn new() -> Self {
        let socket = TcpListener::bind("127.0.0.1:0").unwrap();
        // Bounds `accept`, and is inherited by what it accepts.
        SockRef::from(&socket).set_read_timeout(Some(PATIENCE)).unwrap();
        Self(socket)
    }

    pub fn port(&self) -> u16 {
        self.0.local_addr().unwrap().port()
    }

    pub fn accept(&self) -> TcpStream {
        let stream = self.0.accept().expect("a connection").0;
        stream.set_nodelay(true).unwrap();
        stream
    }

    /// Plays the relay's side of the handshake, and returns the name that was sent.
    pub fn greet(&self, roster: &[u8]) -> (TcpStream, Vec<u8>) {
        let mut stream = self.accept();
        stream.write_all(&frame(2, &[OWN_ID, b"\0"])).unwrap();
        assert_eq!(read_body(&mut stream, 7), b"");
        stream.write_all(&frame(3, &[roster])).unwrap();
        let ready = read_body(&mut stream, 8);
        (stream, ready.strip_prefix(OWN_ID).unwrap().strip_suffix(b"@").unwrap().to_vec())
    }

    /// Passes the next connection on to `port`, until the returned stream is shut down.
    pub fn forward(&self, port: u16) -> TcpStream {
        let (near, far) = (self.accept(), TcpStream::connect(("127.0.0.1", port)).unwrap());
        for (from, to) in [(&near, &far), (&far, &near)] {
            let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
            thread::spawn(move || (io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
        }
        near
    }
}

/// A frame as a relay sends it.
pub fn frame(kind: u32, parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&kind.to_le_bytes()[..], &(8 + body.len() as u32).to_le_bytes(), &body].concat()
}

pub fn read_body(stream: &mut TcpStream, kind: u8) -> Vec<u8> {
    let mut header = [0; 8];
    stream.read_exact(&mut header).unwrap();
    assert_eq!(header[..4], [kind, 0, 0, 0]);
    let mut body = vec![0; u32::from_le_bytes(header[4..].try_into().unwrap()) as usize];
    stream.read_exact(&mut body).unwrap();
    body
}
