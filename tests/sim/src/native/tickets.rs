//! A scenario for the parser of tickets.

use std::time::Duration;

use arbitrary::{Result, Unstructured};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use hmac::{Hmac, KeyInit, Mac};
use roomlet_core::{Limits, TicketKey};
use serde_json::{Value, json};
use sha2::Sha256;

use super::Player;
use crate::{Memory, Network};

const SECRET: &[u8] = &[b'k'; TicketKey::MIN_BYTES];
const NOW: u64 = crate::WALL_CLOCK_SECONDS;
const HEADER: &[u8] = br#"{"alg":"HS256"}"#;
const REFUSALS: &str = "bad_ticket ticket_algorithm ticket_signature ticket_expired ticket_early \
    ticket_wrong_game ticket_wrong_relay";

pub(super) fn allow_tickets(network: &mut Network) {
    network.relay.set_wall_clock(Duration::from_secs(NOW));
    network.relay.set_ticket_keys(TicketKey::new(SECRET).unwrap(), None);
    network.relay.access_mut().tickets_optional = true;
}

pub(super) fn operator_hello() -> Value {
    let claims = json!({"exp": NOW + 1, "sub": "operator", "operator": true});
    json!({"ticket": sign(HEADER, claims.to_string().as_bytes())})
}

/// Garbage that is signed, and tickets that are altered. Only what a ticket says gets in.
pub fn any_ticket(choices: &[u8]) {
    let mut memory = Memory::new();
    let mut network = Network::new(&mut memory, Limits::default());
    allow_tickets(&mut network);
    for choices in choices.chunks(64).take(20) {
        let choices = &mut Unstructured::new(choices);
        let (header, claims) = compose(choices).unwrap();
        let genuine = sign(&header, &claims);
        let mut ticket = genuine.clone().into_bytes();
        if choices.ratio(1, 4).unwrap() {
            damage(&mut ticket, choices).unwrap();
        }
        let ticket = String::from_utf8_lossy(&ticket);
        let mut player = Player::hello(&mut network, json!({"ticket": ticket}));
        let answer = player.notices(&mut network).remove(0);
        match player.closed.as_deref() {
            Some(code) => assert!(REFUSALS.split(' ').any(|it| it == code), "{answer}"),
            None => {
                assert_eq!(ticket.trim(), genuine, "an altered ticket got in");
                // What serde_json cannot hold, such as 1e999, is not judged.
                if let Ok(claims) = serde_json::from_slice(&claims) {
                    assert_allows(&claims, &answer);
                }
            }
        }
        network.hang_up(player.link);
    }
    network.assert_winds_down();
}

fn assert_allows(claims: &Value, welcome: &Value) {
    let is_operator = claims["operator"] == true;
    assert_eq!(welcome["operator"] == true, is_operator, "{claims}");
    assert!(claims["exp"].as_f64().unwrap() > NOW as f64, "{claims}");
    assert!(claims["nbf"].as_f64().unwrap_or(0.0) < (NOW + 61) as f64, "{claims}");
    assert!(claims["game"] == "test" || is_operator && claims["game"].is_null(), "{claims}");
    assert!(claims["aud"].is_null() && !claims["sub"].is_null(), "{claims}");
}

fn compose(choices: &mut Unstructured) -> Result<(Vec<u8>, Vec<u8>)> {
    let mut claims = json!({"exp": NOW + 1, "sub": "ada", "game": "test"});
    for _ in 0..choices.int_in_range(0..=2)? {
        let name = *choices.choose(&["exp", "nbf", "sub", "game", "aud", "room", "operator"])?;
        let values = json!([null, true, "true", -1, 0.5, 1e300, NOW, NOW + 61, u64::MAX, [[]], {}]);
        claims[name] = match choices.int_in_range(0..=3)? {
            0 => choices.arbitrary::<char>()?.to_string().repeat(choices.choose_index(70)?).into(),
            _ => choices.choose(values.as_array().unwrap())?.clone(),
        };
    }
    let (mut header, mut claims) = (HEADER.to_vec(), claims.to_string().into_bytes());
    match choices.int_in_range(0..=5)? {
        0 => damage(&mut header, choices)?,
        1 | 2 => damage(&mut claims, choices)?,
        _ => {}
    }
    Ok((header, claims))
}

fn damage(bytes: &mut Vec<u8>, choices: &mut Unstructured) -> Result<()> {
    let start = choices.choose_index(bytes.len())?;
    let end = bytes.len().min(start + choices.choose_index(4)?);
    let len = choices.choose_index(12)?.min(choices.len());
    bytes.splice(start..end, choices.bytes(len)?.iter().copied());
    Ok(())
}

fn sign(header: &[u8], claims: &[u8]) -> String {
    let signed = [header, claims].map(|part| BASE64.encode(part)).join(".");
    let mac = Hmac::<Sha256>::new_from_slice(SECRET).unwrap().chain_update(&signed);
    format!("{signed}.{}", BASE64.encode(mac.finalize().as_bytes()))
}
