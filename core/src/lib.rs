//! The roomlet relay as a state machine. Bytes, addresses, time and a seed go in; bytes, closes and
//! one deadline come out. It makes no system call and needs no allocator, so any platform can drive it.
//!
//! Start at [`Relay`], which states the calling order. The source is in layers, and a folder imports
//! only from the rows below its own:
//!
//! | Folders | Their job |
//! |---|---|
//! | `relay` | The public calls. It owns every part, and picks the handler for each input. |
//! | `handlers` | What each frame, request and timer does. |
//! | `rules` | A game's own logic, run inside the relay. See [`rules`]. |
//! | `updates` | Broadcasts, State, views and snapshots: changes that leave everyone in their seat. |
//! | `gate`, `rooms`, `delivery` | Who may come in; who should get a message; getting it to them. |
//! | `memory` | The pool, and who is charged for its blocks. |
//! | `base` | Ids, the clock, the log and rates. |
//! | `wire`, `containers` | Parsing and writing bytes; tables, indexes and the timer wheel. |
//! | `limits`, `reason` | The limits that a platform chooses; the error codes. |

#![no_std]
#![deny(missing_docs)]

#[cfg(test)]
extern crate std;

mod base;
mod containers;
mod delivery;
mod gate;
mod handlers;
mod limits;
mod memory;
mod reason;
mod relay;
mod rooms;
pub mod rules;
mod updates;
mod wire;

pub use base::{ConnectionId, Protocol};
pub use delivery::Action;
pub use gate::Access;
pub use limits::Limits;
pub use memory::BLOCK_BYTES;
pub use relay::{Relay, RestoreError, Stats, Storage};
pub use wire::datagram::MAX_DATAGRAM_BYTES;
pub use wire::http::Page;
pub use wire::ticket::{Ticket, TicketKey};
