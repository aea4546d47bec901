//! The roomlet relay: sockets, the clock and signals around [`roomlet_core`].
//!
//! Every system call is made here, and no decision about a game. On Linux, the default feature `tls` adds
//! TLS, a game's own pages, and WebTransport. Without it, the relay allocates nothing after it has started.
//! On Windows and macOS the same API runs on tokio, for developing a game.
//!
//! ```no_run
//! let options = roomlet::Options::parse(["--classic", "127.0.0.1:6753"])?;
//! roomlet::log_to_stderr();
//! roomlet::Server::start(options)?.run()?;
//! # Ok::<(), roomlet::Error>(())
//! ```

// `linux/` and `portable/` each have a `Server`, and share the rest.

#![deny(missing_docs)]

mod banner;
mod control;
mod error;
mod keys;
#[cfg(target_os = "linux")]
mod linux;
mod logger;
mod options;
mod pages;
#[cfg(web)]
#[doc(hidden)]
pub mod portable;
mod program;
mod setup;
#[cfg(web)]
mod shares;
#[cfg(web)]
mod web;

pub use error::Error;
#[cfg(target_os = "linux")]
pub use linux::Server;
#[cfg(target_os = "linux")]
#[doc(hidden)]
pub use linux::{Supervisor, release_held_listeners, take_held_listener};
pub use logger::log_to_stderr;
pub use options::Options;
#[doc(hidden)]
pub use options::{HubRelay, TicketCommand};
#[cfg(not(target_os = "linux"))]
#[doc(inline)]
pub use portable::Server;
pub use program::main;
pub use roomlet_core::{Page, Protocol, rules};
#[cfg(web)]
#[doc(hidden)]
pub use web::Visitor;
