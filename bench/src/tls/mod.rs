//! What TLS costs beside plain WebSocket and beside Caddy, and what floods of it cost a good room.

mod floods;
mod quic;
mod site;
pub mod trust;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};
use clap::{Args, value_parser};

use crate::dialect::Protocol;
use crate::load::Load;
use crate::outcome::{Outcome, Verdict};
use crate::process;
use crate::servers::Server;
use floods::Flood;
pub use site::Site;

/// Rooms, players and Hz.
const LOADS: [[u32; 3]; 3] = [[12, 8, 30], [32, 8, 60], [250, 8, 0]];
const GOOD_ROOM: [u32; 3] = [1, 8, 60];
const LOWEST_PRIORITY: i32 = 19;

#[derive(Args)]
pub struct Options {
    /// The relay's binary, which must have TLS
    #[arg(long, default_value = "roomlet")]
    roomlet: PathBuf,
    #[arg(long, default_value = "caddy")]
    caddy: PathBuf,
    /// How long to measure each time
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u32).range(1..))]
    seconds: u32,
    /// How often to measure each server, in turn. The run with the median CPU is shown
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(1..))]
    runs: u32,
    /// Only the first load, and the floods
    #[arg(long)]
    short: bool,
}

#[derive(Clone, Copy)]
enum Entrant {
    Plain,
    Tls,
    Caddy,
}

const ENTRANTS: [(Entrant, &str); 3] = [
    (Entrant::Plain, "`ws://`"),
    (Entrant::Tls, "`wss://`"),
    (Entrant::Caddy, "`wss://` through Caddy"),
];

struct Bench<'o> {
    options: &'o Options,
    site: Site,
    server_core: usize,
    robots_core: usize,
}

pub fn run(options: &Options) -> Result<()> {
    let [server_core, robots_core] = process::two_cores()?;
    let bench = Bench { options, site: Site::new()?, server_core, robots_core };
    let mut table = format!(
        "{}\n\n\
         | Rooms × players @ Hz | Way in | CPU | Times `ws://` | p99 ms | Peak MiB | KiB more a player | Result |\n\
         |---|---|--:|--:|--:|--:|--:|---|\n",
        process::machine()?
    );
    for shape in LOADS.into_iter().take(if options.short { 1 } else { LOADS.len() }) {
        table += &bench.compare(bench.load(shape))?;
    }
    table += "\n| Beside the room | Done a second | CPU | Median ms | p99 ms | Peak MiB | Result |\n\
              |---|--:|--:|--:|--:|--:|---|\n";
    for (flood, name) in Flood::ALL {
        eprintln!("{name}");
        table += &format!("| {name} | {} |\n", bench.flood(flood)?);
    }
    print!("{table}");
    Ok(())
}

impl Bench<'_> {
    fn load(&self, shape: [u32; 3]) -> Load {
        Load::new(shape, self.options.seconds)
    }

    fn compare(&self, load: Load) -> Result<String> {
        let mut runs = ENTRANTS.map(|_| Vec::new());
        for _ in 0..self.options.runs {
            for ((entrant, name), runs) in ENTRANTS.into_iter().zip(&mut runs) {
                eprintln!("{load}: {name}");
                runs.push(self.measure(entrant, load)?);
            }
        }
        let medians = runs.map(|mut runs| {
            runs.sort_by(|a, b| a.used().cpu.total_cmp(&b.used().cpu));
            runs.swap_remove(runs.len() / 2)
        });
        let plain = medians[0].used();
        let rows = ENTRANTS.iter().zip(&medians).map(|((_, name), outcome)| {
            let used = outcome.used();
            format!(
                "| {load} | {name} | {:.1}% | {:.2} | {:.1} | {:.1} | {:.1} | {} |\n",
                100.0 * used.cpu,
                used.cpu / plain.cpu,
                outcome.delay_ms(0.99),
                used.peak_mib,
                (used.peak_mib - plain.peak_mib) * 1024.0 / f64::from(load.rooms * load.players),
                outcome.verdict(),
            )
        });
        Ok(rows.collect())
    }

    fn measure(&self, entrant: Entrant, load: Load) -> Result<Outcome> {
        let Options { roomlet, caddy, .. } = self.options;
        process::pin(self.server_core)?;
        let plain = || Server::start(roomlet, Protocol::Websocket, load, "");
        let (protocol, servers) = match entrant {
            Entrant::Plain => (Protocol::Websocket, vec![plain()?]),
            Entrant::Tls => (Protocol::Wss, vec![self.site.relay(roomlet, load)?]),
            Entrant::Caddy => {
                let relay = plain()?;
                (Protocol::Wss, vec![self.site.caddy(caddy, &relay)?, relay])
            }
        };
        process::pin(self.robots_core)?;
        let pids: Vec<_> = servers.iter().map(Server::pid).collect();
        load.run(protocol, &[servers[0].address], &pids)
    }

    fn flood(&self, flood: Flood) -> Result<String> {
        let (load, stop) = (self.load(GOOD_ROOM), AtomicBool::new(false));
        process::pin(self.server_core)?;
        let relay = self.site.relay(&self.options.roomlet, load)?;
        process::pin(self.robots_core)?;
        let swarm = load.connect(Protocol::Wss, &[relay.address])?;
        let began = std::time::Instant::now();
        let (outcome, done) = std::thread::scope(|scope| {
            let flooding = scope.spawn(|| {
                // It shares the robots' core.
                rustix::process::nice(LOWEST_PRIORITY)?;
                flood.run(relay.address, &stop)
            });
            let outcome = load.measure(swarm, &[relay.pid()]);
            stop.store(true, Ordering::Relaxed);
            anyhow::Ok((outcome?, flooding.join().expect("a flood does not panic")?))
        })?;
        let verdict = outcome.verdict();
        ensure!(matches!(verdict, Verdict::Good | Verdict::Void), "the good room: {verdict}");
        Ok(format!(
            "{:.0} | {:.1}% | {:.1} | {:.1} | {:.1} | {verdict}",
            done as f64 / began.elapsed().as_secs_f64(),
            100.0 * outcome.used().cpu,
            outcome.delay_ms(0.5),
            outcome.delay_ms(0.99),
            outcome.used().peak_mib,
        ))
    }
}
