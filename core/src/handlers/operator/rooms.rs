//! Rooms that an operator opens, hosts, changes, exports and restores.

use super::log_deed;
use crate::base::{PlayerId, Protocol, RoomId};
use crate::delivery::{Output, Reliability};
use crate::gate::Gate;
use crate::handlers::matches::servers::{choose_server, open_match};
use crate::handlers::native::admission::check_free_to_enter;
use crate::handlers::native::membership::{enter_as_dedicated_host, vacate};
use crate::memory::{Payer, blocks_for};
use crate::reason::{Reason, Refusal};
use crate::rooms::{Audience, Owner, Rooms};
use crate::rules::RulesRunner;
use crate::updates::room::{announce_host_lost, open_empty_room, update_room};
use crate::updates::state::{Write, delete_key, set_key};
use crate::wire::native::{HEADER_BYTES, Header, Kind};
use crate::wire::notice::{Notice, Settings};
use crate::wire::operator::{GameVersion, Opening, Plan};
use crate::wire::request::RoomChanges;

/// Opens an empty room, and answers with its report.
#[inline(never)]
pub(crate) fn open(
    gate: &Gate,
    rooms: &mut Rooms,
    out: &mut Output,
    operator: PlayerId,
    request: u16,
    opening: &mut Opening,
) -> Result<(), Refusal> {
    let own = rooms.game_versions.get(rooms[operator].session.game_key);
    let version = GameVersion {
        game: opening.game.as_ref().unwrap_or(&own.game).clone(),
        version: opening.version.as_ref().unwrap_or(&own.version).clone(),
    };
    let game_key = rooms.hash.of(&version);
    if !rooms.reaches(operator, game_key) {
        return Err(Reason::TicketWrongGame.into());
    }
    gate.stage.check_running()?;
    let plan = &mut opening.plan;
    let room = match &plan.options.mode {
        Some(mode) => {
            let offer = choose_server(rooms, out, game_key, mode, opening.is_for_player)?;
            out.memory.check_quota(Payer::default())?;
            rooms.check_unused(game_key, plan)?;
            open_match(rooms, out, Payer::default(), offer, plan)?
        }
        None => open_empty_room(rooms, out, &version, plan)?,
    };
    out.answer(operator, request, &Notice::Listing(&rooms.room_report(&out.memory, room)));
    Ok(())
}

/// Makes an operator the dedicated host of a room, which is opened unless it is there already.
pub(crate) fn host<'a>(
    gate: &Gate,
    rooms: &mut Rooms<'a>,
    out: &mut Output<'a>,
    rules: &mut RulesRunner<'a>,
    operator: PlayerId,
    plan: &Plan,
) -> Result<(), Refusal> {
    check_free_to_enter(gate, rooms, &out.memory, operator, false)?;
    let game_key = rooms[operator].session.game_key;
    let room = match rooms.room_named(game_key, &plan.name) {
        Some(room) => room,
        None => open_empty_room(rooms, out, &rooms.game_versions.get(game_key).clone(), plan)?,
    };
    let old_host = rooms.host_of(room);
    if !rooms[room].native.settings.dedicated
        || old_host.is_some_and(|host| !rooms[host].session.away)
    {
        return Err(Reason::NameTaken.into());
    }
    check_fixed_options(plan, &rooms[room].native.settings)?;
    update_room(rooms, out, room, &plan.options.changes)?;
    if let Some(old_host) = old_host {
        vacate(rooms, out, rules, old_host, room, Reason::Replaced, "");
        announce_host_lost(rooms, out, room, Audience::Everyone);
    }
    enter_as_dedicated_host(rooms, out, operator, room);
    Ok(())
}

pub(crate) fn update(
    rooms: &mut Rooms,
    out: &mut Output,
    operator: PlayerId,
    number: u64,
    changes: &RoomChanges,
) -> Result<(), Refusal> {
    update_room(rooms, out, native_room_numbered(rooms, operator, number)?, changes)
}

/// Sends each key of a room's State as a Record.
pub(crate) fn export(
    rooms: &Rooms,
    out: &mut Output,
    operator: PlayerId,
    request: u16,
    number: u64,
) -> Result<(), Reason> {
    let mut walk = rooms.state(native_room_numbered(rooms, operator, number)?, Owner::Room).walk();
    while let Some(value) =
        walk.next(&out.memory.pool).and_then(|slot| slot.value(&out.memory.pool))
    {
        let (mut first, len) = ([0; HEADER_BYTES], out.memory.pool.len(value));
        out.memory.pool.read(value, 0, &mut first);
        let Ok(header) = Header::parse(&first) else { continue };
        let head =
            header.with_kind(Kind::Record).with_peer(request.into()).head(None, len - HEADER_BYTES);
        out.reclaim_blocks(blocks_for(len));
        let record = out.memory.copy_message(value, &head);
        out.deliver(operator, Reliability::Counted, record);
        out.release(record);
    }
    Ok(())
}

/// Deletes a room's State. The operator's Records go to that room from now on.
pub(crate) fn begin_restore(
    rooms: &mut Rooms,
    out: &mut Output,
    operator: PlayerId,
    number: u64,
) -> Result<(), Reason> {
    let room = native_room_numbered(rooms, operator, number)?;
    rooms[operator].session.restoring = Some(room);
    while let Some(slot) = rooms.state(room, Owner::Room).walk().next(&out.memory.pool) {
        delete_key(rooms, out, room, Owner::Room, slot.key(&out.memory.pool), true);
    }
    log_deed(&rooms[operator], format_args!("restores room {number}"));
    Ok(())
}

pub(crate) fn on_record(
    rooms: &mut Rooms,
    out: &mut Output,
    operator: PlayerId,
    header: Header,
    body: &[u8],
) {
    let room = rooms[operator].session.restoring.filter(|&room| rooms.all().get(room).is_some());
    let outcome = room.ok_or(Reason::RoomNotFound).and_then(|room| {
        let (position, value) = header.split_position(body)?;
        set_key(
            rooms,
            out,
            room,
            Owner::Room,
            &Write { key: header.channel, position, value, by_relay: true },
        )
    });
    if let Err(reason) = outcome {
        out.tell(operator, &Notice::Error(reason.into()));
    }
}

fn native_room_numbered(rooms: &Rooms, operator: PlayerId, number: u64) -> Result<RoomId, Reason> {
    let room = rooms.room_numbered(operator, number)?;
    if rooms[room].protocol == Protocol::Native { Ok(room) } else { Err(Reason::RoomNotFound) }
}

/// A host that asks for what its room cannot become must not believe that it got it.
fn check_fixed_options(plan: &Plan, settings: &Settings) -> Result<(), Refusal> {
    let differences = [
        ("standing", plan.standing && !settings.standing),
        ("hostOnly", plan.host_only && !settings.host_only),
        ("guarded", plan.guarded && !settings.guarded),
        ("cellSize", plan.options.cell_size.is_some_and(|size| Some(size) != settings.cell_size)),
        ("tickRate", plan.options.tick_rate.is_some_and(|it| Some(it) != settings.tick_rate)),
        ("maxPlayers", plan.options.max_players.is_some_and(|most| most != settings.max_players)),
        (
            "maxSpectators",
            plan.options.max_spectators.is_some_and(|it| it != settings.max_spectators),
        ),
    ];
    let first = differences.into_iter().find(|&(_, differs)| differs);
    first.map_or(Ok(()), |(field, _)| Err(Reason::NameTaken.about(field)))
}
