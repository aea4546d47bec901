//! Follows players from room to room. Every hub stores what it sees, so any may die.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::leases;
use crate::error::Result;
use crate::hub::Hub;
use crate::relays::{Change, Relay, Room, Session};
use crate::store::{Place, PlaceKey, PlaceKind};

/// Short transactions keep a save from waiting long for SQLite.
const PLACES_PER_TRANSACTION: usize = 200;

#[derive(Default)]
pub struct Places {
    unstored: Mutex<BTreeMap<PlaceKey, Place>>,
    storing: tokio::sync::Mutex<()>,
}

impl Hub {
    pub fn note_change(self: &Arc<Self>, relay: &Arc<Relay>, change: Change) {
        let (mut finished, mut vacated) = (None, None);
        match change {
            Change::Moved(session, room) => self.note_place(session, &room, false),
            Change::Seated(session, _) if self.has_moved_on(relay, &session) => {}
            Change::Seated(session, room) => {
                let account = session.account.as_ref().filter(|_| room.mode.is_some());
                finished = account.map(|account| leases::unentered_match(account, &room.code));
                self.note_place(session, &room, true);
            }
            Change::Entered(Session { account: Some(account), .. }) => {
                finished = Some(leases::arrivals(&relay.name, &[account]));
            }
            Change::Left(Session { account: Some(account), .. }, room) => {
                finished = Some(leases::any_seats(&room.code, &[account]));
                vacated = Some((Arc::clone(relay), room.number));
            }
            Change::Closed(room) if room.private && room.name.is_empty() => {
                let hub = Arc::clone(self);
                tokio::spawn(async move { hub.forget_roster(&room.code).await });
            }
            Change::Closed(room) if room.has_plain_name() => {
                finished = Some(leases::name(&room.key(), &room.code));
            }
            _ => {}
        }
        let Some(finished) = finished else { return };
        let hub = Arc::clone(self);
        tokio::spawn(async move {
            hub.directory.release(&finished).await;
            // A quick match may have set the room aside while its seat was still promised.
            vacated.inspect(|(relay, room)| relay.view().reconsider(*room));
        });
    }

    /// Whether a relay that is linking again has only the old seat of a player who now plays on another.
    fn has_moved_on(&self, relay: &Relay, session: &Session) -> bool {
        let is_seated = |account: &String| self.is_seated(&session.game, account);
        self.relays.get(&relay.name).is_none() && session.account.as_ref().is_some_and(is_seated)
    }

    fn note_place(&self, session: Session, room: &Room, is_entry: bool) {
        let Session { account: Some(account), game, position, .. } = session else {
            return;
        };
        // Another backend's ticket may contain a zero byte, which PostgreSQL cannot store.
        if account.contains('\0') || game.contains('\0') {
            return;
        }
        let world = room.is_lasting().then_some(PlaceKind::World);
        let room = if room.is_lasting() { &room.name } else { &room.code };
        let mut unstored = self.places.unstored.lock();
        for kind in [PlaceKind::Room].into_iter().chain(world) {
            let key = PlaceKey { account: account.clone(), game: game.clone(), kind };
            let place = Place { room: room.clone(), position, is_entry }.after(unstored.get(&key));
            unstored.insert(key, place);
        }
    }

    /// Returns the newest place that this hub knows, whether or not it is stored yet.
    pub(super) async fn place(&self, key: &PlaceKey) -> Result<Option<Place>> {
        // Memory is read first, since a place leaves it only once the place is in the database.
        let noted = self.places.unstored.lock().get(key).cloned();
        let stored = self.store.place(key).await?;
        Ok(noted.map(|noted| noted.after(stored.as_ref())).or(stored))
    }

    /// Stores every place that was noted before the call.
    pub async fn store_places(&self) -> Result<()> {
        let _storing = self.places.storing.lock().await;
        let places: Vec<_> = self.places.unstored.lock().clone().into_iter().collect();
        for some in places.chunks(PLACES_PER_TRANSACTION) {
            self.store.set_places(some).await?;
            let mut unstored = self.places.unstored.lock();
            for (key, place) in some {
                if unstored.get(key) == Some(place) {
                    unstored.remove(key);
                }
            }
        }
        Ok(())
    }
}
