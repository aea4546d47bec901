//! A queue for output that may wait long: in a history, or behind a snapshot.
//!
//! A small frame would keep a whole block for that long, so it can be copied into the queue itself.
//! An event of 24 bytes then takes about 45, where a block has 128.

use heapless::Vec;

use super::outbox::{Entry, Reliability};
use crate::memory::{BLOCK_BYTES, Buffer, Exhausted, ID_BITS, Pool, WORDS_PER_BLOCK, WordQueue};

/// A copy of a longer frame would save less than a third of a block.
const MAX_COPY_BYTES: usize = 76;
/// A frame that more hold takes less memory if they share it.
pub(super) const MAX_COPIES: usize = 8;
/// An item's first word has no buffer unless it is an entry. Its tag is then a copy's length, or this.
const KEYS_TAG: usize = MAX_COPY_BYTES + 1;

/// Keys of State that a player is owed. They are looked up when its socket can take them.
#[derive(Clone, Copy)]
pub(crate) struct KeyRange {
    /// The player's stay in a room, after which it is owed nothing.
    pub stay: u16,
    pub skips_placed_keys: bool,
    /// Whether they are the keys that the host writes for these players, or with the id 1 for teams.
    pub is_private: bool,
    /// The ids of the keys' owners.
    pub first: u32,
    pub last: u32,
    /// The first owner's keys of a lower rank have been sent.
    pub rank: u32,
}

pub(super) enum Item {
    Entry(Entry),
    /// A counted frame.
    Copy(Vec<u8, MAX_COPY_BYTES, u8>),
    Keys(KeyRange),
}

impl Item {
    pub fn counted(message: Buffer) -> Self {
        Self::Entry(Entry::Message(Reliability::Counted, message))
    }

    /// A counted frame in its smallest form. The item takes over the caller's reference.
    pub fn packed(pool: &mut Pool, message: Buffer) -> Self {
        if !is_worth_copying(pool, message) {
            return Self::counted(message);
        }
        let mut copy = Vec::from_array([0; MAX_COPY_BYTES]);
        let len = pool.read(message, 0, &mut copy);
        copy.truncate(len);
        pool.release(message);
        Self::Copy(copy)
    }

    /// The memory that a frame would take once it is packed.
    pub fn packed_bytes(pool: &Pool, message: Buffer) -> usize {
        if is_worth_copying(pool, message) {
            bytes_of_words(1 + pool.len(message).div_ceil(4))
        } else {
            pool.footprint(message)
        }
    }

    pub fn is_counted(&self) -> bool {
        matches!(self, Self::Copy(_) | Self::Entry(Entry::Message(Reliability::Counted, _)))
    }

    pub fn retain(&self, pool: &mut Pool) {
        if let Self::Entry(entry) = self {
            pool.retain(entry.buffer());
        }
    }

    pub fn release(self, pool: &mut Pool) {
        if let Self::Entry(entry) = self {
            entry.release(pool);
        }
    }

    pub fn bytes(&self, pool: &Pool) -> usize {
        match self {
            Self::Entry(entry) => entry.backlog_bytes(pool),
            _ => bytes_of_words(self.to_words().len()),
        }
    }

    fn to_words(&self) -> Vec<u32, { 1 + MAX_COPY_BYTES / 4 }> {
        let tagged = |tag: usize| (tag as u32) << ID_BITS;
        let mut words = Vec::new();
        match *self {
            Self::Entry(entry) => words.extend([entry.to_bits()]),
            Self::Copy(ref frame) => {
                let word_of = |bytes: &[u8]| {
                    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte))
                };
                words.extend([tagged(frame.len())]);
                words.extend(frame.chunks(4).map(word_of));
            }
            Self::Keys(KeyRange { stay, skips_placed_keys, is_private, first, last, .. }) => {
                let flags = u32::from(is_private) << 1 | u32::from(skips_placed_keys);
                let stay = u32::from(stay) << 2 | flags;
                words.extend([tagged(KEYS_TAG), stay, first, last]);
            }
        }
        words
    }

    fn from_words(next: &mut impl FnMut() -> Option<u32>) -> Option<Self> {
        let word = next()?;
        Some(match (Entry::from_bits(word), (word >> ID_BITS) as usize) {
            (Some(entry), _) => Self::Entry(entry),
            (None, KEYS_TAG) => {
                let (stay, first, last) = (next()?, next()?, next()?);
                let (skips_placed_keys, is_private) = (stay & 1 != 0, stay & 2 != 0);
                let stay = (stay >> 2) as u16;
                Self::Keys(KeyRange { stay, skips_placed_keys, is_private, first, last, rank: 0 })
            }
            (None, len) => {
                let mut frame = Vec::from_array([0; MAX_COPY_BYTES]);
                for word in frame.as_chunks_mut().0.iter_mut().take(len.div_ceil(4)) {
                    *word = next()?.to_le_bytes();
                }
                frame.truncate(len);
                Self::Copy(frame)
            }
        })
    }
}

#[derive(Default)]
pub(super) struct ItemQueue {
    words: WordQueue,
    bytes: usize,
}

impl ItemQueue {
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// The memory of its items, shared or not.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn word_count(&self) -> usize {
        self.words.len()
    }

    /// The queue takes over the item's reference, unless this fails.
    pub fn push(&mut self, pool: &mut Pool, item: &Item) -> Result<(), Exhausted> {
        // An item is shorter than a block, so with one free block it cannot fail half way.
        if pool.available() == 0 {
            return Err(Exhausted);
        }
        self.bytes += item.bytes(pool);
        item.to_words().iter().try_for_each(|&word| self.words.push(pool, word))
    }

    pub fn pop(&mut self, pool: &mut Pool) -> Option<Item> {
        let item = Item::from_words(&mut || self.words.pop(pool))?;
        self.bytes -= item.bytes(pool);
        Some(item)
    }

    pub fn for_each(&self, pool: &mut Pool, visit: &mut dyn FnMut(&mut Pool, Item)) {
        let mut words = self.words.cursor();
        while let Some(item) = Item::from_words(&mut || words.next(pool)) {
            visit(pool, item);
        }
    }

    #[cfg(feature = "audit")]
    pub fn audit(&self, audit: &mut crate::memory::Audit) {
        audit.own(self.words.blocks());
        let mut words = self.words.iter(audit.pool);
        while let Some(item) = Item::from_words(&mut || words.next()) {
            if let Item::Entry(entry) = item {
                audit.share(entry.buffer());
            }
        }
    }
}

fn is_worth_copying(pool: &Pool, message: Buffer) -> bool {
    pool.len(message) <= MAX_COPY_BYTES && pool.references(message) <= MAX_COPIES
}

fn bytes_of_words(count: usize) -> usize {
    (count * BLOCK_BYTES).div_ceil(WORDS_PER_BLOCK)
}
