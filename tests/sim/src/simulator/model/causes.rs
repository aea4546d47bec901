//! Nobody is closed, refused or put out of a room without a cause.

use std::time::Duration;

use roomlet_core::{Limits, Protocol};

use crate::network::CONNECTIONS;
use crate::simulator::World;
use crate::simulator::net::Wire;

/// One step of input can fill a backlog this small, however fast its socket is.
const TINY_BACKLOG_BYTES: usize = 16 << 10;
/// With this many connections, the relay ends those that have no player, to free their slots.
const CROWD_CONNECTIONS: usize = CONNECTIONS - CONNECTIONS / 8;
/// So much of a rate may be used at once.
const BURST_TIME: Duration = Duration::from_secs(5);
/// Codes after which a seat is held.
const DROPS: [&str; 4] = ["disconnected", "timeout", "stalled", "replaced"];

/// Causes for which only a newcomer is turned away.
const ADMISSION_REFUSALS: [&str; 3] = ["no socket", "server_full", "too_many_connections"];

/// What has happened to a link that could explain its end.
#[derive(Debug, Default)]
pub struct Record {
    pub opened_at: Duration,
    /// Pressure before this moment explains nothing.
    pub since: u64,
    /// The time and the moment at which its handshake arrived.
    pub greeting: Option<(Duration, u64)>,
    pub input_at: Duration,
    pub is_websocket: bool,
    /// Whether the relay may still turn it away as a newcomer.
    pub is_new: bool,
    /// Whether the relay has had to keep part of a frame for it.
    pub has_split: bool,
    pub was_blocked: bool,
    /// When its socket last took more, if that was only a little, and when it was seen full since.
    pub narrowed_at: Option<Duration>,
    pub blocked_at: Option<Duration>,
    /// The earliest that its seat can have begun to be held, and the latest.
    pub dropped_at: Option<Duration>,
    pub ended_at: Option<Duration>,
    /// When the frames of the session that it began would have been sent, at the rate that is allowed.
    paid_at: Duration,
    excuses: Vec<&'static str>,
}

impl Record {
    pub fn new(now: Duration, moment: u64) -> Self {
        Self { opened_at: now, input_at: now, since: moment, is_new: true, ..Self::default() }
    }

    /// From now on the relay may close it with `code`.
    pub fn excuse(&mut self, code: &'static str) {
        if !self.excuses.contains(&code) {
            self.excuses.push(code);
        }
    }

    pub fn note_drop(&mut self, code: &'static str, at: Duration) {
        self.excuse(code);
        self.dropped_at = Some(self.dropped_at.map_or(at, |earlier| earlier.min(at)));
    }

    pub fn note_window(&mut self, bytes: usize, now: Duration) {
        if bytes > 0 {
            (self.narrowed_at, self.blocked_at) = (None, None);
        }
        if bytes < usize::MAX {
            self.narrowed_at.get_or_insert(now);
        }
    }

    /// It is known to be open and well, so nothing that came before explains a later close.
    pub fn clear(&mut self, moment: u64) {
        (self.since, self.dropped_at) = (moment, None);
        (self.has_split, self.was_blocked) = (false, false);
        self.excuses.clear();
    }
}

/// How full the relay has been.
pub struct Pressure {
    /// Moments and the pool's use then, each higher than all later ones.
    peaks: Vec<(u64, usize)>,
    /// The last moment at which a newcomer found it full.
    full_at: u64,
    /// The least pool and backlog that the run has had, since a cause can be older than a restart.
    pool_bytes: usize,
    backlog_bytes: usize,
}

impl Pressure {
    pub fn new(&Limits { pool_bytes, backlog_bytes, .. }: &Limits) -> Self {
        Self { peaks: Vec::new(), full_at: 0, pool_bytes, backlog_bytes }
    }

    pub fn note_limits(&mut self, limits: &Limits) {
        self.pool_bytes = self.pool_bytes.min(limits.pool_bytes);
        self.backlog_bytes = self.backlog_bytes.min(limits.backlog_bytes);
    }

    /// The most of the pool that can have been wanted at once, from `moment` on.
    pub fn peak_since(&self, moment: u64) -> usize {
        let first = self.peaks.partition_point(|&(at, _)| at < moment);
        self.peaks.get(first).map_or(0, |&(_, bytes)| bytes)
    }
}

impl World<'_> {
    /// Notes the pool's use, with `coming` more bytes about to be asked of it.
    pub fn note_pressure(&mut self, coming: usize) {
        let used = self.network.relay.stats().pool_used_bytes;
        let peaks = &mut self.pressure.peaks;
        while peaks.pop_if(|&mut (_, bytes)| bytes <= used + coming).is_some() {}
        peaks.push((self.moment, used + coming));
    }

    pub fn note_connect(&mut self, link: usize) {
        let connections = self.network.relay.stats().connections;
        let most_from_one = 2 * self.network.relay.limits().players_per_address + 16;
        let is_limited = !self.wires[link].address.is_loopback();
        if connections == CONNECTIONS || (is_limited && connections >= most_from_one) {
            self.wires[link].record.excuse("no socket");
        }
        for &other in self.live.iter().filter(|_| connections >= CROWD_CONNECTIONS) {
            let Wire { protocol, record, .. } = &mut self.wires[other];
            let has_had_a_second = record.opened_at + Duration::from_secs(1) <= self.network.now;
            if *protocol == Protocol::Native && record.greeting.is_none() && has_had_a_second {
                record.excuse("handshake_timeout");
            }
        }
        if self.wires[link].protocol == Protocol::Classic {
            self.note_newcomer(link);
        }
    }

    pub fn note_frame(&mut self, link: usize) {
        let session = self.wires[link].session;
        let (now, record) = (self.network.now, &mut self.wires[session].record);
        let rate = self.network.relay.limits().messages_per_second as u32;
        record.paid_at = record.paid_at.max(now) + Duration::from_secs(1) / rate;
        if record.paid_at > now + BURST_TIME {
            self.wires[link].record.excuse("too_fast");
        }
    }

    /// A reader who takes too much memory keeps its seat, if all that it lacks can be kept.
    pub fn note_whether_slow(&mut self, link: usize) {
        let record = &self.wires[link].record;
        let is_resuming = record.is_new && self.wires[link].session != link;
        let may_be_shed = (self.lags(link) || is_resuming) && self.was_short(record.since, 7);
        if may_be_shed || self.has_cause(link, "too_slow") {
            self.wires[link].record.note_drop("stalled", self.network.now);
        }
    }

    pub fn note_greeting(&mut self, link: usize) {
        self.wires[link].record.greeting = Some((self.network.now, self.moment));
        self.note_newcomer(link);
        // A login can lose to one of the same account that has come since its own link was opened.
        let identity = |link: usize| self.ledger.identities.get(&self.wires[link].session);
        let is_rival = |other: usize| {
            let greeting = self.wires[other].record.greeting;
            greeting.is_some_and(|(_, moment)| moment >= self.wires[link].record.since)
                && (other != link && identity(other) == identity(link))
        };
        if self.ledger.accounts.contains(&link) && (0..self.wires.len()).any(is_rival) {
            self.wires[link].record.excuse("disconnected");
        }
    }

    fn note_newcomer(&mut self, link: usize) {
        let (stats, limits) = (self.network.relay.stats(), self.network.relay.limits());
        assert!(stats.players <= limits.max_players, "more players than the relay takes");
        // Addresses can share their limits by chance, so those from any may count.
        if stats.players >= limits.players_per_address
            && !self.wires[link].address.is_loopback()
            && self.wires[link].session == link
        {
            self.wires[link].record.excuse("too_many_connections");
        }
        if stats.players == limits.max_players {
            self.pressure.full_at = self.moment;
            if self.wires[link].session == link {
                self.wires[link].record.excuse("server_full");
            }
        }
    }

    /// What could have kept it out explains nothing once it is in.
    pub fn note_admitted(&mut self, link: usize) {
        let record = &mut self.wires[link].record;
        record.is_new = false;
        record.excuses.retain(|code| !ADMISSION_REFUSALS.contains(code));
    }

    /// Whether the pool has been at least so many eighths full since `moment`.
    pub fn was_short(&self, moment: u64, eighths: usize) -> bool {
        self.pressure.peak_since(moment) >= self.pressure.pool_bytes / 8 * eighths
    }

    /// Whether the relay may have closed a link with `code`.
    pub fn has_cause(&self, link: usize, code: &str) -> bool {
        let record = &self.wires[link].record;
        let lags = self.lags(link);
        let is_due = match code {
            // An outbox can refer to one notice many times, so its backlog can exceed the pool's size.
            "too_slow" => {
                lags && self.pressure.peak_since(record.since) >= self.pressure.backlog_bytes / 2
            }
            // One address's names have an eighth.
            "overloaded" if record.is_new => self.was_short(record.since, 1),
            "overloaded" => (lags || record.has_split) && self.was_short(record.since, 7),
            "resume_failed" => self.may_fail_to_resume(link),
            _ => false,
        };
        is_due || record.excuses.contains(&code) || self.sanctions_on(link).any(|it| it == code)
    }

    /// The codes that the relay may have closed a link with.
    pub fn causes(&self, link: usize) -> impl Iterator<Item = &'static str> {
        let excuses =
            self.wires[link].record.excuses.iter().copied().chain(self.sanctions_on(link));
        let others = ["too_slow", "overloaded", "resume_failed"].into_iter();
        excuses.chain(others.filter(move |code| self.has_cause(link, code)))
    }

    /// A client is not always told why, so this much is checked for every link that ends.
    pub fn check_end(&self, link: usize) {
        let record = &self.wires[link].record;
        assert!(self.causes(link).next().is_some(), "link {link} ended for no reason: {record:?}");
    }

    pub fn check_close(&mut self, link: usize, code: &str) {
        let record = &self.wires[link].record;
        assert!(self.has_cause(link, code), "link {link} got {code} for no reason: {record:?}");
        self.tally.count_code("closed", code);
    }

    /// Checks the code with which a room heard that a player's session had ended.
    pub fn check_session_end(&self, session: usize, code: &str) {
        let mut links = self.links_of(session, self.wires.len());
        let has_cause = match code {
            "expired" => links.any(|link| self.may_have_expired(link, self.network.now)),
            _ => !DROPS.contains(&code) && links.any(|link| self.has_cause(link, code)),
        };
        assert!(has_cause, "session {session} ended with {code} for no reason");
    }

    /// Checks that a session which went on over `link` had not been dropped for too long.
    pub fn check_resume(&self, link: usize) {
        let (greeted_at, _) = self.wires[link].record.greeting.expect("a welcome with no hello");
        let hold_time = self.network.relay.limits().hold_time;
        let may_be_held = |earlier: usize| {
            self.wires[earlier].record.ended_at.is_none_or(|at| greeted_at <= at + hold_time)
        };
        let mut earlier = self.links_of(self.wires[link].session, link);
        assert!(earlier.any(may_be_held), "link {link} got a seat that should have expired");
    }

    fn lags(&self, link: usize) -> bool {
        self.wires[link].record.was_blocked || self.pressure.backlog_bytes <= TINY_BACKLOG_BYTES
    }

    fn may_fail_to_resume(&self, link: usize) -> bool {
        let Some((greeted_at, _)) = self.wires[link].record.greeting else {
            return false;
        };
        // Half of a history's limit, since a history can refer to one notice many times.
        let history_bytes = self.pressure.backlog_bytes / 4;
        for earlier in self.links_of(self.wires[link].session, link) {
            let record = &self.wires[earlier].record;
            if self.may_have_expired(earlier, greeted_at)
                || self.pressure.full_at >= record.since
                || self.pressure.peak_since(record.since) >= history_bytes
                || record.excuses.iter().any(|code| !DROPS.contains(code))
                || self.sanctions_on(earlier).next().is_some()
            {
                return true;
            }
            // It was welcomed there, so what came before did no harm.
            if !record.is_new {
                break;
            }
        }
        false
    }

    fn may_have_expired(&self, link: usize, by: Duration) -> bool {
        let hold_time = self.network.relay.limits().hold_time;
        self.wires[link].record.dropped_at.is_some_and(|at| at + hold_time <= by)
    }

    /// A session's links before `end`, newest first.
    pub fn links_of(&self, session: usize, end: usize) -> impl Iterator<Item = usize> {
        (session..end).rev().filter(move |&link| self.wires[link].session == session)
    }
}
