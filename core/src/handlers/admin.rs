//! What the admin port shows: Prometheus metrics, and the fullest rooms.

use core::cmp::Reverse;
use core::fmt::{self, Write};

use heapless::Vec;

use super::metrics::{Body, Metrics, RoundTimes};
use crate::base::{ConnectionId, Protocol, RoomId};
use crate::delivery::{Output, Reliability};
use crate::gate::Gate;
use crate::rooms::{Room, Rooms};
use crate::wire::http;
use crate::wire::json::{OrNull, Quoted};

/// The admin page has this number too, by which it knows that the list is cut short.
const ROOMS_SHOWN: usize = 12;

/// Sends the page at `path`, and returns whether there is one. It is not inlined, so that the stack
/// has space for a page only while one is written.
#[inline(never)]
pub(super) fn serve(
    gate: &Gate,
    rooms: &Rooms,
    out: &mut Output,
    round_times: &RoundTimes,
    id: ConnectionId,
    path: &str,
    wants_body: bool,
) -> bool {
    let mut body = Body::new();
    let (written, content_type) = match path {
        "/metrics" => (
            Metrics::read(gate, rooms, out, round_times).write(&mut body),
            "text/plain; version=0.0.4; charset=utf-8",
        ),
        "/rooms.json" => (write_rooms(&mut body, rooms), "application/json"),
        _ => return false,
    };
    debug_assert!(written.is_ok(), "the body has space for the longest page");
    out.send(id, Reliability::Raw, &http::success_head(content_type, body.len()));
    if wants_body {
        out.send(id, Reliability::Raw, &body);
    }
    true
}

fn write_rooms(body: &mut Body, rooms: &Rooms) -> fmt::Result {
    body.write_char('[')?;
    for (order, (Reverse(players), room)) in fullest_rooms(rooms).into_iter().enumerate() {
        let (Room { number, protocol, native, .. }, comma) =
            (&rooms[room], if order == 0 { "" } else { "," });
        let is_native = *protocol == Protocol::Native;
        let game =
            OrNull(is_native.then(|| Quoted(&rooms.game_versions.get(native.game_key).game)));
        write!(body, r#"{comma}{{"number":{number},"players":{players},"game":{game}"#)?;
        // A private room's code or name would let a stranger into it.
        if is_native && !native.settings.private {
            write!(body, r#","code":"{}","name":{}"#, native.code, Quoted(&native.name))?;
        }
        body.write_char('}')?;
    }
    body.write_char(']')
}

fn fullest_rooms(rooms: &Rooms) -> Vec<(Reverse<usize>, RoomId), { ROOMS_SHOWN + 1 }> {
    let mut fullest = Vec::<(_, RoomId), _>::new();
    for (room, _) in rooms.all().iter() {
        let players = Reverse(rooms.players_in(room));
        let order = fullest.partition_point(|entry| entry.0 <= players);
        let _ = fullest.insert(order, (players, room));
        fullest.truncate(ROOMS_SHOWN);
    }
    fullest
}
