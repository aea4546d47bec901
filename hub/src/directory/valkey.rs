//! The directory of a cluster. A set is a sorted set, scored by when each member lapses.

use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Client, FromRedisValue, RedisResult, Script, ScriptInvocation};
use tokio::sync::Mutex;

use super::Lease;
use crate::error::Fatal;

/// The time limit for a call. After a failure the hub connects afresh, so it follows a failover.
const PATIENCE: Duration = Duration::from_secs(3);

/// Every script reads Valkey's own clock, in microseconds, so that the hubs' clocks need not agree.
const PRELUDE: &str = "
    local time = redis.call('TIME')
    local now = time[1] * 1000000 + time[2]
";

/// For each key, the arguments are: limit, life in ms, how many members want in, how many are
/// present, and then both lists.
const TAKE_FIRST: &str = "
    local at = 1
    for index, set in ipairs(KEYS) do
        local limit, life, wanted, present = unpack(ARGV, at, at + 3)
        local first = at + 4
        local last = first + wanted - 1
        at = last + present + 1
        redis.call('ZREMRANGEBYSCORE', set, '-inf', now)
        local size, newcomers, is_present = redis.call('ZCARD', set), 0, {}
        if size + present + wanted > tonumber(limit) then
            for other = last + 1, at - 1 do
                is_present[ARGV[other]] = true
                if not redis.call('ZSCORE', set, ARGV[other]) then size = size + 1 end
            end
            for own = first, last do
                if not (is_present[ARGV[own]] or redis.call('ZSCORE', set, ARGV[own])) then
                    newcomers = newcomers + 1
                end
            end
        end
        if newcomers == 0 or size + newcomers <= tonumber(limit) then
            for own = first, last do redis.call('ZADD', set, now + life * 1000, ARGV[own]) end
            redis.call('PEXPIRE', set, life)
            return index - 1
        end
    end
    return false
";

const EMPTY: &str = "redis.call('DEL', KEYS[1])";
const RELEASE: &str = "redis.call('ZREM', KEYS[1], unpack(ARGV))";
const MEMBERS: &str = "return redis.call('ZRANGEBYSCORE', KEYS[1], now, '+inf')";
const COUNT: &str = "return redis.call('ZCOUNT', KEYS[1], now, '+inf')";
const FIRST_LAPSE: &str = "
    local first = redis.call('ZRANGE', KEYS[1], 0, 0, 'WITHSCORES')[2]
    return math.max(0, (first or now) - now)
";

pub struct Valkey {
    client: Client,
    connection: Mutex<Option<MultiplexedConnection>>,
    take_first: Script,
    put: Script,
    release: Script,
    members: Script,
    count: Script,
    first_lapse: Script,
}

impl Valkey {
    pub async fn connect(url: &str) -> Result<Self, Fatal> {
        let usage = "--directory needs a URL such as redis://localhost:6379";
        let script = |body: &str| Script::new(&[PRELUDE, body].concat());
        let valkey = Self {
            client: Client::open(url).map_err(|_| Fatal::Usage(usage.into()))?,
            connection: Mutex::default(),
            take_first: script(TAKE_FIRST),
            put: script(&[EMPTY, TAKE_FIRST].concat()),
            release: script(RELEASE),
            members: script(MEMBERS),
            count: script(COUNT),
            first_lapse: script(FIRST_LAPSE),
        };
        valkey.count("").await.map_err(Fatal::about("cannot reach the directory"))?;
        Ok(valkey)
    }

    pub async fn take_first(&self, leases: &[Lease]) -> RedisResult<Option<usize>> {
        self.call(&with_leases(&self.take_first, leases)).await
    }

    pub async fn put(&self, lease: &Lease) -> RedisResult<()> {
        self.call(&with_leases(&self.put, std::slice::from_ref(lease))).await
    }

    pub async fn release(&self, lease: &Lease) -> RedisResult<()> {
        self.call(self.release.key(&lease.set).arg(&lease.members)).await
    }

    pub async fn count(&self, set: &str) -> RedisResult<usize> {
        self.call(&self.count.key(set)).await
    }

    pub async fn members(&self, set: &str) -> RedisResult<Vec<String>> {
        self.call(&self.members.key(set)).await
    }

    pub async fn time_to_first_lapse(&self, set: &str) -> RedisResult<Duration> {
        self.call(&self.first_lapse.key(set)).await.map(Duration::from_micros)
    }

    /// After any failure the next call connects afresh. The link may be silent, the server may have
    /// become a replica, or its password may have been wrong for a moment.
    async fn call<T: FromRedisValue>(&self, script: &ScriptInvocation<'_>) -> RedisResult<T> {
        let call = async { script.invoke_async(&mut self.connection().await?).await };
        let outcome = tokio::time::timeout(PATIENCE, call).await;
        let outcome = outcome.unwrap_or_else(|late| Err(std::io::Error::from(late).into()));
        // The lock is held only while a call connects, and then there is nothing to forget.
        if outcome.is_err()
            && let Ok(mut connection) = self.connection.try_lock()
        {
            *connection = None;
        }
        outcome
    }

    async fn connection(&self) -> RedisResult<MultiplexedConnection> {
        let mut connection = self.connection.lock().await;
        if let Some(connection) = &*connection {
            return Ok(connection.clone());
        }
        let config = AsyncConnectionConfig::new();
        let config = config.set_connection_timeout(None).set_response_timeout(None);
        let new = self.client.get_multiplexed_async_connection_with_config(&config).await?;
        Ok(connection.insert(new).clone())
    }
}

fn with_leases<'s>(script: &'s Script, leases: &[Lease]) -> ScriptInvocation<'s> {
    let mut call = script.prepare_invoke();
    for Lease { set, members, limit, life, present } in leases {
        let life_ms = life.as_millis() as u64;
        call.key(set).arg((limit, life_ms, members.len(), present.len())).arg(members).arg(present);
    }
    call
}
