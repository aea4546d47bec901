//! Makes a relay from the options, in the same way on every platform.

use std::time::{Duration, SystemTime};

use roomlet_core::{BLOCK_BYTES, Limits, Protocol, Relay};
use static_cell::ConstStaticCell;

use crate::keys::Keys;
use crate::{Error, Options, pages};

pub(crate) const MAX_PLAYERS: usize = 16_384;
/// Linux refuses to start a program whose statics exceed the machine's memory, even untouched.
pub(crate) const MAX_POOL_BYTES: usize = 256 << 20;
/// So many players can resume at once while their old connections still look open.
const MAX_RESUMES: usize = 4096;
const MAX_CONNECTIONS: usize = MAX_PLAYERS + MAX_RESUMES + Limits::SPARE_CONNECTIONS;
const MAX_FRAME_BYTES: usize = 64 << 10;

type Storage =
    roomlet_core::Storage<MAX_CONNECTIONS, { MAX_POOL_BYTES / BLOCK_BYTES }, MAX_FRAME_BYTES>;

static STORAGE: ConstStaticCell<Storage> = ConstStaticCell::new(Storage::new());

pub(crate) fn take_storage() -> Result<&'static mut Storage, Error> {
    STORAGE.try_take().ok_or_else(|| Error::Failed("a process can start only one relay".into()))
}

pub(crate) fn limits(options: &Options) -> Limits {
    let mut limits = options.limits.clone();
    limits.backpressure = true;
    limits.spare_connections += limits.max_players.min(MAX_RESUMES);
    limits
}

/// Tells a new relay who may come in, and which pages to serve.
pub(crate) fn configure(relay: &mut Relay<'static>, options: &Options, keys: Option<Keys>) {
    *relay.access_mut() = options.access();
    if let Some((key, other)) = keys {
        relay.set_ticket_keys(key, other);
    }
    if options.ports.iter().any(|&(protocol, _)| protocol == Protocol::Admin) {
        relay.set_admin_pages(pages::of("admin").leak());
    }
    if options.https.pages.is_some() {
        relay.set_pages(pages::of("client").leak());
    } else if options.serves_pages {
        let game = options.own_pages.map_or_else(|| pages::of("demo"), Vec::from);
        relay.set_pages([game, pages::of("client")].concat().leak());
    }
}

pub(crate) fn wall_clock() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
