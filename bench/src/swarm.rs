//! All the robots, on one thread. Each sends at its own phase, whatever the server does.

use std::os::fd::OwnedFd;
use std::time::Duration;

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
use crate::schedule::{SECOND_US, Schedule, Timing, now_us};
use crate::tally::{self, Tally};

const HEARTBEAT_HZ: u32 = 2;
const TIMER: u64 = u64::MAX;
const DATAGRAMS: u64 = 1 << 32;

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
    polled_us: u64,
    updates: Schedule,
    heartbeats: Schedule,
}

impl Swarm {
    pub fn new(size: usize, coalesces: bool) -> Result<Self> {
        let epoll = epoll::create(epoll::CreateFlags::CLOEXEC)?;
        let timer = time::timerfd_create(TimerfdClockId::Monotonic, TimerfdFlags::CLOEXEC)?;
        epoll::add(&epoll, &timer, EventData::new_u64(TIMER), EventFlags::IN | EventFlags::ET)?;
        let phases_us = (0..size as i64).map(|robot| SECOND_US * robot / size as i64).collect();
        Ok(Self {
            robots: Vec::new(),
            tally: Tally {
                coalesces,
                now_us: 0,
                timed_from_us: u64::MAX,
                covered: 0,
                out_of_order: 0,
                delays: tally::histogram(),
                ages: tally::histogram(),
            },
            lags: tally::histogram(),
            redials: None,
            epoll,
            timer,
            timer_set_us: 0,
            events: Vec::with_capacity(2 * size + 1),
            buffer: vec![0; 256 << 10],
            polled_us: 0,
            updates: Schedule::default(),
            heartbeats: Schedule::new(HEARTBEAT_HZ, 0, phases_us),
        })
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

    /// Starts the updates, in rooms of so many. Random phases are the same for every server.
    pub fn start_updates(&mut self, hz: u32, players: usize, timing: Timing) {
        let mut random = fastrand::Rng::with_seed(1);
        let period_us = SECOND_US / i64::from(hz);
        let origin_us = |(index, robot): (usize, &Robot)| {
            // A peer's rooms are spread as the relay spreads its own.
            let spread = ((index / players) as f64 * 0.618_034).fract() * period_us as f64;
            let late_us = i64::from(index % players == 0) * i64::from(timing.late) * 1000;
            match timing.jitter {
                Some(_) => robot.dialect.tick_origin_us().unwrap_or(spread as i64) + late_us,
                None => random.i64(0..period_us),
            }
        };
        let origins_us = self.robots.iter().enumerate().map(origin_us).collect();
        self.updates = Schedule::new(hz, u64::from(timing.jitter.unwrap_or(0)) * 1000, origins_us);
    }

    pub fn stop_updates(&mut self) -> Result<()> {
        self.updates = Schedule::default();
        self.robots.iter_mut().try_for_each(|robot| robot.say(|dialect, out| dialect.rest(out)))
    }

    /// Runs until `is_done`, or for at most `time`. Returns whether it is done.
    pub fn run(&mut self, time: Duration, is_done: impl Fn(&Self) -> bool) -> Result<bool> {
        let end_us = now_us() + time.as_micros() as u64;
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
        let due_us = [self.updates.due_us(), self.heartbeats.due_us(), redial_us];
        let wake_us = due_us.into_iter().flatten().fold(end_us, u64::min);
        if wake_us != self.timer_set_us {
            self.timer_set_us = wake_us;
            // A time of zero would stop the timer.
            let it_value = Duration::from_micros(wake_us.saturating_sub(now_us()).max(1));
            let when =
                Itimerspec { it_interval: Timespec::default(), it_value: it_value.try_into()? };
            time::timerfd_settime(&self.timer, TimerfdTimerFlags::empty(), &when)?;
        }
        self.events.clear();
        match epoll::wait(&self.epoll, spare_capacity(&mut self.events), None) {
            Ok(_) | Err(Errno::INTR) => self.polled_us = now_us(),
            Err(errno) => return Err(errno.into()),
        }
        Ok(())
    }

    fn act_on_schedule(&mut self) -> Result<()> {
        // Only the updates that are due by now are sent, so that robots who cannot keep up still
        // come to an end.
        let until_us = now_us();
        self.tally.now_us = until_us;
        while let Some((index, due_us)) = self.updates.take(until_us) {
            let (robot, sent_us) = (&mut self.robots[index], self.tally.now_us);
            robot.updates_sent += 1;
            let update = tally::update(index, robot.updates_sent, sent_us);
            self.say(index, |dialect, out| dialect.update(&update, out))?;
            if sent_us >= self.tally.timed_from_us {
                self.lags.saturating_record(sent_us - due_us.min(self.polled_us));
                if self.tally.coalesces {
                    self.robots[index].inbox.sample_ages(&mut self.tally);
                }
            }
            self.tally.now_us = now_us();
        }
        while let Some((index, _)) = self.heartbeats.take(until_us) {
            if index < self.robots.len() {
                self.say(index, |dialect, out| dialect.heartbeat(out))?;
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
        let Ok(link) = Link::connect(&[redials.server], Protocol::Tcp, "/") else {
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
