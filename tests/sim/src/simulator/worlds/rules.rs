//! Rules that use all their powers, and check how they are called.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use roomlet_core::rules::{
    Error, Game, Message, PlayerId, Position, Reader, RoomId, RoomSetup, Rules, TimerId, To,
    Unreadable, Verdict, Writer,
};

use super::actions::ROOM_KEYS;
use super::client::ANSWER;
use super::secrets::{Secrets, TEAMS};
use super::values::{BODY, CELL_SIZE, is_forbidden, place, stamp_of, value};

/// The room that the Rules open.
pub const RULED: &str = "@ruled";
/// Keys of that room from this one on are written by nobody else.
pub const FIRST_OWN_KEY: u16 = 100;

/// What the Rules and the run tell each other.
#[derive(Default)]
pub struct Notes {
    /// While it is set, they only judge.
    pub is_calm: bool,
    pub seats: BTreeMap<PlayerId, RoomId>,
    pub room: Option<RoomId>,
    /// Their own keys, each with any position in front.
    pub written: BTreeMap<u16, Vec<u8>>,
    /// When each is due at the earliest, and for one that repeats, whose it is.
    pub timers: BTreeMap<TimerId, (Duration, Option<PlayerId>)>,
    pub secrets: Secrets,
    pub deeds: Vec<&'static str>,
}

pub struct CheckingRules<'n> {
    notes: &'n Mutex<Notes>,
    random: fastrand::Rng,
    ticks: bool,
    stamp: u32,
}

impl<'n> CheckingRules<'n> {
    pub fn new(notes: &'n Mutex<Notes>, seed: u64, ticks: bool) -> Self {
        Self { notes, random: fastrand::Rng::with_seed(seed), ticks, stamp: 1 << 30 }
    }

    fn notes(&self) -> MutexGuard<'n, Notes> {
        self.notes.lock().unwrap()
    }

    fn value(&mut self) -> Vec<u8> {
        self.stamp += 1 + u32::from(is_forbidden(self.stamp + 1));
        value(self.stamp, self.random.choice([0, 0, 200]).unwrap())
    }

    /// Does something to a player or its room. Any call of the Rules may.
    fn meddle(&mut self, game: &mut Game, player: PlayerId) {
        let mut notes = self.notes();
        let Some(room) = game.room_of(player).filter(|_| !notes.is_calm) else { return };
        let ([x, y], value) = (place(self.random.usize(..)), self.value());
        let (spot, key) = (Position { x, y }, self.random.u16(..ROOM_KEYS as u16));
        let (deed, outcome) = match self.random.u8(..48) {
            0 => ("kick", game.kick(player, "Out.")),
            1..3 => {
                let rooms: Vec<_> = notes.seats.values().copied().chain(notes.room).collect();
                ("teleport", game.teleport(player, self.random.choice(rooms).unwrap_or(room)))
            }
            3..6 => ("move", game.set_player_state(player, BODY, Some(spot), &value)),
            6..9 => ("write", game.set_state(room, key, (key > 0).then_some(spot), &value)),
            9 => return game.delete_state(room, key),
            10..16 => {
                let to = [To::Everyone, To::Player(player), To::AllBut(player), To::Near(spot)];
                ("send", game.send(room, self.random.choice(to).unwrap(), ANSWER, &value))
            }
            16 => ("send", game.send_unreliable(room, To::Near(spot), ANSWER, &value)),
            17..20 => {
                let delay = Duration::from_millis(self.random.u64(..500));
                let timer = game.after(delay, 0);
                notes.timers.extend(timer.map(|timer| (timer, (game.now() + delay, None))));
                ("set a timer", timer.map(drop))
            }
            20 if self.random.u8(..8) == 0 => ("close a room", game.close_room(room, "Over.")),
            21..32 if notes.room == Some(room) => {
                return notes.secrets.write(game, player, self.random.u8(..4) > 0, value);
            }
            32..38 if notes.room == Some(room) => {
                let outcome = game.set_team(player, self.random.u8(..TEAMS));
                notes.secrets.note_team(game, player);
                ("set a team", outcome)
            }
            _ => return,
        };
        notes.deeds.extend(outcome.map(|()| deed));
    }

    /// Keeps their own room open, and its own keys moving.
    fn tend_room(&mut self, game: &mut Game) {
        let mut notes = self.notes();
        if notes.is_calm {
            return;
        }
        let mut setup = RoomSetup::new("test", RULED);
        (setup.cell_size, setup.max_players, setup.guarded) = (Some(CELL_SIZE), 5, true);
        notes.room = notes.room.or_else(|| game.open_room(&setup).ok());
        let Some(room) = notes.room else { return };
        let (key, [x, y]) = (FIRST_OWN_KEY + self.random.u16(..3), place(self.random.usize(..)));
        let (position, value) = (self.random.bool().then_some(Position { x, y }), self.value());
        if self.random.u8(..8) == 0 {
            game.delete_state(room, key);
            notes.written.remove(&key);
        } else if game.set_state(room, key, position, &value).is_ok() {
            let mut buffer = [0; 256];
            assert_eq!(game.state(room, key, &mut buffer), Some((position, &value[..])));
            let front = position.map(|_| [x, y].map(f32::to_le_bytes).concat());
            notes.written.insert(key, [front.unwrap_or_default(), value].concat());
        }
    }
}

impl Rules for CheckingRules<'_> {
    fn on_start(&mut self, game: &mut Game) {
        self.tend_room(game);
    }

    fn tick_time(&self) -> Option<Duration> {
        self.ticks.then_some(Duration::from_millis(250))
    }

    fn on_tick(&mut self, game: &mut Game) {
        self.tend_room(game);
    }

    fn on_timer(&mut self, game: &mut Game, timer: TimerId, _: u64) {
        let (due, player) = *self.notes().timers.get(&timer).expect("a timer that is over");
        assert!(game.now() >= due, "a timer was early");
        match player {
            Some(player) => self.meddle(game, player),
            None => {
                self.notes().timers.remove(&timer);
                self.tend_room(game);
            }
        }
    }

    fn admit(&mut self, game: &mut Game, _: RoomId, player: PlayerId) -> Result<(), &'static str> {
        self.meddle(game, player);
        if self.random.u8(..10) == 0 { game.refuse(format_args!("Not now.")) } else { Ok(()) }
    }

    fn on_join(&mut self, game: &mut Game, room: RoomId, player: PlayerId) {
        assert_eq!(self.notes().seats.insert(player, room), None, "in two rooms");
        assert_eq!(game.position_of(player), None, "a position from another room");
        if self.notes().room == Some(room) {
            self.notes().secrets.note_team(game, player);
        }
        let period = Duration::from_millis(400);
        if let Ok(timer) = game.every(period, 0) {
            self.notes().timers.insert(timer, (game.now() + period, Some(player)));
        }
        self.meddle(game, player);
    }

    fn on_leave(&mut self, game: &mut Game, room: RoomId, player: PlayerId) {
        assert_eq!(self.notes().seats.remove(&player), Some(room), "it left another room");
        self.notes().timers.retain(|&timer, &mut (_, owner)| {
            if owner == Some(player) {
                game.cancel(timer);
            }
            owner != Some(player)
        });
        self.meddle(game, player);
    }

    fn on_room_closing(&mut self, _: &mut Game, room: RoomId) {
        let mut notes = self.notes();
        assert!(notes.seats.values().all(|&seat| seat != room), "it closes with players in it");
        if notes.room.take_if(|own| *own == room).is_some() {
            notes.written.clear();
            notes.secrets.current.clear();
        }
    }

    fn on_message(
        &mut self,
        game: &mut Game,
        room: RoomId,
        from: PlayerId,
        message: Message,
    ) -> Verdict {
        assert_eq!(self.notes().seats.get(&from), Some(&room), "a message from outside");
        self.meddle(game, from);
        let drops = match message {
            Message::Event { body: value, .. } | Message::State { value, .. } => {
                is_forbidden(stamp_of(value))
            }
            _ => self.random.u8(..8) == 0,
        };
        self.notes().deeds.extend(drops.then_some("drop"));
        if drops { Verdict::Drop } else { Verdict::Pass }
    }

    fn on_teleport_refused(&mut self, game: &mut Game, player: PlayerId, _: Error) {
        assert_eq!(game.room_of(player), self.notes().seats.get(&player).copied());
        self.notes().deeds.push("hear of a refused teleport");
    }

    fn save_version(&self) -> Option<u32> {
        Some(1)
    }

    fn save(&self, data: &mut Writer) {
        data.write(&(self.random.get_seed(), self.stamp));
    }

    fn restore(&mut self, game: &mut Game, data: &mut Reader, _: u32) -> Result<(), Unreadable> {
        self.random.seed(data.read()?);
        self.stamp = data.read()?;
        for (&player, &room) in &self.notes().seats {
            assert_eq!(game.room_of(player), Some(room), "an id did not survive the restart");
        }
        Ok(())
    }
}
