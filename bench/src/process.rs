//! What Linux says of a process, and where it may run.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result};
use nix::time::{ClockId, clock_getcpuclockid};
use nix::unistd::Pid;
use rustix::process::{Resource, getrlimit, setrlimit};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

/// CPU time so far, in the kernel too.
#[derive(Clone, Copy)]
pub struct Cpu {
    pub all: Duration,
    pub main_thread: Duration,
}

impl Cpu {
    pub fn of(pids: &[u32]) -> Result<Self> {
        let mut cpu = Self { all: Duration::ZERO, main_thread: Duration::ZERO };
        for &pid in pids {
            cpu.all += lifetime_cpu(pid)?;
            let stat = fs::read_to_string(format!("/proc/{pid}/schedstat"))?;
            cpu.main_thread += Duration::from_nanos(stat.split(' ').next().unwrap_or("").parse()?);
        }
        Ok(cpu)
    }

    pub fn since(self, earlier: Self) -> Self {
        Self {
            all: self.all.saturating_sub(earlier.all),
            main_thread: self.main_thread - earlier.main_thread,
        }
    }
}

/// The time of all its threads, also those that have ended.
pub fn lifetime_cpu(pid: u32) -> Result<Duration> {
    let time = clock_getcpuclockid(Pid::from_raw(pid.try_into()?)).and_then(ClockId::now);
    Ok(time.with_context(|| format!("there is no process {pid}"))?.into())
}

/// The most that was ever resident.
pub fn peak_mib(pid: u32) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(kib.context("the server has exited")?.trim().parse::<f64>()? / 1024.0)
}

/// Counted page by page, since the figure in `status` is an estimate.
pub fn resident_kib(pid: u32) -> Result<u64> {
    let sums = fs::read_to_string(format!("/proc/{pid}/smaps_rollup"))?;
    let kib = sums.lines().find_map(|line| line.strip_prefix("Rss:")?.strip_suffix("kB"));
    Ok(kib.context("the server has exited")?.trim().parse()?)
}

pub fn descriptors(pid: u32) -> Result<u64> {
    Ok(fs::read_dir(format!("/proc/{pid}/fd"))?.count() as u64)
}

pub fn allow_many_files() -> Result<()> {
    let mut limit = getrlimit(Resource::Nofile);
    limit.current = limit.maximum;
    Ok(setrlimit(Resource::Nofile, limit)?)
}

/// A core for the server, and another for its load.
pub fn two_cores() -> Result<[usize; 2]> {
    let set = sched_getaffinity(None)?;
    let cores: Vec<_> = (0..CpuSet::MAX_CPU).filter(|&core| set.is_set(core)).collect();
    cores
        .first_chunk()
        .copied()
        .context("this needs two cores: one for the server, and one for the robots")
}

/// Keeps this thread, and what it starts from now on, to one core.
pub fn pin(core: usize) -> Result<()> {
    let mut set = CpuSet::new();
    set.set(core);
    Ok(sched_setaffinity(None, &set)?)
}

pub fn machine() -> Result<String> {
    let info = fs::read_to_string("/proc/cpuinfo")?;
    let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let kernel = fs::read_to_string("/proc/sys/kernel/osrelease")?;
    let version = kernel.trim().split('-').next().unwrap_or_default();
    Ok(format!("{}, Linux {version}", model.map_or(std::env::consts::ARCH, |(_, name)| name)))
}
