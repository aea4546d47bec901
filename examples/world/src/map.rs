//! A map: one room, with its portal and its NPCs.

use std::time::Duration;

use roomlet::rules::{Game, Position, Reader, RoomId, RoomSetup, Saveable, Unreadable, Writer};

use crate::messages::{FIRST_NPC, LAYOUT};
use crate::walker::SPEED;

pub const TICK: Duration = Duration::from_millis(100);
pub const SPAWN: Position = Position { x: 700.0, y: 700.0 };
/// Where a player arrives from the other map: beside the portal, and clear of it.
pub const LANDING: Position = Position { x: PORTAL.x - 100.0, y: PORTAL.y };

const PORTAL: Position = Position { x: 1100.0, y: 700.0 };
const PORTAL_RADIUS: f32 = 36.0;
const WIDTH: f32 = 1800.0;
const HEIGHT: f32 = 1400.0;
const CELL_SIZE: u32 = 200;
/// How many times a second the players send their positions.
const TICK_RATE: u8 = 20;
const MAX_PLAYERS: u16 = 200;
const NPCS: usize = 48;
const NPC_SPEED: f32 = 35.0;

pub struct Map {
    pub room: RoomId,
    npcs: Vec<Npc>,
}

struct Npc {
    at: Position,
    goal: Position,
}

impl Map {
    pub fn open(game: &mut Game, name: &str) -> Self {
        let mut setup = RoomSetup::new("world", name);
        (setup.cell_size, setup.max_players) = (Some(CELL_SIZE), MAX_PLAYERS);
        setup.tick_rate = Some(TICK_RATE);
        let room = game.open_room(&setup).expect("a new relay has space for a room");
        let layout = [WIDTH, HEIGHT, SPEED, PORTAL.x, PORTAL.y].map(f32::to_le_bytes);
        game.set_state(room, LAYOUT, None, layout.as_flattened()).expect("and for a key");
        let npcs = (0..NPCS).map(|_| Npc { at: anywhere(game), goal: anywhere(game) }).collect();
        Self { room, npcs }
    }

    pub fn move_npcs(&mut self, game: &mut Game) {
        let step = NPC_SPEED * TICK.as_secs_f32();
        for (key, Npc { at, goal }) in (FIRST_NPC..).zip(&mut self.npcs) {
            let way = distance(*at, *goal);
            if way <= step {
                *goal = anywhere(game);
                continue;
            }
            at.x += (goal.x - at.x) * step / way;
            at.y += (goal.y - at.y) * step / way;
            // If the relay is too full for the write, the next tick tries again.
            let _ = game.set_state(self.room, key, Some(*at), &[]);
        }
    }
}

impl Saveable for Map {
    fn write(&self, data: &mut Writer) {
        data.write(&self.room);
        data.write(&self.npcs.len());
        self.npcs.iter().for_each(|npc| data.write(&(npc.at, npc.goal)));
    }

    fn read(data: &mut Reader) -> Result<Self, Unreadable> {
        let (room, count): (RoomId, usize) = data.read()?;
        let npcs = (0..count).map(|_| data.read().map(|(at, goal)| Npc { at, goal }));
        Ok(Self { room, npcs: npcs.collect::<Result<_, _>>()? })
    }
}

pub fn is_on_the_map(Position { x, y }: Position) -> bool {
    (0.0..=WIDTH).contains(&x) && (0.0..=HEIGHT).contains(&y)
}

pub fn is_in_the_portal(position: Position) -> bool {
    distance(position, PORTAL) < PORTAL_RADIUS
}

pub fn distance(from: Position, to: Position) -> f32 {
    (to.x - from.x).hypot(to.y - from.y)
}

/// Returns a random position within `reach` of `centre` along each axis.
pub fn around(game: &mut Game, centre: Position, reach: f32) -> Position {
    let mut offset = || (2.0 * fraction(game) - 1.0) * reach;
    Position { x: centre.x + offset(), y: centre.y + offset() }
}

fn anywhere(game: &mut Game) -> Position {
    Position { x: fraction(game) * WIDTH, y: fraction(game) * HEIGHT }
}

fn fraction(game: &mut Game) -> f32 {
    f32::from(game.random() as u16) / f32::from(u16::MAX)
}
