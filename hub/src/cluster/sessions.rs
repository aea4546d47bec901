//! Ends sessions that should not go on: a second one of an account, a banned one, or one from
//! before a recovery.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use futures_util::future::join_all;

use super::leases;
use crate::error::{Code, Result};
use crate::hub::Hub;
use crate::relays::{KickCode, Relay, Session};

pub const RECOVERED: &str = "The account's recovery code was used.";

/// A game and an account.
pub type Player = (String, String);

struct Presence {
    relay: Arc<Relay>,
    session: Session,
    code: Option<String>,
}

impl Presence {
    async fn end(&self) {
        self.relay.kick(self.session.number, KickCode::LoggedInElsewhere, "").await;
    }
}

impl Hub {
    /// Bans an account on every relay until its tickets have expired, or for `seconds` if that is
    /// less.
    pub async fn remove_from_games(&self, account: &str, reason: &str, seconds: u64) {
        let (relays, seconds) =
            (self.relays.linked(), seconds.min(2 * leases::ENTRY_TIME.as_secs()));
        join_all(relays.iter().map(|relay| relay.ban(account, reason, seconds))).await;
    }

    /// Closes a deleted account's sessions with `removed`, and then stops its tickets as a ban
    /// does.
    pub async fn remove_deleted(&self, account: &str) {
        const REASON: &str = "The account was deleted.";
        self.kick_accounts(KickCode::Removed, &[(account.into(), REASON.into())].into()).await;
        self.remove_from_games(account, REASON, u64::MAX).await;
    }

    pub async fn let_into_games(&self, account: &str) {
        join_all(self.relays.linked().iter().map(|relay| relay.unban(account))).await;
    }

    /// Kicks banned accounts, since a relay may have been out of reach at the time of a ban.
    pub(super) async fn remove_banned(&self) -> Result<()> {
        self.kick_accounts(KickCode::Banned, &self.store.ban_reasons().await?).await;
        Ok(())
    }

    /// Closes an account's sessions, in every game.
    pub async fn end_sessions(&self, account: &str, reason: &str) {
        self.relays.catch_up().await;
        let reasons = [(account.into(), reason.into())].into();
        self.kick_accounts(KickCode::LoggedInElsewhere, &reasons).await;
    }

    /// A ticket from before a recovery can still begin a session, and a relay may have been out of
    /// reach. Such sessions are closed until the new login is sent to a room.
    pub(super) async fn end_sessions_of_recovering(&self) -> Result<()> {
        let recovering = self.store.recovering_accounts().await?;
        if recovering.is_empty() {
            return Ok(());
        }
        let sessions = self.sessions_of(|account| recovering.contains(account));
        // This is read again after the sessions, so that none of them can be the new login's.
        let recovering = self.store.recovering_accounts().await?;
        let old = sessions.iter().filter(|(_, _, account)| recovering.contains(account));
        join_all(
            old.map(|(relay, number, _)| {
                relay.kick(*number, KickCode::LoggedInElsewhere, RECOVERED)
            }),
        )
        .await;
        Ok(())
    }

    /// Returns whether there was any session to close.
    pub async fn kick_accounts(&self, code: KickCode, reasons: &HashMap<String, String>) -> bool {
        let sessions = self.sessions_of(|account| reasons.contains_key(account));
        join_all(
            sessions
                .iter()
                .map(|(relay, number, account)| relay.kick(*number, code, &reasons[account])),
        )
        .await
        .contains(&true)
    }

    /// Returns the relay, number and account of each session of the wanted accounts.
    fn sessions_of(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<(Arc<Relay>, u64, String)> {
        let mut found = Vec::new();
        for relay in self.relays.linked() {
            for Session { number, account, .. } in relay.view().sessions() {
                let wanted = account.as_deref().filter(|account| is_wanted(account));
                found.extend(wanted.map(|account| (Arc::clone(&relay), *number, account.into())));
            }
        }
        found
    }

    /// A session in no room stays, since it may be the asker's own, just put out of a world that
    /// moves.
    pub(super) async fn end_seated_sessions(&self, game: &str, account: &str) {
        for presence in self.presences(game, account).iter().filter(|one| one.code.is_some()) {
            presence.end().await;
        }
    }

    pub(super) fn is_seated(&self, game: &str, account: &str) -> bool {
        self.presences(game, account).iter().any(|one| one.code.is_some() && !one.session.away)
    }

    /// A client that goes back by itself, after it lost the room `lost`, must not displace a newer login.
    pub async fn check_not_elsewhere(&self, game: &str, account: &str, lost: &str) -> Result<()> {
        self.relays.catch_up().await;
        let mut codes = self.presences(game, account).into_iter().filter_map(|one| one.code);
        if codes.all(|code| code == lost) { Ok(()) } else { Err(Code::LoggedInElsewhere.into()) }
    }

    /// Ends a player's older session if the player had two at the last call as well, which gives a
    /// teleport time to say `bye`. Returns the players who have two now.
    pub(super) async fn end_replaced_sessions(
        &self,
        before: &BTreeSet<Player>,
    ) -> BTreeSet<Player> {
        let mut counts = HashMap::<Player, usize>::new();
        for relay in self.relays.linked() {
            for Session { game, account, .. } in relay.view().sessions() {
                if let Some(account) = account {
                    *counts.entry((game.clone(), account.clone())).or_default() += 1;
                }
            }
        }
        let mut doubled = BTreeSet::new();
        for (player, _) in counts.into_iter().filter(|&(_, count)| count > 1) {
            let replaced = self.replaced(&player).await.unwrap_or_default();
            if before.contains(&player) {
                join_all(replaced.iter().map(Presence::end)).await;
            }
            doubled.extend((!replaced.is_empty()).then_some(player));
        }
        doubled
    }

    /// Hubs may hear of two entries in either order, so the order of the tickets decides.
    async fn replaced(&self, (game, account): &Player) -> Result<Vec<Presence>> {
        // The history is read last, so that it has the ticket of every session here.
        let mut presences = self.presences(game, account);
        let history = self.directory.members(leases::history(game, account, "").set()).await?;
        let ticket_order = |code: &String| history.iter().position(|sent| sent == code);
        presences.sort_by_key(|one| (one.code.as_ref().map(ticket_order), !one.session.away));
        let Some(Presence { code: Some(kept), .. }) = presences.pop() else {
            return Ok(Vec::new());
        };
        // A session in no room may be about to use a later ticket.
        presences.retain(|other| other.code.is_some() || history.last() == Some(&kept));
        Ok(presences)
    }

    fn presences(&self, game: &str, account: &str) -> Vec<Presence> {
        let presence = |relay: Arc<Relay>| {
            let session = relay.view().session(game, account)?.clone();
            let code = relay.view().room_of(&session).map(|room| room.code.clone());
            Some(Presence { relay, session, code })
        };
        self.relays.linked().into_iter().filter_map(presence).collect()
    }
}
