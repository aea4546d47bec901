//! Checks tickets, and remembers which player each account is logged in as.

use super::{Access, Gate};
use crate::base::PlayerId;
use crate::reason::{Reason, Refusal};
use crate::wire::ticket::{Claims, TicketKey, TicketText, TicketVerifier};

impl Gate<'_> {
    pub fn set_ticket_keys(&mut self, key: TicketKey, other: Option<TicketKey>) {
        self.ticket_keys = [key].into_iter().chain(other).collect();
    }

    pub fn has_ticket_key(&self, key_id: u32) -> bool {
        self.ticket_keys.iter().any(|key| key.id() == key_id)
    }

    pub fn check_ticket(&self, ticket: Option<TicketText>, game: &str) -> Result<Claims, Refusal> {
        let Access { tickets_optional, relay_name: relay, .. } = &self.access;
        let keys = &self.ticket_keys;
        let unix_seconds = self.wall_clock.map_or(u64::MAX, |date| date.as_secs());
        let verifier = TicketVerifier { keys, relay: *relay, game, unix_seconds };
        match ticket {
            _ if keys.is_empty() => Ok(Claims::default()),
            Some(ticket) => verifier.check(ticket),
            None if *tickets_optional => Ok(Claims::default()),
            None => Err(Reason::TicketRequired.into()),
        }
    }

    pub fn logged_in_as(&self, game: &str, account: &str) -> Option<PlayerId> {
        self.logins.get(self.hash.of((game, account)))
    }

    pub fn log_in(&mut self, game: &str, account: &str, player: PlayerId) {
        self.logins.insert(self.hash.of((game, account)), player);
    }

    pub fn log_out(&mut self, game: &str, account: &str) {
        self.logins.remove(self.hash.of((game, account)));
    }
}
