//! Rated robots that wait in a queue for duels, each with a request open as a real game has.
//!
//! The queue has the default range of ratings, and a wait lasts until the robot has its seat. The run
//! fails if a wait ends with no match, or if a room has other than two robots.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::crowd::Cost;
use super::seat::Seat;
use super::{GROWTH, Run};
use crate::process;

const QUEUE: &str = "duel";
/// Ratings come from so many rounds of matches of so many robots.
const RATING_ROUNDS: usize = 3;
const RATING_MATCH_SIZE: usize = 4;
/// Robots arrive evenly over this time, or sooner if they are few.
const ARRIVAL_TIME: Duration = Duration::from_secs(30);
const MAX_INTERVAL: Duration = Duration::from_millis(30);
const HEAD: &str = "\
| Robots | How | Median wait s | p99 s | Median gap | p99 gap | Hubs' CPU, µs each |
|--:|---|--:|--:|--:|--:|--:|";

struct Robot {
    token: String,
    account: String,
    rating: i64,
}

struct Bench<'r> {
    run: &'r Run,
    ticket: String,
}

/// A robot's seat, and when it began to wait and when it sat down.
type Seated = (Seat, Instant, Instant);

pub fn run(run: &Run, count: usize) -> Result<()> {
    let multiple = RATING_MATCH_SIZE * GROWTH;
    ensure!(count.is_multiple_of(multiple), "--robots must be a multiple of {multiple}");
    let ticket = std::env::var("ROOMLET_TICKET").context("--queue needs ROOMLET_TICKET")?;
    let bench = Bench { run, ticket: ticket.trim().into() };
    bench.admin("PUT", &format!("queues/{}/{QUEUE}", run.api.game), json!({}))?;
    println!("{}.\n\n{HEAD}", process::machine()?);
    for count in [count / GROWTH, count] {
        let robots = bench.rated_robots(count)?;
        bench.measure(&robots, false)?;
        bench.measure(&robots, true)?;
    }
    Ok(())
}

impl Bench<'_> {
    fn admin(&self, method: &str, route: &str, body: Value) -> Result<Value> {
        self.run.api.send(0, Some(&self.ticket), method, &format!("admin/{route}"), &body)
    }

    fn rated_robots(&self, count: usize) -> Result<Vec<Robot>> {
        let Run { api, crowd } = self.run;
        let mut robots = crowd.each("logging in", count, &mut Cost::default(), |number| {
            let login = api.send(number, None, "POST", "guests", &json!({}))?;
            let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
            let (token, account) = (text(&login["token"]), text(&login["account"]["id"]));
            Ok(Robot { token, account, rating: 0 })
        })?;
        for _ in 0..RATING_ROUNDS {
            fastrand::shuffle(&mut robots);
            let matches: Vec<_> = robots.chunks(RATING_MATCH_SIZE).collect();
            let answers = crowd.each("rating", matches.len(), &mut Cost::default(), |number| {
                let teams: Vec<_> = matches[number].iter().map(|robot| [&robot.account]).collect();
                let id = fastrand::u64(..).to_string();
                let result = json!({"id": id, "ladder": QUEUE, "teams": teams});
                self.admin("POST", &format!("results/{}", api.game), result)
            })?;
            let changes = answers.iter().filter_map(|it| it["ratings"].as_array()).flatten();
            let ratings: BTreeMap<_, _> =
                changes.map(|it| (it["account"].as_str(), it["rating"].as_i64())).collect();
            for robot in &mut robots {
                robot.rating = ratings[&Some(&*robot.account)].context("a robot has no rating")?;
            }
        }
        fastrand::shuffle(&mut robots);
        Ok(robots)
    }

    /// If the queue is held, no room can open until all robots wait, and waits count from then.
    fn measure(&self, robots: &[Robot], is_held: bool) -> Result<()> {
        let interval = (ARRIVAL_TIME / robots.len() as u32).min(MAX_INTERVAL);
        let (queued, wait_id) = (&AtomicUsize::new(0), &fastrand::u64(..).to_string());
        self.set_draining(is_held)?;
        let (began, cpu_before) = (Instant::now(), self.run.crowd.hubs_cpu()?);
        let (released, seated) = thread::scope(|scope| {
            let start = |(number, robot): (usize, _)| {
                thread::sleep((interval * number as u32).saturating_sub(began.elapsed()));
                scope.spawn(move || self.play(number, robot, wait_id, queued))
            };
            let threads: Vec<_> = robots.iter().enumerate().map(start).collect();
            while is_held && queued.load(Ordering::Relaxed) < robots.len() {
                thread::sleep(MAX_INTERVAL);
            }
            let released = if is_held { Instant::now() } else { began };
            self.set_draining(false)?;
            let seated = threads.into_iter().map(|thread| thread.join().expect("no robot panics"));
            anyhow::Ok((released, seated.collect::<Result<Vec<Seated>>>()?))
        })?;
        let cpu_us = (self.run.crowd.hubs_cpu()? - cpu_before).as_micros() / robots.len() as u128;

        let mut rooms = BTreeMap::<&str, Vec<i64>>::new();
        for ((seat, ..), robot) in seated.iter().zip(robots) {
            rooms.entry(&seat.code).or_default().push(robot.rating);
        }
        ensure!(rooms.values().all(|pair| pair.len() == 2), "a room has other than two robots");
        let [gap, far_gap] = quantiles(rooms.values().map(|pair| pair[0].abs_diff(pair[1])));
        let waits = seated.iter().map(|&(_, since, at)| at - since.max(released));
        let [wait, long_wait] = quantiles(waits).map(|wait| wait.as_secs_f64());
        let (count, how) = (robots.len(), if is_held { "All at once" } else { "As they come" });
        println!("| {count} | {how} | {wait:.2} | {long_wait:.2} | {gap} | {far_gap} | {cpu_us} |");
        Ok(())
    }

    fn play(
        &self,
        number: usize,
        robot: &Robot,
        wait_id: &str,
        queued: &AtomicUsize,
    ) -> Result<Seated> {
        let (api, since) = (self.run.api.another(), Instant::now());
        let ask = |route, body| api.ask(number, &robot.token, route, body);
        let status = ask("queue/join", json!({"queue": QUEUE, "waitId": wait_id}));
        queued.fetch_add(1, Ordering::Relaxed);
        let mut status = status?;
        while status["summons"]["waitId"] != wait_id {
            ensure!(status["wait"]["id"] == wait_id, "a wait has ended: {}", status["waitError"]);
            status =
                ask("matchmaking/status", json!({"stamp": status["stamp"], "waitId": wait_id}))?;
        }
        let entry = ask("rooms/follow", json!({}))?;
        Ok((Seat::take(&api.game, &entry)?, since, Instant::now()))
    }

    /// After the start of a drain, this waits until every hub has heard of it.
    fn set_draining(&self, is_draining: bool) -> Result<()> {
        let relays = |hub| {
            let list =
                self.run.api.send(hub, Some(&self.ticket), "GET", "admin/relays", &json!({}));
            anyhow::Ok(list?["relays"].as_array().cloned().unwrap_or_default())
        };
        let method = if is_draining { "PUT" } else { "DELETE" };
        for name in relays(0)?.iter().filter_map(|relay| relay["name"].as_str()) {
            self.admin(method, &format!("relays/{name}/drain"), json!({}))?;
        }
        for hub in 0..self.run.api.hub_count() {
            while is_draining && relays(hub)?.iter().any(|relay| relay["status"] == "up") {
                thread::sleep(MAX_INTERVAL);
            }
        }
        Ok(())
    }
}

/// The median and the p99.
fn quantiles<T: Ord + Copy>(values: impl Iterator<Item = T>) -> [T; 2] {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable();
    [50, 99].map(|at| values[values.len() * at / 100])
}
