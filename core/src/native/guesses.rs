//! Slows the guessing of codes and passwords, by address.

use core::net::{IpAddr, Ipv6Addr};
use core::time::Duration;

/// Wrong guesses at once, which a classroom behind one address can need. Then one a second.
const BURST: u32 = 20;

/// For each bucket of addresses, the second by which its wrong guesses are forgiven.
///
/// A keyed hash picks the bucket, so nobody can choose whose they share.
pub(crate) struct Guesses<'a>(pub &'a mut [u32]);

impl Guesses<'_> {
    pub fn allows(&self, address: u64, now: Duration) -> bool {
        self.0[self.bucket(address)] < (now.as_secs() as u32).saturating_add(BURST)
    }

    pub fn note_wrong(&mut self, address: u64, now: Duration) {
        let forgiven = &mut self.0[self.bucket(address)];
        *forgiven = (*forgiven).max(now.as_secs() as u32).saturating_add(1);
    }

    fn bucket(&self, address: u64) -> usize {
        address as usize % self.0.len()
    }
}

/// What one subscriber has: an IPv4 address, or a whole IPv6 /64.
pub(super) fn subscriber(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}
