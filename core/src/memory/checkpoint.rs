//! How buffers go in a checkpoint.
//!
//! A message that many players have yet to get is written once, under a number, and is shared again when
//! it is read. So a checkpoint takes about the memory that its relay did.

use super::pool::{Buffer, PAYLOAD_BYTES, Pool, WordArray};
use super::{Memory, Payer};
use crate::wire::checkpoint::{Fault, Reader, Unreadable, Writer, require};
use crate::wire::native::HEADER_BYTES;

impl Pool<'_> {
    /// Writes a buffer's length and bytes, less its first `skip`.
    pub fn save_buffer(&self, data: &mut Writer, buffer: Option<Buffer>, mut skip: usize) {
        data.write(&buffer.map_or(0, |buffer| self.len(buffer) - skip));
        for piece in buffer.into_iter().flat_map(|buffer| self.pieces(buffer)) {
            data.write_bytes(&piece[core::mem::take(&mut skip)..]);
        }
    }

    /// Writes the messages that are marked, in the order of their numbers, and takes the marks off.
    pub fn save_marked(&mut self, data: &mut Writer) {
        data.write(&self.marked().count());
        for message in self.marked() {
            data.write(&message.to_bits());
            self.save_buffer(data, Some(message), 0);
        }
        self.unmark_all();
    }
}

impl Memory<'_> {
    /// Reads who is charged for something. If the relay now has other limits, and so other buckets,
    /// that is some other address until the thing is gone.
    pub fn restore_payer(&self, data: &mut Reader) -> Result<Payer, Unreadable> {
        let bucket = data.read::<u32>()?.checked_sub(1);
        Ok(bucket.map_or(Payer::default(), |bucket| self.by_payer.payer_for(bucket.into())))
    }

    pub fn restore_kept(&mut self, payer: Payer, bytes: &[u8]) -> Result<Option<Buffer>, Fault> {
        let kept = self.keep(payer, bytes);
        if kept.is_none() && !bytes.is_empty() {
            return Err(Fault::Pool);
        }
        self.check_restored_quota().map(|()| kept)
    }

    /// One change may pass the quota for kept bytes, and in the smallest pool that can be by this much.
    pub fn check_restored_quota(&self) -> Result<(), Fault> {
        if self.total.kept as usize <= self.quota * 7 / 4 { Ok(()) } else { Err(Fault::Pool) }
    }

    /// Reads a frame. It is `None` if the pool has no space for it.
    pub fn restore_message(&mut self, data: &mut Reader) -> Result<Option<Buffer>, Unreadable> {
        let len: usize = data.read()?;
        require((HEADER_BYTES..=super::MAX_BUFFER_BYTES).contains(&len))?;
        let mut outcome = Ok(());
        let mut fill = |piece: &mut [u8]| outcome = outcome.and_then(|()| data.read_bytes(piece));
        let message = self.pool.store_with(len, &mut fill);
        if message.is_none() {
            for start in (0..len).step_by(PAYLOAD_BYTES) {
                fill(&mut [0; PAYLOAD_BYTES][..PAYLOAD_BYTES.min(len - start)]);
            }
        }
        outcome.map(|()| message)
    }

    /// Whether all that was restored leaves the pool as a running relay keeps it.
    pub fn is_within_quotas(&self) -> bool {
        self.total.kept as usize <= self.quota && self.pool.available() >= self.pool.capacity() / 16
    }
}

/// The shared messages of a checkpoint that is being read. Each has two words: its number, and its buffer.
pub(crate) struct SharedMessages {
    words: WordArray,
    count: usize,
}

impl SharedMessages {
    pub fn restore(memory: &mut Memory, data: &mut Reader) -> Result<Self, Fault> {
        let count: usize = data.read()?;
        let words = memory.pool.take_array(count.saturating_mul(2)).ok_or(Fault::Pool)?;
        for index in 0..count {
            words.set(&mut memory.pool, 2 * index, data.read()?);
            let message = memory.restore_message(data)?;
            words.set(&mut memory.pool, 2 * index + 1, message.map_or(0, Buffer::to_bits));
        }
        Ok(Self { words, count })
    }

    /// Gives the caller a reference to the message that has this number, if the pool had space for it.
    pub fn get(&self, pool: &mut Pool, number: u32) -> Result<Option<Buffer>, Unreadable> {
        let (mut low, mut high) = (0, self.count);
        while low < high {
            let middle = low.midpoint(high);
            if self.words.get(pool, 2 * middle) < number { low = middle + 1 } else { high = middle }
        }
        require(low < self.count && self.words.get(pool, 2 * low) == number)?;
        Ok(self.message_at(pool, low).inspect(|&message| pool.retain(message)))
    }

    pub fn release(self, pool: &mut Pool) {
        for index in 0..self.count {
            self.message_at(pool, index).inspect(|&message| pool.release(message));
        }
        self.words.free(pool);
    }

    fn message_at(&self, pool: &Pool, index: usize) -> Option<Buffer> {
        Buffer::from_bits(self.words.get(pool, 2 * index + 1))
    }
}
