//! All the robots, on one thread. Each sends at its own phase, whatever the server does.

use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use anyhow::Result;
use hdrhistogram::Histogram;
use rustix::buffer::spare_capacity;
use rustix::event::Timespec;
use rustix::event::epoll::{self, Event, EventData, EventFlags};
use rustix::io::Errno;
use rustix::time::{self, Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags};

use crate::dialect::{Dialect, Protocol};
use crate::link::Link;
use crate::redial::Redials;
use crate::robot::Robot;
use crate::tally::{self, Tally};

const TICK_US: u64 = 500_000;
const TIMER: u64 = u64::MAX;
const DATAGRAMS: u64 = 1 << 32;

/// When each robot acts, which is once a period.
#[derive(Default)]
struct Schedule {
    /// Each robot's offset in the period and its index, earliest first.
    phases: Vec<(u64, usize)>,
    next: usize,
    period_us: u64,
    began_us: u64,
}

impl Schedule {
    fn due_us(&self) -> Option<u64> {
        self.phases.get(self.next).map(|(offset_us, _)| self.began_us + offset_us)
    }

    /// Returns the next robot and the time at which it was due, if that time has come.
    fn take(&mut self, now_us: u64) -> Option<(usize, u64)> {
        let (due_us, robot) =
            (self.due_us().filter(|&due| due <= now_us)?, self.phases[self.next].1);
        self.next = (self.next + 1) % self.phases.len();
        self.began_us += if self.next == 0 { self.period_us } else { 0 };
        Some((robot, due_us))
    }
}

pub struct Swarm {
    pub robots: Vec<Robot>,
    pub tally: Tally,
    /// How late each update was sent, or how long ready input waited to be read if that is more.
    pub lags: Histogram<u64>,
    /// With these, a robot whose link drops resumes over TCP. Without, the run fails.
    pub redials: Option<Redials>,
    epoll: OwnedFd,
    /// Epoll's own timeout is in whole milliseconds, which would bunch the updates.
    timer: OwnedFd,
    timer_set_us: u64,
    events: Vec<Event>,
    buffer: Vec<u8>,
    started: Instant,
    polled_us: u64,
    updates: Schedule,
    ticks: Schedule,
}

impl Swarm {
    pub fn new(size: usize, coalesces: bool) -> Result<Self> {
        let epoll = epoll::create(epoll::CreateFlags::CLOEXEC)?;
        let timer = time::timerfd_create(TimerfdClockId::Monotonic, TimerfdFlags::CLOEXEC)?;
        epoll::add(&epoll, &timer, EventData::new_u64(TIMER), EventFlags::IN | EventFlags::ET)?;
        let phases = (0..size).map(|robot| (TICK_US * robot as u64 / size as u64, robot)).collect();
        Ok(Self {
            robots: Vec::new(),
            tally: Tally {
                coalesces,
                now_us: 0,
                timed_from_us: u64::MAX,
                covered: 0,
                out_of_order: 0,
                delays: tally::histogram(),
            },
            lags: tally::histogram(),
            redials: None,
            epoll,
            timer,
            timer_set_us: 0,
            events: Vec::with_capacity(2 * size + 1),
            buffer: vec![0; 256 << 10],
            started: Instant::now(),
            polled_us: 0,
            updates: Schedule::default(),
            ticks: Schedule { phases, period_us: TICK_US, ..Schedule::default() },
        })
    }

    pub fn now_us(&self) -> u64 {
        self.started.elapsed().as_micros() as u64
    }

    pub fn updates_sent(&self) -> u64 {
        self.robots.iter().map(|robot| u64::from(robot.updates_sent)).sum()
    }

    pub fn add(&mut self, mut robot: Robot) -> Result<()> {
        let token = self.robots.len() as u64;
        epoll::add(&self.epoll, robot.link.stream(), EventData::new_u64(token), EventFlags::IN)?;
        if let Some(socket) = robot.dialect.datagram_socket() {
            epoll::add(&self.epoll, socket, EventData::new_u64(DATAGRAMS | token), EventFlags::IN)?;
        }
        robot.say(|dialect, out| dialect.greet(out))?;
        self.robots.push(robot);
        Ok(())
    }

    /// The phases are random, and the same for every server.
    pub fn start_updates(&mut self, hz: u32) {
        let (period_us, mut random) = (1_000_000 / u64::from(hz), fastrand::Rng::with_seed(1));
        let mut phases: Vec<_> =
            (0..self.robots.len()).map(|robot| (random.u64(..period_us), robot)).collect();
        phases.sort_unstable();
        self.updates = Schedule { phases, next: 0, period_us, began_us: self.now_us() };
    }

    pub fn stop_updates(&mut self) -> Result<()> {
        self.updates = Schedule::default();
        self.robots.iter_mut().try_for_each(|robot| robot.say(|dialect, out| dialect.rest(out)))
    }

    /// Runs until `is_done`, or for at most `time`. Returns whether it is done.
    pub fn run(&mut self, time: Duration, is_done: impl Fn(&Self) -> bool) -> Result<bool> {
        let end_us = self.now_us() + time.as_micros() as u64;
        while !is_done(self) {
            if self.tally.now_us >= end_us {
                return Ok(false);
            }
            self.wait(end_us)?;
            self.act_on_schedule()?;
            for position in 0..self.events.len() {
                match self.events[position].data.u64() {
                    TIMER => continue,
                    token @ DATAGRAMS.. => {
                        self.robots[(token - DATAGRAMS) as usize]
                            .read_datagrams(&mut self.tally)?;
                    }
                    token => {
                        let read =
                            self.robots[token as usize].read(&mut self.buffer, &mut self.tally);
                        self.survive(token as usize, read)?;
                    }
                }
                self.act_on_schedule()?;
            }
        }
        Ok(true)
    }

    fn wait(&mut self, end_us: u64) -> Result<()> {
        let redial_us = self.redials.as_ref().and_then(Redials::due_us);
        let due_us = [self.updates.due_us(), self.ticks.due_us(), redial_us];
        let wake_us = due_us.into_iter().flatten().fold(end_us, u64::min);
        if wake_us != self.timer_set_us {
            self.timer_set_us = wake_us;
            // A time of zero would stop the timer.
            let it_value = Duration::from_micros(wake_us.saturating_sub(self.now_us()).max(1));
            let when =
                Itimerspec { it_interval: Timespec::default(), it_value: it_value.try_into()? };
            time::timerfd_settime(&self.timer, TimerfdTimerFlags::empty(), &when)?;
        }
        self.events.clear();
        match epoll::wait(&self.epoll, spare_capacity(&mut self.events), None) {
            Ok(_) | Err(Errno::INTR) => self.polled_us = self.now_us(),
            Err(errno) => return Err(errno.into()),
        }
        Ok(())
    }

    fn act_on_schedule(&mut self) -> Result<()> {
        // Only the updates that are due by now are sent, so that robots who cannot keep up still
        // come to an end.
        let until_us = self.now_us();
        self.tally.now_us = until_us;
        while let Some((index, due_us)) = self.updates.take(until_us) {
            let (robot, now_us) = (&mut self.robots[index], self.tally.now_us);
            robot.updates_sent += 1;
            let update = tally::update(index, robot.updates_sent, now_us);
            self.say(index, |dialect, out| dialect.update(&update, out))?;
            if now_us >= self.tally.timed_from_us {
                self.lags.saturating_record(now_us - due_us.min(self.polled_us));
                if self.tally.coalesces {
                    self.robots[index].inbox.sample_ages(&mut self.tally);
                }
            }
            self.tally.now_us = self.now_us();
        }
        while let Some((index, _)) = self.ticks.take(until_us) {
            if index < self.robots.len() {
                self.say(index, |dialect, out| dialect.tick(out))?;
            }
        }
        self.redial(until_us)
    }

    fn say(
        &mut self,
        index: usize,
        what: impl FnOnce(&mut dyn Dialect, &mut Vec<u8>),
    ) -> Result<()> {
        let said = self.robots[index].say(what);
        self.survive(index, said)
    }

    /// Passes on any error but that of a link which may be dialled again.
    fn survive(&mut self, index: usize, outcome: Result<()>) -> Result<()> {
        match (outcome, &mut self.redials) {
            (Err(error), Some(redials)) if error.is::<std::io::Error>() => {
                // A link can fail twice in one round, in a write and in a read.
                if epoll::delete(&self.epoll, self.robots[index].link.stream()).is_ok() {
                    self.robots[index].go_offline();
                    redials.add(index, self.tally.now_us);
                }
                Ok(())
            }
            (outcome, _) => outcome,
        }
    }

    /// Dials for one robot, so that the others are not kept waiting for a crowd of them.
    fn redial(&mut self, now_us: u64) -> Result<()> {
        let Some(redials) = &mut self.redials else { return Ok(()) };
        let Some(index) = redials.take(now_us) else { return Ok(()) };
        let Ok(link) = Link::connect(&[redials.server], Protocol::Tcp) else {
            redials.add(index, now_us);
            return Ok(());
        };
        epoll::add(&self.epoll, link.stream(), EventData::new_u64(index as u64), EventFlags::IN)?;
        self.robots[index].link = link;
        self.say(index, |dialect, out| dialect.greet(out))
    }
}

impl Drop for Swarm {
    fn drop(&mut self) {
        for robot in &mut self.robots {
            let _ = robot.say(|dialect, out| dialect.quit(out));
        }
    }
}
