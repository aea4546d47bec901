//! Robots that log in to a cluster's hubs, and take seats on its relays.
//!
//! The robots alternate between the hubs, and a guest's login makes its account. Joins are measured
//! among few rooms and among many, and a quick match has half of them to choose from on average.
//! Seated robots send no game traffic. The short rounds spend more of their time starting and
//! ending, which flatters the ratio of the times a little, but not that of the CPU. The CPU is that of
//! the hubs, with their upkeep, and not of PostgreSQL or Valkey. All rooms have one size, so the spread
//! over the relays says nothing of rooms that grow, which a hub does not move.
//!
//! From another machine, a hub's limits for each address stop the run.

mod api;
mod crowd;
mod queue;
mod report;
mod seat;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use serde_json::json;

use crate::link::PATIENCE;
use crate::process;
use api::Api;
use crowd::{Cost, Crowd};
use report::Spread;
use seat::Seat;

/// One robot opens each room, one joins it by code, and one by quick match.
const ROOM_SIZE: usize = 3;
/// The large round has so many times the rooms of a small one. There are as many small rounds, so
/// that both figures are of the same number of joins.
const GROWTH: usize = 10;
const LISTING_INTERVAL: Duration = Duration::from_millis(10);

#[derive(Args)]
pub struct Options {
    /// Each hub, such as http://localhost:6755
    #[arg(required = true)]
    hubs: Vec<String>,
    /// Robots to seat, three to a room: a multiple of 30, or of 40 for a queue
    #[arg(long, default_value_t = 3000, value_parser = value_parser!(u32).range(30..=30_000))]
    robots: u32,
    /// Relays in the cluster
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(1..))]
    relays: u32,
    /// Robots that are logging in or joining at any moment
    #[arg(long, default_value_t = 16, value_parser = value_parser!(u32).range(1..=100))]
    at_once: u32,
    /// A hub's process, if it is on this machine, to report its CPU. May be repeated
    #[arg(long)]
    pid: Vec<u32>,
    /// Measure a queue instead, with a tenth of the robots and then with all. It drains every relay
    /// for a while, and needs an operator's ticket in ROOMLET_TICKET
    #[arg(long)]
    queue: bool,
}

/// What each way into a room has cost.
#[derive(Default)]
struct Joins {
    create: Cost,
    by_code: Cost,
    quick_match: Cost,
}

struct Run {
    api: Api,
    crowd: Crowd,
}

pub fn run(options: &Options) -> Result<()> {
    let (robots, at_once) = (options.robots as usize, options.at_once as usize);
    let crowd = Crowd::new(at_once, &options.pid)?;
    let run = Run { api: Api::new(&options.hubs, at_once), crowd };
    if options.queue {
        return queue::run(&run, robots);
    }
    ensure!(robots.is_multiple_of(ROOM_SIZE * GROWTH), "--robots must be a multiple of 30");
    let rooms = robots / ROOM_SIZE;

    let (mut few, mut many) = (Joins::default(), Joins::default());
    let tokens = run.guests(robots / GROWTH, &mut Cost::default())?;
    for _ in 0..GROWTH {
        let seats = run.fill_rooms(&tokens, &mut few)?;
        run.empty_rooms(seats, &tokens[0])?;
    }

    let mut guests = Cost::default();
    let mut seats = run.fill_rooms(&run.guests(robots, &mut guests)?, &mut many)?;
    let passwords = run.password_logins(rooms / GROWTH)?;
    seats.iter_mut().try_for_each(Seat::confirm)?;
    let opened = seats.iter().map(|seat| &seat.code).collect::<BTreeSet<_>>().len();
    let spread = Spread::new(seats.iter().map(|seat| &*seat.relay), options.relays as usize);

    println!("{}. {at_once} robots at once.\n", process::machine()?);
    report::print_costs(&guests, &passwords, [(rooms / GROWTH, &few), (rooms, &many)]);
    println!("\n{} robots are seated in {opened} rooms.\n{spread}", seats.len());
    ensure!(opened == rooms, "quick matches opened rooms while others had seats");
    spread.check()
}

impl Run {
    /// Returns their tokens.
    fn guests(&self, count: usize, cost: &mut Cost) -> Result<Vec<String>> {
        let log_in = |robot| self.api.log_in(robot, "guests", &json!({}));
        self.crowd.each("logging in as guests", count, cost, log_in)
    }

    fn password_logins(&self, count: usize) -> Result<Cost> {
        let (run, mut cost) = (fastrand::u32(..), Cost::default());
        let password = format!("{:032x}", fastrand::u128(..));
        let account = |robot| json!({"name": format!("robot {run} {robot}"), "password": password});
        let register = |robot| self.api.log_in(robot, "accounts", &account(robot));
        self.crowd.each("registering", count, &mut Cost::default(), register)?;
        let log_in = |robot| self.api.log_in(robot + 1, "login", &account(robot));
        self.crowd.each("logging in by password", count, &mut cost, log_in)?;
        Ok(cost)
    }

    fn fill_rooms(&self, tokens: &[String], joins: &mut Joins) -> Result<Vec<Seat>> {
        let rooms = tokens.len() / ROOM_SIZE;
        let enter = |robot: usize, route: &str, body| {
            Seat::take(&self.api.game, &self.api.ask_for_rooms(robot, &tokens[robot], route, body)?)
        };
        let options = || json!({"maxPlayers": ROOM_SIZE});
        let hosts = self.crowd.each("opening rooms", rooms, &mut joins.create, |room| {
            enter(room, "create", options())
        })?;
        let invited = self.crowd.each("joining by code", rooms, &mut joins.by_code, |room| {
            enter(rooms + room, "join", json!({"code": hosts[room].code}))
        })?;
        let matched = self.crowd.each("quick matching", rooms, &mut joins.quick_match, |room| {
            enter(2 * rooms + room, "quick_match", options())
        })?;
        Ok([hosts, invited, matched].into_iter().flatten().collect())
    }

    /// Returns when no hub lists a room.
    fn empty_rooms(&self, seats: Vec<Seat>, token: &str) -> Result<()> {
        drop(seats);
        let deadline = Instant::now() + PATIENCE;
        for hub in 0..self.api.hub_count() {
            while self.api.ask_for_rooms(hub, token, "list", json!({}))?["rooms"] != json!([]) {
                ensure!(Instant::now() < deadline, "a hub still lists rooms that all have left");
                std::thread::sleep(LISTING_INTERVAL);
            }
        }
        Ok(())
    }
}
