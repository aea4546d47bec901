//! Finds the most players that one core carries, in rooms of 8 at 20 Hz with a p99 under 20 ms.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, value_parser};

use crate::dialect::Protocol;
use crate::load::Load;
use crate::outcome::{Outcome, Verdict};
use crate::process;
use crate::schedule::Timing;
use crate::servers::Server;
use crate::tls::Site;

const PLAYERS: u32 = 8;
const HZ: u32 = 20;
const MAX_P99_MS: f64 = 20.0;
const JITTER_MS: u16 = 3;
/// The search ends when the most rooms that passed are within this part of the least that failed.
const PRECISION: u32 = 16;

/// A name, a protocol, and the flags for Colyseus.
const ENTRANTS: [(&str, Protocol, &str); 4] = [
    ("roomlet, `wss://`", Protocol::Wss, ""),
    ("roomlet, State over plain UDP", Protocol::Udp, ""),
    ("Colyseus, `wss://`", Protocol::ColyseusWss, ""),
    ("Colyseus `--batch 10`, `wss://`", Protocol::ColyseusWss, "--batch 10"),
];

#[derive(Args)]
pub struct Options {
    /// The relay's binary, which must have TLS
    #[arg(long, default_value = "roomlet")]
    roomlet: PathBuf,
    /// The Node that runs Colyseus
    #[arg(long, default_value = "node")]
    node: PathBuf,
    /// How long to measure each load
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u32).range(1..))]
    seconds: u32,
    /// Try no more rooms than this
    #[arg(long, default_value_t = 2000, value_parser = value_parser!(u32).range(1..=2000))]
    max_rooms: u32,
}

pub fn run(options: &Options) -> Result<()> {
    let [server_core, robots_core] = process::two_cores()?;
    let site = Site::new()?;
    println!(
        "{}. {} s each.\n\n\
         | Server | Players send | Players | CPU | p99 ms | Robots' CPU | With more |\n\
         |---|---|--:|--:|--:|--:|---|",
        process::machine()?,
        options.seconds
    );
    for (name, protocol, flags) in ENTRANTS {
        for (when, jitter) in [("At random", None), ("On ticks", Some(JITTER_MS))] {
            let measure = |rooms| {
                let timing = Timing { jitter, ..Timing::default() };
                let load = Load { timing, ..Load::new([rooms, PLAYERS, HZ], options.seconds) };
                eprintln!("{name}, {load}");
                process::pin(server_core)?;
                let server: Server = match protocol {
                    Protocol::ColyseusWss => site.colyseus(&options.node, load, flags)?,
                    _ => site.relay(&options.roomlet, load)?,
                };
                process::pin(robots_core)?;
                load.run(protocol, &[server.address], &[server.pid()])
            };
            println!("| {name} | {when} | {} |", search(options.max_rooms, measure)?);
        }
    }
    Ok(())
}

/// Doubles the rooms until a run fails, and then bisects.
fn search(max_rooms: u32, measure: impl Fn(u32) -> Result<Outcome>) -> Result<String> {
    let (mut passed, mut figures) = (0, String::from(" |  | "));
    let mut failed: Option<(u32, String)> = None;
    loop {
        let rooms = match failed {
            Some((rooms, why)) if rooms - passed <= (rooms / PRECISION).max(1) => {
                return Ok(format!("{} | {figures} | {why}", passed * PLAYERS));
            }
            None if passed == max_rooms => {
                return Ok(format!("{} | {figures} | not tried", passed * PLAYERS));
            }
            Some((rooms, _)) => rooms.midpoint(passed),
            None => (2 * passed).max(32).min(max_rooms),
        };
        // One stall of the machine must not end the search, so a load that fails has a second try.
        let mut outcome = measure(rooms)?;
        if shortfall(&outcome).is_some() {
            outcome = measure(rooms)?;
        }
        if let Some(why) = shortfall(&outcome) {
            failed = Some((rooms, why));
        } else {
            let [server, robots] = [outcome.used().cpu, outcome.robots_cpu].map(|it| 100.0 * it);
            (passed, figures) =
                (rooms, format!("{server:.0}% | {:.1} | {robots:.0}%", outcome.arrival_p99_ms));
        }
    }
}

fn shortfall(outcome: &Outcome) -> Option<String> {
    match outcome.verdict() {
        Verdict::Good if outcome.arrival_p99_ms < MAX_P99_MS => None,
        Verdict::Good if outcome.arrival_p99_ms.is_infinite() => Some("over 1% lost".into()),
        Verdict::Good => Some(format!("p99 {:.0} ms", outcome.arrival_p99_ms)),
        verdict => Some(verdict.to_string()),
    }
}
