//! The connections. Every call has a time limit, and every write is a transaction whose commit is
//! awaited: a statement by itself can give its rows before it turns out that it cannot be stored.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use sqlx::any::{AnyArguments, AnyConnectOptions, AnyPoolOptions, AnyRow};
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::pool::PoolConnection;
use sqlx::query::Query;
use sqlx::{
    Any, AnyConnection, AnyPool, ConnectOptions, Connection, Executor, FromRow, SqlSafeStr,
};
use tokio::time::timeout;

use crate::error::{Code, Fatal, Result};

/// A released migration never changes, so only ever add to the end.
const MIGRATIONS: [&str; 3] = [
    include_str!("../../migrations/1_first.sql"),
    include_str!("../../migrations/2_recovery_codes.sql"),
    include_str!("../../migrations/3_ranked_games.sql"),
];

/// The time limit for a call, including its wait for a connection.
const PATIENCE: Duration = Duration::from_secs(8);
/// A connection that has been idle for this long must answer within as long, before it is used.
const PING_TIME: Duration = Duration::from_secs(1);

pub type Statement<'q> = Query<'q, Any, AnyArguments>;

/// How many connections there are of a kind, and what each runs first.
///
/// Those settings, prepared statements and the lock on migrations all belong to one connection, so
/// PgBouncer must pool by session.
type Setup = (u32, &'static str);

struct Engine {
    /// Reads have connections of their own, so that they never wait for a write.
    readers: Setup,
    writers: Setup,
    before_migrating: &'static str,
    begin_snapshot: &'static str,
}

/// With `synchronous = FULL`, a commit is on disk before it is answered.
const SQLITE_SETUP: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL";
const SQLITE: Engine = Engine {
    readers: (4, "PRAGMA query_only = ON"),
    // SQLite has one writer, so a queue for one connection is the fair way to wait.
    writers: (1, SQLITE_SETUP),
    before_migrating: SQLITE_SETUP,
    begin_snapshot: "BEGIN",
};

/// PostgreSQL gives up too, or the locks of a connection that fell silent would stay.
const POSTGRES_SETUP: &str = "SET client_min_messages = warning; SET statement_timeout = '10s';
    SET idle_in_transaction_session_timeout = '10s'";
const POSTGRES: Engine = Engine {
    readers: (8, POSTGRES_SETUP),
    writers: (8, POSTGRES_SETUP),
    before_migrating: "SET client_min_messages = warning",
    begin_snapshot: "BEGIN ISOLATION LEVEL REPEATABLE READ",
};

pub struct Database {
    readers: AnyPool,
    writers: AnyPool,
    begin_snapshot: &'static str,
    write_failed_at: Mutex<Option<Instant>>,
}

impl Database {
    pub async fn open(url: &str) -> Result<Self, Fatal> {
        sqlx::any::install_default_drivers();
        let usage = || Fatal::Usage("--database needs a postgres:// or sqlite: URL".into());
        let engine = match url.split(':').next() {
            Some("sqlite") => SQLITE,
            Some("postgres" | "postgresql") => POSTGRES,
            _ => return Err(usage()),
        };
        let target = url.parse::<AnyConnectOptions>().map_err(|_| usage())?;
        let target = target.disable_statement_logging();
        // This is not one of a pool, which would retry until its time is up, and then hide the cause.
        let connect = async {
            let mut connection = target.connect().await?;
            connection.execute(engine.before_migrating).await.map(|_| connection)
        };
        let mut connection = in_time(PATIENCE, connect)
            .await
            .flatten()
            .map_err(Fatal::about("cannot open the database"))?;
        migrate(&mut connection).await?;
        let database = Self {
            readers: pool(&target, engine.readers),
            writers: pool(&target, engine.writers),
            begin_snapshot: engine.begin_snapshot,
            write_failed_at: Mutex::default(),
        };
        // SQLite deletes its shared memory with the last connection, and a full disk cannot make it again.
        let kept = database.writers.acquire().await.map(Lent);
        drop((kept.map_err(Fatal::about("cannot open the database"))?, connection.close().await));
        Ok(database)
    }

    pub async fn read<T>(
        &self,
        work: impl AsyncFnOnce(&mut AnyConnection) -> Result<T>,
    ) -> Result<T> {
        in_time(PATIENCE, async { work(&mut Lent(self.readers.acquire().await?).0).await }).await?
    }

    /// Reads with several statements, which all see the database as it was at one moment.
    pub async fn read_together<T>(
        &self,
        work: impl AsyncFnOnce(&mut AnyConnection) -> Result<T>,
    ) -> Result<T> {
        let transact = async |db: &mut AnyConnection| {
            let mut transaction = db.begin_with(self.begin_snapshot).await?;
            work(&mut transaction).await
        };
        self.read(transact).await
    }

    /// Commits what `work` did if it succeeds, and otherwise nothing.
    pub async fn write<T>(
        &self,
        work: impl AsyncFnOnce(&mut AnyConnection) -> Result<T>,
    ) -> Result<T> {
        let transact = async {
            let mut lent = Lent(self.writers.acquire().await?);
            let mut transaction = lent.0.begin().await?;
            let value = work(&mut transaction).await?;
            transaction.commit().await?;
            Result::<T>::Ok(value)
        };
        let outcome = in_time(PATIENCE, transact).await.unwrap_or_else(|late| Err(late.into()));
        if outcome.as_ref().is_err_and(|error| error.code == Code::Unavailable) {
            *self.write_failed_at.lock() = Some(Instant::now());
        }
        outcome
    }

    /// Reads with one statement.
    pub async fn rows(&self, select: Statement<'_>) -> Result<Vec<AnyRow>> {
        self.read(async |db| Ok(select.fetch_all(db).await?)).await
    }

    pub async fn row(&self, select: Statement<'_>) -> Result<Option<AnyRow>> {
        Ok(self.rows(select).await?.pop())
    }

    /// Writes with one statement, and returns how many rows it changed.
    pub async fn execute(&self, statement: Statement<'_>) -> Result<u64> {
        self.write(async |db| Ok(statement.execute(db).await?.rows_affected())).await
    }

    /// Writes with many statements, in as many transactions as it takes to keep each short.
    pub async fn execute_all(&self, statements: Vec<Statement<'_>>) -> Result<()> {
        let mut rest = statements.into_iter();
        while rest.len() > 0 {
            let some: Vec<_> = rest.by_ref().take(super::BATCH_ROWS as usize).collect();
            let run = async |db: &mut AnyConnection| {
                for statement in some {
                    statement.execute(&mut *db).await?;
                }
                Ok(())
            };
            self.write(run).await?;
        }
        Ok(())
    }

    /// Writes with one statement, and fails with `otherwise` if it changed no row.
    pub async fn change_one(&self, statement: Statement<'_>, otherwise: Code) -> Result<()> {
        if self.execute(statement).await? == 0 { Err(otherwise.into()) } else { Ok(()) }
    }

    /// Reads with one statement, whose rows are tuples.
    pub async fn tuples<T>(&self, select: Statement<'_>) -> Result<Vec<T>>
    where
        T: for<'r> FromRow<'r, AnyRow>,
    {
        Ok(self.rows(select).await?.iter().map(T::from_row).collect::<Result<_, _>>()?)
    }

    pub fn has_write_failed_within(&self, time: Duration) -> bool {
        self.write_failed_at.lock().is_some_and(|at| at.elapsed() < time)
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writers.close().await;
    }
}

/// A connection that is out of its pool. By itself it would wait without limit on its way back, for
/// an answer that a silent server never gives, and the pool would be one short for good.
struct Lent(PoolConnection<Any>);

impl Drop for Lent {
    fn drop(&mut self) {
        tokio::spawn(timeout(PATIENCE, self.0.return_to_pool()));
    }
}

fn pool(target: &AnyConnectOptions, (connections, setup): Setup) -> AnyPool {
    AnyPoolOptions::new()
        .max_connections(connections)
        .idle_timeout(None)
        .max_lifetime(None)
        .after_connect(move |connection, _| {
            Box::pin(async move { connection.execute(setup).await.map(drop) })
        })
        .test_before_acquire(false)
        .before_acquire(|connection, about| {
            Box::pin(async move {
                if about.idle_for > PING_TIME {
                    in_time(PING_TIME, connection.ping()).await??;
                }
                Ok(true)
            })
        })
        .connect_lazy_with(target.clone())
}

async fn in_time<T>(limit: Duration, work: impl Future<Output = T>) -> sqlx::Result<T> {
    timeout(limit, work).await.map_err(|late| sqlx::Error::Io(late.into()))
}

/// This has no time limit, since a large database may need long.
async fn migrate(connection: &mut AnyConnection) -> Result<(), Fatal> {
    let migrations = (1..).zip(MIGRATIONS).map(|(version, sql)| {
        Migration::new(version, "roomlet".into(), MigrationType::Simple, sql.into_sql_str(), false)
    });
    let outcome = Migrator::with_migrations(migrations.collect()).run(connection).await;
    outcome.map_err(|error| match error {
        MigrateError::VersionMissing(version) => Fatal::Failed(format!(
            "the database has the schema {version}, from a newer roomlet-hub than this"
        )),
        MigrateError::Execute(cause) => Fatal::about("cannot open the database")(cause),
        error => Fatal::about("cannot migrate the database")(error),
    })
}
