//! A hash with a secret key.

use core::hash::Hasher;
use core::net::IpAddr;

use siphasher::sip::SipHasher13;

use crate::wire::checkpoint::fields;
use crate::wire::operator::GameVersion;

/// Makes the numbers that are stored instead of a client's text. Nobody can aim for a collision.
#[derive(Clone, Copy)]
pub(crate) struct KeyedHash {
    key: (u64, u64),
}

fields!(KeyedHash: key);

impl KeyedHash {
    pub fn new(key: (u64, u64)) -> Self {
        Self { key }
    }

    pub fn of(&self, value: impl HashInput) -> u64 {
        let mut hasher = SipHasher13::new_with_keys(self.key.0, self.key.1);
        value.feed(&mut hasher);
        hasher.finish()
    }
}

/// The bytes that a value is hashed as. Checkpoints have these hashes, so the bytes must never change.
/// Those of `core::hash::Hash` differ between compilers and machines.
pub(crate) trait HashInput {
    fn feed(&self, hasher: &mut SipHasher13);
}

impl HashInput for u64 {
    fn feed(&self, hasher: &mut SipHasher13) {
        hasher.write(&self.to_le_bytes());
    }
}

impl HashInput for &str {
    fn feed(&self, hasher: &mut SipHasher13) {
        (self.len() as u64).feed(hasher);
        hasher.write(self.as_bytes());
    }
}

impl HashInput for IpAddr {
    fn feed(&self, hasher: &mut SipHasher13) {
        let address = match *self {
            Self::V4(address) => address.to_ipv6_mapped(),
            Self::V6(address) => address,
        };
        // No text has this length, so no device can be named to have an address's hash.
        u64::MAX.feed(hasher);
        hasher.write(&address.octets());
    }
}

impl HashInput for &GameVersion {
    fn feed(&self, hasher: &mut SipHasher13) {
        (self.game.as_str(), self.version.as_str()).feed(hasher);
    }
}

impl<A: HashInput, B: HashInput> HashInput for (A, B) {
    fn feed(&self, hasher: &mut SipHasher13) {
        self.0.feed(hasher);
        self.1.feed(hasher);
    }
}
