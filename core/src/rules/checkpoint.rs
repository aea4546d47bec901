//! The Rules' part of a checkpoint: their timers, the actions that wait, and their own data.

use super::Rules;
use super::runner::{DeferredAction, RulesRunner};
use crate::base::Clock;
use crate::delivery::Output;
use crate::rooms::Rooms;
use crate::wire::checkpoint::{Fault, Reader, Saveable, Unreadable, Writer, require};

/// The Rules' words are in the program that has ended, so the player gets the reason's own sentence.
impl Saveable for DeferredAction {
    fn write(&self, data: &mut Writer) {
        match *self {
            Self::Teleport(player, room) => data.write(&(0_u8, (player, room))),
            Self::Kick(player, room, _) => data.write(&(1_u8, (player, room))),
            Self::Close(room, _) => data.write(&(2_u8, room)),
        }
    }

    fn read(data: &mut Reader) -> Result<Self, Unreadable> {
        match data.read::<u8>()? {
            0 => Ok(Self::Teleport(data.read()?, data.read()?)),
            1 => Ok(Self::Kick(data.read()?, data.read()?, "")),
            2 => Ok(Self::Close(data.read()?, "")),
            _ => Err(Unreadable),
        }
    }
}

impl<'a> RulesRunner<'a> {
    pub fn has_rules(&self) -> bool {
        self.rules.is_some()
    }

    pub fn can_save(&self) -> bool {
        self.rules.as_ref().is_none_or(|rules| rules.save_version().is_some())
    }

    pub fn save(&self, data: &mut Writer) {
        self.timers.save(data);
        data.write(&self.deferred.storage_len());
        self.deferred.iter().for_each(|action| data.write(action));
        data.write(&self.rules.as_ref().and_then(|rules| rules.save_version()));
        self.rules.iter().for_each(|rules| rules.save(data));
    }

    /// Reads the timers and the actions.
    pub fn restore_pending(&mut self, clock: &mut Clock, data: &mut Reader) -> Result<(), Fault> {
        self.timers.restore(clock, data)?;
        for _ in 0..data.read::<usize>()? {
            self.deferred.push_back(data.read()?).map_err(|_| Fault::Players)?;
        }
        Ok(())
    }

    /// Starts the Rules from their own data. They must be the same kind as before, or none both times:
    /// other Rules would meet players who never joined them.
    pub fn restore_data(
        &mut self,
        rooms: &mut Rooms<'a>,
        out: &mut Output<'a>,
        data: &mut Reader,
        rules: Option<&'a mut (dyn Rules + Send)>,
    ) -> Result<(), Unreadable> {
        let saved_version: Option<u32> = data.read()?;
        require(saved_version.is_some() == rules.is_some())?;
        let Some((version, rules)) = saved_version.zip(rules) else {
            return Ok(());
        };
        require(Some(version) <= rules.save_version())?;
        self.attach(&mut out.clock, rules).map_err(|_| Unreadable)?;
        self.call(rooms, out, |rules, game| rules.restore(game, data, version)).unwrap_or(Ok(()))
    }
}
