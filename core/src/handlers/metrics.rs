//! The relay's figures, in Prometheus's text format. Released names and their meanings never change.

use core::fmt::{self, Write};
use core::time::Duration;

use heapless::Vec;

use crate::delivery::{Output, Traffic};
use crate::gate::Gate;
use crate::memory::BLOCK_BYTES;
use crate::reason::Reason;
use crate::rooms::{Census, Rooms};

/// A body has space for a count for every reason, or for the rooms with every byte escaped.
pub(super) type Body = Vec<u8, { 8 << 10 }>;

const ROUND_BUCKETS_US: [u64; 10] =
    [100, 250, 500, 1000, 2500, 5000, 10_000, 25_000, 100_000, 1_000_000];

/// A histogram of how long the platform worked between two waits.
#[derive(Default)]
pub(crate) struct RoundTimes {
    /// A round counts in the first bucket that it fits. The last is for those that fit none.
    counts: [u64; ROUND_BUCKETS_US.len() + 1],
    total_us: u64,
}

impl RoundTimes {
    pub fn note(&mut self, took: Duration) {
        let took_us = took.as_micros() as u64;
        self.counts[ROUND_BUCKETS_US.partition_point(|&bound| bound < took_us)] += 1;
        self.total_us += took_us;
    }
}

/// The figures at one moment. None of them takes a walk through the players or rooms.
pub(super) struct Metrics<'a> {
    census: Census,
    max_players: usize,
    rooms: usize,
    connections: usize,
    pool_used_bytes: usize,
    pool_bytes: usize,
    drain_left: Option<Duration>,
    traffic: &'a Traffic,
    round_times: &'a RoundTimes,
}

impl<'a> Metrics<'a> {
    pub fn read(gate: &Gate, rooms: &Rooms, out: &'a Output, round_times: &'a RoundTimes) -> Self {
        Self {
            census: rooms.census(),
            max_players: out.limits().max_players,
            rooms: rooms.all().len(),
            connections: out.delivery.connections().len(),
            pool_used_bytes: out.memory.pool.used() * BLOCK_BYTES,
            pool_bytes: out.limits().pool_bytes,
            drain_left: gate.stage.drain_time_left(out.now()),
            traffic: out.delivery.traffic(),
            round_times,
        }
    }

    pub fn write(&self, body: &mut Body) -> fmt::Result {
        let Self {
            census: Census { playing, lobby, away }, drain_left, traffic, round_times, ..
        } = *self;
        for (name, help, value) in [
            ("players", "Players, held seats included.", playing + lobby + away),
            ("players_max", "The limit on players.", self.max_players),
            ("rooms", "Open rooms.", self.rooms),
            ("connections", "Connections, opening and closing ones included.", self.connections),
            ("pool_used_bytes", "Pool memory in use.", self.pool_used_bytes),
            ("pool_bytes", "The size of the pool.", self.pool_bytes),
            ("stopping", "1 while the relay drains, or else 0.", drain_left.is_some().into()),
        ] {
            describe(body, name, "gauge", help)?;
            writeln!(body, "roomlet_{name} {value}")?;
        }
        describe(
            body,
            "drain_remaining_seconds",
            "gauge",
            "The longest that a drain may still take.",
        )?;
        let left_us = drain_left.unwrap_or_default().as_micros().try_into().unwrap_or(u64::MAX);
        writeln!(body, "roomlet_drain_remaining_seconds {}", Seconds(left_us))?;

        describe(body, "players_by_presence", "gauge", "Players in a room, in none, and dropped.")?;
        for (presence, count) in [("playing", playing), ("lobby", lobby), ("away", away)] {
            writeln!(body, r#"roomlet_players_by_presence{{presence="{presence}"}} {count}"#)?;
        }

        for (name, help, value) in [
            ("messages_received_total", "Frames from players.", traffic.messages_received),
            ("received_bytes_total", "Bytes from streams and datagrams.", traffic.bytes_received),
            ("sent_bytes_total", "Bytes to streams and datagrams.", traffic.bytes_sent),
        ] {
            describe(body, name, "counter", help)?;
            writeln!(body, "roomlet_{name} {value}")?;
        }

        describe(body, "disconnects_total", "counter", "Connections that ended or were refused.")?;
        for (reason, &count) in Reason::ALL.iter().zip(&traffic.disconnects) {
            if count > 0 || *reason == Reason::Disconnected {
                writeln!(
                    body,
                    r#"roomlet_disconnects_total{{reason="{}"}} {count}"#,
                    reason.code()
                )?;
            }
        }

        describe(body, "loop_seconds", "histogram", "Work between two waits of the event loop.")?;
        let mut count = 0;
        for (bucket, rounds) in round_times.counts.into_iter().enumerate() {
            count += rounds;
            let bound = ROUND_BUCKETS_US.get(bucket).map(|&bound| Seconds(bound));
            let bound = bound.as_ref().map_or(&"+Inf" as &dyn fmt::Display, |bound| bound);
            writeln!(body, r#"roomlet_loop_seconds_bucket{{le="{bound}"}} {count}"#)?;
        }
        writeln!(body, "roomlet_loop_seconds_sum {}", Seconds(round_times.total_us))?;
        writeln!(body, "roomlet_loop_seconds_count {count}")
    }
}

fn describe(body: &mut Body, name: &str, kind: &str, help: &str) -> fmt::Result {
    writeln!(body, "# HELP roomlet_{name} {help}\n# TYPE roomlet_{name} {kind}")
}

/// Shows microseconds as seconds. Formatting a float would add 20 KB to the binary.
struct Seconds(u64);

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:06}", self.0 / 1_000_000, self.0 % 1_000_000)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_page_fits_the_body() {
        // Sizes have at most 32 bits, and a million a second stay under this count for 31 years.
        let (size, count) = (u32::MAX as usize, 999_999_999_999_999);
        let metrics = Metrics {
            census: Census { playing: size / 3, lobby: size / 3, away: size / 3 },
            max_players: size,
            rooms: size,
            connections: size,
            pool_used_bytes: size,
            pool_bytes: size,
            drain_left: Some(Duration::MAX),
            traffic: &Traffic {
                messages_received: u64::MAX,
                bytes_received: u64::MAX,
                bytes_sent: u64::MAX,
                disconnects: [count; _],
            },
            round_times: &RoundTimes { counts: [count; _], total_us: u64::MAX },
        };
        assert_eq!(metrics.write(&mut Body::new()), Ok(()));
    }
}
