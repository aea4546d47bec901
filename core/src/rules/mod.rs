//! A game's own logic, run inside the relay.
//!
//! Implement [`Rules`], and give it to [`Relay::set_rules`](crate::Relay::set_rules). Each of its
//! methods gets a [`Game`] to act through. They run on the relay's thread between two messages, so they
//! must be quick. Nothing here allocates. Rules see native players only.
//!
//! Keep each player's record in an array of [`Game::slot_count`], at [`PlayerId::slot`]. Slots are used
//! again, so keep the id in the record and compare it.
//!
//! ```
//! use roomlet_core::rules::{Game, Message, PlayerId, RoomId, Rules, To, Verdict};
//!
//! struct Polite;
//!
//! impl Rules for Polite {
//!     fn on_message(&mut self, game: &mut Game, room: RoomId, from: PlayerId, message: Message) -> Verdict {
//!         match message {
//!             Message::Event { channel, body: b"noob", .. } => {
//!                 let _ = game.send(room, To::Player(from), channel, b"Be kind.");
//!                 Verdict::Drop
//!             }
//!             _ => Verdict::Pass,
//!         }
//!     }
//! }
//! ```

#![expect(unused_variables, reason = "the names document the trait's empty methods")]

mod checkpoint;
mod game;
mod runner;
mod state;
mod text;
mod timers;
mod types;

use core::time::Duration;

pub use game::Game;
pub(crate) use runner::{DeferredAction, RulesRunner, RulesStorage};
pub use types::{Error, Message, PrivateTo, RoomSetup, To, Verdict};

pub use crate::base::{PlayerId, RoomId, TimerId};
pub use crate::wire::checkpoint::{Reader, Saveable, Unreadable, Writer};
pub use crate::wire::native::Target;
pub use crate::wire::position::Position;

/// What a game decides on the server. By default it changes nothing.
pub trait Rules {
    /// This is called once, before anything else, unless [`restore`](Self::restore) is. Open the game's
    /// standing rooms here.
    fn on_start(&mut self, game: &mut Game) {}

    /// How often [`on_tick`](Self::on_tick) is called, if at all. It is asked once. These ticks
    /// do not follow those that [`RoomSetup::tick_rate`] gives a room's players.
    fn tick_time(&self) -> Option<Duration> {
        None
    }

    /// Ticks keep their phase. After a stall there is one, and those that were missed are skipped.
    fn on_tick(&mut self, game: &mut Game) {}

    /// A timer from [`Game::after`] or [`Game::every`] is due.
    fn on_timer(&mut self, game: &mut Game, timer: TimerId, token: u64) {}

    /// Whether a player who has passed the relay's own checks may enter a room, which may be one that
    /// it is opening. It gets the first 256 bytes of a refusal, with the code `refused`. To put
    /// figures or names in one, return [`Game::refuse`].
    fn admit(
        &mut self,
        game: &mut Game,
        room: RoomId,
        player: PlayerId,
    ) -> Result<(), &'static str> {
        Ok(())
    }

    /// A player has entered a room, and has been sent its snapshot.
    fn on_join(&mut self, game: &mut Game, room: RoomId, player: PlayerId) {}

    /// A player is about to leave a room, for whatever reason. Dropping and resuming is not leaving.
    fn on_leave(&mut self, game: &mut Game, room: RoomId, player: PlayerId) {}

    /// A room that is empty is about to close.
    fn on_room_closing(&mut self, game: &mut Game, room: RoomId) {}

    /// Judges a player's event or State before anyone gets it. A dedicated host's is not judged.
    fn on_message(
        &mut self,
        game: &mut Game,
        room: RoomId,
        from: PlayerId,
        message: Message,
    ) -> Verdict {
        Verdict::Pass
    }

    /// A [`Game::teleport`] failed, and the player is where it was.
    fn on_teleport_refused(&mut self, game: &mut Game, player: PlayerId, error: Error) {}

    /// The version of what [`save`](Self::save) writes. Raise it when that changes. A relay whose Rules have
    /// none cannot keep its rooms through a restart. Rules with no data of their own need only this.
    fn save_version(&self) -> Option<u32> {
        None
    }

    /// Writes the Rules' own data, as the relay is about to restart.
    ///
    /// ```
    /// use roomlet_core::rules::{Game, Reader, Rules, Unreadable, Writer};
    ///
    /// struct Rounds(u32);
    ///
    /// impl Rules for Rounds {
    ///     fn save_version(&self) -> Option<u32> {
    ///         Some(1)
    ///     }
    ///
    ///     fn save(&self, data: &mut Writer) {
    ///         data.write(&self.0);
    ///     }
    ///
    ///     fn restore(&mut self, _: &mut Game, data: &mut Reader, _: u32) -> Result<(), Unreadable> {
    ///         self.0 = data.read()?;
    ///         Ok(())
    ///     }
    /// }
    /// ```
    fn save(&self, data: &mut Writer) {}

    /// Reads all that [`save`](Self::save) wrote, at this `version` or an earlier one. It is called in place
    /// of [`on_start`](Self::on_start). Rooms, players, State and timers are back already, with the same ids.
    /// A timer that fell due while the relay was down fires at once.
    ///
    /// If the data is of a later version than your own, or this fails or leaves data unread, the relay
    /// refuses to start and keeps its file.
    fn restore(
        &mut self,
        game: &mut Game,
        data: &mut Reader,
        version: u32,
    ) -> Result<(), Unreadable> {
        Ok(())
    }
}
