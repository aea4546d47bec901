//! Looks inside the relay, for the simulator.

use super::Relay;
use crate::memory::{Audit, StateStore};
use crate::rooms::{Census, Owner};

#[doc(hidden)]
impl Relay<'_> {
    /// How many used blocks have no owner. A shared one counts in part for each of its holders.
    pub fn audit_unowned_blocks(&self) -> f64 {
        let audit = &mut Audit::new(&self.out.memory.pool);
        self.out.delivery.audit(audit);
        for (id, player) in self.rooms.players().iter() {
            player
                .join_frame
                .into_iter()
                .chain(player.session.properties)
                .chain(player.session.account_name)
                .for_each(|it| audit.share(it));
            if let Some(room) = player.room() {
                audit_state(audit, self.rooms.state(room, Owner::Player(id)));
                audit_state(audit, self.rooms.state(room, Owner::Private(id)));
            }
        }
        for (id, room) in self.rooms.all().iter() {
            room.native
                .properties
                .into_iter()
                .chain(room.native.bars)
                .chain(room.native.as_match.as_ref().and_then(|it| it.reservations))
                .for_each(|it| audit.share(it));
            audit_state(audit, self.rooms.state(id, Owner::Room));
            audit_state(audit, self.rooms.state(id, Owner::Teams));
        }
        audit.unowned_blocks()
    }

    /// Whether counting the players one by one gives what the metrics say.
    pub fn audit_census(&self) -> bool {
        let mut census = Census::default();
        self.rooms.players().iter().for_each(|(_, player)| census.add(player));
        census == self.rooms.census()
    }

    /// All the work that the relay has counted, in about nanoseconds.
    pub fn audit_work(&self) -> u64 {
        self.out.delivery.total_work()
    }
}

fn audit_state(audit: &mut Audit, store: &StateStore) {
    let mut walk = store.walk();
    while let Some(slot) = walk.next(audit.pool) {
        slot.value(audit.pool).into_iter().chain([slot.0]).for_each(|it| audit.share(it));
    }
}
