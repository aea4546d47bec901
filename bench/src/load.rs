//! One run: connect, warm up, measure, and wait for what is on its way.

use std::fmt;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::{Args, value_parser};

use crate::dialect::{Protocol, Seat};
use crate::link::{Link, PATIENCE};
use crate::outcome::{Outcome, ServerUse};
use crate::process::{Cpu, peak_mib};
use crate::robot::Robot;
use crate::schedule::{Timing, now_us};
use crate::swarm::Swarm;
use crate::tally::Inbox;

const SECOND: Duration = Duration::from_secs(1);
/// The classic handshake has no last word, so the last robot's may still be on its way.
const SETTLE_TIME: Duration = Duration::from_millis(300);
const DRAIN_TIME: Duration = Duration::from_secs(5);

#[derive(Args, Clone, Copy)]
pub struct Load {
    /// Rooms to fill
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u32).range(1..=100_000))]
    pub rooms: u32,
    /// Players in each room
    #[arg(long, default_value_t = 8, value_parser = value_parser!(u32).range(2..=1000))]
    pub players: u32,
    /// Updates a second from each player; 0 for idle players
    #[arg(long, default_value_t = 60, value_parser = value_parser!(u32).range(..=10_000))]
    pub hz: u32,
    /// How long to measure, after a second of warming up
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
    pub seconds: u32,
    /// Send State, not events, and report its age rather than a delay
    #[arg(long)]
    pub state: bool,
    #[command(flatten)]
    pub timing: Timing,
}

impl Load {
    /// Events at random phases.
    pub fn new([rooms, players, hz]: [u32; 3], seconds: u32) -> Self {
        Self { rooms, players, hz, seconds, state: false, timing: Timing::default() }
    }

    pub fn start_updates(self, swarm: &mut Swarm) {
        if self.hz > 0 {
            swarm.start_updates(self.hz, self.players as usize, self.timing);
        }
    }

    /// `pids` are the server's processes, whose CPU and memory are added up.
    pub fn run(self, protocol: Protocol, server: &[SocketAddr], pids: &[u32]) -> Result<Outcome> {
        ensure!(!self.state || protocol.is_native(), "only the native protocol has State");
        Cpu::of(pids)?;
        self.measure(self.connect(protocol, server)?, pids)
    }

    pub fn measure(self, mut swarm: Swarm, pids: &[u32]) -> Result<Outcome> {
        let cpu = || anyhow::Ok((Cpu::of(&[std::process::id()])?, Cpu::of(pids)?));
        swarm.run(SETTLE_TIME, |_| false)?;
        self.start_updates(&mut swarm);
        swarm.run(SECOND, |_| false).inspect_err(|_| eprintln!())?;

        swarm.tally.timed_from_us = now_us();
        let (began, before, covered_before) = (Instant::now(), cpu()?, swarm.tally.covered);
        for second in 1..=self.seconds {
            let covered = swarm.tally.covered;
            swarm.run(SECOND, |_| false).inspect_err(|_| eprintln!())?;
            let count = swarm.tally.covered - covered;
            eprint!("\r  second {second} of {}: {count} deliveries   ", self.seconds);
        }
        let (time, after) = (began.elapsed().as_secs_f64(), cpu()?);
        let deliveries_a_second = (swarm.tally.covered - covered_before) as f64 / time;
        eprintln!();

        swarm.stop_updates()?;
        let expected = swarm.updates_sent() * u64::from(self.players - 1);
        swarm.run(DRAIN_TIME, |swarm| swarm.tally.covered >= expected)?;
        let share = |cpu: Duration| cpu.as_secs_f64() / time;
        let used = ServerUse {
            cpu: share(after.1.since(before.1).all),
            main_thread_cpu: share(after.1.since(before.1).main_thread),
            peak_mib: pids.iter().copied().map(peak_mib).sum::<Result<_>>()?,
        };
        Ok(Outcome {
            is_state: swarm.tally.coalesces,
            expected_age_ms: if swarm.tally.coalesces { 1000.0 / f64::from(self.hz) } else { 0.0 },
            deliveries_a_second,
            missing: expected.saturating_sub(swarm.tally.covered),
            out_of_order: swarm.tally.out_of_order,
            delays: if swarm.tally.coalesces { &swarm.tally.ages } else { &swarm.tally.delays }
                .clone(),
            arrival_p99_ms: self.arrival_p99_ms(&swarm),
            server: Some(used).filter(|_| !pids.is_empty()),
            robots_cpu: share(after.0.since(before.0).all),
            robots_lag_ms: swarm.lags.value_at_quantile(0.99) as f64 / 1000.0,
        })
    }

    fn arrival_p99_ms(self, Swarm { tally, lags, .. }: &Swarm) -> f64 {
        // Each update that was timed has a lag.
        let expected = lags.len() * u64::from(self.players - 1);
        match 0.99 * expected as f64 / tally.delays.len() as f64 {
            quantile @ ..=1.0 => tally.delays.value_at_quantile(quantile) as f64 / 1000.0,
            _ => f64::INFINITY,
        }
    }

    /// One at a time, so that a classic relay seats them in order.
    pub fn connect(self, protocol: Protocol, server: &[SocketAddr]) -> Result<Swarm> {
        let (players, run) = (self.players as usize, fastrand::u32(..1 << 24));
        let count = self.rooms as usize * players;
        let mut swarm = Swarm::new(count, self.state || protocol == Protocol::Udp)?;
        for me in 0..count {
            if me % 100 == 0 {
                eprint!("\r  connecting {me} of {count}");
            }
            let mates = me - me % players..me - me % players + players;
            let mut join = || {
                let seat = Seat { run, me, mates: mates.clone() };
                let link = Link::connect(server, protocol, &protocol.path(server, &seat)?)?;
                let dialect = protocol.dialect(seat, self, link.stream().peer_addr()?)?;
                swarm.add(Robot::new(link, dialect, Inbox::new(me, mates.clone())))?;
                let is_ready = swarm.run(PATIENCE, |swarm| swarm.robots[me].dialect.is_ready())?;
                ensure!(is_ready, "no answer in {PATIENCE:?}; does this port take that protocol?");
                Ok(())
            };
            join().inspect_err(|_| eprintln!()).with_context(|| format!("robot {}", me + 1))?;
        }
        Ok(swarm)
    }
}

impl fmt::Display for Load {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} × {} @ {}", self.rooms, self.players, self.hz)?;
        match self.timing {
            Timing { jitter: None, .. } => Ok(()),
            Timing { jitter: Some(ms), late: 0, .. } => write!(f, ", within {ms} ms"),
            Timing { jitter: Some(ms), late, .. } => {
                write!(f, ", within {ms} ms, one {late} ms late")
            }
        }
    }
}
