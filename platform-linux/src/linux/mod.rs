//! The relay on edge-triggered epoll. Its loop is in `server/`.

mod batch;
mod checkpoint_file;
mod held;
mod listener;
mod process;
mod server;
mod socket;
mod supervisor;
#[cfg_attr(not(feature = "tls"), path = "no_tls.rs")]
pub(crate) mod tls;
mod udp;
#[cfg(feature = "tls")]
mod webtransport;
mod workers;

use crate::Error;
pub use held::{release_held_listeners, take_held_listener};
pub use server::Server;
pub(crate) use socket::Cause;
pub use supervisor::Supervisor;

#[doc(hidden)]
impl From<rustix::io::Errno> for Error {
    fn from(errno: rustix::io::Errno) -> Self {
        Self::system(errno)
    }
}

#[doc(hidden)]
impl From<nix::Error> for Error {
    fn from(errno: nix::Error) -> Self {
        Self::system(errno)
    }
}
