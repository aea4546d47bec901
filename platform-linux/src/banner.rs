//! The first lines of the log.

use std::net::SocketAddr;

use roomlet_core::{Limits, Protocol};

use crate::Options;
use crate::options::Size;

pub(crate) fn log_start(options: &Options, limits: &Limits, addresses: &[(Protocol, SocketAddr)]) {
    log::info!(
        "roomlet {}: up to {} players, with a memory pool of {} and a backlog of {} for each",
        env!("CARGO_PKG_VERSION"),
        limits.max_players,
        Size(limits.pool_bytes),
        Size(limits.backlog_bytes),
    );
    let tickets = options.needs_tickets();
    for &(protocol, address) in addresses {
        match protocol {
            Protocol::Admin => log::info!("serving metrics on http://{address}/"),
            Protocol::Classic => log::info!("listening for classic players on {address}"),
            _ => log::info!("listening for native players on {address}"),
        }
        match protocol {
            Protocol::Classic if tickets => log::warn!("classic players need no ticket"),
            Protocol::Native if tickets => log::info!("they need a ticket"),
            _ => {}
        }
    }
    if cfg!(web) && options.https.has_files() {
        log::info!("they can use https:// and wss://, with a name that the certificate has");
    }
    let has_pages = options.https.pages.is_some() || (options.serves_pages && !tickets);
    // The address of `--tls` is the last.
    let native = addresses.iter().rfind(|&&(protocol, _)| protocol == Protocol::Native);
    if let Some(&(_, address)) = native.filter(|_| has_pages) {
        log::info!("to play, open {} in two tabs", page_address(options, address));
    }
}

fn page_address(options: &Options, address: SocketAddr) -> String {
    match options.https.names.first() {
        // The authority reaches the relay on port 443, whichever port that is forwarded to.
        Some(name) if name.contains(':') => format!("https://[{name}]/"),
        Some(name) => format!("https://{name}/"),
        None if address.ip().is_unspecified() => format!("http://localhost:{}/", address.port()),
        None => format!("http://{address}/"),
    }
}
