//! Memory: the pool, and who is charged for its blocks. Only this folder takes a block or frees one.
//!
//! What the relay cannot give up has a quota of a quarter of the pool, and one address gets half of that:
//!
//! | Use | Who is charged |
//! |---|---|
//! | Kept bytes: join frames, properties and bars | The player, or whoever opened the room. |
//! | State | Whoever wrote the key last. |
//!
//! Every other block belongs to a connection or a player: as its input, its outbox or its history.
//! `delivery/shedding.rs` takes those back when the pool runs low.

#[cfg(feature = "audit")]
mod audit;
mod checkpoint;
mod payer;
mod pool;
mod queue;
mod slots;
mod state;

use heapless::Vec;

use crate::reason::Reason;
#[cfg(feature = "audit")]
pub(crate) use audit::Audit;
pub(crate) use checkpoint::SharedMessages;
pub(crate) use payer::{Payer, PerPayer};
pub use pool::BLOCK_BYTES;
use pool::Block;
pub(crate) use pool::{
    Buffer, ID_BITS, MAX_BLOCKS, MAX_BUFFER_BYTES, MIN_BLOCKS, Pool, WORDS_PER_BLOCK, blocks_for,
};
pub(crate) use queue::{ByteQueue, Exhausted, WordQueue};
pub(crate) use slots::{Flag, StateSlot};
pub(crate) use state::StateStore;

pub(crate) struct MemoryStorage<const PAYERS: usize, const BLOCKS: usize> {
    blocks: Vec<Block, BLOCKS>,
    charges: Vec<Charges, PAYERS>,
}

impl<const PAYERS: usize, const BLOCKS: usize> MemoryStorage<PAYERS, BLOCKS> {
    pub const fn new() -> Self {
        Self { blocks: Vec::new(), charges: Vec::new() }
    }
}

/// The blocks that one payer, or all together, are charged for.
#[derive(Default)]
struct Charges {
    kept: u32,
    state: u32,
}

pub(crate) struct Memory<'a> {
    /// Other parts read buffers here, and pass references to them. They cannot store anything in it.
    pub pool: Pool<'a>,
    /// The blocks that each of the two uses may take.
    quota: usize,
    total: Charges,
    by_payer: PerPayer<'a, Charges>,
}

impl<'a> Memory<'a> {
    pub fn new<const PAYERS: usize, const BLOCKS: usize>(
        storage: &'a mut MemoryStorage<PAYERS, BLOCKS>,
        pool_bytes: usize,
        payers: usize,
    ) -> Self {
        let pool = Pool::new(&mut storage.blocks, pool_bytes / BLOCK_BYTES);
        Self {
            quota: pool.capacity() / 4,
            pool,
            total: Charges::default(),
            by_payer: PerPayer::new(&mut storage.charges, payers),
        }
    }

    /// Stores `head` and then `rest` as one message, and gives the caller the only reference.
    pub fn store_message(&mut self, head: &[u8], rest: &[u8]) -> Option<Buffer> {
        self.pool.store_joined(head, rest)
    }

    /// Stores a copy of `original` as a message, with its first bytes replaced by `head`.
    pub fn copy_message(&mut self, original: Buffer, head: &[u8]) -> Option<Buffer> {
        self.pool.duplicate(original, head)
    }

    /// Call this before a change that keeps bytes, which can then finish without failing. One such
    /// change can therefore pass the quota, and the rest of the pool allows for that.
    pub fn check_quota(&self, payer: Payer) -> Result<(), Reason> {
        let has_half = self.by_payer[payer].kept as usize >= self.quota / 2;
        if self.total.kept as usize >= self.quota || (payer.is_limited() && has_half) {
            return Err(Reason::Overloaded);
        }
        Ok(())
    }

    /// Stores `bytes` at the payer's expense, until [`Self::unkeep`]. No bytes take no buffer.
    pub fn keep(&mut self, payer: Payer, bytes: &[u8]) -> Option<Buffer> {
        let buffer = if bytes.is_empty() { None } else { self.pool.store(bytes) }?;
        let blocks = blocks_for(bytes.len()) as u32;
        self.total.kept += blocks;
        self.by_payer[payer].kept += blocks;
        Some(buffer)
    }

    pub fn unkeep(&mut self, payer: Payer, buffer: Option<Buffer>) {
        if let Some(buffer) = buffer {
            let blocks = blocks_for(self.pool.len(buffer)) as u32;
            self.total.kept -= blocks;
            self.by_payer[payer].kept -= blocks;
            self.pool.release(buffer);
        }
    }

    pub fn read_kept<const N: usize>(&self, buffer: Option<Buffer>) -> Vec<u8, N> {
        let mut bytes = Vec::from_array([0; N]);
        let len = buffer.map_or(0, |buffer| self.pool.read(buffer, 0, &mut bytes));
        bytes.truncate(len);
        bytes
    }
}
