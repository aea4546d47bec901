//! The roomlet relay on Linux: sockets, the clock and signals around [`roomlet_core`].
//!
//! Every system call is made here, and no decision about a game. The default feature `tls` adds TLS, a
//! game's own pages, and WebTransport. Without it, the relay allocates nothing after it has started.
//!
//! ```no_run
//! let options = roomlet::Options::parse(["--classic", "127.0.0.1:6753"])?;
//! roomlet::log_to_stderr();
//! roomlet::Server::start(options)?.run()?;
//! # Ok::<(), roomlet::Error>(())
//! ```

#![deny(missing_docs)]

mod batch;
mod checkpoint_file;
mod error;
mod held;
mod keys;
mod listener;
mod logger;
mod options;
mod pages;
mod process;
mod program;
mod server;
#[cfg(feature = "tls")]
mod shares;
mod socket;
mod supervisor;
#[cfg_attr(not(feature = "tls"), path = "no_tls.rs")]
mod tls;
mod udp;
#[cfg(feature = "tls")]
mod web;
#[cfg(feature = "tls")]
mod webtransport;
mod workers;

pub use error::Error;
#[doc(hidden)]
pub use held::{release_held_listeners, take_held_listener};
pub use logger::log_to_stderr;
pub use options::Options;
#[doc(hidden)]
pub use options::{HubRelay, TicketCommand};
pub use program::main;
pub use roomlet_core::{Page, Protocol, rules};
pub use server::Server;
#[doc(hidden)]
pub use supervisor::Supervisor;
#[cfg(feature = "tls")]
#[doc(hidden)]
pub use web::Visitor;
