//! What the relay needs from its process: signals, descriptors and a seed.

use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use rustix::process::{Resource, getrlimit, setrlimit};
use rustix::rand::{GetRandomFlags, getrandom};

use crate::Error;

/// Descriptors for the standard streams, epoll, the signals and the listeners, with some to spare.
const OWN_DESCRIPTORS: usize = 16;

/// Turns SIGINT, SIGTERM and SIGHUP, for the calling thread, into a descriptor that becomes readable.
pub(crate) fn signals() -> Result<SignalFd, Error> {
    let signals = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP]);
    signals.thread_block()?;
    Ok(SignalFd::with_flags(&signals, SfdFlags::SFD_NONBLOCK | SfdFlags::SFD_CLOEXEC)?)
}

/// Raises the limit on open files to allow `most` connections, and warns if it cannot allow `least`.
pub(crate) fn allow_connections(least: usize, most: usize) -> Result<(), Error> {
    let [needed, wanted] = [least, most].map(|connections| (connections + OWN_DESCRIPTORS) as u64);
    let mut limit = getrlimit(Resource::Nofile);
    let allowed = limit.maximum.map_or(wanted, |hard| hard.min(wanted));
    if limit.current.is_some_and(|soft| soft < allowed) {
        limit.current = Some(allowed);
        setrlimit(Resource::Nofile, limit)?;
    }
    if allowed < needed {
        log::warn!(
            "the hard limit of {allowed} open files is below the {needed} needed; \
             raise it (ulimit -Hn, or LimitNOFILE in systemd), or lower --max-players"
        );
    }
    Ok(())
}

/// Turns off transparent huge pages, with which the first use of each table makes 2 MiB resident.
pub(crate) fn avoid_huge_pages() {
    // An emulator may lack the call, and then the relay only uses more memory.
    let _ = rustix::thread::disable_transparent_huge_pages(true);
}

pub(crate) fn random_seed() -> Result<[u8; 32], Error> {
    let mut seed = [0; 32];
    // getrandom(2) never fills a buffer this small in part.
    getrandom(&mut seed, GetRandomFlags::empty())?;
    Ok(seed)
}
