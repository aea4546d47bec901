//! Saves the relay, and goes on with another that has read the checkpoint.

use std::time::Duration;

use roomlet_core::rules::Rules;
use roomlet_core::{Limits, RestoreError};

use super::{Memory, Network};

/// The time since 1970 that the relay is given, by which tickets expire. It stands still.
pub const WALL_CLOCK_SECONDS: u64 = 1_800_000_000;
const WALL_CLOCK: Duration = Duration::from_secs(WALL_CLOCK_SECONDS);

/// Memory for the relays that follow one another in a run. Each is made when it is needed.
#[derive(Default)]
pub(crate) struct SpareMemory([Option<Box<Memory>>; 16]);

pub(crate) type Spares<'a, T> = Box<dyn Iterator<Item = T> + 'a>;

impl SpareMemory {
    pub fn lend(&mut self) -> impl Iterator<Item = &mut Memory> {
        self.0.iter_mut().map(|spare| &mut **spare.insert(Box::default()))
    }
}

impl<'a> Network<'a> {
    /// A checkpoint of the relay, unless it refuses to be saved.
    pub fn save(&mut self) -> Option<Vec<u8>> {
        let mut checkpoint = Vec::new();
        self.relay.set_wall_clock(WALL_CLOCK);
        self.relay.save(&mut |bytes| checkpoint.extend(bytes)).then_some(checkpoint)
    }

    /// A network to [`restore`](Self::restore) into. Its relay has a new seed, or it would give out the
    /// same tokens and codes again.
    pub fn successor(&self, memory: &'a mut Memory, limits: Limits) -> Self {
        let mut seed = [0; 32];
        seed[..8].copy_from_slice(&(!(self.links.len() as u64)).to_le_bytes());
        let write_buffer = self.write_buffer.clone();
        Self { write_buffer, ..Self::seeded(memory, limits, seed) }
    }

    /// Goes on with the relay of `next`, `downtime` after the checkpoint, and ends every link. If that
    /// relay refuses the checkpoint, nothing changes.
    pub fn restore(
        &mut self,
        mut next: Self,
        mut checkpoint: &[u8],
        downtime: Duration,
        rules: Option<&'a mut (dyn Rules + Send)>,
    ) -> Result<(), RestoreError> {
        let mut source =
            |bytes: &mut [u8]| std::io::Read::read_exact(&mut checkpoint, bytes).is_ok();
        next.relay.set_wall_clock(WALL_CLOCK + downtime);
        next.relay = next.relay.restore(&mut source, rules)?;
        next.relay.set_wall_clock(WALL_CLOCK);
        (next.now, next.links) = (next.relay.now(), std::mem::take(&mut self.links));
        for link in &mut next.links {
            (link.id, link.blocked, link.ended, link.closed) = (None, false, true, true);
        }
        *self = next;
        self.audit();
        Ok(())
    }
}
