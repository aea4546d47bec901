//! A player's socket: its options, and its registration with epoll.

use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use roomlet_core::ConnectionId;
use rustix::event::epoll::{self, EventData, EventFlags};
use rustix::io::{Errno, Result};
use rustix::net::{self, RecvFlags, SendFlags, Shutdown, sockopt};

use crate::linux::tls::Tls;
use crate::options::Keepalive;

/// A socket's reads begin small, and grow while they are full. So a round has space for many sockets
/// even when all of them start to flood at once.
const MIN_READ_BYTES: usize = 2 << 10;
pub(crate) const MAX_READ_BYTES: usize = 16 << 10;
/// The most unsent bytes that the kernel may take for a socket. With no limit it takes megabytes
/// for a peer that does not read, and the core cannot see that backlog.
const UNSENT_BYTES: u32 = 16 << 10;
const INPUT: EventFlags = EventFlags::IN.union(EventFlags::RDHUP).union(EventFlags::ET);

pub(crate) fn tune(fd: BorrowedFd, keepalive: &Keepalive) -> Result<()> {
    sockopt::set_tcp_nodelay(fd, true)?;
    sockopt::set_socket_keepalive(fd, true)?;
    sockopt::set_tcp_keepidle(fd, keepalive.idle)?;
    sockopt::set_tcp_keepintvl(fd, keepalive.interval)?;
    sockopt::set_tcp_keepcnt(fd, keepalive.probes)?;
    // Keepalive is silent while data is unacknowledged, which in a game is nearly always.
    let timeout = keepalive.idle + keepalive.interval * keepalive.probes;
    sockopt::set_tcp_user_timeout(fd, timeout.as_millis() as u32)?;
    let limited = socket2::SockRef::from(&fd).set_tcp_notsent_lowat(UNSENT_BYTES);
    limited.map_err(|error| Cause::of(&error).0)
}

pub(crate) struct Socket {
    fd: OwnedFd,
    pub id: ConnectionId,
    /// The index of the listener that accepted the socket.
    pub listener: usize,
    local_address: Option<IpAddr>,
    /// Whether the socket may have input that epoll will not report again.
    pub readable: bool,
    /// Whether the socket waits to be read, or for the core to allow that.
    pub queued: bool,
    /// The size of its next read.
    pub read_bytes: usize,
    /// Whether the peer has hung up. The end of input can share an edge with data, so after a
    /// hang-up a short read does not mean that the socket is drained.
    pub hung_up: bool,
    pub input_ended: bool,
    /// Whether it has yet to be decided if its input is for the core.
    pub is_opening: bool,
    pub tls: Option<Box<Tls>>,
    /// Whether to shut it for writing, once TLS has sent what it holds.
    is_shutting: bool,
}

impl Socket {
    pub fn new(fd: OwnedFd, id: ConnectionId, listener: usize) -> Self {
        Self {
            fd,
            id,
            listener,
            local_address: None,
            readable: false,
            queued: false,
            read_bytes: MIN_READ_BYTES,
            hung_up: false,
            input_ended: false,
            is_opening: false,
            tls: None,
            is_shutting: false,
        }
    }

    /// The address that the player connected to.
    pub fn local_address(&mut self) -> Option<IpAddr> {
        if self.local_address.is_none() {
            self.local_address =
                Some(SocketAddr::try_from(net::getsockname(&self.fd).ok()?).ok()?.ip());
        }
        self.local_address
    }

    pub fn register(&self, epoll: &OwnedFd) -> Result<()> {
        epoll::add(epoll, &self.fd, EventData::new_u64(self.id.to_bits()), INPUT)
    }

    /// Starts or stops watching for the socket to be writable. Epoll reports at once a socket that
    /// is writable already, so no edge can be missed.
    pub fn watch_output(&self, epoll: &OwnedFd, watch: bool) -> Result<()> {
        let flags = if watch { INPUT | EventFlags::OUT } else { INPUT };
        epoll::modify(epoll, &self.fd, EventData::new_u64(self.id.to_bits()), flags)
    }

    pub fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        match &mut self.tls {
            Some(tls) => tls.read(self.fd.as_fd(), buffer),
            None => net::recv(&self.fd, buffer, RecvFlags::empty()).map(|(count, _)| count),
        }
    }

    pub fn note_read(&mut self, outcome: Result<usize>) {
        self.note_readable(outcome, self.read_bytes);
        self.read_bytes = (2 * outcome.unwrap_or(0)).clamp(MIN_READ_BYTES, MAX_READ_BYTES);
        self.input_ended |= outcome == Ok(0);
    }

    /// Notes whether a read with space for `wanted` bytes may have left input behind.
    pub fn note_readable(&mut self, outcome: Result<usize>, wanted: usize) {
        self.readable = match (outcome, &self.tls) {
            // After a hang-up no read blocks, so this ends at the end of the input.
            (Ok(1..) | Err(Errno::AGAIN), Some(tls)) => tls.has_unread() || self.hung_up,
            (Ok(len @ 1..), None) => len == wanted || self.hung_up,
            _ => false,
        };
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        if let Some(tls) = &mut self.tls {
            return tls.write(self.fd.as_fd(), bytes);
        }
        match net::send(&self.fd, bytes, SendFlags::NOSIGNAL) {
            Err(Errno::AGAIN) => Ok(0),
            sent => sent,
        }
    }

    /// Whether a write's error can be left for a read to find, after the peer's last input.
    pub fn will_read(&self, errno: Errno) -> bool {
        matches!(errno, Errno::PIPE | Errno::CONNRESET) && !self.input_ended
    }

    /// Whether TLS holds output, of which the core knows nothing.
    pub fn has_unsent(&self) -> bool {
        self.tls.as_ref().is_some_and(|tls| tls.has_unsent())
    }

    /// Sends what TLS holds. If some is left, it watches for the socket to be writable.
    pub fn send_unsent(&mut self, epoll: &OwnedFd) -> Result<()> {
        if let Some(tls) = &mut self.tls {
            tls.flush(self.fd.as_fd())?;
        }
        if self.has_unsent() {
            self.watch_output(epoll, true)
        } else if std::mem::take(&mut self.is_shutting) {
            net::shutdown(&self.fd, Shutdown::Write)
        } else {
            Ok(())
        }
    }

    pub fn shut_output(&mut self, epoll: &OwnedFd) -> Result<()> {
        self.tls.iter_mut().for_each(|tls| tls.end_output());
        self.is_shutting = true;
        self.send_unsent(epoll)
    }
}

/// What a socket needs while it is opening.
#[cfg(feature = "tls")]
impl Socket {
    pub fn peer(&self) -> Option<IpAddr> {
        let peer = SocketAddr::try_from(net::getpeername(&self.fd).ok()??).ok()?;
        Some(peer.ip().to_canonical())
    }

    /// Its next byte, which stays unread. There is none at the end of its input.
    pub fn peek(&self) -> Result<Option<u8>> {
        let mut byte = [0];
        let (count, _) = net::recv(&self.fd, &mut byte, RecvFlags::PEEK)?;
        Ok((count > 0).then_some(byte[0]))
    }

    /// Takes its TLS handshake a step further, if it is in one. Returns whether it still is.
    pub fn shake_hands(&mut self) -> std::io::Result<bool> {
        let Some(tls) = self.tls.as_mut().filter(|tls| tls.is_handshaking()) else {
            return Ok(false);
        };
        tls.shake_hands(self.fd.as_fd())?;
        self.readable = tls.has_unread() || self.hung_up;
        Ok(tls.is_handshaking())
    }

    pub fn unregister(self, epoll: &OwnedFd) -> (OwnedFd, Option<Box<Tls>>) {
        // An event that still came for it would name a connection that is gone.
        let _ = epoll::delete(epoll, &self.fd);
        (self.fd, self.tls)
    }
}

/// Displays a system error in words. Displaying a `std::io::Error` would allocate.
pub(crate) struct Cause(pub Errno);

impl Cause {
    pub fn of(error: &std::io::Error) -> Self {
        Self(Errno::from_io_error(error).unwrap_or(Errno::INVAL))
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(nix::Error::from_raw(self.0.raw_os_error()).desc())
    }
}
