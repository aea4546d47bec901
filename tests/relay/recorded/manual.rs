//! The examples of the protocol's page, played as the page writes them.

use std::fs;

use super::play;
use crate::support::in_repository;

/// The text of the page between the first `start` and the next `end`.
fn excerpt(start: &str, end: &str) -> String {
    let page = fs::read_to_string(in_repository("docs/reference/protocol.md")).unwrap();
    let (_, rest) = page.split_once(start).unwrap_or_else(|| panic!("the page lacks {start}"));
    rest.split_once(end).unwrap().0.into()
}

fn block(language: &str) -> String {
    excerpt(&format!("```{language}\n"), "\n```")
}

#[test]
fn the_worked_exchange_with_a_resume_goes_as_written() {
    assert_eq!(play(&format!("relay\n{}", block("exchange"))), Ok(()));
}

#[test]
fn the_hello_in_hex_gets_the_welcome_that_is_shown() {
    let hello = block("text");
    let (header, body) = hello.rsplit_once(' ').unwrap();
    let welcome = block("json").replace('\n', "").replace('…', "$");
    let exchange = format!(
        "relay\nada connects tcp\nada > bytes {header} \"{body}\"\nada < session 0 0 0 {welcome}"
    );
    assert_eq!(play(&exchange), Ok(()));
}

/// The relay is the receiver, and Bob sees which datagrams it took. Each carries its own counter.
#[test]
fn the_ordering_rule_takes_the_datagrams_that_its_example_says() {
    const BEFORE: &str = r##"relay
bob connects tcp
bob > session 0 0 0 {"type":"hello","protocol":1,"game":"tag"}
bob < session 0 0 0 {"type":"welcome"}
bob > control 0 1 0 {"type":"create","hostGraceMs":60000}
bob < ack 0 0 1
bob < control 0 0 0 {"type":"entered","code":"$code"}
bob < control 0 0 0 {"type":"join"}
bob < session 0 0 0 {"type":"synced"}
bob < control 0 1 0 {"type":"ok"}
ada connects tcp
ada > session 0 0 0 {"type":"hello","protocol":1,"game":"tag","udp":true}
ada < session 0 0 0 {"type":"welcome","udp":{"id":"#udp_id","key":"$udp_key"}}
ada > control 0 1 0 {"type":"join","code":"$code"}
bob < control 0 0 0 {"type":"join"}
ada > state 0 1 0 01
bob < state 0 1 3 01
ada > state 0 1 0 02
bob < state 0 1 3 02
"##;
    let table =
        excerpt("Suppose that a receiver has had 1 Control frame and 2 State frames", "\n#");
    let rows: Vec<_> = table.lines().filter(|line| line.starts_with("| ")).skip(1).collect();
    assert!(!rows.is_empty());
    let mut exchange = BEFORE.to_string();
    // A last one that is taken shows that none before it was taken unseen.
    for row in rows.into_iter().chain(["| 99 | 1 | 2 | taken |"]) {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        let [_, counter, barriers, states, fate, ..] = cells[..] else { panic!("{row}") };
        exchange +=
            &format!("ada > datagram {counter} 0 {barriers} {states} unreliable 0 {counter} 0\n");
        if fate == "taken" {
            exchange += &format!("bob < unreliable 0 {counter} 3\n");
        }
    }
    assert_eq!(play(&exchange), Ok(()));
}
