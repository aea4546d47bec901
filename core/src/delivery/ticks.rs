//! Holds output for a room's tick, so that one write takes all that the tick brings.
//!
//! This is gathering that ends early, as soon as the room has said that all are in. It does not
//! depend on the load, and other output does not wait for it.

use core::time::Duration;

use super::{Connection, Delivery};
use crate::base::{ConnectionId, PlayerId};

/// A connection's part in a tick.
#[derive(Default)]
pub(super) struct TickWait {
    is_waiting: bool,
    /// When it joined the queue of those who wait. It stays there until it reaches the front.
    queued_at: Option<Duration>,
}

/// What a step's output has to do with ticks.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Timing {
    #[default]
    Unrelated,
    /// It waits for [`Delivery::end_tick`], for at most the time to gather.
    ForTick,
    /// It has missed its tick, and waits only where other output does already.
    Late,
}

impl TickWait {
    /// Whether more output can be left to this wait.
    #[inline(always)]
    pub fn covers(&self, timing: Timing) -> bool {
        self.is_waiting && timing != Timing::Unrelated
    }
}

impl Delivery<'_> {
    pub fn time_step(&mut self, timing: Timing) {
        self.step.timing = timing;
    }

    /// Has a player's output written in this round, with all that the round still adds to it.
    pub fn end_tick(&mut self, player: PlayerId) {
        if let Some(id) = self.connection_of(player) {
            let Connection { tick, is_due, is_blocked, .. } = &mut self.connections[id];
            // Whoever began a wait has paid for its write.
            let was_waiting = core::mem::take(&mut tick.is_waiting);
            self.step.writes += usize::from(!(was_waiting || *is_due || *is_blocked));
            self.mark_due(id);
        }
    }

    pub(super) fn wait_for_tick(&mut self, id: ConnectionId, now: Duration) {
        let Connection { tick, is_blocked, .. } = &mut self.connections[id];
        tick.is_waiting = true;
        self.step.writes += usize::from(!*is_blocked);
        if tick.queued_at.is_none() {
            match self.tick_queue.push_back(id) {
                Ok(()) => tick.queued_at = Some(now),
                Err(_) => {
                    tick.is_waiting = false;
                    self.mark_due(id);
                }
            }
        }
    }

    /// When the connection that has waited longest for a tick must be written.
    pub(super) fn tick_deadline(&self) -> Option<Duration> {
        let oldest = self.connections.get(*self.tick_queue.front()?);
        let since = oldest.filter(|it| it.tick.is_waiting).and_then(|it| it.tick.queued_at);
        Some(since.map_or(Duration::ZERO, |since| since + self.limits.gather_time))
    }

    /// The next connection whose tick is taking too long.
    pub(super) fn pop_overdue_tick(&mut self, now: Duration) -> Option<ConnectionId> {
        while self.flush_wanted || self.tick_deadline()? <= now {
            let id = self.tick_queue.pop_front()?;
            if self
                .connections
                .get_mut(id)
                .is_some_and(|it| core::mem::take(&mut it.tick).is_waiting)
            {
                return Some(id);
            }
        }
        None
    }
}
