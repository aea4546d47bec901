//! The file that carries a lone hub's leases across a restart with `--keep-rooms`. Without it, a
//! queue's room would outlive its roster.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Directory, Lease, NO_LIMIT};
use crate::hub::since_1970;
use crate::private;

#[derive(Deserialize, Serialize)]
struct Checkpoint {
    saved_at: Duration,
    /// Each is a set, a member, and the milliseconds that it had left.
    leases: Vec<(String, String, u32)>,
}

impl Directory {
    /// A failure is only logged, since the directory may be emptied at any time.
    pub fn save(&self, path: &Path) {
        let Self::Memory(memory) = self else { return };
        let leases = memory.all().into_iter();
        let leases = leases.map(|(set, member, left)| (set, member, left.as_millis() as u32));
        let checkpoint = Checkpoint { saved_at: since_1970(), leases: leases.collect() };
        if let Err(error) = write(path, &checkpoint) {
            log::warn!("the queues are not kept, since writing {path:?} failed: {error}");
        }
    }

    /// Leases run on while the hub is down, as they would in Valkey.
    pub fn restore(&self, path: &Path) {
        let Self::Memory(memory) = self else { return };
        let Checkpoint { saved_at, leases } = match take(path) {
            Ok(checkpoint) => checkpoint,
            Err(error) if error.kind() == ErrorKind::NotFound => return,
            Err(error) => {
                return log::warn!("the queues start empty, since {path:?} is unusable: {error}");
            }
        };
        let downtime = since_1970().saturating_sub(saved_at);
        for (set, member, left_ms) in leases {
            let life = Duration::from_millis(left_ms.into()).saturating_sub(downtime);
            memory.take_first(&[Lease::new(set, member, NO_LIMIT, life)]);
        }
    }
}

/// Only its owner may read the file, since a summons can have a room's password.
fn write(path: &Path, checkpoint: &Checkpoint) -> io::Result<()> {
    let _ = fs::remove_file(path);
    private::create_file(path)?.write_all(&serde_json::to_vec(checkpoint)?)
}

/// Deletes the file, or after a crash it would bring back waits that have been matched since.
fn take(path: &Path) -> io::Result<Checkpoint> {
    let bytes = fs::read(path)?;
    fs::remove_file(path)?;
    Ok(serde_json::from_slice(&bytes)?)
}
