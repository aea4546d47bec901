//! Restarts the relay in the middle of a run, at times with other limits.

use std::time::Duration;

use super::World;
use super::net::Flow;
use super::setup::{DOWNTIMES_MS, check_refusal};

/// For this long after a restart, a player who has not returned is not shown as away.
const RETURN_TIME: Duration = Duration::from_secs(10);

impl World<'_> {
    pub(super) fn restart(&mut self) {
        let Some(memory) = self.spares.next() else { return };
        let Some(checkpoint) = self.network.save() else {
            return assert!(self.stop.is_some(), "a running relay cannot be saved");
        };
        let (saved_at, before) = (self.network.now, self.network.relay.limits().clone());
        let setup = self.setup.for_next_relay(&mut self.dice);
        let downtime = Duration::from_millis(self.dice.pick(DOWNTIMES_MS));
        let next = setup.network_after(&self.network, memory);
        let after = next.relay.limits().clone();
        if let Err(error) = self.network.restore(next, &checkpoint, downtime, None) {
            return check_refusal(error, &before, &after, self.tally);
        }
        assert_eq!(self.network.now, saved_at + downtime, "the clock jumped");

        for link in std::mem::take(&mut self.live) {
            let wire = &mut self.wires[link];
            wire.flow = Flow::Cut;
            wire.record.note_drop("disconnected", saved_at);
            wire.record.ended_at.get_or_insert(saved_at);
            self.classic.remove(link);
        }
        let is_same =
            (after.pool_bytes, after.max_players) == (before.pool_bytes, before.max_players);
        self.tally.count(if is_same { "restarts" } else { "restarts with other limits" });
        (self.setup, self.returns_by) = (setup, self.network.now + RETURN_TIME);
        self.moment += 1;
        self.pressure.note_limits(&after);
        self.note_pressure(0);
        self.flush();
    }
}
