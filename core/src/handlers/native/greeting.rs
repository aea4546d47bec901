//! The answer to a hello: a new session, a resumed one, or a reloaded one.

use chacha20::rand_core::Rng;

use super::session::{end_session, set_away};
use crate::base::{ConnectionId, PlayerId, Protocol, Timer};
use crate::delivery::{Connection, Output};
use crate::gate::Gate;
use crate::handlers::closing::close;
use crate::handlers::departure::dismiss;
use crate::handlers::matches::applications::turn_away;
use crate::handlers::players::add_player;
use crate::reason::{Reason, Refusal};
use crate::rooms::{Attempt, Player, Rooms, Session};
use crate::rules::RulesRunner;
use crate::updates::snapshot::{continue_output, send_all_state, send_snapshot};
use crate::wire::notice::{Notice, Welcome};
use crate::wire::properties::Properties;
use crate::wire::request::Hello;
use crate::wire::ticket::Claims;
use crate::wire::tokens::Token;

/// Where a connection's stream starts.
#[derive(Clone, Copy, PartialEq)]
enum Start {
    New,
    /// The client has lost its counts, and both begin again.
    Reload,
    /// The client gets all that it missed.
    Exact,
    /// Some of that is gone, so the client skips to this count.
    AfterGap(u32),
}

/// Answers a hello that has no token.
#[inline(never)]
pub(crate) fn begin_session<'a>(
    gate: &mut Gate,
    rooms: &mut Rooms<'a>,
    out: &mut Output<'a>,
    rules: &mut RulesRunner<'a>,
    connection: ConnectionId,
    hello: &Hello,
) -> Result<(), Refusal> {
    let game = &hello.game_version.game;
    let claims = gate.check_ticket(hello.ticket, game)?;
    let game_key = rooms.hash.of(&hello.game_version);
    let ticket_room = rooms.ticket_room(game_key, &claims);
    let Claims { account, account_name, is_operator, names_game, key_id, .. } = claims;
    let properties = Properties::default().merged(&hello.properties)?;
    let device = match &hello.device {
        Some(device) => rooms.hash.of(device.as_str()),
        None => rooms.random.next_u64(),
    };
    let Connection { peer, payer, arrival, .. } = out.delivery.connections()[connection];
    if !is_operator {
        gate.stage.check_running()?;
        gate.check_bans(
            out.now(),
            gate.identify(account.as_deref(), Some(peer.ip()), Some(device)),
        )?;
    }
    let login = account.as_ref().filter(|_| !is_operator);
    let earlier = login.and_then(|account| gate.logged_in_as(game, account));
    // All that could refuse this login comes first, so that a refusal does not end the earlier one.
    if let Some(earlier) = earlier {
        // This hello was given up on, if the same device has begun another connection since.
        if device == rooms[earlier].session.device
            && arrival < rooms[earlier].session.attempt.arrival
        {
            return Err(Reason::Disconnected.into());
        }
        out.memory.check_quota(payer)?;
        if payer != rooms[earlier].payer {
            gate.check_player_limit(payer)?;
        }
    }
    rooms.game_versions.add(game_key, &hello.game_version)?;
    if let Some(earlier) = earlier {
        dismiss(gate, rooms, out, rules, earlier, Reason::LoggedInElsewhere, "");
    }
    let player = add_player(gate, rooms, out, connection, is_operator);
    let player = player.inspect_err(|_| rooms.game_versions.release(game_key))?;
    if let Some(account) = login {
        gate.log_in(game, account, player);
    }
    rooms[player].name = hello.name.bytes().collect();
    rooms[player].session = Session {
        secret: u128::from(rooms.random.next_u64()) << 64 | u128::from(rooms.random.next_u64()),
        game_key,
        device,
        account,
        key_id,
        is_confined: names_game,
        ticket_room,
        ..Session::default()
    };
    welcome(rooms, out, connection, player, hello, Start::New);
    set_away(rooms, out, player, false);
    let Player { payer, session, .. } = &mut rooms[player];
    session.properties = out.keep(*payer, None, &properties.0);
    session.account_name = out.keep(*payer, None, account_name.unwrap_or_default().as_bytes());
    Ok(())
}

/// Answers a hello that has a token. A client that says how much it has received goes on from exactly
/// there. One that has nothing left but its token, as after a page's reload, gets a snapshot.
pub(crate) fn continue_session<'a>(
    gate: &mut Gate,
    rooms: &mut Rooms<'a>,
    out: &mut Output<'a>,
    rules: &mut RulesRunner<'a>,
    connection: ConnectionId,
    hello: &Hello,
    token: Token,
) -> Result<(), Reason> {
    let player = find_session(gate, rooms, hello, token)?;
    if !rooms[player].is_operator {
        let address = out.delivery.connections()[connection].peer.ip();
        gate.check_bans(out.now(), gate.identify(None, Some(address), None))?;
    }
    check_is_newest(rooms, out, connection, player, hello)?;
    if let Some(old) = out.delivery.connection_of(player) {
        close(rooms, out, old, Reason::Replaced.into());
    }
    let start = match hello.received.map(|received| out.on_ack(player, received)) {
        Some(Ok(true)) => Start::Exact,
        Some(Ok(false)) if hello.allows_gaps => Start::AfterGap(out.skip_history(player)),
        Some(_) => {
            end_session(gate, rooms, out, rules, player, Reason::ResumeFailed);
            return Err(Reason::ResumeFailed);
        }
        None => {
            // The answer that says so is for the old page, and goes with its streams.
            turn_away(rooms, out, player, Reason::Replaced, "");
            out.restart_streams(player);
            rooms[player].session.reloads = rooms[player].session.reloads.wrapping_add(1);
            rooms.operators.stop_watching(player);
            Start::Reload
        }
    };
    welcome(rooms, out, connection, player, hello, start);
    if start == Start::Exact {
        out.replay(player);
        continue_output(rooms, out, connection);
    }
    set_away(rooms, out, player, false);
    match start {
        Start::Exact => send_all_state(rooms, out, player),
        _ => send_snapshot(rooms, out, player),
    }
    Ok(())
}

/// A hello can arrive after its client has given up on it and connected again. It must not end or
/// replace what the newer one began.
fn check_is_newest(
    rooms: &Rooms,
    out: &Output,
    connection: ConnectionId,
    player: PlayerId,
    hello: &Hello,
) -> Result<(), Reason> {
    // A page that has reloaded has lost its count of attempts too.
    let number = hello.received.and(hello.attempt);
    let attempt = Attempt { number, arrival: out.delivery.connections()[connection].arrival };
    if attempt.is_before(rooms[player].session.attempt) {
        Err(Reason::Disconnected)
    } else if hello.received.is_some_and(|count| out.delivery.is_count_outdated(player, count)) {
        Err(Reason::ResumeFailed)
    } else {
        Ok(())
    }
}

fn find_session(
    gate: &Gate,
    rooms: &Rooms,
    hello: &Hello,
    token: Token,
) -> Result<PlayerId, Reason> {
    let game_key = rooms.hash.of(&hello.game_version);
    let player = rooms.players().id_at(token.slot as usize).filter(|&player| {
        let Player { protocol, session, .. } = &rooms[player];
        // Whole words are compared, so the time tells nothing of how near a guess was.
        *protocol == Protocol::Native
            && session.secret == token.secret
            && session.game_key == game_key
    });
    let player = player.ok_or(Reason::ResumeFailed)?;
    match hello.received {
        // A copy of the page has reloaded since, and this one's counts mean nothing now.
        Some(_) if token.reloads != rooms[player].session.reloads => Err(Reason::Replaced),
        None if is_ticket_anothers(gate, rooms, hello, player) => Err(Reason::ResumeFailed),
        _ => Ok(player),
    }
}

/// A page that reloads may have logged in as someone else, or been sent to another room.
fn is_ticket_anothers(gate: &Gate, rooms: &Rooms, hello: &Hello, player: PlayerId) -> bool {
    let Session { account, ticket_room, game_key, .. } = &rooms[player].session;
    gate.check_ticket(hello.ticket, &hello.game_version.game).is_ok_and(|claims| {
        let new_room = rooms.ticket_room(*game_key, &claims);
        claims.account.is_some() && (claims.account != *account || new_room != *ticket_room)
    })
}

fn welcome(
    rooms: &mut Rooms,
    out: &mut Output,
    connection: ConnectionId,
    player: PlayerId,
    hello: &Hello,
    start: Start,
) {
    let Connection { peer, arrival, .. } = out.delivery.connections()[connection];
    let path =
        hello.path.and_then(|kind| out.delivery.open_path(connection, kind, &mut rooms.random));
    let received = out.delivery.attach(player, connection);
    out.restart_ordinary_traffic(player);
    out.clock.cancel(Timer::Deadline, connection);
    out.delivery.set_allows_gaps(player, hello.allows_gaps);
    let record = &mut rooms[player];
    record.session.attempt = Attempt { number: hello.attempt, arrival };
    (record.peer, record.session.paused, record.session.hold_ms) = (peer, false, hello.hold_ms);
    record.session.takes_private_state = hello.takes_private_state;
    record.session.note_activity(out.now());
    let hold_time = record.session.hold_time(out.limits().hold_time);
    // Only a client that asks for less than the relay's hold has agreed to be timed while connected.
    if hold_time < out.limits().hold_time {
        out.clock.set(Timer::Hold, player, hold_time);
    } else {
        out.clock.cancel(Timer::Hold, player);
    }
    let Session { secret, reloads, ref account, .. } = record.session;
    let welcome = Welcome {
        token: Token { slot: player.slot() as u32, secret, reloads },
        resumed: start != Start::New,
        in_room: record.room().is_some(),
        received,
        skip_to: if let Start::AfterGap(count) = start { Some(count) } else { None },
        account: account.as_deref(),
        is_operator: record.is_operator,
        takes_private_state: hello.takes_private_state,
        path,
        limits: &out.limits().clone(),
        hold_time,
        max_frame_bytes: out.delivery.max_frame_bytes(),
    };
    out.tell_once(player, &Notice::Welcome(welcome));
}
