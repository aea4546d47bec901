//! Who belongs in a queue's room, and on which team. Nobody else gets in, and a room that is short
//! of one of them is closed, so that the others need not wait in it.

use serde::{Deserialize, Serialize};

use super::leases;
use super::summons::{Cause, Summons};
use super::waits::{Pool, Wait};
use crate::error::{Code, Result};
use crate::hub::{Hub, unix_ms};
use crate::relays::Room;

/// A summons lasts for 15 s, and then a player needs a moment to connect.
const GRACE_MS: i64 = 20_000;
/// The `message` with which the others are put out.
const NO_SHOW: &str = "no_show";
const MAX_NO_SHOWS: usize = 3;

#[derive(Deserialize, Serialize)]
pub struct Roster {
    pool: Pool,
    teams: Vec<Vec<Wait>>,
    opened_ms: i64,
}

impl Hub {
    pub(super) async fn keep_roster(
        &self,
        code: &str,
        pool: &Pool,
        teams: Vec<Vec<Wait>>,
    ) -> Result<()> {
        let roster = Roster { pool: pool.clone(), teams, opened_ms: unix_ms() };
        self.directory.put(&leases::roster(code, &roster)).await?;
        self.directory.take(&leases::roll_call(code, roster.opened_ms + GRACE_MS)).await.map(drop)
    }

    pub async fn forget_roster(&self, code: &str) {
        if let Ok(Some(roster)) = self.roster(code).await {
            self.directory.release(&leases::roster(code, &roster)).await;
        }
    }

    /// Returns an account's team if the room is a queue's, and refuses an account that has none there.
    pub async fn team_in(&self, room: &Room, account: &str) -> Result<Option<u8>> {
        if !room.private {
            return Ok(None);
        }
        let Some(roster) = self.roster(&room.code).await? else { return Ok(None) };
        let has_account = |team: &[Wait]| team.iter().any(|wait| wait.has(account));
        match (1..).zip(&roster.teams).find(|(_, team)| has_account(team)) {
            Some((team, _)) => Ok(Some(team)),
            None => Err(Code::RoomLocked.because("The room is for those whom its queue matched.")),
        }
    }

    pub(super) async fn check_no_shows(&self, game: &str, account: &str) -> Result<()> {
        let count = self.directory.count(leases::no_show(game, account, "").set()).await?;
        if count < MAX_NO_SHOWS { Ok(()) } else { Err(Code::TooManyNoShows.into()) }
    }

    pub(super) async fn call_rolls(&self) -> Result<()> {
        let calls: Vec<(String, i64)> = self.directory.values(&leases::roll_calls_of()).await?;
        let due: Vec<_> = calls.into_iter().filter(|&(_, due_ms)| due_ms < unix_ms()).collect();
        if !due.is_empty() {
            self.relays.catch_up().await;
        }
        for (code, due_ms) in due {
            // The call stays due until the room's relay is back, or is given up.
            if self.leased_room(&code).await.is_err() {
                continue;
            }
            self.close_if_short(&code, |_| true).await?;
            self.directory.release(&leases::roll_call(&code, due_ms)).await;
        }
        Ok(())
    }

    /// A player who leaves the queue or queues anew is not coming to a match that it has just been
    /// given. So one account cannot keep several rooms waiting.
    pub(super) async fn decline_match(&self, game: &str, account: &str) -> Result<()> {
        if let Some(Summons { code, cause: Cause::Queue { .. }, .. }) =
            self.summons(game, account).await?
        {
            self.relays.catch_up().await;
            self.close_if_short(&code, |other| other == account).await?;
        }
        Ok(())
    }

    /// Closes a room if an account that is due is not in it. A room that has started is left alone,
    /// since its host has chosen to play on.
    async fn close_if_short(&self, code: &str, is_due: impl Fn(&str) -> bool) -> Result<()> {
        let found = self.relays.rooms(|view| view.with_code(code)).pop();
        let Some(found) = found.filter(|it| !it.room.admission().is_started) else { return Ok(()) };
        let Some(Roster { pool, teams, opened_ms }) = self.roster(code).await? else {
            return Ok(());
        };
        let is_missing = |account: &&String| is_due(account) && !found.room.has_player(account);
        let waits = teams.concat();
        let (short, whole): (Vec<_>, Vec<_>) =
            waits.iter().partition(|wait| wait.accounts.iter().any(|it| is_missing(&it)));
        if short.is_empty() {
            return Ok(());
        }
        let game = &pool.game_version.game;
        for account in short.iter().flat_map(|wait| &wait.accounts) {
            if is_missing(&account) {
                self.directory.take(&leases::no_show(game, account, code)).await?;
            }
            if let Some(summons) = self.summons(game, account).await?.filter(|it| it.code == code) {
                self.directory.release(&leases::summons(game, account, &summons)).await;
            }
        }
        for wait in whole {
            self.directory
                .put(&leases::credit(&pool, wait.leader(), opened_ms - wait.since_ms))
                .await?;
        }
        // Another hub may have closed it first.
        let _ = found.close(NO_SHOW).await;
        Ok(())
    }

    async fn roster(&self, code: &str) -> Result<Option<Roster>> {
        self.directory.value(&leases::roster_of(code)).await
    }
}
