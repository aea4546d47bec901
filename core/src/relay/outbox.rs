//! What one connection has yet to be sent: a queue of references to messages.

use crate::storage::pool::{Buffer, Pool};
use crate::storage::queue::{Exhausted, WordQueue};

#[derive(Default)]
pub(crate) struct Outbox {
    messages: WordQueue,
    /// How much of the first message the socket has taken.
    sent_bytes: usize,
    backlog_bytes: usize,
}

impl Outbox {
    pub fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }

    pub fn backlog_bytes(&self) -> usize {
        self.backlog_bytes
    }

    pub fn push(&mut self, pool: &mut Pool, message: Buffer) -> Result<(), Exhausted> {
        self.messages.push(pool, message.to_bits())?;
        pool.retain(message);
        self.backlog_bytes += pool.len(message);
        Ok(())
    }

    /// Copies as many whole messages as fit, or part of the first if not even that does.
    pub fn copy_to(&self, pool: &Pool, out: &mut [u8]) -> usize {
        let (mut filled, mut skip) = (0, self.sent_bytes);
        for message in self.messages.iter(pool).filter_map(Buffer::from_bits) {
            if filled > 0 && filled + pool.len(message) > out.len() {
                break;
            }
            filled += pool.read(message, skip, &mut out[filled..]);
            skip = 0;
        }
        filled
    }

    /// Forgets the first `count` bytes.
    pub fn advance(&mut self, pool: &mut Pool, count: usize) {
        self.backlog_bytes -= count;
        self.sent_bytes += count;
        while let Some(message) = self.messages.front(pool).and_then(Buffer::from_bits)
            && let Some(rest) = self.sent_bytes.checked_sub(pool.len(message))
        {
            self.sent_bytes = rest;
            self.messages.pop(pool);
            pool.release(message);
        }
    }

    pub fn clear(&mut self, pool: &mut Pool) {
        self.advance(pool, self.backlog_bytes);
    }
}
