//! Busy rooms play on while their relay is stopped and started again.

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Args;
use rustix::process::{Pid, Signal, kill_process};

use crate::dialect::Protocol;
use crate::link::PATIENCE;
use crate::load::Load;
use crate::process;
use crate::redial::Redials;
use crate::schedule::now_us;
use crate::servers::{Server, free_address};

const SECOND: Duration = Duration::from_secs(1);

#[derive(Args)]
#[command(mut_arg("rooms", |it| it.default_value("500")), mut_arg("hz", |it| it.default_value("5")))]
pub struct Options {
    /// The relay's binary
    #[arg(long, default_value = "roomlet")]
    roomlet: PathBuf,
    #[command(flatten)]
    load: Load,
    /// Where to make the relay's folder, whose disk is part of the pause
    #[arg(long, default_value = "bench-results")]
    data: PathBuf,
    /// Flags for the relay
    #[arg(last = true)]
    flags: Vec<String>,
}

pub fn run(Options { roomlet, load, data, flags }: &Options) -> Result<()> {
    let [server_core, robots_core] = process::two_cores()?;
    ensure!(load.hz > 0 && !load.state, "only events show what a restart loses");
    let (address, players) = (free_address()?, load.rooms * load.players);
    let data = &data.join(format!("rooms-{}", std::process::id()));
    let start = || {
        let mut command = Command::new(roomlet);
        command.args(["--listen", &address.to_string(), "--keep-rooms", "--data"]).arg(data);
        command.args(["--max-players", &players.max(4096).to_string()]).args(flags);
        process::pin(server_core)?;
        Server::spawn(command, address)
    };
    let mut old = start()?;
    process::pin(robots_core)?;
    let mut swarm = load.connect(Protocol::Tcp, &[address])?;
    eprintln!();
    swarm.redials = Some(Redials::new(address));
    load.start_updates(&mut swarm);
    swarm.run(2 * SECOND, |_| false)?;

    swarm.tally.timed_from_us = now_us();
    let restart = || {
        let began = Instant::now();
        kill_process(Pid::from_child(&old.child), Signal::TERM)?;
        old.child.wait()?;
        let (stop_time, bytes) = (began.elapsed(), data.join("rooms.checkpoint").metadata()?.len());
        anyhow::Ok((start()?, stop_time, bytes))
    };
    let (restarted, played) = std::thread::scope(|scope| {
        let restarting = scope.spawn(restart);
        let played = swarm.run(SECOND * load.seconds, |_| false);
        (restarting.join().expect("it does not panic"), played)
    });
    let (_new, stop_time, bytes) = restarted?;
    std::fs::remove_dir_all(data)?;
    played?;

    swarm.stop_updates()?;
    let expected = swarm.updates_sent() * u64::from(load.players - 1);
    swarm.run(PATIENCE, |swarm| swarm.tally.covered >= expected)?;
    let (missing, out_of_order) = (expected - swarm.tally.covered, swarm.tally.out_of_order);
    let resumed = swarm.redials.as_ref().map_or(0, Redials::robots_dropped);
    println!("{}. {load}.", process::machine()?);
    println!("players     {resumed} of {players} dropped and resumed");
    println!("deliveries  {expected}, {missing} missing, {out_of_order} repeated or out of order");
    println!("stop        {} ms, with a checkpoint of {} KiB", stop_time.as_millis(), bytes >> 10);
    println!("pause       no event waited longer than {} ms", swarm.tally.delays.max() / 1000);
    ensure!(missing == 0 && out_of_order == 0, "the restart was noticed");
    Ok(())
}
