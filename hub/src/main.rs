//! Accounts, saves, and many relays as one.
//!
//! | Folder | Its job |
//! |---|---|
//! | `http` | The routes: who may ask, and what is read and answered. |
//! | `store` | What must last, in SQLite or PostgreSQL. |
//! | `relays` | A link to each relay, and a live copy of its rooms and players. |
//! | `directory` | What hubs must agree on for a few seconds, in memory or Valkey. |
//! | `cluster` | Decisions made from those three: ways into rooms, worlds, and upkeep. |
//! | `matchmaking` | Parties and queues, on top of `cluster`. |

mod chores;
mod cluster;
mod directory;
mod error;
mod http;
mod hub;
mod keys;
mod matchmaking;
mod metrics;
mod options;
mod passwords;
mod platform;
mod private;
mod random;
mod rates;
mod recovery_code;
mod relays;
mod store;
#[cfg_attr(not(target_os = "linux"), path = "no_systemd.rs")]
mod systemd;
mod text;

use std::io::Write;
use std::net::Ipv4Addr;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use roomlet::portable::{Signal, Signals};
use roomlet_core::Protocol;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::sync::oneshot;

use error::Fatal;
use hub::Hub;
use keys::Keys;
use options::Options;
use store::RelayRecord;

const LAST_WRITE_TIME: Duration = Duration::from_secs(5);

fn main() -> ExitCode {
    roomlet::log_to_stderr();
    match Options::parse(std::env::args_os().skip(1)).and_then(run) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Fatal::Info(text)) => {
            let _ = writeln!(std::io::stdout(), "{text}");
            ExitCode::SUCCESS
        }
        Err(Fatal::Usage(text)) => {
            log::error!("{text}; see roomlet-hub --help");
            ExitCode::from(2)
        }
        Err(Fatal::Failed(text)) => {
            log::error!("{text}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: Options) -> Result<(), Fatal> {
    // With fewer descriptors, newcomers wait for one.
    let _ = rlimit::increase_nofile_limit(u64::MAX);
    let listener = http::listen(options.listen())?;
    let _lock = options.lock_data()?;
    let keys = Keys::open(&options)?;
    // The relay starts before any thread, since each must inherit the signals that it blocks.
    let mut relay = options.relay()?.map(roomlet::Server::start).transpose()?;
    systemd::hold_listener(&listener, relay.as_ref());
    // The rest of the hub's routes, such as its metrics, stay off the public port.
    let visitors = relay.as_mut().map(|relay| {
        relay.take_visitors(
            |path| path.starts_with("/v1/") || path.split('/').nth(1) == Some("console"),
            // `roomlet-operator` finds the hub by these, when it is given the relay's address.
            |path| path.starts_with("/v1/admin/account"),
        )
    });
    let own_relay = relay.as_ref().and_then(|relay| own_record(relay, &options));

    let runtime = Runtime::new().map_err(Fatal::about("cannot start threads"))?;
    let hub = runtime.block_on(Hub::open(options, keys, own_relay))?;
    let leases_file = hub.options.leases_file();
    leases_file.iter().for_each(|path| hub.directory.restore(path));
    let (stop, stopped) = oneshot::channel();
    let listener = runtime.block_on(async { TcpListener::from_std(listener) });
    let listener = listener.map_err(Fatal::about("cannot listen"))?;
    let server = runtime.spawn(http::serve(Arc::clone(&hub), listener, visitors, stopped));
    match relay {
        // The relay takes the signals, and the hub goes on serving while the relay drains.
        Some(relay) => relay.run()?,
        None => runtime.block_on(wait_for_stop())?,
    }
    let _ = stop.send(());
    runtime.block_on(async {
        let _ = server.await;
        let _ = tokio::time::timeout(LAST_WRITE_TIME, hub.stop()).await;
    });
    leases_file.iter().for_each(|path| hub.directory.save(path));
    runtime.shutdown_background();
    Ok(())
}

fn own_record(relay: &roomlet::Server, options: &Options) -> Option<RelayRecord> {
    let (_, mut address) = relay.addresses().find(|&(protocol, _)| protocol == Protocol::Native)?;
    let port = address.port();
    if address.ip().is_unspecified() {
        // `[::]` covers IPv4 too, and a container may have no IPv6 loopback.
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    Some(RelayRecord {
        name: options::OWN_RELAY.into(),
        address: address.to_string(),
        public_address: options.public_relay.clone().unwrap_or(format!(":{port}")),
        is_draining: false,
    })
}

async fn wait_for_stop() -> Result<(), Fatal> {
    let mut signals = Signals::take().map_err(Fatal::about("cannot take signals"))?;
    systemd::report()?;
    // SIGHUP makes a relay read its keys again. A hub does that unasked, and must not die of it.
    while signals.recv().await == Signal::Reload {}
    Ok(())
}
