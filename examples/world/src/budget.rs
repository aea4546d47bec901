use std::time::Duration;

use roomlet::rules::{Reader, Saveable, Unreadable, Writer};

/// An allowance that grows with time, up to a cap. What it allows does not depend on how the network
/// bunches or spreads the messages that spend it.
pub struct Budget {
    per_second: f32,
    cap: f32,
    left: f32,
    counted_at: Duration,
}

impl Budget {
    pub fn new(per_second: f32, cap: f32, left: f32, now: Duration) -> Self {
        Self { per_second, cap, left, counted_at: now }
    }

    /// Takes all of `amount` and returns true, or takes nothing and returns false.
    pub fn spend(&mut self, amount: f32, now: Duration) -> bool {
        let earned = (now - self.counted_at).as_secs_f32() * self.per_second;
        (self.left, self.counted_at) = ((self.left + earned).min(self.cap), now);
        let is_enough = amount <= self.left;
        if is_enough {
            self.left -= amount;
        }
        is_enough
    }
}

impl Saveable for Budget {
    fn write(&self, data: &mut Writer) {
        data.write(&self.per_second);
        data.write(&self.cap);
        data.write(&self.left);
        data.write(&self.counted_at);
    }

    fn read(data: &mut Reader) -> Result<Self, Unreadable> {
        Ok(Self {
            per_second: data.read()?,
            cap: data.read()?,
            left: data.read()?,
            counted_at: data.read()?,
        })
    }
}
