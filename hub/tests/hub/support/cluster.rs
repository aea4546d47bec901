use std::path::Path;
use std::process::Command;

use super::services::Valkey;
use super::{BINARY, Database, Hub, Process, Session, Value, free_port, json, text, wait_until};

/// Two hubs and three relays, on PostgreSQL and Valkey.
pub struct Cluster {
    pub hubs: [Hub; 2],
    pub relays: Vec<Relay>,
    relay_flags: &'static [&'static str],
    pub valkey: Valkey,
    pub database: Database,
}

pub struct Relay {
    pub name: String,
    pub address: String,
    pub process: Process,
    args: Vec<String>,
}

impl Relay {
    pub fn start_again(&mut self) {
        self.process = run_relay(&self.args);
    }
}

fn run_relay(args: &[String]) -> Process {
    let binary = Path::new(BINARY).with_file_name("roomlet");
    assert!(binary.exists(), "build the relay first, or test with --workspace");
    let mut command = Command::new(binary);
    command.args(args);
    let process = Process::spawn(command);
    process.wait_for_line("listening for native players");
    process
}

impl Cluster {
    pub fn start(flags: &[&str]) -> Self {
        Self::start_with(flags, &[])
    }

    pub fn start_with(flags: &[&str], relay_flags: &'static [&str]) -> Self {
        let (database, valkey) = (Database::postgres(), Valkey::start(free_port()));
        let (key_file, directory) = (database.folder.file("ticket.key"), valkey.url());
        std::fs::write(
            &key_file,
            "# A comment, which is as long as a key\na key that is only for these tests\n",
        )
        .unwrap();
        let shared = [
            "--database",
            &database.url,
            "--directory",
            &directory,
            "--ticket-key-file",
            &key_file,
        ];
        // At once, so that both find the database empty.
        let hubs = super::at_once(2, |_| Hub::launch(&[&shared, flags].concat(), &key_file));
        let hubs = hubs.try_into().ok().unwrap();
        let mut cluster = Self { hubs, relays: Vec::new(), relay_flags, valkey, database };
        for name in ["a", "b", "c"] {
            cluster.add_relay(name, name);
        }
        cluster.wait_for_statuses(&["up"; 3]);
        cluster
    }

    pub fn add_relay(&mut self, name: &str, registered_as: &str) {
        let (address, key_file) =
            (format!("127.0.0.1:{}", free_port()), self.database.folder.file("ticket.key"));
        let data = self.database.folder.file(&format!("relay-{name}"));
        let own = ["--listen", &address, "--relay-name", name, "--ticket-key-file", &key_file];
        let args = [&own, &["--data", &data][..], self.relay_flags].concat();
        let args: Vec<_> = args.into_iter().map(String::from).collect();
        let process = run_relay(&args);
        let path = format!("/v1/admin/relays/{registered_as}");
        self.hubs[0].operator().put(&path, json!({"address": address})).ok();
        self.relays.push(Relay { name: name.into(), address, process, args });
    }

    #[track_caller]
    pub fn wait_for_statuses(&self, wanted: &[&str]) {
        for operator in self.hubs.iter().map(Hub::operator) {
            wait_until(&format!("the relays are {wanted:?}"), || {
                let relays = operator.get("/v1/admin/relays").ok()["relays"].take();
                relays
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|relay| text(&relay["status"]))
                    .eq(wanted.iter().copied())
            });
        }
    }

    pub fn relay_of(&self, session: &Session) -> usize {
        self.relays.iter().position(|relay| relay.address == session.relay).unwrap()
    }

    pub fn restart_valkey(&mut self) {
        self.valkey = Valkey::start(self.valkey.port);
    }

    /// What a relay itself says.
    pub fn rooms_on(&self, relay: usize) -> Vec<Value> {
        self.hubs[0].operator_on(&self.relays[relay].address).list("op_rooms")
    }
}
