//! The Gate's part of a checkpoint: the key of its hashes, and the bans. Logins and what each address
//! has are counted again as the players are restored.

use core::time::Duration;

use super::Gate;
use crate::base::KeyedHash;
use crate::wire::checkpoint::{Fault, Reader, Writer};

impl Gate<'_> {
    pub fn save(&self, data: &mut Writer) {
        data.write(&self.hash);
        data.write(&self.bans.len());
        self.bans.range(0..=u64::MAX).iter().for_each(|ban| data.write(ban));
    }

    /// Returns the hash, which Rooms must use too.
    pub fn restore(&mut self, data: &mut Reader) -> Result<KeyedHash, Fault> {
        self.hash = data.read()?;
        for _ in 0..data.read::<usize>()? {
            let (key, until): (u64, Duration) = data.read()?;
            if self.bans.spare() == 0 {
                return Err(Fault::Players);
            }
            self.bans.insert(key, until);
        }
        Ok(self.hash)
    }
}
