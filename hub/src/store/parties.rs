//! Who is in which party. A party is only its members, so it ends with the last.

use std::collections::BTreeSet;

use parking_lot::Mutex;
use serde::Serialize;
use sqlx::{AnyConnection, query, query_as};
use utoipa::ToSchema;

use super::{Store, lock};
use crate::error::{Code, Result};
use crate::hub::unix_seconds;
use crate::random;
use crate::relays::GameVersion;

const MAX_MEMBERS: usize = 16;
/// A member's game asks for its status every 15 s, and that is stored within 5 s.
const AWAY_SECONDS: i64 = 35;
const GONE_SECONDS: i64 = 180;

/// The account and game of each member that was heard from, and is yet to be stored as such.
pub(super) type Seen = Mutex<BTreeSet<(String, String)>>;

#[derive(Serialize, ToSchema)]
pub struct Party {
    pub code: String,
    /// The account of the first member.
    pub leader: String,
    /// In the order in which they joined.
    pub members: Vec<PartyMember>,
}

#[derive(Serialize, ToSchema)]
pub struct PartyMember {
    pub account: String,
    /// A guest has none.
    name: Option<String>,
    /// Whether its game has stopped asking for its status.
    pub away: bool,
}

impl Party {
    pub fn accounts(&self) -> Vec<String> {
        self.members.iter().map(|member| member.account.clone()).collect()
    }
}

impl Store {
    pub async fn party_of(&self, account: &str, of: &GameVersion) -> Result<Option<Party>> {
        let select = query(
            "SELECT code, account, name, seen_at FROM party_members JOIN accounts ON id = account
             WHERE code = (SELECT code FROM party_members
                           WHERE account = $1 AND game = $2 AND version = $3)
             AND banned_until <= $4 ORDER BY number",
        );
        let now = unix_seconds();
        let select = select.bind(account).bind(&of.game).bind(&of.version).bind(now);
        let rows: Vec<(String, String, Option<String>, i64)> = self.database.tuples(select).await?;
        let Some((code, leader, ..)) = rows.first().cloned() else { return Ok(None) };
        let members = rows.into_iter().map(|(_, other, name, seen_at)| PartyMember {
            away: other != account && now - seen_at > AWAY_SECONDS,
            account: other,
            name,
        });
        Ok(Some(Party { code, leader, members: members.collect() }))
    }

    /// Moves an account to the party of a code, or else to a new one.
    pub async fn enter_party(
        &self,
        account: &str,
        of: &GameVersion,
        code: Option<&str>,
    ) -> Result<()> {
        let enter = async |db: &mut AnyConnection| {
            lock(db, "parties").await?;
            let (code, members) = match code {
                Some(code) => (code.to_owned(), members_to_join(db, code, of).await?),
                None => (unused_code(db).await?, Vec::new()),
            };
            if members.iter().any(|(member, ..)| member == account) {
                return Ok(());
            } else if members.len() >= MAX_MEMBERS {
                return Err(Code::PartyFull.into());
            }
            let upsert = query(
                "INSERT INTO party_members (account, game, version, code, number, seen_at)
                 VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (account, game)
                 DO UPDATE SET version = $3, code = $4, number = $5, seen_at = $6",
            );
            let number = members.iter().map(|&(.., number)| number + 1).max().unwrap_or(0);
            let upsert = upsert.bind(account).bind(&of.game).bind(&of.version).bind(code);
            Ok(upsert.bind(number).bind(unix_seconds()).execute(db).await.map(drop)?)
        };
        self.database.write(enter).await
    }

    pub async fn leave_party(&self, account: &str, code: &str) -> Result<()> {
        let delete = query("DELETE FROM party_members WHERE account = $1 AND code = $2");
        self.database.execute(delete.bind(account).bind(code)).await.map(drop)
    }

    pub fn note_member_seen(&self, account: &str, game: &str) {
        self.seen_members.lock().insert((account.into(), game.into()));
    }

    /// Stores who was seen, and takes out the members who have not been for long.
    pub async fn tend_parties(&self) -> Result<()> {
        let seen = std::mem::take(&mut *self.seen_members.lock());
        let touch = |(account, game)| {
            let update =
                query("UPDATE party_members SET seen_at = $1 WHERE account = $2 AND game = $3");
            update.bind(unix_seconds()).bind(account).bind(game)
        };
        self.database.execute_all(seen.into_iter().map(touch).collect()).await?;
        let delete = "DELETE FROM party_members WHERE (account, game) IN
            (SELECT account, game FROM party_members WHERE seen_at < $1 LIMIT $2)";
        self.delete_in_batches(delete, unix_seconds() - GONE_SECONDS).await
    }
}

/// Each member's account, game, version and number.
type Members = Vec<(String, String, String, i64)>;

async fn members(db: &mut AnyConnection, code: &str) -> Result<Members> {
    let select =
        query_as("SELECT account, game, version, number FROM party_members WHERE code = $1");
    Ok(select.bind(code).fetch_all(db).await?)
}

async fn members_to_join(db: &mut AnyConnection, code: &str, of: &GameVersion) -> Result<Members> {
    let members = members(db, code).await?;
    match members.first().filter(|(_, game, ..)| *game == of.game) {
        None => Err(Code::PartyNotFound.into()),
        Some((_, _, version, _)) if *version != of.version => {
            Err(Code::VersionMismatch.because("The party is of another version of the game."))
        }
        Some(_) => Ok(members),
    }
}

async fn unused_code(db: &mut AnyConnection) -> Result<String> {
    loop {
        let code = random::room_code();
        if members(db, &code).await?.is_empty() {
            return Ok(code);
        }
    }
}
