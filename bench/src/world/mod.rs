//! Robots that wander in one room with a grid, each seeing about twenty others.

mod wanderer;

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::{Args, value_parser};

use crate::dialect::Protocol;
use crate::link::{Link, PATIENCE};
use crate::load::Load;
use crate::outcome::MAX_ROBOTS_LAG_MS;
use crate::process::{self, Cpu};
use crate::robot::Robot;
use crate::schedule::{Timing, now_us};
use crate::servers::Server;
use crate::swarm::Swarm;
use crate::tally::Inbox;
use wanderer::{HZ, Sight, Wanderer};

const SECOND: Duration = Duration::from_secs(1);
const IN_VIEW: f32 = 20.0;

#[derive(Args)]
pub struct Options {
    /// The relay's binary
    #[arg(long, default_value = "roomlet")]
    roomlet: PathBuf,
    /// How long to measure each world
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
    seconds: u32,
    /// Only a world of so many players
    #[arg(long, value_parser = value_parser!(u32).range(2..=1000))]
    players: Option<u32>,
    /// Its placed keys, each of which the host moves once a second
    #[arg(long, requires = "players", default_value_t = 0, value_parser = value_parser!(u16).range(..=3000))]
    entities: u16,
    #[command(flatten)]
    timing: Timing,
    /// Flags for the relay
    #[arg(last = true)]
    flags: Vec<String>,
}

const PLAN: [(u32, u16); 3] = [(100, 0), (1000, 0), (200, 2000)];
const HEAD: &str = "\
| Players | Entities | Players in view | Deliveries a second | CPU | µs a message | Median ms | p99 ms | Robots' CPU | Result |
|--:|--:|--:|--:|--:|--:|--:|--:|--:|---|";

pub fn run(options: &Options) -> Result<()> {
    let [server_core, robots_core] = process::two_cores()?;
    println!("{}. {} s each.\n\n{HEAD}", process::machine()?, options.seconds);
    let plan = options.players.map_or(PLAN.into(), |players| vec![(players, options.entities)]);
    for (players, entities) in plan {
        let load = Load { timing: options.timing, ..Load::new([1, players, HZ], options.seconds) };
        process::pin(server_core)?;
        let server =
            Server::start(&options.roomlet, Protocol::Tcp, load, &options.flags.join(" "))?;
        process::pin(robots_core)?;
        println!("| {players} | {entities} | {} |", measure(&server, load, entities)?);
    }
    Ok(())
}

fn measure(server: &Server, load: Load, entities: u16) -> Result<String> {
    let (mut swarm, sights) = populate(server, load, entities)?;
    load.start_updates(&mut swarm);
    swarm.run(2 * SECOND, |_| false)?;

    let cpu = || anyhow::Ok([Cpu::of(&[server.pid()])?.all, Cpu::of(&[std::process::id()])?.all]);
    swarm.tally.timed_from_us = now_us();
    let (began, before, covered) = (Instant::now(), cpu()?, swarm.tally.covered);
    for second in 1..=load.seconds {
        eprint!("  {} players, second {second} of {}\r", load.players, load.seconds);
        swarm.run(SECOND, |_| false)?;
    }
    let (time, after) = (began.elapsed().as_secs_f64(), cpu()?);
    let deliveries = (swarm.tally.covered - covered) as f64 / time;
    let [relay, robots] = [0, 1].map(|n| (after[n] - before[n]).as_secs_f64() / time);

    swarm.stop_updates()?;
    let is_current = |swarm: &Swarm| {
        let newest = |robot: usize| swarm.robots[robot].updates_sent;
        sights
            .iter()
            .all(|sight| sight.borrow().players().all(|(robot, last)| last == newest(robot)))
    };
    ensure!(swarm.run(PATIENCE, is_current)?, "a robot lacks the last State of one in its view");

    let seen: usize = sights.iter().map(|sight| sight.borrow().players().count()).sum();
    let messages = f64::from(load.players * HZ + u32::from(entities));
    let [median, p99] = [0.5, 0.99].map(|at| swarm.tally.delays.value_at_quantile(at) as f64 / 1e3);
    let is_void = swarm.lags.value_at_quantile(0.99) as f64 / 1e3 > MAX_ROBOTS_LAG_MS;
    Ok(format!(
        "{:.1} | {deliveries:.0} | {:.1}% | {:.0} | {median:.1} | {p99:.1} | {:.1}% | {}",
        seen as f64 / f64::from(load.players),
        100.0 * relay,
        1e6 * relay / messages,
        100.0 * robots,
        if is_void { "void: the robots fell behind" } else { "all views current" },
    ))
}

/// One at a time, so that a robot's index gives its id, and the first is the host.
fn populate(
    server: &Server,
    load: Load,
    entities: u16,
) -> Result<(Swarm, Vec<Rc<RefCell<Sight>>>)> {
    let players = load.players as usize;
    // Along one axis a view covers three cells of the side, or two at its ends.
    let in_view = |side: f32| (players - 1) as f32 * ((3.0 * side - 2.0) / (side * side)).powi(2);
    let miss = |side: &u8| (in_view(f32::from(*side)) - IN_VIEW).abs();
    let side = (2..100).min_by(|a, b| miss(a).total_cmp(&miss(b))).unwrap_or(2);

    let (mut swarm, mut sights) = (Swarm::new(players, false)?, Vec::new());
    for me in 0..players {
        let sight = Rc::new(RefCell::new(Sight::new(players, entities)));
        let wanderer = Wanderer::new(side, load, if me == 0 { entities } else { 0 }, sight.clone());
        let link = Link::connect(&[server.address], Protocol::Tcp, "/")?;
        swarm.add(Robot::new(link, Box::new(wanderer), Inbox::new(me, 0..0)))?;
        ensure!(swarm.run(PATIENCE, |swarm| swarm.robots[me].dialect.is_ready())?, "no answer");
        sights.push(sight);
    }
    Ok((swarm, sights))
}
