//! A hierarchical timer wheel, in milliseconds.
//!
//! A timer is named by its owner's slot and a kind, so setting one cannot fail and needs no handle.
//! It sits at the level of the highest base-64 digit in which its deadline differs from the wheel's
//! time, and moves down when that digit comes up. The levels cover all of `u64`: nothing wraps.

use heapless::VecView;

const DIGIT_BITS: u32 = 6;
const BUCKETS: usize = 1 << DIGIT_BITS;
const LEVELS: usize = u64::BITS.div_ceil(DIGIT_BITS) as usize;
const NONE: u32 = u32::MAX;

/// One timer. It is packed, since every slot of a table has one of each kind.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
pub(crate) struct Node {
    deadline_ms: u64,
    previous: u32,
    next: u32,
    /// The level and the bucket that the timer is in, while it is set.
    bucket: Option<(u8, u8)>,
}

const UNSET: Node = Node { deadline_ms: 0, previous: NONE, next: NONE, bucket: None };

pub(crate) struct Wheel<'a, const KINDS: usize> {
    nodes: &'a mut VecView<[Node; KINDS]>,
    heads: [[u32; BUCKETS]; LEVELS],
    occupied: [u64; LEVELS],
    time_ms: u64,
}

impl<'a, const KINDS: usize> Wheel<'a, KINDS> {
    pub fn new(nodes: &'a mut VecView<[Node; KINDS]>) -> Self {
        nodes.clear();
        Self { nodes, heads: [[NONE; BUCKETS]; LEVELS], occupied: [0; LEVELS], time_ms: 0 }
    }

    /// Sets a timer, and replaces any deadline that it had.
    pub fn set(&mut self, owner: usize, kind: usize, deadline_ms: u64) {
        if owner >= self.nodes.len() {
            let grown = self.nodes.resize(owner + 1, [UNSET; KINDS]).is_ok();
            assert!(grown, "the wheel has a row for every slot of a table");
        }
        let id = (owner * KINDS + kind) as u32;
        self.unlink(id);
        self.link(id, deadline_ms.max(self.time_ms));
    }

    pub fn cancel(&mut self, owner: usize, kind: usize) {
        if owner < self.nodes.len() {
            self.unlink((owner * KINDS + kind) as u32);
        }
    }

    pub fn deadline_ms(&self, owner: usize, kind: usize) -> Option<u64> {
        let node = self.nodes.get(owner)?[kind];
        node.bucket.map(|_| node.deadline_ms)
    }

    /// When to call [`Self::pop_expired`] next: no later than the first deadline.
    pub fn next_wake_ms(&self) -> Option<u64> {
        self.first_bucket().map(|(_, start_ms)| start_ms)
    }

    /// The owner and kind of the earliest timer that is due, which is then no longer set.
    pub fn pop_expired(&mut self, now_ms: u64) -> Option<(usize, usize)> {
        while let Some(((level, bucket), start_ms)) = self.first_bucket()
            && start_ms <= now_ms
        {
            self.time_ms = start_ms;
            while self.heads[level][bucket] != NONE {
                let id = self.heads[level][bucket];
                self.unlink(id);
                if level == 0 {
                    return Some((id as usize / KINDS, id as usize % KINDS));
                }
                let deadline_ms = self.node(id).deadline_ms;
                self.link(id, deadline_ms);
            }
        }
        self.time_ms = self.time_ms.max(now_ms);
        None
    }

    /// The level and bucket that come up first, and when.
    fn first_bucket(&self) -> Option<((usize, usize), u64)> {
        let level = self.occupied.iter().position(|&buckets| buckets != 0)?;
        let bucket = self.occupied[level].trailing_zeros();
        let shift = level as u32 * DIGIT_BITS;
        let higher_digits = self.time_ms >> shift & !(BUCKETS as u64 - 1);
        Some(((level, bucket as usize), (higher_digits | u64::from(bucket)) << shift))
    }

    fn link(&mut self, id: u32, deadline_ms: u64) {
        let level = ((deadline_ms ^ self.time_ms) | 1).ilog2() / DIGIT_BITS;
        let bucket = (deadline_ms >> (level * DIGIT_BITS)) as usize % BUCKETS;
        let next = core::mem::replace(&mut self.heads[level as usize][bucket], id);
        self.occupied[level as usize] |= 1 << bucket;
        *self.node(id) =
            Node { deadline_ms, previous: NONE, next, bucket: Some((level as u8, bucket as u8)) };
        if next != NONE {
            self.node(next).previous = id;
        }
    }

    fn unlink(&mut self, id: u32) {
        let Node { previous, next, .. } = *self.node(id);
        let Some((level, bucket)) = self.node(id).bucket.take() else {
            return;
        };
        if next != NONE {
            self.node(next).previous = previous;
        }
        if previous != NONE {
            self.node(previous).next = next;
            return;
        }
        self.heads[usize::from(level)][usize::from(bucket)] = next;
        if next == NONE {
            self.occupied[usize::from(level)] &= !(1 << bucket);
        }
    }

    fn node(&mut self, id: u32) -> &mut Node {
        &mut self.nodes.as_flattened_mut()[id as usize]
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn timers_fire_in_order_never_early_late_or_after_being_cancelled() {
        for seed in 0..20 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut nodes = heapless::Vec::<_, 20>::new();
            let mut wheel = Wheel::<2>::new(&mut nodes);
            let mut model = BTreeMap::new();
            let mut now = 0;
            for _ in 0..2000 {
                let timer = (random.usize(..20), random.usize(..2));
                let scale = random.u32(..=2 * seed as u32);
                let span = random.u64(..=1 << scale);
                match random.u8(..5) {
                    0 => {
                        wheel.cancel(timer.0, timer.1);
                        model.remove(&timer);
                    }
                    1 => now += span,
                    _ => {
                        wheel.set(timer.0, timer.1, now + span);
                        model.insert(timer, now + span);
                    }
                }
                while let Some(fired) = wheel.pop_expired(now) {
                    let deadline = model.remove(&fired).expect("a timer that is set");
                    assert!(deadline <= now);
                    assert!(model.values().all(|&other| deadline <= other));
                }
                match model.values().min() {
                    Some(&first) => {
                        assert!((now + 1..=first).contains(&wheel.next_wake_ms().unwrap()))
                    }
                    None => assert_eq!(wheel.next_wake_ms(), None),
                }
            }
        }
    }
}
