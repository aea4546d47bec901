//! Who is charged for what an address has and does.
//!
//! Addresses are counted in buckets, which need no allocating or expiring. The Gate picks the bucket
//! by a keyed hash, so nobody can choose whose bucket they share.

use core::ops::{Index, IndexMut};

use heapless::VecView;

/// A slot of State has space for so many bits of its payer.
pub(super) const PAYER_BITS: u32 = 14;

/// The bucket that an address is counted in. The default payer, for loopback and operators, has no limits.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Payer(Option<u32>);

impl Payer {
    pub fn is_limited(self) -> bool {
        self.0.is_some()
    }

    /// A number of at most [`PAYER_BITS`] bits.
    pub fn to_bits(self) -> u32 {
        self.0.map_or(0, |bucket| bucket + 1)
    }

    pub(super) fn from_bits(bits: u32) -> Self {
        Self(bits.checked_sub(1))
    }
}

/// One value for each payer. Every part that counts by address has one, and all have the same size.
pub(crate) struct PerPayer<'a, T> {
    buckets: &'a mut VecView<T>,
    unlimited: T,
}

impl<'a, T: Default> PerPayer<'a, T> {
    pub fn new(buckets: &'a mut VecView<T>, count: usize) -> Self {
        buckets.clear();
        let count = count.min(buckets.capacity()).min((1 << PAYER_BITS) - 1);
        buckets.extend((0..count).map(|_| T::default()));
        Self { buckets, unlimited: T::default() }
    }

    pub fn reset(&mut self) {
        self.buckets.fill_with(T::default);
        self.unlimited = T::default();
    }

    /// The payer for an address that has this hash.
    pub fn payer_for(&self, hash: u64) -> Payer {
        Payer(Some((hash % self.buckets.len() as u64) as u32))
    }
}

impl<T> Index<Payer> for PerPayer<'_, T> {
    type Output = T;

    fn index(&self, payer: Payer) -> &T {
        payer.0.map_or(&self.unlimited, |bucket| &self.buckets[bucket as usize])
    }
}

impl<T> IndexMut<Payer> for PerPayer<'_, T> {
    fn index_mut(&mut self, payer: Payer) -> &mut T {
        payer.0.map_or(&mut self.unlimited, |bucket| &mut self.buckets[bucket as usize])
    }
}
