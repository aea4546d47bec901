//! Starts a server on a free loopback port, and ends it.

use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::dialect::Protocol;
use crate::link::PATIENCE;
use crate::load::Load;

const COLYSEUS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/matches/colyseus-relay.js");

pub struct Server {
    pub child: Child,
    pub address: SocketAddr,
}

impl Server {
    /// With default settings, but for `flags` and what lets so many players in.
    pub fn start(program: &Path, protocol: Protocol, load: Load, flags: &str) -> Result<Self> {
        let address = free_address()?;
        let (ip, port) = (address.ip(), address.port());
        let players = (load.rooms * load.players).max(4096);
        let arguments = match protocol {
            Protocol::Nats => format!("--addr {ip} --port {port}"),
            Protocol::Valkey => format!(
                // When it falls behind it would otherwise take 32 MiB for each robot.
                "--bind {ip} --port {port} --maxclients {} --maxmemory-clients 2gb",
                players + 1
            ),
            Protocol::Classic => format!(
                "--classic {address} --max-players {players} --classic-room-size {}",
                load.players
            ),
            Protocol::Colyseus | Protocol::ColyseusWss => port.to_string(),
            _ => format!("--listen {address} --max-players {players}"),
        };
        let mut command = Command::new(program);
        if matches!(protocol, Protocol::Colyseus | Protocol::ColyseusWss) {
            command.arg(COLYSEUS).env("NODE_ENV", "production");
        }
        command.args(arguments.split(' ')).args(flags.split_whitespace());
        Self::spawn(command, address)
    }

    /// Runs a command, and waits until it listens on `address`.
    pub fn spawn(mut command: Command, address: SocketAddr) -> Result<Self> {
        let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let child = child.with_context(|| format!("cannot run {:?}", command.get_program()))?;
        let (mut server, deadline) = (Self { child, address }, Instant::now() + PATIENCE);
        while TcpStream::connect(address).is_err() {
            let is_starting = server.child.try_wait()?.is_none() && Instant::now() < deadline;
            ensure!(is_starting, "{command:?} did not start listening");
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(server)
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn free_address() -> Result<SocketAddr> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?)
}

/// The first word of its `--version` that looks like one.
pub fn version(program: &Path) -> Result<String> {
    let output = Command::new(program).arg("--version").output();
    let output = output.with_context(|| format!("cannot run {}", program.display()))?;
    let text = String::from_utf8(output.stdout)?;
    let word = text.split_whitespace().find(|word| word.contains('.')).unwrap_or_default();
    Ok(word.trim_start_matches(['v', '=']).to_owned())
}
