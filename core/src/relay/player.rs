//! The player table's record.

use core::fmt::{self, Write};

use heapless::Vec;

use super::{Connection, RoomId};
use crate::storage::pool::Buffer;
use crate::storage::table::Handle;
use crate::wire::classic;

pub(crate) type PlayerId = Handle<Player>;

pub(crate) struct Player {
    /// `None` from the moment that the connection starts to close.
    pub connection: Option<Handle<Connection>>,
    pub uuid: classic::Id,
    /// Bytes as the game sent them, which need not be UTF-8.
    pub name: Vec<u8, 32>,
    pub seat: Option<Seat>,
    /// The frame that announced this player to the room. Kept, so that a newcomer's roster costs a
    /// reference per room-mate rather than a copy.
    pub card: Option<Buffer>,
}

#[derive(Clone, Copy)]
pub(crate) struct Seat {
    pub room: RoomId,
    /// Rises with each arrival in the room.
    pub number: u64,
}

impl Player {
    /// The name in quotes, with all that could upset a log or a terminal escaped.
    pub fn printable_name(&self) -> Printable<'_> {
        Printable(&self.name)
    }
}

pub(crate) struct Printable<'n>(&'n [u8]);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for chunk in self.0.utf8_chunks() {
            write!(f, "{}{}", chunk.valid().escape_debug(), chunk.invalid().escape_ascii())?;
        }
        f.write_char('"')
    }
}
