//! The relay on tokio, for developing a game on Windows or macOS.
//!
//! On Linux this module is public only for `roomlet-hub` and `roomlet-tokio`, and may change.
//!
//! | File | Its job |
//! |---|---|
//! | `server` | The start, and the loop. |
//! | `driver` | Moves bytes between the core and the sockets. |
//! | `events` | What the sockets have become ready for. |
//! | `listener` | A port's TCP and UDP sockets. |
//! | `connection` | A player's socket. |
//! | `signals` | Ctrl-C, and the signals of Unix. |

mod connection;
mod driver;
mod events;
mod listener;
mod server;
mod signals;

pub use server::Server;
pub use signals::{Signal, Signals};
