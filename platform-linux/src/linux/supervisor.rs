//! Tells systemd that the relay is ready, alive or stopping, and gives it sockets to hold, as
//! sd_notify(3) describes.

use std::env;
use std::io::IoSlice;
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use rustix::net::{
    self, AddressFamily, SendAncillaryBuffer, SendAncillaryMessage, SendFlags, SocketAddrUnix,
    SocketFlags, SocketType,
};

use crate::Error;
use crate::linux::held;

/// The link to the service manager. It does nothing if no service manager started the relay.
///
/// It is public only for `roomlet-hub`, and may change.
#[doc(hidden)]
pub struct Supervisor {
    socket: Option<(OwnedFd, SocketAddrUnix)>,
    interval: Duration,
    /// When the relay must next ping the watchdog, if there is a watchdog.
    pub due: Option<Duration>,
}

impl Supervisor {
    pub fn from_environment() -> Result<Self, Error> {
        let address = env::var_os("NOTIFY_SOCKET").map(|name| match name.as_bytes() {
            [b'@', name @ ..] => SocketAddrUnix::new_abstract_name(name),
            path => SocketAddrUnix::new(path),
        });
        let socket = address.map(|address| {
            let fd = net::socket_with(
                AddressFamily::UNIX,
                SocketType::DGRAM,
                SocketFlags::CLOEXEC,
                None,
            );
            Ok::<_, Error>((fd?, address?))
        });
        let timeout = env::var("WATCHDOG_USEC").ok().and_then(|micros| micros.parse().ok());
        let interval = Duration::from_micros(timeout.unwrap_or(0)) / 2;
        let due = (!interval.is_zero()).then_some(Duration::ZERO);
        Ok(Self { socket: socket.transpose()?, interval, due })
    }

    pub fn notify(&self, state: &str) {
        self.send(&[IoSlice::new(state.as_bytes())], &mut SendAncillaryBuffer::default());
    }

    /// Puts a listening socket in the unit's store of descriptors, unless it is there already.
    pub(crate) fn hold(&self, listener: BorrowedFd) {
        let (fds, mut space) =
            ([listener], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))]);
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&fds));
        let state = ["FDSTORE=1\nFDNAME=", held::NAME].map(|part| IoSlice::new(part.as_bytes()));
        self.send(&state, &mut control);
    }

    fn send(&self, state: &[IoSlice], control: &mut SendAncillaryBuffer) {
        if let Some((fd, address)) = &self.socket {
            // A manager that does not listen is no reason to stop the game.
            let flags = SendFlags::DONTWAIT | SendFlags::NOSIGNAL;
            let _ = net::sendmsg_addr(fd, address, state, control, flags);
        }
    }

    pub fn ping_watchdog(&mut self, now: Duration) {
        if self.due.is_some_and(|due| due <= now) {
            self.notify("WATCHDOG=1");
            self.due = Some(now + self.interval);
        }
    }
}
