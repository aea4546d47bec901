//! Passes on a game's own messages: events and State.

use crate::base::{PlayerId, RoomId, work};
use crate::delivery::{Output, Reliability, Timing};
use crate::reason::Reason;
use crate::rooms::{Arrival, Audience, Owner, Rooms};
use crate::rules::{Message, RulesRunner};
use crate::updates::broadcast::broadcast;
use crate::updates::room::announce_host_lost;
use crate::updates::state::{Write, delete_key, send_true_value, set_key};
use crate::wire::native::{Addressee, GODOT_PEER_CHANNELS, HEADER_BYTES, Header, Kind};
use crate::wire::notice::Notice;

/// Takes an event or State, from the stream or from a datagram.
pub(crate) fn on_message<'a>(
    rooms: &mut Rooms<'a>,
    out: &mut Output<'a>,
    rules: &mut RulesRunner<'a>,
    sender: PlayerId,
    header: Header,
    frame: &mut [u8],
) {
    rooms[sender].session.note_activity(out.now());
    if header.is_periodic
        && !rooms[sender].is_spectator()
        && let Some(room) = rooms[sender].room()
    {
        join_tick(rooms, out, room, sender);
    }
    match header.kind {
        // An unreliable event is refused in silence, since it may be dropped anyway.
        Kind::Unreliable => _ = on_event(rooms, out, rules, sender, header, frame),
        Kind::Event => {
            if let Err(reason) = on_event(rooms, out, rules, sender, header, frame) {
                out.tell(sender, &Notice::Error(reason.into()));
            }
        }
        _ => match header.private_to() {
            Some(to) => on_private_state(rooms, out, sender, header, to, &frame[HEADER_BYTES..]),
            None => on_state(rooms, out, rules, sender, header, &frame[HEADER_BYTES..]),
        },
    }
}

/// Decides when the output of a periodic message is written.
fn join_tick(rooms: &mut Rooms, out: &mut Output, room: RoomId, sender: PlayerId) {
    let (arrival, looked_at) =
        rooms.note_periodic(room, sender, out.now(), out.limits().gather_time);
    out.delivery.count_work(2 * work::RECORD * looked_at);
    match arrival {
        Arrival::Early => out.delivery.time_step(Timing::ForTick),
        Arrival::Last => rooms.occupants(room).for_each(|player| out.delivery.end_tick(player)),
        Arrival::Late => out.delivery.time_step(Timing::Late),
    }
}

fn on_event<'a>(
    rooms: &mut Rooms<'a>,
    out: &mut Output<'a>,
    rules: &mut RulesRunner<'a>,
    sender: PlayerId,
    header: Header,
    frame: &mut [u8],
) -> Result<(), Reason> {
    let room = rooms.room_of(sender)?;
    let is_reliable = header.kind == Kind::Event;
    let (channel, target) = (header.channel, header.target());
    // Godot sends a peer nothing until that peer has answered it, so a spectator's client must be able to.
    let is_the_games = !GODOT_PEER_CHANNELS.contains(&channel);
    if is_the_games && rooms[sender].is_spectator() {
        return Err(Reason::Spectating);
    }
    let event = Message::Event { channel, body: &frame[HEADER_BYTES..], is_reliable, target };
    if !rules.passes(rooms, out, room, sender, event) {
        return Ok(());
    }
    if let Some(audience) = rooms.audience_of(sender, room, target) {
        header.with_peer(rooms[sender].id_in_room()).write(frame);
        let reliability = if is_reliable { Reliability::Counted } else { Reliability::Droppable };
        broadcast(rooms, out, room, audience, reliability, frame);
    } else if is_reliable && is_the_games && rooms.is_for_missing_host(room, target) {
        announce_host_lost(rooms, out, room, Audience::One(sender));
    }
    Ok(())
}

/// Sets or deletes a key as a client asks, or corrects the client if that is refused.
fn on_state<'a>(
    rooms: &mut Rooms<'a>,
    out: &mut Output<'a>,
    rules: &mut RulesRunner<'a>,
    sender: PlayerId,
    header: Header,
    body: &[u8],
) {
    let owner = if header.is_the_rooms() { Owner::Room } else { Owner::Player(sender) };
    rooms[sender].session.was_overwritten = false;
    let outcome = try_state(rooms, out, rules, sender, owner, header, body);
    // If the Rules wrote to the key while they judged, their value must not be the last that the writer hears.
    if outcome == Ok(true) && !rooms[sender].session.was_overwritten {
        return;
    }
    // A client heeds the correction only once its own write is acknowledged.
    out.send_ack(sender);
    // The refusal is not logged, since a game that is refused once is likely to be at every frame.
    if let Err(reason) = outcome {
        out.tell(sender, &Notice::Error(reason.into()));
    }
    if let Some(room) = rooms[sender].room().filter(|_| outcome != Err(Reason::NotAPlayer)) {
        send_true_value(rooms, out, sender, room, owner, header.channel);
    }
}

/// Returns false if the Rules dropped the write.
fn try_state<'a>(
    rooms: &mut Rooms<'a>,
    out: &mut Output<'a>,
    rules: &mut RulesRunner<'a>,
    sender: PlayerId,
    owner: Owner,
    header: Header,
    body: &[u8],
) -> Result<bool, Reason> {
    let (key, is_the_rooms) = (header.channel, header.is_the_rooms());
    let room = match owner {
        Owner::Player(_) if rooms.is_dedicated_host(sender) => return Err(Reason::NotAPlayer),
        Owner::Player(_) if rooms[sender].is_spectator() => return Err(Reason::Spectating),
        Owner::Player(_) => rooms.room_of(sender)?,
        _ => rooms.room_hosted_by(sender)?,
    };
    let (position, value) = header.split_position(body)?;
    let message = match header.kind {
        Kind::State => Message::State { key, is_the_rooms, position, value },
        _ => Message::DeleteState { key, is_the_rooms },
    };
    let passes = rules.passes(rooms, out, room, sender, message);
    match header.kind {
        _ if !passes => {}
        Kind::State => {
            set_key(rooms, out, room, owner, &Write { key, position, value, by_relay: false })?
        }
        _ => delete_key(rooms, out, room, owner, key, false),
    }
    Ok(passes)
}

/// Only a dedicated host gets as far as writing, so the Rules are not asked.
#[inline(never)]
fn on_private_state(
    rooms: &mut Rooms,
    out: &mut Output,
    sender: PlayerId,
    header: Header,
    to: Addressee,
    value: &[u8],
) {
    let found = rooms
        .room_hosted_by(sender)
        .and_then(|room| Ok((room, rooms.private_key(room, to, header.channel)?)));
    let (room, (owner, key)) = match found {
        Ok(found) => found,
        // The host is about to hear that the player has left.
        Err(Reason::PlayerNotFound) => return,
        Err(reason) => return out.tell(sender, &Notice::Error(reason.into())),
    };
    let write = Write { key, position: None, value, by_relay: false };
    if header.kind == Kind::DeleteState {
        delete_key(rooms, out, room, owner, key, false);
    } else if let Err(reason) = set_key(rooms, out, room, owner, &write) {
        out.send_ack(sender);
        out.tell(sender, &Notice::Error(reason.into()));
        send_true_value(rooms, out, sender, room, owner, key);
    }
}
