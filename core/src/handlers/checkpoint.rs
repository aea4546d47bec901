//! What a restart does to players and rooms.
//!
//! A player who was connected is not shown as away unless it stays away, and no host or server is judged
//! until it has had time to return. A seat's hold runs on while the relay is down, as it does for its
//! client. The other timers stand still.

use core::time::Duration;

use crate::base::{PlayerId, Protocol, Timer};
use crate::containers::table::Cursor;
use crate::delivery::Output;
use crate::gate::Gate;
use crate::limits::Limits;
use crate::memory::SharedMessages;
use crate::rooms::{Player, Rooms};
use crate::updates::profile::rewrite_join_frame;
use crate::updates::reports::report;
use crate::wire::checkpoint::{Fault, Reader, Writer, require};
use crate::wire::notice::Notice;

/// A client tries again at least every 2 s, and a try that began while the machine was down can take 5 s
/// to fail.
const RETURN_TIME: Duration = Duration::from_secs(10);

const ROOM_TIMERS: [Timer; 2] = [Timer::HostGrace, Timer::Match];

/// Writes for how long each player has had no connection, and the time that is left on the other timers.
pub(crate) fn save_timers(rooms: &Rooms, out: &Output, data: &mut Writer) {
    for (player, _) in rooms.players().iter().filter(|(_, it)| it.protocol == Protocol::Native) {
        data.write(&time_since_drop(rooms, out, player));
        data.write(&out.clock.time_left(Timer::Application, player).unwrap_or_default());
    }
    for (room, _) in rooms.all().iter().filter(|(_, it)| it.protocol == Protocol::Native) {
        ROOM_TIMERS.iter().for_each(|&timer| data.write(&out.clock.time_left(timer, room)));
    }
}

fn time_since_drop(rooms: &Rooms, out: &Output, player: PlayerId) -> Duration {
    let session = &rooms[player].session;
    if out.delivery.connection_of(player).is_some() {
        Duration::ZERO
    } else if session.away {
        let left = out.clock.time_left(Timer::Hold, player).unwrap_or_default();
        session.hold_time(out.limits().hold_time).saturating_sub(left)
    } else {
        // It has yet to return from the restart before this one.
        out.now().saturating_sub(session.heard_at)
    }
}

pub(crate) fn restore_timers(
    gate: &Gate,
    rooms: &mut Rooms,
    out: &mut Output,
    data: &mut Reader,
    downtime: Duration,
) -> Result<(), Fault> {
    let mut cursor = Cursor::default();
    while let Some(player) = cursor.next(rooms.players()) {
        let (since_drop, verdict_left): (Duration, Duration) = data.read()?;
        let Player { is_operator, session, application, .. } = &mut rooms[player];
        // An operator's session ends with its key, as it does when the keys are read again.
        if *is_operator && !gate.has_ticket_key(session.key_id) {
            session.hold_ms = Some(0);
        }
        let since_drop = since_drop.saturating_add(downtime);
        session.heard_at = out.now().saturating_sub(since_drop);
        let hold_left = session.hold_time(out.limits().hold_time).saturating_sub(since_drop);
        let delay = if session.away { hold_left } else { hold_left.min(RETURN_TIME) };
        out.clock.set(Timer::Hold, player, delay);
        if application.is_some() {
            out.clock.set(Timer::Application, player, verdict_left.max(RETURN_TIME));
        }
    }
    for (room, _) in rooms.all().iter() {
        for timer in ROOM_TIMERS {
            if let Some(left) = data.read::<Option<Duration>>()? {
                out.clock.set(timer, room, left.max(RETURN_TIME));
            }
        }
    }
    Ok(())
}

/// Gives the Gate and Delivery their records of the players that Rooms has restored.
pub(crate) fn admit_restored_players(
    gate: &mut Gate,
    rooms: &mut Rooms,
    out: &mut Output,
) -> Result<(), Fault> {
    if rooms.player_count() > out.limits().max_players {
        return Err(Fault::Players);
    }
    let mut cursor = Cursor::default();
    while let Some(player) = cursor.next(rooms.players()) {
        let Player { payer, is_operator, ref session, .. } = rooms[player];
        require(!(is_operator && payer.is_limited()))?;
        gate.add_player(payer);
        if let Some(account) = session.account.as_ref().filter(|_| !is_operator) {
            gate.log_in(&rooms.game_versions.get(session.game_key).game, account, player);
        }
        out.delivery.add_recipient(player, payer, is_operator);
        if rooms[player].room().is_some() && !rooms.is_dedicated_host(player) {
            rewrite_join_frame(rooms, out, player);
            out.memory.check_restored_quota()?;
        }
    }
    Ok(())
}

pub(crate) fn save_streams(rooms: &Rooms, out: &mut Output, data: &mut Writer) {
    let natives = || rooms.players().iter().filter(|(_, it)| it.protocol == Protocol::Native);
    let (delivery, pool) = (&out.delivery, &mut out.memory.pool);
    natives().for_each(|(player, _)| delivery.mark_shared_messages(pool, player));
    pool.save_marked(data);
    natives().for_each(|(player, _)| delivery.save_stream(pool, data, player));
}

pub(crate) fn restore_streams(
    rooms: &Rooms,
    out: &mut Output,
    data: &mut Reader,
    before: &Limits,
) -> Result<(), Fault> {
    let shared = SharedMessages::restore(&mut out.memory, data)?;
    for (player, _) in rooms.players().iter() {
        out.restore_stream(data, &shared, player, before)?;
    }
    shared.release(&mut out.memory.pool);
    let is_lower = out.limits().pool_bytes < before.pool_bytes;
    if is_lower && !out.memory.is_within_quotas() { Err(Fault::Pool) } else { Ok(()) }
}

/// Writes the numbers of the classic players, and then of their rooms, with a 0 after each list.
pub(crate) fn save_classic_numbers(rooms: &Rooms, data: &mut Writer) {
    let players = rooms.players().iter().filter(|(_, it)| it.protocol == Protocol::Classic);
    players.map(|(_, it)| it.number).chain([0]).for_each(|number| data.write(&number));
    let classic_rooms = rooms.all().iter().filter(|(_, it)| it.protocol == Protocol::Classic);
    classic_rooms.map(|(_, it)| it.number).chain([0]).for_each(|number| data.write(&number));
}

/// Tells the operators who watch that those have gone.
pub(crate) fn report_classic_gone(
    rooms: &Rooms,
    out: &mut Output,
    data: &mut Reader,
) -> Result<(), Fault> {
    for notice in [Notice::OpPlayerGone, Notice::OpRoomGone] {
        while let number @ 1.. = data.read()? {
            report(rooms, out, 0, &notice(number));
        }
    }
    Ok(())
}
