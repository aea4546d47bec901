//! Decides when output is written. A write costs as much as a hundred messages, so under load a
//! connection's output waits for more to share it.

use core::time::Duration;

use heapless::deque::DequeView;

use super::{Delivery, Timing};
use crate::base::ConnectionId;

/// Up to 8,000 writes a second go at once: a few percent of a core, or a fifth of a small one.
const WRITE_INTERVAL: Duration = Duration::from_micros(125);
/// So many more writes may come together, as when all of a small room send in the same frame.
const BURST_WRITES: u32 = 128;
/// A ping can wait this long to be read.
const MAX_PAUSE: Duration = Duration::from_millis(1);

pub(super) struct Gathering<'a> {
    /// Connections with output that may wait, oldest first. Some may have closed since.
    waiting: &'a mut DequeView<ConnectionId>,
    /// When the writes so far would have been done, at one for each `WRITE_INTERVAL`.
    paid_at: Duration,
}

impl<'a> Gathering<'a> {
    pub fn new(waiting: &'a mut DequeView<ConnectionId>) -> Self {
        waiting.clear();
        Self { waiting, paid_at: Duration::ZERO }
    }

    pub fn note_write(&mut self, now: Duration) {
        // The debt is capped, so that gathering ends soon after the load does.
        let most = now + WRITE_INTERVAL * (2 * BURST_WRITES);
        self.paid_at = (self.paid_at.max(now) + WRITE_INTERVAL).min(most);
    }

    fn is_writing_cheap(&self, now: Duration) -> bool {
        self.paid_at <= now + WRITE_INTERVAL * BURST_WRITES
    }
}

impl Delivery<'_> {
    /// How long the platform may sleep without looking at its sockets.
    pub fn pause(&self, now: Duration) -> Duration {
        let is_light = self.tick_queue.is_empty() || self.gathering.is_writing_cheap(now);
        if self.gathering.waiting.is_empty() && is_light {
            Duration::ZERO
        } else {
            (self.limits.gather_time / 4).min(MAX_PAUSE)
        }
    }

    /// When the output that has waited longest must go.
    pub fn deadline(&self) -> Option<Duration> {
        self.gathering_deadline().into_iter().chain(self.tick_deadline()).min()
    }

    fn gathering_deadline(&self) -> Option<Duration> {
        let oldest = self.connections.get(*self.gathering.waiting.front()?);
        Some(
            oldest
                .map_or(Duration::ZERO, |oldest| oldest.gathering_since + self.limits.gather_time),
        )
    }

    /// Notes that a connection has output which may wait.
    #[inline]
    pub(super) fn gather(&mut self, id: ConnectionId, now: Duration) {
        let connection = &mut self.connections[id];
        if connection.is_due || connection.is_gathering || connection.tick.covers(self.step.timing)
        {
            return;
        } else if self.step.timing == Timing::ForTick {
            return self.wait_for_tick(id, now);
        }
        let is_blocked = connection.is_blocked;
        connection.gathering_since = now;
        connection.is_gathering = self.gathering.waiting.push_back(id).is_ok();
        if !connection.is_gathering {
            self.mark_due(id);
        }
        self.step.writes += usize::from(!is_blocked);
    }

    /// The next connection whose output has waited long enough, or need not wait.
    pub(super) fn pop_gathered(&mut self, now: Duration) -> Option<ConnectionId> {
        loop {
            let must_wait = !self.flush_wanted && !self.gathering.is_writing_cheap(now);
            if must_wait && self.gathering_deadline()? > now {
                return None;
            }
            let id = self.gathering.waiting.pop_front()?;
            if let Some(connection) = self.connections.get_mut(id) {
                connection.is_gathering = false;
                return Some(id);
            }
        }
    }
}
