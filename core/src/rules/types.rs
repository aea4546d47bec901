//! The values that Rules and the relay pass each other.

use core::fmt;

use super::{PlayerId, Position, Target};
use crate::reason::Reason;
use crate::wire::request::MAX_ROOM_PLAYERS;

/// What a player sent.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Message<'m> {
    /// An event.
    #[non_exhaustive]
    Event {
        /// The game's own number for it.
        channel: u16,
        /// The game's own bytes.
        body: &'m [u8],
        /// Whether the event is a reliable one.
        is_reliable: bool,
        /// Whom the sender means it for.
        target: Target,
    },
    /// A write to a key.
    #[non_exhaustive]
    State {
        /// The key.
        key: u16,
        /// Whether it is the room's State, which only a host can write, or the player's own.
        is_the_rooms: bool,
        /// The position, if there is one. It is always finite.
        position: Option<Position>,
        /// The game's own bytes.
        value: &'m [u8],
    },
    /// A deletion of a key.
    #[non_exhaustive]
    DeleteState {
        /// The key.
        key: u16,
        /// Whether it is the room's State, or the player's own.
        is_the_rooms: bool,
    },
}

/// What becomes of a [`Message`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The message goes on as if there were no Rules.
    Pass,
    /// Nobody gets it. The writer of State is sent the key's true value.
    Drop,
}

/// Whom in a room an event is for.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum To {
    /// Every player.
    Everyone,
    /// One player.
    Player(PlayerId),
    /// Every player but one.
    AllBut(PlayerId),
    /// Those who have this position in view. In a room with no grid, that is everyone.
    Near(Position),
    /// The players of one team.
    Team(u8),
}

/// Who gets a key of private State.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum PrivateTo {
    /// One player.
    Player(PlayerId),
    /// The players of one team. A team's keys are 0 to 255.
    Team(u8),
}

/// A room for [`Game::open_room`](super::Game::open_room).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RoomSetup<'s> {
    /// The `game` in its players' `hello`.
    pub game: &'s str,
    /// The `version` in its players' `hello`. It is empty by default.
    pub version: &'s str,
    /// The room's name, which starts with `@`.
    pub name: &'s str,
    /// The room's size, from 1 to 1,000, which is the default.
    pub max_players: u16,
    /// The size of its grid's cells, from 1 to 1,000,000. By default it has no grid.
    pub cell_size: Option<u32>,
    /// How many times a second its players' clients tick, from 1 to 240. By default they do not.
    pub tick_rate: Option<u8>,
    /// Whether it is left out of lists and quick matches. By default it is not.
    pub private: bool,
    /// Whether it has private State, and players can change only their ready flags. By default it is not.
    pub guarded: bool,
}

impl<'s> RoomSetup<'s> {
    /// A setup with the defaults.
    pub const fn new(game: &'s str, name: &'s str) -> Self {
        Self {
            game,
            version: "",
            name,
            max_players: MAX_ROOM_PLAYERS,
            cell_size: None,
            tick_rate: None,
            private: false,
            guarded: false,
        }
    }
}

/// Why the relay did not do as the Rules asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error(pub(crate) Reason);

impl Error {
    /// One of the protocol's error codes, such as `room_full`.
    pub fn code(self) -> &'static str {
        self.0.code()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.sentence())
    }
}

impl core::error::Error for Error {}
