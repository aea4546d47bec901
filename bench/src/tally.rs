//! What an update says, and the check and the count of those that arrive.

use std::ops::Range;

use anyhow::{Result, ensure};
use hdrhistogram::Histogram;

pub const UPDATE_BYTES: usize = 88;
const STAMP_BYTES: usize = 16;

/// Microseconds, to three digits.
pub fn histogram() -> Histogram<u64> {
    Histogram::new_with_bounds(1, 3_600_000_000, 3).expect("these bounds are valid")
}

/// The stamp is at the end, since the classic protocol has the start for an id.
pub fn update(sender: usize, number: u32, now_us: u64) -> [u8; UPDATE_BYTES] {
    let mut update = [b'.'; UPDATE_BYTES];
    let stamp = u128::from(now_us) << 64 | u128::from(number) << 32 | sender as u128;
    update[UPDATE_BYTES - STAMP_BYTES..].copy_from_slice(&stamp.to_le_bytes());
    update
}

/// What was given to [`update`].
#[inline]
pub fn stamp_of(update: &[u8]) -> Result<(usize, u32, u64)> {
    ensure!(update.len() == UPDATE_BYTES, "an update came with {} bytes", update.len());
    let stamp = u128::from_le_bytes(update[UPDATE_BYTES - STAMP_BYTES..].try_into()?);
    Ok((stamp as u32 as usize, (stamp >> 32) as u32, (stamp >> 64) as u64))
}

pub struct Tally {
    /// Whether a newer update may replace an older one, as State does.
    pub coalesces: bool,
    pub now_us: u64,
    /// Updates sent before this are checked, and not timed.
    pub timed_from_us: u64,
    /// Updates that arrived, or were replaced by one that did.
    pub covered: u64,
    pub out_of_order: u64,
    pub delays: Histogram<u64>,
    /// How old State was when it was looked at.
    pub ages: Histogram<u64>,
}

/// The newest update that one robot has from each of its room.
pub struct Inbox {
    me: usize,
    mates: Range<usize>,
    numbers: Vec<u32>,
    sent_us: Vec<u64>,
}

impl Inbox {
    pub fn new(me: usize, mates: Range<usize>) -> Self {
        Self { numbers: vec![0; mates.len()], sent_us: vec![0; mates.len()], me, mates }
    }

    #[inline]
    pub fn take(&mut self, update: &[u8], tally: &mut Tally) -> Result<()> {
        let (sender, number, sent_us) = stamp_of(update)?;
        ensure!(
            self.mates.contains(&sender),
            "an update came from another room; a classic relay needs --classic-room-size {}, and no \
             other players",
            self.mates.len()
        );
        ensure!(sender != self.me, "an update came back to its sender");
        let mate = sender - self.mates.start;
        let last = self.numbers[mate];
        if number <= last {
            tally.out_of_order += u64::from(number < last || !tally.coalesces);
            return Ok(());
        }
        self.numbers[mate] = number;
        tally.covered += if tally.coalesces { u64::from(number - last) } else { 1 };
        self.sent_us[mate] = sent_us;
        if sent_us >= tally.timed_from_us {
            tally.delays.saturating_record(tally.now_us.saturating_sub(sent_us));
        }
        Ok(())
    }

    /// Records how old each room-mate's State is now, as a game would draw it.
    pub fn sample_ages(&self, tally: &mut Tally) {
        for &sent_us in self.sent_us.iter().filter(|&&sent_us| sent_us > 0) {
            tally.ages.saturating_record(tally.now_us.saturating_sub(sent_us));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tally_of(coalesces: bool, numbers: &[u32]) -> (u64, u64) {
        let (delays, ages) = (histogram(), histogram());
        let mut tally = Tally {
            coalesces,
            now_us: 9,
            timed_from_us: 0,
            covered: 0,
            out_of_order: 0,
            delays,
            ages,
        };
        let mut inbox = Inbox::new(8, 8..16);
        for &number in numbers {
            inbox.take(&update(9, number, 1), &mut tally).unwrap();
        }
        (tally.covered, tally.out_of_order)
    }

    #[test]
    fn a_lost_doubled_or_late_event_shows() {
        assert_eq!(tally_of(false, &[1, 2, 3]), (3, 0));
        assert_eq!(tally_of(false, &[1, 3]), (2, 0));
        assert_eq!(tally_of(false, &[1, 2, 2, 3]), (3, 1));
        assert_eq!(tally_of(false, &[1, 3, 2]), (2, 1));
    }

    #[test]
    fn state_may_skip_and_repeat_but_not_go_back() {
        assert_eq!(tally_of(true, &[1, 3, 3]), (3, 0));
        assert_eq!(tally_of(true, &[1, 3, 2]), (3, 1));
    }
}
