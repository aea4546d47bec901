//! Runs each server under each load, and writes the table.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, value_parser};

use crate::chart::{self, Bar};
use crate::dialect::Protocol;
use crate::load::Load;
use crate::outcome::{Outcome, Verdict};
use crate::process;
use crate::schedule::Timing;
use crate::servers::{Server, version};

#[derive(Args)]
pub struct Options {
    /// The relay's binary
    #[arg(long, default_value = "roomlet")]
    roomlet: PathBuf,
    #[arg(long, default_value = "valkey-server")]
    valkey: PathBuf,
    #[arg(long, default_value = "nats-server")]
    nats: PathBuf,
    /// The Node that runs Colyseus; without it Colyseus is left out
    #[arg(long)]
    node: Option<PathBuf>,
    /// How long to measure each server under each load
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
    seconds: u32,
    /// Only this load, such as 32x8@60 or 32x8@60~3; may be repeated
    #[arg(long)]
    only: Vec<String>,
    /// The folder for table.md and chart.svg
    #[arg(long, default_value = "bench-results")]
    out: PathBuf,
}

/// A name, a protocol, and the server's flags.
type Entrant = (&'static str, Protocol, &'static str);

const VALKEY: Entrant = ("Valkey", Protocol::Valkey, "");
const NATS: Entrant = ("NATS", Protocol::Nats, "");
const COLYSEUS: Entrant = ("Colyseus", Protocol::Colyseus, "");
const BATCHING: Entrant = ("Colyseus", Protocol::Colyseus, "--batch 10");
const NATIVE: Entrant = ("native", Protocol::Tcp, "");
const CLASSIC: Entrant = ("classic", Protocol::Classic, "");
const AT_ONCE: Entrant = ("native", Protocol::Tcp, "--gather 0");
/// Its robots send on ticks that the relay knows nothing of.
const NO_TICKS: Entrant = ("native, no `tickRate`", Protocol::Tcp, "");
const USUAL: &[Entrant] = &[VALKEY, NATS, BATCHING, NATIVE, CLASSIC, AT_ONCE];
const TICKING: &[Entrant] = &[VALKEY, NATS, BATCHING, NATIVE, NO_TICKS, COLYSEUS];
const RANDOM: Timing = Timing { jitter: None, late: 0, unmarked: false };
/// The chart shows only this many servers for each load, the first in its list.
const CHARTED: usize = 4;

const fn ticking(jitter: u16, late: u16) -> Timing {
    Timing { jitter: Some(jitter), late, unmarked: false }
}

/// Rooms, players and Hz, when they send, and who runs under that load.
const PLAN: &[([u32; 3], Timing, &[Entrant])] = &[
    ([1, 8, 60], RANDOM, USUAL),
    (
        [32, 8, 60],
        RANDOM,
        &[
            VALKEY,
            NATS,
            BATCHING,
            NATIVE,
            COLYSEUS,
            CLASSIC,
            AT_ONCE,
            ("native", Protocol::Tcp, "--io-threads 1"),
            ("WebSocket", Protocol::Websocket, ""),
            ("State over UDP", Protocol::Udp, ""),
        ],
    ),
    ([32, 8, 60], ticking(3, 0), TICKING),
    ([1, 64, 60], RANDOM, USUAL),
    (
        [1, 512, 20],
        RANDOM,
        &[
            VALKEY,
            NATS,
            ("classic", Protocol::Classic, "--gather 10"),
            ("native", Protocol::Tcp, "--gather 10"),
            ("native", Protocol::Tcp, "--gather 10 --io-threads 1"),
            NATIVE,
            AT_ONCE,
        ],
    ),
    ([250, 8, 20], RANDOM, USUAL),
    ([250, 8, 20], ticking(3, 0), TICKING),
    ([250, 8, 20], ticking(10, 0), &[NATIVE, NO_TICKS]),
    ([250, 8, 20], ticking(3, 15), &[NATIVE, NO_TICKS]),
    ([1250, 8, 0], RANDOM, &[NATIVE]),
    // The same deliveries a second, each with a write of its own, in few rooms and in many.
    ([10, 8, 100], RANDOM, &[AT_ONCE]),
    ([1000, 8, 1], RANDOM, &[AT_ONCE]),
];

const HEAD: &str = "\
| Rooms × players @ Hz | Server | CPU | On its main thread | Median ms | p99 ms | Peak MiB | Robots' CPU | Result |
|---|---|--:|--:|--:|--:|--:|--:|---|
";

pub fn run(options: &Options) -> Result<()> {
    let [server_core, robots_core] = process::two_cores()?;
    let names: Vec<_> = PLAN.iter().map(|&(shape, timing, _)| name(shape, timing)).collect();
    for only in &options.only {
        ensure!(names.contains(only), "--only takes one of {}", names.join(", "));
    }
    let mut table = format!(
        "{}. roomlet {}, Valkey {}, NATS {}. {} s each.\n\n{HEAD}",
        process::machine()?,
        version(&options.roomlet)?,
        version(&options.valkey)?,
        version(&options.nats)?,
        options.seconds,
    );
    fs::create_dir_all(&options.out)?;
    let (mut groups, mut spoiled) = (Vec::new(), false);
    for &(shape, timing, entrants) in PLAN {
        if !options.only.is_empty() && !options.only.contains(&name(shape, timing)) {
            continue;
        }
        let load = Load { timing, ..Load::new(shape, options.seconds) };
        let mut bars = Vec::new();
        for &entrant @ (name, protocol, flags) in entrants {
            let Some(program) = options.program(protocol) else { continue };
            let load = Load { timing: Timing { unmarked: entrant == NO_TICKS, ..timing }, ..load };
            eprintln!("{load}: {name} {flags}");
            process::pin(server_core)?;
            let server = Server::start(program, protocol, load, flags)?;
            process::pin(robots_core)?;
            let outcome = load.run(protocol, &[server.address], &[server.pid()]);
            let flags = if flags.is_empty() { String::new() } else { format!(" `{flags}`") };
            writeln!(table, "| {load} | {name}{flags} | {} |", columns(&outcome))?;
            let verdict = outcome.as_ref().ok().map(Outcome::verdict);
            let is_ours = ![VALKEY.1, NATS.1, COLYSEUS.1].contains(&protocol);
            spoiled |= is_ours && !matches!(verdict, Some(Verdict::Good | Verdict::Void));
            if bars.len() < CHARTED {
                let cpu = match (outcome, verdict) {
                    (Ok(Outcome { server: Some(used), .. }), Some(Verdict::Good)) => Ok(used.cpu),
                    (_, verdict) => {
                        Err(verdict.map_or("failed".into(), |verdict| verdict.to_string()))
                    }
                };
                let name = format!(
                    "{}{name} {}",
                    if is_ours { "roomlet, " } else { "" },
                    flags.replace('`', "")
                );
                bars.push(Bar { name, is_ours, cpu });
            }
        }
        if entrants.len() >= CHARTED {
            groups.push((load.to_string(), bars));
        }
    }
    print!("{table}");
    fs::write(options.out.join("table.md"), table)?;
    chart::draw(&options.out.join("chart.svg"), &groups)?;
    eprintln!("wrote table.md and chart.svg in {}", options.out.display());
    ensure!(!spoiled, "roomlet failed a run");
    Ok(())
}

impl Options {
    fn program(&self, protocol: Protocol) -> Option<&Path> {
        match protocol {
            Protocol::Valkey => Some(&self.valkey),
            Protocol::Nats => Some(&self.nats),
            Protocol::Colyseus => self.node.as_deref(),
            _ => Some(&self.roomlet),
        }
    }
}

/// What `--only` calls a load.
fn name([rooms, players, hz]: [u32; 3], Timing { jitter, late, .. }: Timing) -> String {
    let jitter = jitter.map(|ms| format!("~{ms}")).unwrap_or_default();
    let late = if late > 0 { format!("+{late}") } else { String::new() };
    format!("{rooms}x{players}@{hz}{jitter}{late}")
}

fn columns(outcome: &Result<Outcome>) -> String {
    let (outcome, used) = match outcome {
        Ok(outcome) => (outcome, outcome.used()),
        Err(error) => return format!("| | | | | | failed: {error:#}"),
    };
    let percent = |share: f64| format!("{:.1}%", 100.0 * share);
    let delay = |quantile| match outcome.delay_ms(quantile) {
        _ if outcome.delays.is_empty() => String::new(),
        ms @ ..1.0 => format!("{ms:.3}"),
        ms => format!("{ms:.1}"),
    };
    let ages = if outcome.is_state { "; times are ages" } else { "" };
    [
        percent(used.cpu),
        percent(used.main_thread_cpu),
        delay(0.5),
        delay(0.99),
        format!("{:.1}", used.peak_mib),
        percent(outcome.robots_cpu),
        format!("{}{ages}", outcome.verdict()),
    ]
    .join(" | ")
}
