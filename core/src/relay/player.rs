//! The player table.

use core::net::SocketAddr;

use heapless::Vec;

use super::{Connection, Protocol, Relay, RoomId};
use crate::native::Session;
use crate::reason::Reason;
use crate::storage::pool::Buffer;
use crate::storage::table::Handle;
use crate::wire::classic;
use crate::wire::request::MAX_TEXT_BYTES;

pub(crate) type PlayerId = Handle<Player>;

pub(crate) struct Player {
    pub protocol: Protocol,
    /// `None` from the moment that the connection starts to close.
    pub connection: Option<Handle<Connection>>,
    /// Where it last connected from.
    pub peer: SocketAddr,
    /// A classic name need not be UTF-8.
    pub name: Vec<u8, MAX_TEXT_BYTES>,
    pub seat: Option<Seat>,
    /// The frame that announces this player to the room. Kept, so that a newcomer's roster costs a
    /// reference per room-mate rather than a copy.
    pub card: Option<Buffer>,
    /// Blank for a native player.
    pub uuid: classic::Id,
    /// Blank for a classic player.
    pub session: Session,
}

#[derive(Clone, Copy)]
pub(crate) struct Seat {
    pub room: RoomId,
    /// Rises with each arrival in the room. It is a native player's id.
    pub number: u64,
}

const _: () =
    assert!(size_of::<Player>() + size_of::<Connection>() < 768, "keep a player under 1 KiB");

impl Relay<'_> {
    /// Makes a player for a connection, if the relay can take one more.
    pub(crate) fn admit(&mut self, connection: Handle<Connection>) -> Result<PlayerId, Reason> {
        if self.players.len() >= self.limits.max_players {
            self.evict_held_session();
        }
        if self.players.len() >= self.limits.max_players {
            return Err(Reason::ServerFull);
        }
        self.check_room_for_newcomer()?;
        let Connection { protocol, peer, .. } = self.connections[connection];
        let player = Player {
            protocol,
            connection: None,
            peer,
            name: Vec::new(),
            seat: None,
            card: None,
            uuid: [0; _],
            session: Session::default(),
        };
        let player = self.players.insert(player).ok_or(Reason::ServerFull)?;
        self.attach(player, connection);
        Ok(player)
    }

    pub(crate) fn attach(&mut self, player: PlayerId, connection: Handle<Connection>) {
        self.connections[connection].player = Some(player);
        self.players[player].connection = Some(connection);
        self.players[player].peer = self.connections[connection].peer;
    }
}
