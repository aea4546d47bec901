//! The small things that every part uses: ids, time, the log, rates, the cost of work and a keyed hash.

mod checkpoint;
mod clock;
mod gcra;
mod ids;
mod journal;
mod keyed_hash;
mod protocol;
pub(crate) mod work;

pub(crate) use checkpoint::{restore_slot, save_table};
pub(crate) use clock::{Clock, Timer, TimerRow};
pub(crate) use gcra::{Gcra, Rate};
pub use ids::{ConnectionId, PlayerId, RoomId, TimerId};
pub(crate) use journal::{Journal, Printable};
pub(crate) use keyed_hash::{HashInput, KeyedHash};
pub use protocol::Protocol;
