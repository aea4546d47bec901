//! Adds, seats and removes players of either protocol. Each part has its own record or count of a
//! player, and these functions keep them in step.

use core::fmt::Display;

use log::Level;

use crate::base::{ConnectionId, PlayerId, Printable, Protocol, RoomId, Timer, work};
use crate::delivery::{Connection, Output, Recipient};
use crate::gate::Gate;
use crate::memory::Payer;
use crate::reason::Reason;
use crate::rooms::{Player, Role, Room, Rooms};
use crate::updates::reports::{report, report_player, report_room};
use crate::wire::notice::Notice;

const _: () = assert!(
    size_of::<Player>() + size_of::<Recipient>() + size_of::<Connection>() < 1400,
    "keep the records of a player and its connection under 1.4 KB"
);

/// Makes a player for a connection, if the relay can take one more.
pub(super) fn add_player(
    gate: &mut Gate,
    rooms: &mut Rooms,
    out: &mut Output,
    connection: ConnectionId,
    is_operator: bool,
) -> Result<PlayerId, Reason> {
    let Connection { protocol, peer, payer, .. } = out.delivery.connections()[connection];
    let payer = if is_operator { Payer::default() } else { payer };
    if !is_operator {
        reclaim_for_player(gate, rooms, out, payer)?;
    }
    // Ending an earlier login can shed load, and so close this very connection.
    if !out.delivery.is_open(connection) {
        return Err(Reason::Overloaded);
    }
    let player = rooms.add_player(protocol, peer, payer, is_operator).ok_or(Reason::ServerFull)?;
    out.delivery.add_recipient(player, payer, is_operator);
    out.delivery.attach_first(player, connection);
    gate.add_player(payer);
    if !is_operator {
        gate.stage.note_player_count(out.now(), rooms.player_count());
    }
    Ok(player)
}

/// Removes a player who has no connection and no seat.
pub(super) fn remove_player(
    gate: &mut Gate,
    rooms: &mut Rooms,
    out: &mut Output,
    player: PlayerId,
) {
    let Player { number, protocol, payer, is_operator, ref session, .. } = rooms[player];
    let game_key = session.game_key;
    out.clock.cancel(Timer::Hold, player);
    out.memory.unkeep(payer, session.properties);
    out.memory.unkeep(payer, session.account_name);
    out.remove_recipient(player);
    gate.remove_player(payer);
    if let Some(account) = session.account.as_ref().filter(|_| !is_operator) {
        gate.log_out(&rooms.game_versions.get(game_key).game, account);
    }
    if protocol == Protocol::Native {
        rooms.game_versions.release(game_key);
    }
    rooms.remove_player(player);
    if !is_operator {
        gate.stage.note_player_count(out.now(), rooms.player_count());
        report(rooms, out, game_key, &Notice::OpPlayerGone(number));
    }
}

pub(super) fn seat(
    rooms: &mut Rooms,
    out: &mut Output,
    player: PlayerId,
    room: RoomId,
    role: Role,
) {
    rooms.seat(player, room, role);
    out.restart_ordinary_traffic(player);
    report_room(rooms, out, room);
    report_player(rooms, out, player);
}

pub(super) fn unseat(rooms: &mut Rooms, out: &mut Output, player: PlayerId) {
    if let Some(room) = rooms.unseat(player) {
        report_player(rooms, out, player);
        report_room(rooms, out, room);
    }
    out.memory.unkeep(rooms[player].payer, rooms[player].join_frame.take());
}

/// Removes a room that is empty and keeps nothing in the pool.
pub(super) fn remove_room(rooms: &mut Rooms, out: &mut Output, room: RoomId) {
    let Room { number, ref native, .. } = rooms[room];
    let game_key = native.game_key;
    rooms.remove_room(room);
    report(rooms, out, game_key, &Notice::OpRoomGone(number));
}

/// Logs that a seated player joined, left or otherwise `moved` its room, and perhaps why.
pub(super) fn log_move(
    rooms: &Rooms,
    out: &mut Output,
    player: PlayerId,
    moved: &str,
    why: Option<(Reason, &dyn Display)>,
) {
    let record @ Player { name, peer, .. } = &rooms[player];
    let Some(room) = record.room().map(|room| rooms[room].number) else {
        return;
    };
    let (level, colon, cause) = match why {
        Some((reason, cause)) if reason.is_refusal() => (Level::Warn, ": ", cause),
        Some((_, cause)) => (Level::Info, ": ", cause),
        None => (Level::Info, "", &"" as &dyn Display),
    };
    let name = Printable(name);
    out.journal.write(
        out.now(),
        level,
        format_args!("{name} ({peer}) {moved} room {room}{colon}{cause}"),
    );
}

/// Checks that the relay can take one more player, and gives up what is worth less if it must.
fn reclaim_for_player(
    gate: &mut Gate,
    rooms: &mut Rooms,
    out: &mut Output,
    payer: Payer,
) -> Result<(), Reason> {
    gate.check_player_limit(payer)?;
    let max_players = out.limits().max_players;
    // A dropped player who has no room to return to has the least to lose.
    let is_spare = |player: &Player| {
        let has_room = player.room().is_some() || player.application.is_some();
        player.session.away && !has_room && !player.is_operator
    };
    if rooms.player_count() >= max_players {
        out.delivery.count_work(max_players * work::RECORD);
        let spare = rooms.players().iter().find(|(_, player)| is_spare(player));
        if let Some((spare, _)) = spare {
            remove_player(gate, rooms, out, spare);
        }
    }
    if rooms.player_count() >= max_players {
        return Err(Reason::ServerFull);
    }
    out.memory.check_quota(payer)
}
