//! What must last. One set of SQL serves SQLite and PostgreSQL.

mod accounts;
mod boards;
mod database;
mod hubs;
mod names;
mod parties;
mod places;
mod queues;
mod ranks;
mod ratings;
mod recovery;
mod relays;
mod results;
mod saves;
mod scores;
mod snapshot;
mod tokens;
mod worlds;

use std::path::Path;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::{AnyConnection, query, query_scalar};

use crate::error::{Code, Fatal, Result};
use crate::options::Options;
pub use accounts::{Account, AccountKind, FOR_GOOD};
pub use boards::{Board, BoardSettings};
use database::Database;
pub use parties::Party;
pub use places::{Place, PlaceKey, PlaceKind};
pub use queues::{Queue, QueueSettings};
pub use ranks::{Page, Standings};
pub use ratings::Rating;
pub use recovery::wrong_code;
pub use relays::{Dialled, Entrance, RelayRecord};
pub use results::{MatchResult, Report};
pub use saves::{MAX_SAVE_BYTES, NO_ACCOUNT, Save, SaveKey};
pub use scores::{MAX_SCORE, check_score};
pub use snapshot::Snapshot;
pub use tokens::Login;
pub use worlds::World;

/// A small write can succeed on a disk that is too full for others, so a failure counts for a while.
const FAILURE_TIME: Duration = Duration::from_secs(5);
/// Long work is done in transactions of so many rows, which keeps other writes from waiting long.
const BATCH_ROWS: i64 = 500;

pub struct Store {
    database: Database,
    used_tokens: tokens::Used,
    seen_members: parties::Seen,
}

impl Store {
    pub async fn open(options: &Options) -> Result<Self, Fatal> {
        let url = match &options.database {
            Some(url) => url.clone(),
            None => sqlite_url(&options.data_file("hub.sqlite")?),
        };
        let (database, (used_tokens, seen_members)) =
            (Database::open(&url).await?, Default::default());
        let store = Self { database, used_tokens, seen_members };
        let failed = |_| Fatal::Failed("cannot migrate the accounts' names".into());
        store.add_missing_skeletons().await.map_err(failed)?;
        Ok(store)
    }

    /// Checks that the database stores what it is given.
    pub async fn check_writes(&self) -> Result<()> {
        let _ = self.database.write(async |db| lock(db, "health").await).await;
        match self.database.has_write_failed_within(FAILURE_TIME) {
            true => Err(Code::Unavailable.because("The database takes no writes.")),
            false => Ok(()),
        }
    }

    /// Returns the games that have a board, a queue, a world or a document.
    pub async fn games(&self) -> Result<Vec<String>> {
        let select = query(
            "SELECT game FROM boards WHERE name IS NOT NULL UNION SELECT game FROM queues
             UNION SELECT game FROM worlds WHERE is_deleted = 0
             UNION SELECT game FROM documents",
        );
        Ok(self.database.tuples(select).await?.into_iter().map(|(game,)| game).collect())
    }

    /// Deletes what has expired.
    pub async fn sweep(&self) -> Result<()> {
        self.sweep_tokens().await?;
        self.sweep_results().await?;
        self.sweep_boards().await
    }

    pub async fn close(&self) {
        self.database.close().await;
    }

    /// Runs a statement that deletes up to $2 rows, until it deletes fewer.
    async fn delete_in_batches<T>(&self, sql: &'static str, first: T) -> Result<()>
    where
        T: for<'t> sqlx::Encode<'t, sqlx::Any> + sqlx::Type<sqlx::Any> + Clone,
    {
        loop {
            let delete = query(sql).bind(first.clone()).bind(BATCH_ROWS);
            if self.database.execute(delete).await? < BATCH_ROWS as u64 {
                return Ok(());
            }
        }
    }
}

/// Waits until no other transaction has this lock, and keeps it until this one ends. Returns a
/// number that is higher each time.
async fn lock(db: &mut AnyConnection, name: &'static str) -> Result<i64> {
    let upsert = query_scalar(
        "INSERT INTO locks (name, uses) VALUES ($1, 1)
         ON CONFLICT (name) DO UPDATE SET uses = locks.uses + 1 RETURNING uses",
    );
    Ok(upsert.bind(name).fetch_one(db).await?)
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

fn from_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    Ok(serde_json::from_str(json).map_err(|error| sqlx::Error::Decode(error.into()))?)
}

/// Every byte is escaped, since a path may contain `?` or `%`.
fn sqlite_url(path: &Path) -> String {
    let bytes = path.as_os_str().as_encoded_bytes().iter();
    format!("sqlite:{}?mode=rwc", bytes.map(|byte| format!("%{byte:02X}")).collect::<String>())
}
