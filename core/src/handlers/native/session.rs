//! A native player's life, which can span several connections.

use super::host::{note_whether_frozen, start_grace};
use super::membership::leave_room;
use crate::base::{ConnectionId, PlayerId, Timer};
use crate::delivery::{Output, Reliability};
use crate::gate::Gate;
use crate::handlers::departure::dismiss;
use crate::handlers::matches::applications::turn_away;
use crate::handlers::players::{log_move, remove_player};
use crate::reason::Reason;
use crate::rooms::{Audience, Rooms};
use crate::rules::RulesRunner;
use crate::updates::broadcast::announce;
use crate::updates::profile::rewrite_join_frame;
use crate::updates::reports::report_player;
use crate::updates::room::announce_room;
use crate::wire::native::{self, Header};
use crate::wire::notice::Notice;

pub(crate) fn on_ping(
    rooms: &mut Rooms,
    out: &mut Output,
    connection: ConnectionId,
    player: PlayerId,
    ping: Header,
) {
    let session = &mut rooms[player].session;
    // The game ran until it said that it paused.
    session.note_activity(out.now());
    session.paused = ping.is_paused();
    session.note_activity(out.now());
    if let Some(room) = rooms[player].room() {
        note_whether_frozen(rooms, out, room);
    }
    out.send_ack_if_owed(player);
    let pong = native::pong(ping.peer, out.now().as_micros() as u64);
    out.send_to_player(player, Reliability::Once, &pong);
    // A pong that waited would put the round trip and the shared clock out.
    out.delivery.mark_due(connection);
}

/// Keeps a player whose connection dropped, so that it can resume.
pub(crate) fn hold_session(rooms: &mut Rooms, out: &mut Output, player: PlayerId) {
    out.clock.set(Timer::Hold, player, rooms[player].session.hold_time(out.limits().hold_time));
    start_grace(rooms, out.now(), player);
    set_away(rooms, out, player, true);
}

/// Ends a player whose hold has run out. The timer is not moved with each frame, so a player who is
/// connected may have some time left. So may one who has yet to return after a restart.
pub(crate) fn check_hold<'a>(
    gate: &mut Gate,
    rooms: &mut Rooms<'a>,
    out: &mut Output<'a>,
    rules: &mut RulesRunner<'a>,
    player: PlayerId,
) {
    let session = &rooms[player].session;
    let ends_at = session.heard_at + session.hold_time(out.limits().hold_time);
    if session.away || ends_at <= out.now() {
        return dismiss(gate, rooms, out, rules, player, Reason::Expired, "");
    }
    out.clock.set(Timer::Hold, player, ends_at - out.now());
    if out.delivery.connection_of(player).is_none() {
        set_away(rooms, out, player, true);
    }
}

/// Removes a player that has no connection.
pub(crate) fn end_session<'a>(
    gate: &mut Gate,
    rooms: &mut Rooms<'a>,
    out: &mut Output<'a>,
    rules: &mut RulesRunner<'a>,
    player: PlayerId,
    reason: Reason,
) {
    turn_away(rooms, out, player, reason, "");
    leave_room(rooms, out, rules, player, reason, "");
    remove_player(gate, rooms, out, player);
}

pub(super) fn set_away(rooms: &mut Rooms, out: &mut Output, player: PlayerId, away: bool) {
    let was_away = rooms.set_away(player, away);
    report_player(rooms, out, player);
    let Some(room) = rooms[player].room() else {
        return;
    };
    note_whether_frozen(rooms, out, room);
    if was_away == away {
        return;
    }
    if rooms.is_dedicated_host(player) {
        announce_room(rooms, out, room, Audience::AllBut(player));
    } else {
        rewrite_join_frame(rooms, out, player);
        let id = rooms[player].id_in_room();
        let notice = if away { Notice::Away(id) } else { Notice::Back(id) };
        announce(rooms, out, room, Audience::AllBut(player), &notice);
    }
    if !away {
        log_move(rooms, out, player, "is back in", None);
    }
}
