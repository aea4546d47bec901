//! First-in, first-out queues in the pool. An empty one holds no block.

use super::pool::{BlockId, PAYLOAD_BYTES, Pool, WORDS_PER_BLOCK, blocks_for};

/// The pool has too few free blocks. Nothing was changed.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Exhausted;

/// Bytes that arrive in pieces and are taken out whole.
#[derive(Default)]
pub(crate) struct ByteQueue {
    ends: Option<(BlockId, BlockId)>,
    len: u32,
}

impl ByteQueue {
    pub fn len(&self) -> usize {
        self.len as usize
    }

    pub fn blocks(&self) -> usize {
        blocks_for(self.len())
    }

    /// The blocks that pushing `bytes` more would take.
    pub fn growth(&self, bytes: usize) -> usize {
        blocks_for(self.len() + bytes) - self.blocks()
    }

    pub fn push(&mut self, pool: &mut Pool, mut bytes: &[u8]) -> Result<(), Exhausted> {
        if self.growth(bytes.len()) > pool.available() {
            return Err(Exhausted);
        }
        while !bytes.is_empty() {
            let offset = self.len() % PAYLOAD_BYTES;
            let tail = tail_with_space(&mut self.ends, pool, offset)?;
            let (now, later) = bytes.split_at(bytes.len().min(PAYLOAD_BYTES - offset));
            pool.payload_mut(tail)[offset..][..now.len()].copy_from_slice(now);
            self.len += now.len() as u32;
            bytes = later;
        }
        Ok(())
    }

    /// Copies the front of the queue, as far as it fits. Returns the count.
    pub fn peek(&self, pool: &Pool, out: &mut [u8]) -> usize {
        let count = out.len().min(self.len());
        if let Some((head, _)) = self.ends {
            pool.read_chain(head, 0, &mut out[..count]);
        }
        count
    }

    pub fn clear(&mut self, pool: &mut Pool) {
        pool.free_chain(self.ends.map(|(head, _)| head));
        *self = Self::default();
    }
}

/// 32-bit words, pushed and popped one at a time.
#[derive(Default)]
pub(crate) struct WordQueue {
    ends: Option<(BlockId, BlockId)>,
    /// The position of the first word in the first block.
    start: u32,
    len: u32,
}

impl WordQueue {
    pub fn len(&self) -> usize {
        self.len as usize
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn push(&mut self, pool: &mut Pool, word: u32) -> Result<(), Exhausted> {
        let position = (self.start + self.len) as usize % WORDS_PER_BLOCK;
        let tail = tail_with_space(&mut self.ends, pool, position)?;
        pool.set_word_in(tail, position, word);
        self.len += 1;
        Ok(())
    }

    pub fn front(&self, pool: &Pool) -> Option<u32> {
        self.ends.map(|(head, _)| pool.word_in(head, self.start as usize))
    }

    pub fn pop(&mut self, pool: &mut Pool) -> Option<u32> {
        let (head, tail) = self.ends?;
        let word = pool.word_in(head, self.start as usize);
        self.start += 1;
        self.len -= 1;
        if self.len == 0 || self.start as usize == WORDS_PER_BLOCK {
            self.ends = pool.free_block(head).map(|next| (next, tail));
            self.start = 0;
        }
        Some(word)
    }

    pub fn iter<'p>(&self, pool: &'p Pool) -> impl Iterator<Item = u32> + use<'p> {
        let mut block = self.ends.map(|(head, _)| head);
        let mut position = self.start as usize;
        (0..self.len).map_while(move |_| {
            if position == WORDS_PER_BLOCK {
                (block, position) = (pool.next(block?), 0);
            }
            position += 1;
            Some(pool.word_in(block?, position - 1))
        })
    }
}

/// The block to write at `position` of: a new one if that is the start of a block.
fn tail_with_space(
    ends: &mut Option<(BlockId, BlockId)>,
    pool: &mut Pool,
    position: usize,
) -> Result<BlockId, Exhausted> {
    match *ends {
        Some((_, tail)) if position > 0 => Ok(tail),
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
            if random.bool() {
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
        queue.clear(&mut pool);
        assert_eq!(pool.used(), 0);
    }
}
