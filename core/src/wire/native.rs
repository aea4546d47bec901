//! Frames of the native protocol, as `docs/reference/protocol.md` describes them.

use heapless::Vec;
use roomlet_internal::frame::RawHeader;
pub(crate) use roomlet_internal::frame::{HEADER_BYTES, Kind, VERSION};

use super::position::{POSITION_BYTES, Position};
use crate::reason::Reason;

/// The largest request fits in this even if its writer escapes every character that is not ASCII.
pub(crate) const MAX_JSON_BYTES: usize = 8192;
/// The channels on which the Godot addon's peers talk to each other.
pub(crate) const GODOT_PEER_CHANNELS: core::ops::Range<u16> = 0xf000..0xf800;
/// This id stands for the current host wherever a player is named, and owns the room's State.
pub(crate) const HOST: u32 = 1;
/// This bit of a State frame's mode says that the key is the room's, and not the player's.
const THE_ROOMS: u8 = 1;
/// This bit of a State frame's mode says that the body starts with a position.
const PLACED: u8 = 2;
/// With these modes a key is private, to the player or the team that `peer` names.
const FOR_PLAYER: u8 = 4;
const FOR_TEAM: u8 = 8;
/// This bit of a game message's mode says that a client sent it for its room's tick.
const PERIODIC: u8 = 128;

/// Who gets a key of private State.
#[derive(Clone, Copy)]
pub(crate) enum Addressee {
    Player(u32),
    Team(u32),
}

/// The audience that an event's sender has named. Players are named by their ids in the room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// Everyone but the sender.
    Others,
    /// Everyone, the sender too.
    Everyone,
    /// One player, who may have left. The id 1 is the host.
    Player(u32),
    /// Everyone but the sender and this player.
    OthersExcept(u32),
    /// The others in this team, which need not be the sender's.
    Team(u32),
    /// The others near this player, or for 0 near the sender.
    Near(u32),
}

#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub kind: Kind,
    mode: u8,
    pub channel: u16,
    pub peer: u32,
    /// The relay does not pass this on.
    pub is_periodic: bool,
}

impl Header {
    pub fn new(kind: Kind, channel: u16, peer: u32) -> Self {
        Self { kind, mode: 0, channel, peer, is_periodic: false }
    }

    /// The header with which the relay sends a key's value or its deletion.
    pub fn of_state(kind: Kind, key: u16, owner: u32, is_placed: bool) -> Self {
        let mode = u8::from(owner == HOST) * THE_ROOMS + u8::from(is_placed) * PLACED;
        Self { mode, ..Self::new(kind, key, owner) }
    }

    pub fn of_private_state(kind: Kind, key: u16, to: Addressee) -> Self {
        let (mode, peer) = match to {
            Addressee::Player(id) => (FOR_PLAYER, id),
            Addressee::Team(team) => (FOR_TEAM, team),
        };
        Self { mode, ..Self::new(kind, key, peer) }
    }

    /// Reads a header from a client.
    pub fn parse(bytes: &[u8; HEADER_BYTES]) -> Result<Self, Reason> {
        let RawHeader { kind, mode, channel, peer, .. } = RawHeader::from_bytes(bytes);
        let kind = Kind::from_byte(kind).ok_or(Reason::BadFrame)?;
        let is_periodic = mode & PERIODIC != 0
            && matches!(kind, Kind::Event | Kind::Unreliable | Kind::State | Kind::DeleteState);
        let mode = if is_periodic { mode - PERIODIC } else { mode };
        let is_allowed = match kind {
            Kind::Session | Kind::Ack => true,
            // An answer with the number 0 would look like a notice.
            Kind::Control => channel != 0,
            Kind::Event | Kind::Unreliable => mode <= 5,
            Kind::State | Kind::DeleteState if matches!(mode, FOR_PLAYER | FOR_TEAM) => true,
            Kind::State => mode <= 3,
            Kind::DeleteState | Kind::Ping => mode <= 1,
            Kind::Record => matches!(mode, 1 | 3),
            Kind::Pong => false,
        };
        is_allowed
            .then_some(Self { kind, mode, channel, peer, is_periodic })
            .ok_or(Reason::BadFrame)
    }

    /// Whom an event is for. Other kinds of frame give the mode other meanings.
    pub fn target(self) -> Target {
        match self.mode {
            0 => Target::Others,
            1 => Target::Everyone,
            2 => Target::Player(self.peer),
            3 => Target::OthersExcept(self.peer),
            4 => Target::Team(self.peer),
            _ => Target::Near(self.peer),
        }
    }

    /// Whether a State frame or a deletion is about the room's State, and not the player's.
    pub fn is_the_rooms(self) -> bool {
        self.mode & THE_ROOMS != 0
    }

    /// Whom a frame is for, if it is about private State.
    pub fn private_to(self) -> Option<Addressee> {
        match (self.kind, self.mode) {
            (Kind::State | Kind::DeleteState, FOR_PLAYER) => Some(Addressee::Player(self.peer)),
            (Kind::State | Kind::DeleteState, FOR_TEAM) => Some(Addressee::Team(self.peer)),
            _ => None,
        }
    }

    /// Splits a State frame's body into its position, if it has one, and its value.
    pub fn split_position(self, body: &[u8]) -> Result<(Option<Position>, &[u8]), Reason> {
        if self.mode & PLACED == 0 {
            return Ok((None, body));
        }
        Position::split_off(body).map(|(position, value)| (Some(position), value))
    }

    /// Whether a ping says that its sender is paused.
    pub fn is_paused(self) -> bool {
        self.mode == 1
    }

    pub fn with_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub fn with_peer(self, peer: u32) -> Self {
        Self { peer, ..self }
    }

    /// Writes this header over the start of `frame`, with the length of the rest.
    pub fn write(self, frame: &mut [u8]) {
        self.write_with_len(frame, frame.len() - HEADER_BYTES);
    }

    /// The header and any position, which together go before the game's own `len` bytes.
    pub fn head(
        self,
        position: Option<Position>,
        len: usize,
    ) -> Vec<u8, { HEADER_BYTES + POSITION_BYTES }> {
        let mut head = Vec::from_array([0; HEADER_BYTES]);
        head.extend(position.into_iter().flat_map(Position::to_bytes));
        let body_len = head.len() - HEADER_BYTES + len;
        self.write_with_len(&mut head, body_len);
        head
    }

    fn write_with_len(self, frame: &mut [u8], body_len: usize) {
        let Self { kind, mode, channel, peer, .. } = self;
        let header = RawHeader { kind: kind as u8, mode, channel, peer, body_len: body_len as u32 };
        frame[..HEADER_BYTES].copy_from_slice(&header.to_bytes());
    }

    /// A frame with no body.
    pub fn alone(self) -> [u8; HEADER_BYTES] {
        let mut frame = [0; HEADER_BYTES];
        self.write(&mut frame);
        frame
    }
}

/// The length of the whole frame that a client's header starts.
pub(crate) fn frame_len(header: &[u8; HEADER_BYTES]) -> Result<usize, Reason> {
    let body_len = RawHeader::from_bytes(header).body_len as usize;
    let is_the_games = matches!(
        Header::parse(header)?.kind,
        Kind::Event | Kind::Unreliable | Kind::State | Kind::Record
    );
    if is_the_games || body_len <= MAX_JSON_BYTES {
        Ok(body_len.saturating_add(HEADER_BYTES))
    } else {
        Err(Reason::TooLarge)
    }
}

pub(crate) fn ack(count: u32) -> [u8; HEADER_BYTES] {
    Header::new(Kind::Ack, 0, count).alone()
}

pub(crate) fn pong(number: u32, time_us: u64) -> Vec<u8, { HEADER_BYTES + 8 }> {
    let mut frame = Vec::from_array([0; HEADER_BYTES]);
    frame.extend(time_us.to_le_bytes());
    Header::new(Kind::Pong, 0, number).write(&mut frame);
    frame
}
