//! TLS on one socket. Unlike a plain socket it can hold input that epoll will not report, and
//! output that the core counts as written.

use std::io::{self, ErrorKind, IoSlice, Read, Write};
use std::os::fd::BorrowedFd;
use std::sync::Arc;
use std::time::Duration;

use rustix::io::Errno;
use rustix::net::{self, RecvFlags, SendAncillaryBuffer, SendFlags};
use rustls::{ServerConfig, ServerConnection};

/// No more than one record waits for a full socket, so the backlog stays in the core, where it is limited.
const RECORD_BYTES: usize = 16 << 10;
/// rustls reads 4 KiB at a time, and this many reads bring the largest record.
const MAX_RECEIVES: usize = 5;
/// A browser's side of a handshake has about 2 KiB.
const MAX_HANDSHAKE_BYTES: usize = 16 << 10;
/// The core charges for the bytes that it gets. Input that is mostly the framing of tiny records
/// costs this much more for each byte of that, and is charged when it has added up.
const FRAMING_WORK: Duration = Duration::from_nanos(20);
const CHARGED_FRAMING_BYTES: usize = 1024;

pub(crate) struct Tls {
    connection: ServerConnection,
    /// Bytes that were received, and have been neither given out nor charged for.
    uncharged_bytes: usize,
    /// Whether the socket had nothing more at the last read.
    is_drained: bool,
    has_ended: bool,
}

impl Tls {
    pub(super) fn new(config: Arc<ServerConfig>) -> Result<Self, rustls::Error> {
        let mut connection = ServerConnection::new(config)?;
        connection.set_buffer_limit(Some(RECORD_BYTES));
        Ok(Self { connection, uncharged_bytes: 0, is_drained: false, has_ended: false })
    }

    pub fn is_handshaking(&self) -> bool {
        self.connection.is_handshaking()
    }

    /// Takes the handshake a step further. An error of the kind `InvalidData` is the client's fault.
    pub fn shake_hands(&mut self, fd: BorrowedFd) -> io::Result<()> {
        self.receive(fd)?;
        if self.has_ended {
            return Err(ErrorKind::UnexpectedEof.into());
        } else if !self.is_handshaking() {
            self.uncharged_bytes = 0;
        } else if self.uncharged_bytes > MAX_HANDSHAKE_BYTES {
            return Err(io::Error::new(ErrorKind::InvalidData, "it is too long"));
        }
        Ok(self.flush(fd)?)
    }

    pub fn read(&mut self, fd: BorrowedFd, buffer: &mut [u8]) -> Result<usize, Errno> {
        let (mut filled, mut receives) = (0, 0);
        self.is_drained = false;
        let outcome = loop {
            match self.connection.reader().read(&mut buffer[filled..]) {
                Ok(0) => break Ok(0),
                Ok(count) => filled += count,
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => break Ok(0),
                Err(_) if self.is_drained || receives == MAX_RECEIVES => break Err(Errno::AGAIN),
                Err(_) => match self.receive(fd) {
                    Ok(()) => receives += 1,
                    Err(error) => break Err(errno_of(&error)),
                },
            }
        };
        self.uncharged_bytes = self.uncharged_bytes.saturating_sub(filled);
        // A full buffer, the end or an error leaves something for the next read to find.
        self.is_drained &= outcome == Err(Errno::AGAIN);
        if filled > 0 { Ok(filled) } else { outcome }
    }

    /// Whether there may be more to read than the last read or step took.
    pub fn has_unread(&self) -> bool {
        !self.is_drained
    }

    /// Work that the reads so far have caused, beyond what the core charges for.
    pub fn take_work(&mut self) -> Option<Duration> {
        (self.uncharged_bytes >= CHARGED_FRAMING_BYTES)
            .then(|| FRAMING_WORK * std::mem::take(&mut self.uncharged_bytes) as u32)
    }

    /// Returns how many of `bytes` it took. The last of them may be left unsent.
    pub fn write(&mut self, fd: BorrowedFd, bytes: &[u8]) -> Result<usize, Errno> {
        let mut taken = 0;
        loop {
            self.flush(fd)?;
            if taken == bytes.len() || self.has_unsent() {
                return Ok(taken);
            }
            match self.connection.writer().write(&bytes[taken..]) {
                Ok(count @ 1..) => taken += count,
                _ => return Err(Errno::PROTO),
            }
        }
    }

    pub fn has_unsent(&self) -> bool {
        self.connection.wants_write()
    }

    /// Sends as much of what is unsent as the socket takes.
    pub fn flush(&mut self, fd: BorrowedFd) -> Result<(), Errno> {
        while self.has_unsent() {
            match self.connection.write_tls(&mut Wire::new(fd)) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                written => written.map_err(|error| errno_of(&error))?,
            };
        }
        Ok(())
    }

    /// Queues the alert that ends the output.
    pub fn end_output(&mut self) {
        self.connection.send_close_notify();
    }

    pub fn into_connection(self) -> ServerConnection {
        self.connection
    }

    /// Reads the socket once, and decrypts the records that are whole.
    fn receive(&mut self, fd: BorrowedFd) -> io::Result<()> {
        let mut wire = Wire::new(fd);
        let read = self.connection.read_tls(&mut wire);
        self.is_drained = !wire.was_filled;
        match read {
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(()),
            Err(error) => return Err(error),
            Ok(0) => self.has_ended = true,
            Ok(count) => self.uncharged_bytes += count,
        }
        self.connection.process_new_packets().map(drop).map_err(|error| {
            // The alert tells the client why.
            let _ = self.flush(fd);
            io::Error::new(ErrorKind::InvalidData, error)
        })
    }
}

fn errno_of(error: &io::Error) -> Errno {
    Errno::from_io_error(error).unwrap_or(Errno::PROTO)
}

/// A socket as rustls reads and writes it.
struct Wire<'f> {
    fd: BorrowedFd<'f>,
    was_filled: bool,
}

impl<'f> Wire<'f> {
    fn new(fd: BorrowedFd<'f>) -> Self {
        Self { fd, was_filled: false }
    }
}

impl Read for Wire<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (count, _) = net::recv(self.fd, &mut *buffer, RecvFlags::empty())?;
        self.was_filled = count == buffer.len();
        Ok(count)
    }
}

impl Write for Wire<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(net::send(self.fd, bytes, SendFlags::NOSIGNAL)?)
    }

    fn write_vectored(&mut self, slices: &[IoSlice]) -> io::Result<usize> {
        // Nearly every write is one record, and `send` costs the kernel less.
        if let [bytes] = slices {
            return self.write(bytes);
        }
        let mut control = SendAncillaryBuffer::default();
        Ok(net::sendmsg(self.fd, slices, &mut control, SendFlags::NOSIGNAL)?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
