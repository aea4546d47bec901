//! Which servers run which modes, and which of them gets the next match.

use core::time::Duration;

use super::{Match, Rooms};
use crate::base::{PlayerId, RoomId};
use crate::containers::table::{Handle, Id};
use crate::reason::Reason;
use crate::wire::checkpoint::fields;
use crate::wire::notice::Settings;
use crate::wire::request::Text;

/// A keyed hash of a game key and a mode, and a server's number.
pub(super) type OfferKey = (u64, u64);

/// One mode that one server runs.
#[derive(Clone, Copy)]
pub(crate) struct Offer {
    pub server: PlayerId,
    pub settings: Settings,
    /// Whether players are kept from opening its matches, whose properties can then be believed.
    pub is_server_only: bool,
}

/// How busy a server is. An operator that has given no capacity takes no matches.
#[derive(Clone, Copy, Default)]
pub(crate) struct ServerLoad {
    pub max_matches: u32,
    /// Its matches on other relays, by its own word.
    pub other_matches: u32,
    matches: u32,
}

fields!(ServerLoad: max_matches, other_matches; except matches);

impl ServerLoad {
    /// The part of its capacity that is in use, in millionths, unless that is all of it.
    fn usage(self) -> Option<u64> {
        let [matches, most] = [self.matches.saturating_add(self.other_matches), self.max_matches];
        (matches < most).then(|| u64::from(matches) * 1_000_000 / u64::from(most))
    }
}

impl Rooms<'_> {
    /// Adds a mode to those that a server runs, or changes its settings.
    pub fn add_offer(&mut self, mode: &str, offer: Offer) -> Result<(), Reason> {
        self.insert_offer(self.mode_key(self.players[offer.server].session.game_key, mode), offer)
    }

    pub(super) fn insert_offer(&mut self, mode_key: u64, offer: Offer) -> Result<(), Reason> {
        let key = (mode_key, self.players[offer.server].number);
        self.offers.remove(key);
        if self.offers.spare() == 0 {
            return Err(Reason::Overloaded);
        }
        self.offers.insert(key, offer);
        Ok(())
    }

    pub fn remove_offers(&mut self, server: PlayerId) {
        self.offers.retain(|offer| offer.server != server);
    }

    pub fn offers_of(&self, game_key: u64, mode: &str) -> impl ExactSizeIterator<Item = Offer> {
        let key = self.mode_key(game_key, mode);
        self.offers.range((key, 0)..=(key, u64::MAX)).iter().map(|&(_, offer)| offer)
    }

    /// The offer of the least loaded server that is connected and has space.
    pub fn best_offer(&self, game_key: u64, mode: &str) -> Result<Offer, Reason> {
        let mut best = Err(Reason::NoServer);
        for offer in self.offers_of(game_key, mode) {
            let session = &self.players[offer.server].session;
            best = match (session.load.usage(), best) {
                _ if session.away || session.load.max_matches == 0 => best,
                (Some(usage), Ok((least, _))) if usage >= least => best,
                (Some(usage), _) => Ok((usage, offer)),
                (None, _) => best.or(Err(Reason::ServersFull)),
            };
        }
        best.map(|(_, offer)| offer)
    }

    /// Makes a new room a match of `server`'s.
    pub(super) fn assign_match(&mut self, room: RoomId, mode: &Text, server: PlayerId) {
        self.players[server].session.load.matches += 1;
        self.rooms[room].native.as_match = Some(Match {
            mode: mode.clone(),
            server,
            reservations: None,
            waits_until: Duration::ZERO,
            reserved_seats: 0,
            last_application: 0,
        });
    }

    /// Counts a restored match toward its server's load, if that is still there.
    pub(super) fn recount_match(&mut self, room: RoomId) {
        if let Some(Match { server, .. }) = &mut self.rooms[room].native.as_match {
            match self.players.get_mut(*server) {
                Some(record) => record.session.load.matches += 1,
                None => *server = PlayerId::from_handle(Handle::NONE),
            }
        }
    }

    pub(super) fn release_match(&mut self, room: RoomId) {
        let server = self.rooms[room].native.as_match.as_ref().map(|it| it.server);
        if let Some(server) = server.filter(|&server| self.players.get(server).is_some()) {
            self.players[server].session.load.matches -= 1;
        }
    }

    pub(super) fn mode_key(&self, game_key: u64, mode: &str) -> u64 {
        self.hash.of((game_key, mode))
    }
}
