//! Robots that load a relay and measure it. `docs/internals/benchmarks.md` has the method.

mod capacity;
mod chart;
mod compare;
mod dialect;
mod hub;
mod link;
mod load;
mod outcome;
mod process;
mod redial;
mod restart;
mod robot;
mod schedule;
mod servers;
mod soak;
mod swarm;
mod tally;
mod tls;
mod world;

use std::net::ToSocketAddrs;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};

use dialect::Protocol;
use load::Load;

/// Robots that load a roomlet relay, or a peer, and measure it.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Load a server of yours that is running. Exits with 1 if a message was lost or the p99 is over a second, and
    /// with 3 if the robots could not keep up.
    Run {
        /// The server, such as localhost:6754
        address: String,
        #[arg(long, value_enum, ignore_case = true, default_value = "tcp")]
        protocol: Protocol,
        #[command(flatten)]
        load: Load,
        /// The server's process, if it is on this machine, to report its CPU and memory
        #[arg(long)]
        pid: Option<u32>,
    },
    /// Find the most players that one core carries, for roomlet and for Colyseus.
    Capacity(capacity::Options),
    /// Start roomlet, Valkey, NATS and Colyseus one at a time, load each, and write a table and a chart.
    Compare(compare::Options),
    /// Start a relay on loopback, and run a good room beside hostile connections. Exits with 1 if
    /// anything was lost or not returned, with 3 if the robots could not keep up, and with 4 if the
    /// p99 is 20 ms or more, or 100 ms with --quarter-core.
    Soak(soak::Options),
    /// Start relays on loopback, and compare wss:// with ws:// and with Caddy. Then run a good room
    /// beside floods of handshakes and downloads.
    Tls(tls::Options),
    /// Start a relay on loopback, and have robots wander in one room with a grid.
    World(world::Options),
    /// Start a relay on loopback, and restart it under busy rooms. Exits with 1 if an event is lost or
    /// repeated.
    Restart(restart::Options),
    /// Log robots in to a cluster of yours that is running, and seat them. Their accounts stay.
    /// Exits with 1 if one is refused, or a relay is over 10% from an even share of them.
    Hub(hub::Options),
}

fn main() -> ExitCode {
    run(Arguments::parse().command).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(command: Command) -> Result<ExitCode> {
    process::allow_many_files()?;
    match command {
        Command::Run { address, protocol, load, pid } => {
            let addresses = address.trim().to_socket_addrs();
            let addresses: Vec<_> =
                addresses.with_context(|| format!("{address:?} is not a host and port"))?.collect();
            let outcome = load.run(protocol, &addresses, pid.as_slice())?;
            print!("{outcome}");
            if protocol == Protocol::Classic && outcome.missing > 0 {
                eprintln!("does the relay have --classic-room-size {}?", load.players);
            }
            Ok(ExitCode::from(outcome.verdict().exit_code()))
        }
        Command::Compare(options) => compare::run(&options).map(|()| ExitCode::SUCCESS),
        Command::Capacity(options) => capacity::run(&options).map(|()| ExitCode::SUCCESS),
        Command::Tls(options) => tls::run(&options).map(|()| ExitCode::SUCCESS),
        Command::World(options) => world::run(&options).map(|()| ExitCode::SUCCESS),
        Command::Restart(options) => restart::run(&options).map(|()| ExitCode::SUCCESS),
        Command::Hub(options) => hub::run(&options).map(|()| ExitCode::SUCCESS),
        Command::Soak(options) => soak::run(&options).map(ExitCode::from),
    }
}
