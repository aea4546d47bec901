//! The pool: small blocks on a free list, which store everything of variable size.

use core::num::NonZeroU32;
use core::ops::Range;

use heapless::VecView;

pub(crate) use roomlet_internal::state::{PAYLOAD_BYTES, blocks_for};

/// A block's id has so many bits, which leaves the rest of a 32-bit word free for a tag.
pub(crate) const ID_BITS: u32 = 22;
pub(crate) const MAX_BLOCKS: usize = (1 << ID_BITS) - 1;
/// In a smaller pool, the largest notices would not fit in what the quotas leave free.
pub(crate) const MIN_BLOCKS: usize = 256;
pub(crate) const WORDS_PER_BLOCK: usize = PAYLOAD_BYTES / 4;
pub(crate) const MAX_BUFFER_BYTES: usize = 1 << 24;
/// Each reference takes a word of the pool, so their count never reaches this bit.
const MARK: u32 = 1 << 31;

/// The memory that one block of the pool takes.
pub const BLOCK_BYTES: usize = size_of::<Block>();
const _: () = assert!(BLOCK_BYTES == roomlet_internal::state::BLOCK_BYTES);

pub(crate) struct Block {
    next: Option<BlockId>,
    /// Only the first block of a [`Buffer`] keeps its count of references, and its length.
    references: u32,
    len: u32,
    payload: [u8; PAYLOAD_BYTES],
}

/// A block's number in the pool, counted from one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BlockId(NonZeroU32);

/// Bytes stored once in a chain of blocks, and counted by reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Buffer(BlockId);

impl Buffer {
    pub fn to_bits(self) -> u32 {
        self.0.0.get()
    }

    pub fn from_bits(bits: u32) -> Option<Self> {
        NonZeroU32::new(bits).map(|id| Self(BlockId(id)))
    }
}

pub(crate) struct Pool<'a> {
    blocks: &'a mut VecView<Block>,
    /// The block that was freed last is taken first, so that a light load keeps to the same few pages.
    free_list: Option<BlockId>,
    used: usize,
    capacity: usize,
}

impl<'a> Pool<'a> {
    pub(super) fn new(blocks: &'a mut VecView<Block>, capacity: usize) -> Self {
        blocks.clear();
        Self { capacity: capacity.min(blocks.capacity()), blocks, free_list: None, used: 0 }
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub fn used(&self) -> usize {
        self.used
    }

    pub fn available(&self) -> usize {
        self.capacity - self.used
    }

    /// Copies `bytes` in, and gives the caller the only reference.
    pub(super) fn store(&mut self, bytes: &[u8]) -> Option<Buffer> {
        self.store_joined(&[], bytes)
    }

    /// Stores `head`, which is shorter than a block, and then `rest`, as one buffer.
    pub(super) fn store_joined(&mut self, head: &[u8], rest: &[u8]) -> Option<Buffer> {
        let buffer = self.begin_buffer(head.len() + rest.len())?;
        let (beside_head, rest) = rest.split_at(rest.len().min(PAYLOAD_BYTES - head.len()));
        let (for_head, after_head) = self.payload_mut(buffer.0).split_at_mut(head.len());
        for_head.copy_from_slice(head);
        after_head[..beside_head.len()].copy_from_slice(beside_head);
        let mut block = buffer.0;
        for chunk in rest.chunks(PAYLOAD_BYTES) {
            block = self.take_block(Some(block))?;
            self.payload_mut(block)[..chunk.len()].copy_from_slice(chunk);
        }
        Some(buffer)
    }

    /// Stores `len` bytes, which `fill` gives a block at a time.
    pub(super) fn store_with(
        &mut self,
        len: usize,
        fill: &mut dyn FnMut(&mut [u8]),
    ) -> Option<Buffer> {
        let buffer = self.begin_buffer(len)?;
        let mut block = buffer.0;
        for start in (0..len).step_by(PAYLOAD_BYTES) {
            if start > 0 {
                block = self.take_block(Some(block))?;
            }
            fill(&mut self.payload_mut(block)[..PAYLOAD_BYTES.min(len - start)]);
        }
        Some(buffer)
    }

    /// A copy of `original` whose first bytes are `head`, which is shorter than a block.
    pub(super) fn duplicate(&mut self, original: Buffer, head: &[u8]) -> Option<Buffer> {
        let copy = self.begin_buffer(self.len(original))?;
        let (mut from, mut to) = (original.0, copy.0);
        loop {
            *self.payload_mut(to) = *self.payload(from);
            let Some(next) = self.next(from) else { break };
            (from, to) = (next, self.take_block(Some(to))?);
        }
        self.payload_mut(copy.0)[..head.len()].copy_from_slice(head);
        Some(copy)
    }

    /// Takes the first block of a buffer, if enough are free for all of it.
    fn begin_buffer(&mut self, len: usize) -> Option<Buffer> {
        if blocks_for(len) > self.available() {
            return None;
        }
        let first = self.take_block(None)?;
        let block = self.block_mut(first);
        (block.references, block.len) = (1, len as u32);
        Some(Buffer(first))
    }

    #[inline(always)]
    pub fn retain(&mut self, buffer: Buffer) {
        self.block_mut(buffer.0).references += 1;
    }

    #[inline(always)]
    pub fn release(&mut self, buffer: Buffer) {
        let head = self.block_mut(buffer.0);
        head.references -= 1;
        if head.references == 0 {
            self.free_chain(Some(buffer.0));
        }
    }

    pub fn len(&self, buffer: Buffer) -> usize {
        self.block(buffer.0).len as usize
    }

    pub fn references(&self, buffer: Buffer) -> usize {
        self.block(buffer.0).references as usize
    }

    pub fn first_byte(&self, buffer: Buffer) -> u8 {
        self.block(buffer.0).payload[0]
    }

    /// The memory that a buffer takes.
    #[inline(always)]
    pub fn footprint(&self, buffer: Buffer) -> usize {
        match self.len(buffer) {
            // Most buffers are one block, and this spares them a division.
            1..=PAYLOAD_BYTES => BLOCK_BYTES,
            len => blocks_for(len) * BLOCK_BYTES,
        }
    }

    /// Reads a buffer that is an array of 32-bit words.
    pub(super) fn word(&self, buffer: Buffer, index: usize) -> u32 {
        self.word_in(self.block_of_word(buffer, index), index % WORDS_PER_BLOCK)
    }

    pub(super) fn set_word(&mut self, buffer: Buffer, index: usize, word: u32) {
        self.set_word_in(self.block_of_word(buffer, index), index % WORDS_PER_BLOCK, word);
    }

    pub(super) fn word_in(&self, id: BlockId, offset: usize) -> u32 {
        u32::from_ne_bytes(self.block(id).payload.as_chunks().0[offset])
    }

    #[inline(always)]
    pub(super) fn set_word_in(&mut self, id: BlockId, offset: usize, word: u32) {
        self.payload_mut(id).as_chunks_mut().0[offset] = word.to_ne_bytes();
    }

    fn block_of_word(&self, buffer: Buffer, index: usize) -> BlockId {
        let block = (0..index / WORDS_PER_BLOCK).try_fold(buffer.0, |id, _| self.next(id));
        block.expect("a word lies within its buffer")
    }

    /// Copies a buffer, less its first `skip` bytes, as far as it fits. Returns the count.
    pub fn read(&self, buffer: Buffer, skip: usize, out: &mut [u8]) -> usize {
        let count = out.len().min(self.len(buffer) - skip);
        self.read_chain(buffer.0, skip, &mut out[..count]);
        count
    }

    /// A buffer's bytes, a block at a time.
    pub(super) fn pieces(&self, buffer: Buffer) -> impl Iterator<Item = &[u8]> {
        let lefts = (1..=self.len(buffer)).rev().step_by(PAYLOAD_BYTES);
        let blocks = core::iter::successors(Some(buffer.0), |&id| self.next(id));
        blocks.zip(lefts).map(|(id, left)| &self.payload(id)[..left.min(PAYLOAD_BYTES)])
    }

    /// Copies a buffer that fits, and may leave anything in the rest of `out`. Returns the count.
    #[inline(always)]
    pub fn read_whole(&self, buffer: Buffer, out: &mut [u8]) -> usize {
        let (block, len) = (self.block(buffer.0), self.len(buffer));
        match out.first_chunk_mut() {
            // A short copy of a fixed size is a few instructions, and any other is a call.
            Some::<&mut [u8; PAYLOAD_BYTES]>(out) if len <= PAYLOAD_BYTES => {
                out[..64].copy_from_slice(&block.payload[..64]);
                out[64..].copy_from_slice(&block.payload[64..]);
            }
            _ => self.read_chain(buffer.0, 0, &mut out[..len]),
        }
        len
    }

    /// Fills `out` from the chain that starts at `first`, less its first `skip` bytes.
    pub(super) fn read_chain(&self, first: BlockId, mut skip: usize, mut out: &mut [u8]) {
        let mut next = Some(first);
        while let Some(id) = next
            && !out.is_empty()
        {
            let block = self.block(id);
            let from = &block.payload[skip.min(PAYLOAD_BYTES)..];
            let (to, rest) = out.split_at_mut(from.len().min(out.len()));
            to.copy_from_slice(&from[..to.len()]);
            (out, skip, next) = (rest, skip.saturating_sub(PAYLOAD_BYTES), block.next);
        }
    }

    /// Takes a block, and makes it the end of the chain that ended at `after`.
    #[inline(never)]
    pub(super) fn take_block(&mut self, after: Option<BlockId>) -> Option<BlockId> {
        if self.available() == 0 {
            return None;
        }
        let id = self.free_list.or_else(|| self.grow())?;
        self.free_list = self.block_mut(id).next.take();
        self.used += 1;
        if let Some(after) = after {
            self.block_mut(after).next = Some(id);
        }
        Some(id)
    }

    /// Frees one block, and returns the one that followed it.
    pub(super) fn free_block(&mut self, id: BlockId) -> Option<BlockId> {
        self.used -= 1;
        let free_list = self.free_list.replace(id);
        core::mem::replace(&mut self.block_mut(id).next, free_list)
    }

    pub(super) fn free_chain(&mut self, mut next: Option<BlockId>) {
        while let Some(id) = next {
            next = self.free_block(id);
        }
    }

    pub(super) fn next(&self, id: BlockId) -> Option<BlockId> {
        self.block(id).next
    }

    pub(super) fn payload(&self, id: BlockId) -> &[u8; PAYLOAD_BYTES] {
        &self.block(id).payload
    }

    pub(super) fn payload_mut(&mut self, id: BlockId) -> &mut [u8; PAYLOAD_BYTES] {
        &mut self.block_mut(id).payload
    }

    fn grow(&mut self) -> Option<BlockId> {
        let block = Block { next: None, references: 0, len: 0, payload: [0; PAYLOAD_BYTES] };
        self.blocks.push(block).ok()?;
        NonZeroU32::new(self.blocks.len() as u32).map(BlockId)
    }

    fn block(&self, id: BlockId) -> &Block {
        &self.blocks[id.0.get() as usize - 1]
    }

    fn block_mut(&mut self, id: BlockId) -> &mut Block {
        &mut self.blocks[id.0.get() as usize - 1]
    }
}

/// What a checkpoint needs, in place of the sets and maps that it cannot allocate.
impl Pool<'_> {
    /// No buffer may be retained or released until [`Self::unmark_all`].
    pub fn mark(&mut self, buffer: Buffer) {
        self.block_mut(buffer.0).references |= MARK;
    }

    pub(super) fn marked(&self) -> impl Iterator<Item = Buffer> {
        let marked =
            (1..).zip(self.blocks.iter()).filter(|(_, block)| block.references & MARK != 0);
        marked.filter_map(|(bits, _)| Buffer::from_bits(bits))
    }

    pub(super) fn unmark_all(&mut self) {
        self.blocks.iter_mut().for_each(|block| block.references &= !MARK);
    }

    /// Takes adjacent blocks that were never used, with space for so many words.
    pub(super) fn take_array(&mut self, words: usize) -> Option<WordArray> {
        let (first, count) = (self.blocks.len(), words.div_ceil(WORDS_PER_BLOCK));
        if count > self.capacity - first {
            return None;
        }
        (0..count).try_for_each(|_| self.grow().map(drop))?;
        self.used += count;
        Some(WordArray(first..first + count))
    }
}

/// Words in adjacent blocks. Unlike those of a buffer, any of them is reached at once.
pub(super) struct WordArray(Range<usize>);

impl WordArray {
    pub fn get(&self, pool: &Pool, index: usize) -> u32 {
        pool.word_in(self.block(index / WORDS_PER_BLOCK), index % WORDS_PER_BLOCK)
    }

    pub fn set(&self, pool: &mut Pool, index: usize, word: u32) {
        pool.set_word_in(self.block(index / WORDS_PER_BLOCK), index % WORDS_PER_BLOCK, word);
    }

    pub fn free(self, pool: &mut Pool) {
        (0..self.0.len()).for_each(|offset| _ = pool.free_block(self.block(offset)));
    }

    fn block(&self, offset: usize) -> BlockId {
        BlockId(NonZeroU32::MIN.saturating_add((self.0.start + offset) as u32))
    }
}
