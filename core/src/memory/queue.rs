//! First-in, first-out queues in the pool. An empty one takes no block.

use super::pool::{BlockId, PAYLOAD_BYTES, Pool, WORDS_PER_BLOCK, blocks_for};

/// The pool has too few free blocks. Nothing was changed.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Exhausted;

/// A queue of bytes.
#[derive(Default)]
pub(crate) struct ByteQueue {
    ends: Option<(BlockId, BlockId)>,
    /// The offsets of the first byte and of the end, from the start of the first block.
    start: u32,
    end: u32,
}

impl ByteQueue {
    pub fn len(&self) -> usize {
        (self.end - self.start) as usize
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_none()
    }

    pub fn blocks(&self) -> usize {
        blocks_for(self.end as usize)
    }

    /// The blocks that pushing `bytes` more would take.
    pub fn growth(&self, bytes: usize) -> usize {
        blocks_for(self.end as usize + bytes) - self.blocks()
    }

    pub fn push(&mut self, pool: &mut Pool, mut bytes: &[u8]) -> Result<(), Exhausted> {
        if self.growth(bytes.len()) > pool.available() {
            return Err(Exhausted);
        }
        while !bytes.is_empty() {
            let offset = self.end as usize % PAYLOAD_BYTES;
            let tail = tail_with_space(&mut self.ends, pool, offset)?;
            let (now, later) = bytes.split_at(bytes.len().min(PAYLOAD_BYTES - offset));
            pool.payload_mut(tail)[offset..][..now.len()].copy_from_slice(now);
            self.end += now.len() as u32;
            bytes = later;
        }
        Ok(())
    }

    /// Copies the front of the queue, as far as it fits. Returns the count.
    pub fn peek(&self, pool: &Pool, out: &mut [u8]) -> usize {
        let count = out.len().min(self.len());
        if let Some((head, _)) = self.ends {
            pool.read_chain(head, self.start as usize, &mut out[..count]);
        }
        count
    }

    /// Drops the first `count` bytes, or all if there are fewer.
    pub fn skip(&mut self, pool: &mut Pool, count: usize) {
        if count >= self.len() {
            return self.clear(pool);
        }
        self.start += count as u32;
        while let Some((head, tail)) = self.ends.filter(|_| self.start as usize >= PAYLOAD_BYTES) {
            self.ends = pool.free_block(head).map(|next| (next, tail));
            self.start -= PAYLOAD_BYTES as u32;
            self.end -= PAYLOAD_BYTES as u32;
        }
    }

    pub fn clear(&mut self, pool: &mut Pool) {
        pool.free_chain(self.ends.map(|(head, _)| head));
        *self = Self::default();
    }
}

/// A queue of 32-bit words. A busy relay moves millions a second, so they are read a block at a time.
#[derive(Default)]
pub(crate) struct WordQueue {
    ends: Option<(BlockId, BlockId)>,
    len: u32,
    /// The offsets of the first word in the first block, and of the next to be pushed in the last.
    start: u8,
    end: u8,
}

impl WordQueue {
    pub fn len(&self) -> usize {
        self.len as usize
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[cfg(feature = "audit")]
    pub fn blocks(&self) -> usize {
        (usize::from(self.start) + self.len()).div_ceil(WORDS_PER_BLOCK)
    }

    #[inline(always)]
    pub fn push(&mut self, pool: &mut Pool, word: u32) -> Result<(), Exhausted> {
        let offset = usize::from(self.end);
        let tail = tail_with_space(&mut self.ends, pool, offset)?;
        pool.set_word_in(tail, offset, word);
        self.end = if offset + 1 < WORDS_PER_BLOCK { self.end + 1 } else { 0 };
        self.len += 1;
        Ok(())
    }

    pub fn front(&self, pool: &Pool) -> Option<u32> {
        self.ends.map(|(head, _)| pool.word_in(head, self.start.into()))
    }

    pub fn pop(&mut self, pool: &mut Pool) -> Option<u32> {
        let word = self.front(pool)?;
        self.skip(pool, 1);
        Some(word)
    }

    /// Pops words for as long as `take` takes them.
    #[inline(always)]
    pub fn pop_while(&mut self, pool: &mut Pool, mut take: impl FnMut(&mut Pool, u32) -> bool) {
        while let Some((head, _)) = self.ends {
            let payload = *pool.payload(head);
            let run = run_in(&payload, self.start.into(), self.len());
            let mut taken = 0;
            while taken < run.len() && take(pool, u32::from_ne_bytes(run[taken])) {
                taken += 1;
            }
            self.skip(pool, taken);
            if taken < run.len() {
                return;
            }
        }
    }

    pub fn iter<'p>(&self, pool: &'p Pool) -> impl Iterator<Item = u32> + use<'p> {
        self.runs(pool).flatten().copied().map(u32::from_ne_bytes)
    }

    /// Unlike an iterator, this borrows nothing, so the pool can change between two words.
    pub fn cursor(&self) -> WordCursor {
        let words = usize::from(self.start)..usize::from(self.start) + self.len();
        WordCursor { block: self.ends.map(|(head, _)| head), words }
    }

    /// The words of each block.
    pub fn runs<'p>(&self, pool: &'p Pool) -> impl Iterator<Item = &'p [[u8; 4]]> + use<'p> {
        let (mut start, mut len) = (usize::from(self.start), self.len());
        let blocks = core::iter::successors(self.ends.map(|(head, _)| head), |&id| pool.next(id));
        blocks.map(move |block| {
            let run = run_in(pool.payload(block), start, len);
            (start, len) = (0, len - run.len());
            run
        })
    }

    /// Drops words of the first block.
    fn skip(&mut self, pool: &mut Pool, count: usize) {
        (self.start, self.len) = (self.start + count as u8, self.len - count as u32);
        if let Some((head, tail)) = self.ends
            && (self.len == 0 || usize::from(self.start) == WORDS_PER_BLOCK)
        {
            self.ends = pool.free_block(head).map(|next| (next, tail));
            self.start = 0;
            self.end = if self.len == 0 { 0 } else { self.end };
        }
    }
}

/// The words of a [`WordQueue`] that have yet to be visited.
pub(crate) struct WordCursor {
    block: Option<BlockId>,
    words: core::ops::Range<usize>,
}

impl WordCursor {
    pub fn next(&mut self, pool: &Pool) -> Option<u32> {
        let (offset, block) = (self.words.next()? % WORDS_PER_BLOCK, self.block?);
        if offset + 1 == WORDS_PER_BLOCK {
            self.block = pool.next(block);
        }
        Some(pool.word_in(block, offset))
    }
}

fn run_in(payload: &[u8; PAYLOAD_BYTES], start: usize, most: usize) -> &[[u8; 4]] {
    let words = &payload.as_chunks().0[start..];
    &words[..most.min(words.len())]
}

/// The block to write at `offset` of: a new one if that is the start of a block.
#[inline(always)]
fn tail_with_space(
    ends: &mut Option<(BlockId, BlockId)>,
    pool: &mut Pool,
    offset: usize,
) -> Result<BlockId, Exhausted> {
    match *ends {
        Some((_, tail)) if offset > 0 => Ok(tail),
        old => {
            let tail = pool.take_block(old.map(|(_, tail)| tail)).ok_or(Exhausted)?;
            *ends = Some((old.map_or(tail, |(head, _)| head), tail));
            Ok(tail)
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;
    use std::vec::Vec;

    use super::*;

    #[test]
    fn words_come_out_in_order_and_their_blocks_return() {
        let mut blocks = heapless::Vec::<_, 4>::new();
        let mut pool = Pool::new(&mut blocks, 4);
        let (mut queue, mut model) = (WordQueue::default(), VecDeque::new());
        let mut random = fastrand::Rng::with_seed(1);
        let mut refusals = 0;
        for word in 0..50_000 {
            if random.u8(..) == 0 {
                let until = word - random.u32(..=word.min(100));
                queue.pop_while(&mut pool, |_, word| word < until);
                model.retain(|&word| word >= until);
            } else if random.u8(..5) < 2 {
                assert_eq!(queue.pop(&mut pool), model.pop_front());
            } else if queue.push(&mut pool, word).is_ok() {
                model.push_back(word);
            } else {
                refusals += 1;
            }
            assert!(queue.iter(&pool).eq(model.iter().copied()));
            assert_eq!(pool.used() == 0, model.is_empty());
        }
        assert!(refusals > 0, "the pool never ran dry");
    }

    #[test]
    fn bytes_that_do_not_fit_change_nothing() {
        let mut blocks = heapless::Vec::<_, 3>::new();
        let mut pool = Pool::new(&mut blocks, 3);
        let bytes: Vec<u8> = (0..=255).collect();
        let mut queue = ByteQueue::default();
        for piece in bytes.chunks(50) {
            queue.push(&mut pool, piece).unwrap();
        }
        assert_eq!(queue.push(&mut pool, &bytes), Err(Exhausted));

        let mut out = [0; 300];
        let count = queue.peek(&pool, &mut out);
        assert_eq!(out[..count], bytes);
        queue.skip(&mut pool, 240);
        queue.push(&mut pool, &bytes).unwrap();
        let count = queue.peek(&pool, &mut out);
        assert_eq!(out[..count], [&bytes[240..], &bytes].concat());
        queue.skip(&mut pool, count);
        assert_eq!(pool.used(), 0);
    }
}
