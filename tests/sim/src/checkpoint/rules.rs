//! Rules with a little of everything that a restart must keep.

use std::time::Duration;

use roomlet_core::rules::{Game, Reader, RoomId, RoomSetup, Rules, TimerId, Unreadable, Writer};

/// Counts minutes in key 0 of the room `@clock`. After 90 s it writes the count to key 1 too.
pub struct CountingRules {
    version: Option<u32>,
    room: Option<RoomId>,
    minutes: u8,
}

impl CountingRules {
    pub fn new(version: Option<u32>) -> Self {
        Self { version, room: None, minutes: 0 }
    }
}

impl Rules for CountingRules {
    fn on_start(&mut self, game: &mut Game) {
        self.room = game.open_room(&RoomSetup::new("test", "@clock")).ok();
        game.every(Duration::from_secs(60), 0).unwrap();
        game.after(Duration::from_secs(90), 1).unwrap();
    }

    fn on_timer(&mut self, game: &mut Game, _: TimerId, key: u64) {
        self.minutes = self.minutes.wrapping_add((key == 0).into());
        if let Some(room) = self.room {
            let _ = game.set_state(room, key as u16, None, &[self.minutes]);
        }
    }

    fn save_version(&self) -> Option<u32> {
        self.version
    }

    fn save(&self, data: &mut Writer) {
        data.write(&(self.room, self.minutes));
    }

    fn restore(&mut self, _: &mut Game, data: &mut Reader, _: u32) -> Result<(), Unreadable> {
        (self.room, self.minutes) = data.read()?;
        Ok(())
    }
}
