//! The robots' clock, and when each of them acts.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::LazyLock;
use std::time::Instant;

use clap::Args;

pub const SECOND_US: i64 = 1_000_000;

pub fn now_us() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_micros() as u64
}

/// When a room's robots send. By default each has a random phase.
#[derive(Args, Clone, Copy, Default, PartialEq)]
pub struct Timing {
    /// Have each room send on its ticks, each robot late by a random time of up to this
    #[arg(long, value_name = "MS")]
    pub jitter: Option<u16>,
    /// Have one robot of each room always this much later still
    #[arg(long, value_name = "MS", requires = "jitter", default_value_t = 0)]
    pub late: u16,
    /// Send at the same times, but in rooms without a tick rate
    #[arg(long, requires = "jitter")]
    pub unmarked: bool,
}

impl Timing {
    /// Whether a relay is told of the ticks.
    pub fn is_marked(self) -> bool {
        self.jitter.is_some() && !self.unmarked
    }
}

/// Each robot acts once a period.
#[derive(Default)]
pub struct Schedule {
    hz: i64,
    jitter_us: u64,
    /// When each robot's period 0 began, which may be long ago.
    origins_us: Vec<i64>,
    /// A time, a robot and the number of its period.
    due: BinaryHeap<Reverse<(u64, usize, i64)>>,
}

impl Schedule {
    pub fn new(hz: u32, jitter_us: u64, origins_us: Vec<i64>) -> Self {
        let mut schedule = Self { hz: hz.into(), jitter_us, origins_us, due: BinaryHeap::new() };
        let now_us = now_us() as i64;
        for robot in 0..schedule.origins_us.len() {
            let periods = (now_us - schedule.origins_us[robot]) * schedule.hz;
            schedule.plan(robot, periods.div_euclid(SECOND_US) + 1);
        }
        schedule
    }

    pub fn due_us(&self) -> Option<u64> {
        self.due.peek().map(|&Reverse((due_us, ..))| due_us)
    }

    /// Returns the next robot and the time at which it was due, if that time has come.
    pub fn take(&mut self, now_us: u64) -> Option<(usize, u64)> {
        self.due_us().filter(|&due_us| due_us <= now_us)?;
        let Reverse((due_us, robot, number)) = self.due.pop()?;
        self.plan(robot, number + 1);
        Some((robot, due_us))
    }

    fn plan(&mut self, robot: usize, number: i64) {
        let begins_us = (self.origins_us[robot] + number * SECOND_US / self.hz) as u64;
        self.due.push(Reverse((begins_us + fastrand::u64(..=self.jitter_us), robot, number)));
    }
}
