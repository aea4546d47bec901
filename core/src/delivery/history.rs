//! A native player's counted frames that are unacknowledged and in no outbox: what a resume replays.

use super::items::{Item, ItemQueue, MAX_COPIES};
use crate::memory::{Buffer, Pool, WordQueue};
use crate::reason::Reason;
use crate::wire::checkpoint::fields;

/// A client acknowledges within 256 frames, so a frame that has so many after it will be kept for long.
const RECENT_FRAMES: usize = 288;
/// Older frames are looked at once for so many new ones, and forgotten so many at a time.
const BATCH: usize = 32;

/// A window on the player's stream. When it overflows the oldest go, and a resume then fails only if
/// it asks for one of those.
#[derive(Default)]
pub(super) struct History {
    /// The older frames, each in its smallest form.
    packed: ItemQueue,
    packed_len: usize,
    /// The newer frames, as references.
    recent: WordQueue,
    recent_bytes: usize,
    /// How many frames came before the first one here, and how many the player has said that it
    /// has. Both count modulo 2³².
    forgotten: u32,
    acknowledged: u32,
}

fields!(History: forgotten, acknowledged; except packed, packed_len, recent, recent_bytes);

impl History {
    pub fn bytes(&self) -> usize {
        self.packed.bytes() + self.recent_bytes
    }

    /// Adds the next frame of the stream, and takes over the caller's reference.
    #[inline(always)]
    pub fn push(&mut self, pool: &mut Pool, message: Buffer, max_bytes: usize) {
        if self.recent.push(pool, message.to_bits()).is_err() {
            pool.release(message);
            return self.skip(pool);
        }
        self.recent_bytes += pool.footprint(message);
        let is_long = self.recent.len() > RECENT_FRAMES && self.recent.len().is_multiple_of(BATCH);
        if is_long || self.bytes() > max_bytes {
            self.shrink(pool, max_bytes);
        }
    }

    /// Adds the next frame of the stream, which may have been packed already.
    #[inline(never)]
    pub fn push_item(&mut self, pool: &mut Pool, item: Item, max_bytes: usize) {
        if let Item::Entry(entry) = item {
            return self.push(pool, entry.buffer(), max_bytes);
        }
        while self.pack_oldest(pool) {}
        self.append(pool, item);
        self.shrink(pool, max_bytes);
    }

    /// Adds the next frame of a checkpoint, which is `None` if it found no space. One that is shared
    /// stays so, since its other holders may be yet to come. Returns whether it is kept.
    pub fn push_restored(&mut self, pool: &mut Pool, message: Option<Buffer>) -> bool {
        let item = message.map(|message| match pool.references(message) {
            1 => Item::packed(pool, message),
            _ => Item::counted(message),
        });
        match item {
            Some(item) => self.append(pool, item),
            None => self.skip(pool),
        }
        self.packed_len > 0
    }

    /// Visits each frame, the oldest first.
    pub fn for_each(&self, pool: &mut Pool, visit: &mut dyn FnMut(&mut Pool, Item)) {
        self.packed.for_each(pool, visit);
        let mut words = self.recent.cursor();
        while let Some(message) = words.next(pool).and_then(Buffer::from_bits) {
            visit(pool, Item::counted(message));
        }
    }

    /// Counts a frame that could not be kept. Nothing before it is of use then.
    #[cold]
    pub fn skip(&mut self, pool: &mut Pool) {
        self.forget_all(pool);
        self.forgotten = self.forgotten.wrapping_add(1);
    }

    /// Packs the oldest frames that nobody else holds any more. Returns whether there were any.
    pub fn pack_unshared(&mut self, pool: &mut Pool) -> bool {
        let len = self.recent.len();
        while self.oldest_recent(pool).is_some_and(|message| pool.references(message) == 1) {
            self.pack_oldest(pool);
        }
        self.recent.len() < len
    }

    /// Whether the player has said since that it has more than `received` frames.
    pub fn is_outdated(&self, received: u32) -> bool {
        (received.wrapping_sub(self.acknowledged) as i32) < 0
    }

    /// Forgets what the player has, and returns whether all that it lacks is still here.
    pub fn acknowledge(&mut self, pool: &mut Pool, received: u32) -> Result<bool, Reason> {
        let count = usize::try_from(received.wrapping_sub(self.forgotten) as i32).ok();
        if count.is_some_and(|count| count > self.len()) {
            return Err(Reason::BadFrame);
        }
        if !self.is_outdated(received) {
            self.acknowledged = received;
        }
        Ok(count.map(|count| self.forget(pool, count)).is_some())
    }

    /// Returns how many frames the stream has had.
    pub fn forget_all(&mut self, pool: &mut Pool) -> u32 {
        self.forget(pool, self.len());
        self.forgotten
    }

    /// Hands over all that the player has not acknowledged, to be sent again and so come back here.
    /// It is `None` if some of that is gone.
    pub fn rewind(&mut self, pool: &mut Pool) -> Option<ItemQueue> {
        while self.pack_oldest(pool) {}
        (self.forgotten == self.acknowledged).then(|| {
            self.packed_len = 0;
            core::mem::take(&mut self.packed)
        })
    }

    #[cfg(feature = "audit")]
    pub fn audit(&self, audit: &mut crate::memory::Audit) {
        self.packed.audit(audit);
        audit.own(self.recent.blocks());
        self.recent.iter(audit.pool).filter_map(Buffer::from_bits).for_each(|it| audit.share(it));
    }

    fn len(&self) -> usize {
        self.packed_len + self.recent.len()
    }

    fn oldest_recent(&self, pool: &Pool) -> Option<Buffer> {
        self.recent.front(pool).and_then(Buffer::from_bits)
    }

    /// Packs the older frames, and forgets the oldest until the rest fit.
    #[inline(never)]
    pub fn shrink(&mut self, pool: &mut Pool, max_bytes: usize) {
        // When a large room falls behind, all its players hold the same frames. Packing those would
        // save nothing, and would take the time that the relay needs to catch up.
        while (self.recent.len() > RECENT_FRAMES || self.bytes() > max_bytes)
            && self.oldest_recent(pool).is_some_and(|it| pool.references(it) <= MAX_COPIES)
        {
            self.pack_oldest(pool);
        }
        while self.bytes() > max_bytes {
            self.forget(pool, self.len().div_ceil(RECENT_FRAMES).min(BATCH));
        }
    }

    /// Returns false if all are packed already.
    fn pack_oldest(&mut self, pool: &mut Pool) -> bool {
        let Some(message) = self.recent.pop(pool).and_then(Buffer::from_bits) else {
            return false;
        };
        self.recent_bytes -= pool.footprint(message);
        let item = Item::packed(pool, message);
        self.append(pool, item);
        true
    }

    fn append(&mut self, pool: &mut Pool, item: Item) {
        if self.packed.push(pool, &item).is_ok() {
            self.packed_len += 1;
        } else {
            item.release(pool);
            self.skip(pool);
        }
    }

    fn forget(&mut self, pool: &mut Pool, mut count: usize) {
        self.forgotten = self.forgotten.wrapping_add(count as u32);
        while count > 0
            && let Some(item) = self.packed.pop(pool)
        {
            item.release(pool);
            (count, self.packed_len) = (count - 1, self.packed_len - 1);
        }
        self.recent.pop_while(pool, |pool, bits| {
            let Some(message) = Buffer::from_bits(bits).filter(|_| count > 0) else {
                return false;
            };
            count -= 1;
            self.recent_bytes -= pool.footprint(message);
            pool.release(message);
            true
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::{BLOCK_BYTES, Memory, MemoryStorage};

    #[test]
    fn a_frame_that_could_not_be_kept_still_counts_even_across_the_wrap() {
        let mut storage = MemoryStorage::<1, 8>::new();
        let mut memory = Memory::new(&mut storage, 8 * BLOCK_BYTES, 1);
        let [first, third] = [b"first", b"third"].map(|it| memory.store_message(b"", it).unwrap());
        let pool = &mut memory.pool;
        let mut history =
            History { forgotten: u32::MAX, acknowledged: u32::MAX, ..History::default() };
        history.push(pool, first, usize::MAX);
        history.skip(pool);
        history.push(pool, third, usize::MAX);
        assert_eq!(history.acknowledge(pool, 0), Ok(false), "it lacks the lost one");
        assert_eq!(history.acknowledge(pool, 1), Ok(true));
        assert_eq!(history.acknowledge(pool, 3), Err(Reason::BadFrame));
        assert!(history.is_outdated(u32::MAX) && !history.is_outdated(1));
    }
}
