//! Saves a whole relay as a checkpoint, and restores it.
//!
//! `wire/checkpoint/` has the header, the checksums and the plain types. The data is these sections, and
//! each `save` function is the definition of its own:
//!
//! 1. The limits, the relay's clock and the date.
//! 2. The key of the hashes, and the bans.
//! 3. The rooms and players, with their State.
//! 4. Their timers.
//! 5. The shared messages, and each player's stream.
//! 6. The classic players and rooms, which end.
//! 7. The Rules' timers, and their own data.

use core::fmt;
use core::time::Duration;

use super::Relay;
use crate::handlers::checkpoint as restart;
use crate::limits::Limits;
use crate::rooms::Restoring;
use crate::rules::Rules;
use crate::wire::checkpoint::chunks::{ChunkReader, ChunkWriter, VERSION};
use crate::wire::checkpoint::{Fault, Reader, Unreadable, Writer, require};

const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
/// The clock must stay far below the 584 years that fit 64 bits of nanoseconds, even if the date is
/// badly wrong at every start.
const MAX_CLOCK: Duration = YEAR.saturating_mul(400);
const MAX_CLOCK_AFTER_DOWNTIME: Duration = YEAR.saturating_mul(200);

/// Why [`Relay::restore`] failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RestoreError {
    /// The bytes are not a whole checkpoint.
    Damaged,
    /// A later version of roomlet wrote it.
    Newer,
    /// It does not fit [`Limits::max_players`] or the storage's connections. It had this limit.
    MaxPlayers(usize),
    /// It does not fit [`Limits::pool_bytes`] or the storage's frames. It had this limit.
    PoolBytes(usize),
    /// It does not fit [`Limits::backlog_bytes`]. It had this limit.
    BacklogBytes(usize),
    /// The relay's own part is good, but it was saved with other Rules than these, or a later version.
    Rules,
}

impl<'a> Relay<'a> {
    /// The relay's clock. After a [`restore`](Self::restore), the platform's must go on from here.
    pub fn now(&self) -> Duration {
        self.out.now()
    }

    /// Gives `sink` a checkpoint, about 1 KiB at a time. It has the players' secrets.
    ///
    /// Once it is stored, give the relay no more calls, and close its sockets without another byte. Native
    /// players then resume on the restored relay, as after any drop. If it could not be stored, the relay
    /// can go on, since saving changes nothing.
    ///
    /// Returns false, with nothing written, if the relay is stopping or its [`Rules`] have no
    /// [`save_version`](Rules::save_version).
    #[must_use]
    pub fn save(&mut self, sink: &mut dyn FnMut(&[u8])) -> bool {
        self.assert_output_confirmed();
        let Self { gate, rooms, out, rules, .. } = self;
        if gate.stage.check_running().is_err() || !rules.can_save() {
            return false;
        }
        let mut chunks = ChunkWriter::new(sink);
        let data = &mut Writer(&mut |bytes| chunks.write(bytes));
        let Limits { max_players, pool_bytes, backlog_bytes, .. } = out.limits();
        [max_players, pool_bytes, backlog_bytes].into_iter().for_each(|limit| data.write(limit));
        data.write(&(out.now(), gate.wall_clock));
        gate.save(data);
        rooms.save(&out.memory.pool, data);
        restart::save_timers(rooms, out, data);
        restart::save_streams(rooms, out, data);
        restart::save_classic_numbers(rooms, data);
        rules.save(data);
        chunks.finish();
        true
    }

    /// Fills a new relay from a checkpoint. `source` fills the whole of each slice that it is given, or
    /// returns false. A failure takes the relay with it, so none is ever half restored.
    ///
    /// First set the relay's ticket keys, and its [wall clock](Self::set_wall_clock), which tells how long
    /// it was down. Give it its Rules here, in place of [`set_rules`](Self::set_rules). Then make sure that
    /// the checkpoint is never read again, before the first connection.
    ///
    /// # Panics
    ///
    /// If the relay has had a player, a room or Rules.
    pub fn restore(
        mut self,
        source: &mut dyn FnMut(&mut [u8]) -> bool,
        rules: Option<&'a mut (dyn Rules + Send)>,
    ) -> Result<Self, RestoreError> {
        let slots = self.rooms.players().slot_count() + self.rooms.all().slot_count();
        assert!(slots == 0 && !self.rules.has_rules(), "only a new relay can be restored");
        let (mut chunks, version) = ChunkReader::new(source)?;
        if version > VERSION {
            return Err(RestoreError::Newer);
        }
        require(version > 0)?;
        let outcome = self.restore_sections(&mut Reader(&mut |bytes| chunks.read(bytes)), rules);
        // Damage further on comes first, since no other limit or Rules would cure that.
        let was_all_read = chunks.finish()?;
        match outcome? {
            () if was_all_read => Ok(self),
            () if self.rules.has_rules() => Err(RestoreError::Rules),
            () => Err(RestoreError::Damaged),
        }
    }

    fn restore_sections(
        &mut self,
        data: &mut Reader,
        rules: Option<&'a mut (dyn Rules + Send)>,
    ) -> Result<(), RestoreError> {
        let (max_players, pool_bytes, backlog_bytes) = (data.read()?, data.read()?, data.read()?);
        let before = Limits { max_players, pool_bytes, backlog_bytes, ..Limits::default() };
        self.restore_own_sections(data, &before).map_err(|fault| match fault {
            Fault::Damaged => RestoreError::Damaged,
            Fault::Players => RestoreError::MaxPlayers(max_players),
            Fault::Pool => RestoreError::PoolBytes(pool_bytes),
            Fault::Backlog => RestoreError::BacklogBytes(backlog_bytes),
        })?;
        let outcome = self.rules.restore_data(&mut self.rooms, &mut self.out, data, rules);
        outcome.map_err(|Unreadable| RestoreError::Rules)?;
        self.end_step();
        Ok(())
    }

    fn restore_own_sections(&mut self, data: &mut Reader, before: &Limits) -> Result<(), Fault> {
        let Self { gate, rooms, out, rules, frame, .. } = self;
        let (saved_at, date): (Duration, Option<Duration>) = data.read()?;
        require(saved_at <= MAX_CLOCK)?;
        // The clock has run on, as the clients' estimates of it have.
        let downtime = gate.wall_clock.zip(date).map(|(now, then)| now.saturating_sub(then));
        let downtime =
            downtime.unwrap_or_default().min(MAX_CLOCK_AFTER_DOWNTIME.saturating_sub(saved_at));
        out.clock.advance(saved_at + downtime);

        let hash = gate.restore(data)?;
        let (frame, memory) = (&mut frame[..out.delivery.max_frame_bytes()], &mut out.memory);
        rooms.restore(data, hash, &mut Restoring { memory, frame, saved_at, downtime })?;
        restart::admit_restored_players(gate, rooms, out)?;
        restart::restore_timers(gate, rooms, out, data, downtime)?;
        restart::restore_streams(rooms, out, data, before)?;
        restart::report_classic_gone(rooms, out, data)?;
        rules.restore_pending(&mut out.clock, data)
    }
}

#[doc(hidden)]
impl From<Unreadable> for RestoreError {
    fn from(_: Unreadable) -> Self {
        Self::Damaged
    }
}

impl fmt::Display for RestoreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Damaged => "it is damaged",
            Self::Newer => "a later version of roomlet wrote it",
            Self::MaxPlayers(_) => "it has more players than the limit",
            Self::PoolBytes(_) => "it needs a larger pool",
            Self::BacklogBytes(_) => "it needs a larger backlog",
            Self::Rules => "it was saved with other Rules, or a later version of them",
        })
    }
}

impl core::error::Error for RestoreError {}
