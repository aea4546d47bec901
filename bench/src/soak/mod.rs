//! A good room beside hostile connections, on a relay that is started here and nowhere else.
//!
//! `habits.rs` has the kinds of hostile connection, and `round.rs` what makes a round fail. The relay
//! has one core, and all the load has another. A delay includes the robots' lateness in reading, and
//! nothing is subtracted. The floods want more than the relay's core, so each gets a share. If that is
//! under the rate limits, the flood is reported as throttled, and not as closed with `too_fast`.

mod habits;
mod mob;
mod relay;
mod round;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::{Args, value_parser};

use crate::dialect::Protocol;
use crate::load::Load;
use crate::process;
use crate::servers::version;
use mob::Mob;
use relay::{Reading, Relay, Resources};
use round::Round;

/// By default a stalled reader takes 30 s to be dropped, and its seat is held for 30 more.
const RETURN_TIME: Duration = Duration::from_secs(90);
const READING_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Args)]
pub struct Options {
    /// The relay's binary
    #[arg(long, default_value = "roomlet")]
    roomlet: PathBuf,
    /// How long each round lasts. It takes about 45 to reach all of the default limits
    #[arg(long, default_value_t = 60, value_parser = value_parser!(u32).range(1..))]
    seconds: u32,
    /// Rounds on the same relay. Those after the first may add no resident memory
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    rounds: u32,
    /// Hold the relay to a quarter of its core, with three busy threads beside it
    #[arg(long)]
    quarter_core: bool,
    #[command(flatten)]
    mob: Mob,
    /// More flags for the relay
    #[arg(last = true)]
    flags: Vec<String>,
}

/// Returns the exit code.
pub fn run(options: &Options) -> Result<u8> {
    let [relay_core, load_core] = process::two_cores()?;
    let proxy = options.mob.addresses.map(|_| "--proxy=127.0.0.0/8");
    let flags: Vec<_> = options.flags.iter().map(String::as_str).chain(proxy).collect();
    process::pin(relay_core)?;
    let relay = Relay::start(&options.roomlet, &flags)?;
    process::pin(load_core)?;
    let (machine, version) = (process::machine()?, version(&options.roomlet)?);
    println!("{machine}. roomlet {version} {}", flags.join(" "));

    let (mut before, mut faults) = (relay.read()?, Vec::new());
    for number in 1..=options.rounds {
        println!("\nRound {number} of {}, {} s", options.rounds, options.seconds);
        let (round, after) = options.soak(&relay, relay_core, &before, number == 1)?;
        println!("{round}");
        for (fault, text) in round.faults() {
            println!("{fault:?}: {text}");
            faults.push(fault);
        }
        before = after;
    }
    if faults.is_empty() {
        println!("Passed");
    }
    Ok(faults.into_iter().min().map_or(0, |fault| fault as u8))
}

impl Options {
    fn soak(
        &self,
        relay: &Relay,
        relay_core: usize,
        before: &Reading,
        is_first: bool,
    ) -> Result<(Round, Reading)> {
        let load = Load::new([1, 8, 60], self.seconds);
        let (address, stop) = (relay.server.address, AtomicBool::new(false));
        let swarm = load.connect(Protocol::Tcp, &[address])?;
        let (good_room, loaded, deeds) = thread::scope(|scope| {
            for _ in 0..if self.quarter_core { 3 } else { 0 } {
                scope.spawn(|| keep_busy(relay_core, &stop));
            }
            let mob = scope.spawn(|| self.mob.run(address.port(), &stop));
            let good_room = load.measure(swarm, &[relay.server.pid()]);
            let loaded = relay.read();
            stop.store(true, Ordering::Relaxed);
            (good_room, loaded, mob.join().expect("the hostile thread does not panic"))
        });
        let (good_room, loaded, deeds) = (good_room.context("the good room")?, loaded?, deeds?);
        let after = wait_for_return(relay, before.resources)?;
        let readings = [before, &loaded, &after];
        let round = Round {
            is_first,
            max_p99_ms: if self.quarter_core { 100.0 } else { 20.0 },
            good_room,
            deeds,
            // The counts leave out the disconnects that stopping the hostile connections causes.
            disconnects: loaded.rises(before, "disconnects_total"),
            loops: loaded.rises(before, "loop_seconds_bucket"),
            resources: readings.map(|reading| reading.resources),
            resident_kib: readings.map(|reading| reading.resident_kib),
        };
        Ok((round, after))
    }
}

fn keep_busy(core: usize, stop: &AtomicBool) {
    process::pin(core).expect("the relay runs on this core");
    while !stop.load(Ordering::Relaxed) {
        std::hint::spin_loop();
    }
}

/// Returns the first reading in which the relay has given everything back, or the last before time
/// is up.
fn wait_for_return(relay: &Relay, resources: Resources) -> Result<Reading> {
    let deadline = Instant::now() + RETURN_TIME;
    loop {
        thread::sleep(READING_INTERVAL);
        let reading = relay.read()?;
        eprint!("\r  waiting for {} held seats   ", reading.resources.players);
        if reading.resources == resources || Instant::now() > deadline {
            eprintln!();
            return Ok(reading);
        }
    }
}
