//! Where State lives: a slot for each key, in the pool.
//!
//! An outbox refers to the slot rather than to a value, and so sends whatever is newest when it is
//! written. The slot has a bit for each seat of the room, which is set while it is in that player's outbox.
//!
//! An owner's slots form a digital search tree: each level branches on the next bit of the key. So
//! it is at most 17 deep whatever keys a client picks, and needs no memory beside the slots.

use heapless::Vec;

use super::payer::{PAYER_BITS, Payer};
use super::pool::{Buffer, Pool};
use crate::containers::grid::Cell;
use crate::wire::native::{HEADER_BYTES, Header};
use crate::wire::position::{POSITION_BYTES, Position};

// A slot is an array of words. The first has the key, above it the flags, and above them the payer.
const KEY: usize = 0;
const VALUE: usize = 1;
const CHILDREN: [usize; 2] = [2, 3];
const CELL: usize = 4;
const QUEUED_BITS: usize = roomlet_internal::state::SLOT_WORDS;
const PAYER_SHIFT: u32 = u32::BITS - PAYER_BITS;

#[derive(Clone, Copy)]
pub(crate) enum Flag {
    /// The key was written since its room last looked for quiet keys.
    Fresh = 1 << 16,
    /// The key was sent in a datagram since it was last repeated on the stream.
    Owed = 1 << 17,
}

impl Flag {
    /// A player has left the key's team, and may still have the slot in its outbox. Private State
    /// never goes in a datagram, so the bit is free.
    pub const EXPOSED: Self = Self::Owed;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct StateSlot(pub Buffer);

impl StateSlot {
    pub fn key(self, pool: &Pool) -> u16 {
        pool.word(self.0, KEY) as u16
    }

    /// Who is charged for the slot and its value.
    pub fn payer(self, pool: &Pool) -> Payer {
        Payer::from_bits(pool.word(self.0, KEY) >> PAYER_SHIFT)
    }

    pub(super) fn set_payer(self, pool: &mut Pool, payer: Payer) {
        let rest = pool.word(self.0, KEY) % (1 << PAYER_SHIFT);
        pool.set_word(self.0, KEY, payer.to_bits() << PAYER_SHIFT | rest);
    }

    /// The key's place in the order of its tree, which goes by the lowest bit first.
    pub fn rank(self, pool: &Pool) -> u32 {
        self.key(pool).reverse_bits().into()
    }

    /// Where a placed key is in its room's grid.
    pub fn cell(self, pool: &Pool) -> Option<Cell> {
        Cell::from_bits(pool.word(self.0, CELL))
    }

    pub fn set_cell(self, pool: &mut Pool, cell: Option<Cell>) {
        pool.set_word(self.0, CELL, cell.map_or(0, Cell::to_bits));
    }

    /// The value is `None` once the key is deleted. The slot itself lasts until it is in no outbox.
    pub fn value(self, pool: &Pool) -> Option<Buffer> {
        Buffer::from_bits(pool.word(self.0, VALUE))
    }

    /// The key's frame, its position, and the offset in the frame at which the game's own bytes start.
    pub fn parts(self, pool: &Pool) -> Option<(Buffer, Option<Position>, usize)> {
        let (frame, mut head) = (self.value(pool)?, [0; HEADER_BYTES + POSITION_BYTES]);
        pool.read(frame, 0, &mut head);
        let (header, body) = head.split_first_chunk()?;
        let (position, rest) = Header::parse(header).ok()?.split_position(body).ok()?;
        Some((frame, position, head.len() - rest.len()))
    }

    /// Takes over the caller's reference to `value`, and releases the old one.
    pub(super) fn set_value(self, pool: &mut Pool, value: Option<Buffer>) {
        if let Some(old) = self.value(pool) {
            pool.release(old);
        }
        pool.set_word(self.0, VALUE, value.map_or(0, Buffer::to_bits));
    }

    /// Notes whether the slot is in the outbox of a seat's player. Returns whether it was before.
    pub fn set_queued(self, pool: &mut Pool, seat_index: u16, queued: bool) -> bool {
        self.set_bit(
            pool,
            QUEUED_BITS + usize::from(seat_index / 32),
            1 << (seat_index % 32),
            queued,
        )
    }

    pub fn has_flag(self, pool: &Pool, flag: Flag) -> bool {
        pool.word(self.0, KEY) & flag as u32 != 0
    }

    /// Returns whether the flag was on before.
    pub fn set_flag(self, pool: &mut Pool, flag: Flag, on: bool) -> bool {
        self.set_bit(pool, KEY, flag as u32, on)
    }

    fn set_bit(self, pool: &mut Pool, word: usize, bit: u32, on: bool) -> bool {
        let bits = pool.word(self.0, word);
        pool.set_word(self.0, word, if on { bits | bit } else { bits & !bit });
        bits & bit != 0
    }

    /// Drops the value, and the tree's reference to the slot.
    pub fn destroy(self, pool: &mut Pool) {
        self.set_value(pool, None);
        pool.release(self.0);
    }

    fn children(self, pool: &Pool) -> [Option<Self>; 2] {
        CHILDREN.map(|word| Buffer::from_bits(pool.word(self.0, word)).map(Self))
    }
}

/// What points at a slot: its parent and which side of it, or for `None` the root.
type Link = Option<(StateSlot, usize)>;

#[derive(Default)]
pub(super) struct SlotTree {
    root: Option<StateSlot>,
}

impl SlotTree {
    pub fn get(&self, pool: &Pool, key: u16) -> Option<StateSlot> {
        self.find(pool, key).1
    }

    /// Makes a slot of `blank`, which is all zeros, for a key that has none.
    pub fn insert(&mut self, pool: &mut Pool, key: u16, blank: Buffer) -> StateSlot {
        pool.set_word(blank, KEY, key.into());
        self.set_link(pool, self.find(pool, key).0, Some(StateSlot(blank)));
        StateSlot(blank)
    }

    /// Takes a slot out of the tree. Any leaf below it can replace it.
    pub fn remove(&mut self, pool: &mut Pool, key: u16) -> Option<StateSlot> {
        let (link, slot) = self.find(pool, key);
        let slot = slot?;
        let (mut leaf_link, mut leaf) = (link, slot);
        while let Some((side, Some(child))) =
            leaf.children(pool).into_iter().enumerate().find(|(_, child)| child.is_some())
        {
            (leaf_link, leaf) = (Some((leaf, side)), child);
        }
        self.set_link(pool, leaf_link, None);
        if leaf != slot {
            for (side, child) in slot.children(pool).into_iter().enumerate() {
                self.set_link(pool, Some((leaf, side)), child);
            }
            self.set_link(pool, link, Some(leaf));
        }
        Some(slot)
    }

    pub fn walk(&self) -> Walk {
        Walk(self.root.into_iter().collect())
    }

    /// The slot with the lowest rank from `least` on. Unlike a [`Walk`], a rank stays good while the
    /// tree changes.
    pub fn first_from(&self, pool: &Pool, least: u32) -> Option<StateSlot> {
        let mut bits = u16::try_from(least).ok()?.reverse_bits();
        let mut best: Option<(u32, StateSlot)> = None;
        let mut visit = |slot: StateSlot| {
            let rank = slot.rank(pool);
            if rank >= least && best.is_none_or(|(lowest, _)| rank < lowest) {
                best = Some((rank, slot));
            }
            slot.children(pool)
        };
        // It is on the path to `least`, or else it is the lowest of the last branch that lies above.
        let (mut next, mut above) = (self.root, None);
        while let Some([low, high]) = next.map(&mut visit) {
            (next, above) = if bits % 2 == 0 { (low, high.or(above)) } else { (high, above) };
            bits /= 2;
        }
        while let Some([low, high]) = above.map(&mut visit) {
            above = low.or(high);
        }
        best.map(|(_, slot)| slot)
    }

    fn find(&self, pool: &Pool, key: u16) -> (Link, Option<StateSlot>) {
        let (mut link, mut next, mut bits) = (None, self.root, usize::from(key));
        while let Some(slot) = next
            && slot.key(pool) != key
        {
            (link, next) = (Some((slot, bits % 2)), slot.children(pool)[bits % 2]);
            bits /= 2;
        }
        (link, next)
    }

    fn set_link(&mut self, pool: &mut Pool, link: Link, slot: Option<StateSlot>) {
        match link {
            Some((parent, side)) => {
                pool.set_word(parent.0, CHILDREN[side], slot.map_or(0, |slot| slot.0.to_bits()));
            }
            None => self.root = slot,
        }
    }
}

/// Visits each slot of a tree. It borrows nothing, and a slot may be destroyed once it is given.
pub(crate) struct Walk(Vec<StateSlot, 18>);

impl Walk {
    pub fn next(&mut self, pool: &Pool) -> Option<StateSlot> {
        let slot = self.0.pop()?;
        self.0.extend(slot.children(pool).into_iter().flatten());
        Some(slot)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_tree_has_exactly_the_keys_that_were_set_even_the_deepest() {
        let mut blocks = heapless::Vec::<_, 200>::new();
        let mut pool = Pool::new(&mut blocks, 200);
        let (mut slots, mut model) = (SlotTree::default(), BTreeSet::new());
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            // Keys that share their low bits make the longest branches.
            let key = (random.u16(..4) << random.u32(..16)) ^ [0, u16::MAX][random.usize(..2)];
            if random.u8(..4) == 0 {
                let removed = slots.remove(&mut pool, key).map(|slot| slot.destroy(&mut pool));
                assert_eq!(removed.is_some(), model.remove(&key));
            } else if model.insert(key) {
                let blank = pool.store(&[0; 24]).unwrap();
                slots.insert(&mut pool, key, blank);
            }
            let mut walk = slots.walk();
            let keys = core::iter::from_fn(|| walk.next(&pool)).map(|slot| slot.key(&pool));
            assert_eq!(keys.collect::<BTreeSet<_>>(), model);
            let next = |slot: &StateSlot| slots.first_from(&pool, slot.rank(&pool) + 1);
            let by_rank = core::iter::successors(slots.first_from(&pool, 0), next);
            let ranks: BTreeSet<_> = model.iter().map(|key| key.reverse_bits().into()).collect();
            assert!(by_rank.map(|slot| slot.rank(&pool)).eq(ranks));
            assert!(model.iter().all(|&key| slots.get(&pool, key).is_some()));
            assert_eq!(pool.used(), model.len());
        }
    }
}
