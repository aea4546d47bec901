//! The bounds on a request's fields. The hub checks them too, because it stores a world's options
//! before any relay sees them.

use core::ops::RangeInclusive;

/// The longest name, account, game, version or password.
pub const MAX_TEXT_BYTES: usize = 64;
/// The longest announcement, or reason for a kick or a ban.
pub const MAX_LONG_TEXT_BYTES: usize = 256;

pub const MAX_ROOM_PLAYERS: u16 = 1000;
pub const MAX_CELL_SIZE: u32 = 1_000_000;
pub const TICK_RATES: RangeInclusive<u8> = 1..=240;
pub const HOST_GRACE_MS: RangeInclusive<u32> = 500..=3_600_000;

pub const MAX_PROPERTY_BYTES: usize = 1024;
/// This bounds the cost of merging and matching properties, which compare each entry with each.
pub const MAX_PROPERTY_ENTRIES: usize = 32;
/// This bounds the stack that skipping a JSON value takes.
pub const MAX_JSON_DEPTH: u8 = 16;
/// The size of a room whose options give none.
pub const USUAL_MAX_PLAYERS: u16 = 8;
