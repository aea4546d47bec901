//! The native protocol on virtual time.

mod admin;
mod checkpoints;
mod crowds;
mod datagrams;
mod dedicated;
mod flow;
mod gathering;
mod guarded;
mod host;
mod limits;
mod lobby;
mod matches;
mod messages;
mod operator;
mod paths;
mod properties;
mod restart;
mod room_mates;
mod rules;
mod served_at_random;
mod servers;
mod sessions;
mod spectators;
mod stopping;
mod teleport;
mod text;
mod tickets;
mod ticks;
mod views;

use std::time::Duration;

use roomlet_core::{Limits, Protocol, Ticket, TicketKey};
use roomlet_sim::Network;
use roomlet_sim::native::{DELETE, EVENT, Heard, PING, Peer, Player, STATE, UNRELIABLE};
use roomlet_sim::native::{frame, request, session};
use serde_json::{Value, json};

const MILLISECOND: Duration = Duration::from_millis(1);
const SECOND: Duration = Duration::from_secs(1);
const SECRET: &[u8] = b"thirty-two bytes of secret, or more";
const UNIX_NOW: u64 = roomlet_sim::WALL_CLOCK_SECONDS;

fn network() -> Network<'static> {
    network_with(|_| {})
}

fn network_with(change: impl FnOnce(&mut Limits)) -> Network<'static> {
    let mut limits = Limits::default();
    change(&mut limits);
    Network::new(Box::leak(Box::default()), limits)
}

fn event(body: &[u8]) -> Vec<u8> {
    frame(EVENT, 0, 0, 0, body)
}

fn refused(code: &str) -> Result<Value, String> {
    Err(code.into())
}

/// Whether the bytes that wait for a player contain `text`, in whatever frame.
fn was_sent(net: &Network, player: &Player, text: &str) -> bool {
    let received = &net.links[player.link].received;
    received.windows(text.len()).any(|bytes| bytes == text.as_bytes())
}

fn types(notices: &[Value]) -> Vec<&str> {
    notices.iter().map(|notice| notice["type"].as_str().unwrap()).collect()
}

/// Gives the relay a key, and lets players in without a ticket too.
fn allow_tickets(net: &mut Network) {
    net.relay.set_ticket_keys(TicketKey::new(SECRET).unwrap(), None);
    net.relay.access_mut().tickets_optional = true;
    net.relay.set_wall_clock(Duration::from_secs(UNIX_NOW));
}

fn ticket(player: &'static str, change: impl FnOnce(&mut Ticket<'static>)) -> String {
    let mut ticket = Ticket::default();
    (ticket.expires_at, ticket.account, ticket.game) = (UNIX_NOW + 60, player, Some("test"));
    change(&mut ticket);
    ticket.sign(&TicketKey::new(SECRET).unwrap()).unwrap().to_string()
}

fn log_in(net: &mut Network, player: &'static str) -> Player {
    allow_tickets(net);
    Player::hello(net, json!({"ticket": ticket(player, |_| {})}))
}

fn operator(net: &mut Network) -> Player {
    allow_tickets(net);
    Player::hello(
        net,
        json!({"ticket": ticket("op", |ticket| (ticket.operator, ticket.game) = (true, None))}),
    )
}

/// The code that a hello with these fields is refused with.
fn refusal(net: &mut Network, fields: Value) -> Option<String> {
    Player::hello(net, fields).close_code(net).map(String::from)
}

fn http(net: &mut Network, protocol: Protocol, path: &str) -> String {
    let link = net.connect(protocol);
    net.send(link, format!("GET {path} HTTP/1.1\r\n\r\n").as_bytes());
    net.hang_up(link);
    String::from_utf8(net.take(link)).unwrap()
}
