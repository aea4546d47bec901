use std::net::SocketAddr;
use std::ops::{Deref, DerefMut};
use std::process::Command;

use super::{Player, Process};

/// The relay that this test program is for.
pub const BINARY: &str =
    match (option_env!("CARGO_BIN_EXE_roomlet"), option_env!("CARGO_BIN_EXE_roomlet-tokio")) {
        _ if IS_WINDOWS => concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/windows/bin/roomlet"),
        (Some(binary), _) | (_, Some(binary)) => binary,
        _ => panic!("this package builds no relay"),
    };
const IS_WINDOWS: bool = matches!(env!("CARGO_CRATE_NAME").as_bytes(), b"windows");
/// Flags for every relay of this test program.
const MODE: &[&str] = match env!("CARGO_CRATE_NAME").as_bytes() {
    b"tokio" | b"windows" => &[],
    b"threaded" => &["--io-threads", "2"],
    _ => &["--io-threads", "0"],
};

/// For tests that send as fast as they can.
pub const ANY_RATE: [&str; 2] = ["--max-message-rate=100000000", "--max-byte-rate=1024MiB"];

/// A running relay.
pub struct Relay {
    process: Process,
    pub classic: SocketAddr,
}

impl Relay {
    /// Starts the built binary on free loopback ports.
    pub fn start(flags: &[&str]) -> Self {
        Self::launch(
            &[&[BINARY, "--classic", "127.0.0.1:0", "--listen", "127.0.0.1:0"], flags].concat(),
        )
    }

    /// Runs a command line that starts a relay, and waits until it listens.
    pub fn launch(words: &[&str]) -> Self {
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).args(MODE);
        let mut process = Process::spawn(command);
        let classic = address_of(&mut process, "classic");
        Self { process, classic }
    }

    pub fn native(&mut self) -> SocketAddr {
        address_of(&mut self.process, "native")
    }

    pub fn join(&self, name: &str) -> Player {
        Player::join(self.classic, name)
    }

    /// Players who have each heard all the others join.
    pub fn room<const N: usize>(&self) -> [Player; N] {
        let mut players = std::array::from_fn(|n| self.join(&format!("p{n}")));
        players.iter_mut().for_each(|player| player.wait_for_mates(N - 1));
        players
    }
}

fn address_of(process: &mut Process, protocol: &str) -> SocketAddr {
    let line = process.wait_for_line(&format!("listening for {protocol} players on "));
    line.rsplit(' ').next().unwrap().parse().unwrap()
}

impl Deref for Relay {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}

impl DerefMut for Relay {
    fn deref_mut(&mut self) -> &mut Process {
        &mut self.process
    }
}

/// The exit code, standard output and standard error.
pub fn run(args: &[&str]) -> (Option<i32>, String, String) {
    let output = Command::new(BINARY).args(args).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code(), text(output.stdout), text(output.stderr))
}
