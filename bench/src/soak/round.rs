//! What one round of a soak showed, and what is wrong with that.

use std::collections::BTreeMap;
use std::fmt;

use super::habits::{Habit, KINDS};
use super::mob::Deeds;
use super::relay::Resources;
use crate::outcome::{MAX_ROBOTS_LAG_MS, Outcome};

/// The hostile streams are valid. If the relay closes one as malformed, that stream tested nothing.
const MISREADINGS: [&str; 6] =
    ["bad_frame", "bad_websocket", "bad_http", "bad_json", "out_of_order", "too_large"];

/// The faults of a round, worst first. Each one's value is its exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Failed = 1,
    Void = 3,
    Slow = 4,
}

pub struct Round {
    pub is_first: bool,
    pub max_p99_ms: f64,
    pub good_room: Outcome,
    pub deeds: [Deeds; KINDS.len()],
    pub disconnects: BTreeMap<String, u64>,
    /// The relay's loops that took at most so many seconds.
    pub loops: BTreeMap<String, u64>,
    /// Readings from before the load, from its end, and from afterwards.
    pub resources: [Resources; 3],
    pub resident_kib: [u64; 3],
}

impl Round {
    pub fn faults(&self) -> Vec<(Fault, String)> {
        let mut faults = Vec::new();
        let mut check = |is_true: bool, fault, text: &str| {
            faults.extend((!is_true).then(|| (fault, text.to_owned())));
        };
        let Outcome { missing, out_of_order, robots_lag_ms, .. } = self.good_room;
        check(missing + out_of_order == 0, Fault::Failed, "the good room lost updates or order");
        let [before, loaded, after] = self.resources;
        check(after == before, Fault::Failed, "the relay did not give everything back");
        let growth = self.resident_kib[2].saturating_sub(self.resident_kib[0]);
        let text = format!("resident memory grew by {growth} KiB");
        check(self.is_first || growth == 0, Fault::Failed, &text);

        let was_counted = |reason| self.disconnects.get(reason).is_some_and(|&count| count > 0);
        for (kind, deeds) in KINDS.iter().zip(&self.deeds) {
            let has_ended = deeds.ended_by_relay > 0 || kind.habit.lifetime().is_some();
            let was_closed = has_ended && kind.reasons.iter().copied().any(was_counted);
            let has_bitten = match kind.habit {
                // With a fair share of a busy relay, a flood may never get up to the limit.
                Habit::OverTheLimit(_) => was_closed || deeds.throttled > 0,
                // Only a connection that was let in is sent much.
                Habit::UnderTheLimit(_) => deeds.read_bytes > deeds.opened << 12,
                // These are closed only if nobody holds more, but the pool must have had their frames.
                Habit::HalfSentFrame => was_closed || loaded.pool_bytes > deeds.members * 60_000,
                _ => was_closed,
            };
            let text = format!("{} had no effect; is the round too short?", kind.name);
            check(has_bitten, Fault::Failed, &text);
        }
        for reason in MISREADINGS {
            let text = format!("hostile connections were closed with {reason}");
            check(!was_counted(reason), Fault::Failed, &text);
        }

        // A delay includes the robots' lateness in reading, so that can fail a relay but not pass one.
        let (p99_ms, max_p99_ms) = (self.good_room.delay_ms(0.99), self.max_p99_ms);
        let may_be_robots = (max_p99_ms..max_p99_ms + robots_lag_ms).contains(&p99_ms);
        let is_void = robots_lag_ms > MAX_ROBOTS_LAG_MS || may_be_robots;
        check(!is_void, Fault::Void, "the robots were too late to judge the delay");
        let text = format!("the p99 is not under {max_p99_ms} ms");
        check(is_void || p99_ms < max_p99_ms, Fault::Slow, &text);
        faults
    }

    fn loops_over(&self, seconds: &str) -> u64 {
        let count = |bound| self.loops.get(bound).copied().unwrap_or(0);
        count("+Inf") - count(seconds)
    }
}

impl fmt::Display for Round {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.good_room)?;
        let [all, a, b, c] =
            ["0", "0.002500", "0.010000", "0.025000"].map(|at| self.loops_over(at));
        writeln!(f, "loops       {all}: {a} over 2.5 ms, {b} over 10, {c} over 25")?;
        let reasons = self.disconnects.iter().map(|(reason, count)| format!("{reason} {count}"));
        writeln!(f, "disconnects {}\n", reasons.collect::<Vec<_>>().join(", "))?;

        let mut row = |name: &str, columns: &[&dyn fmt::Display]| {
            write!(f, "{name:30}")?;
            columns.iter().try_for_each(|column| write!(f, "{column:>12}"))?;
            writeln!(f)
        };
        row("", &[&"at once", &"opened", &"relay ended", &"throttled", &"KiB sent", &"KiB read"])?;
        for (kind, deeds) in KINDS.iter().zip(self.deeds) {
            let Deeds { members, opened, ended_by_relay, throttled, sent_bytes, read_bytes } =
                deeds;
            let [sent, read] = [sent_bytes >> 10, read_bytes >> 10];
            row(kind.name, &[&members, &opened, &ended_by_relay, &throttled, &sent, &read])?;
        }
        row("", &[])?;
        row("", &[&"before", &"loaded", &"after"])?;
        for (name, [before, loaded, after]) in [
            ("descriptors", self.resources.map(|used| used.descriptors)),
            ("pool bytes in use", self.resources.map(|used| used.pool_bytes)),
            ("players", self.resources.map(|used| used.players)),
            ("rooms", self.resources.map(|used| used.rooms)),
            ("resident KiB", self.resident_kib),
        ] {
            row(name, &[&before, &loaded, &after])?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn faults_after(change: impl FnOnce(&mut Round)) -> Vec<Fault> {
        let mut round = Round {
            is_first: false,
            max_p99_ms: 20.0,
            good_room: Outcome {
                is_state: false,
                expected_age_ms: 0.0,
                deliveries_a_second: 1.0,
                missing: 0,
                out_of_order: 0,
                delays: crate::tally::histogram(),
                arrival_p99_ms: 0.0,
                server: None,
                robots_cpu: 0.0,
                robots_lag_ms: 2.0,
            },
            deeds: [Deeds { read_bytes: 1, ended_by_relay: 1, ..Deeds::default() }; _],
            disconnects: KINDS
                .iter()
                .flat_map(|kind| kind.reasons)
                .map(|&it| (it.into(), 1))
                .collect(),
            loops: BTreeMap::new(),
            resources: [Resources::default(); 3],
            resident_kib: [1000; 3],
        };
        change(&mut round);
        round.faults().into_iter().map(|(fault, _)| fault).collect()
    }

    #[test]
    fn a_loss_a_leak_or_a_kind_that_did_not_bite_fails_the_round() {
        assert_eq!(faults_after(|_| {}), []);
        let changes: [fn(&mut Round); _] = [
            |round| round.good_room.missing = 1,
            |round| round.good_room.out_of_order = 1,
            |round| round.resources[2].descriptors = 1,
            |round| round.resources[2].pool_bytes = 128,
            |round| round.resident_kib[2] += 4,
            |round| round.deeds[0].ended_by_relay = 0,
            |round| round.deeds[3].read_bytes = 0,
            |round| _ = round.disconnects.remove("quit"),
            |round| _ = round.disconnects.insert("bad_frame".into(), 1),
        ];
        for change in changes {
            assert_eq!(faults_after(change), [Fault::Failed]);
        }
    }

    #[test]
    fn the_robots_lateness_is_neither_blamed_on_the_relay_nor_hides_a_loss() {
        let with_delay = |us| faults_after(|round| round.good_room.delays.saturating_record(us));
        assert_eq!(with_delay(19_000), []);
        assert_eq!(with_delay(21_000), [Fault::Void]);
        assert_eq!(with_delay(23_000), [Fault::Slow]);
        let both = faults_after(|round| {
            (round.good_room.robots_lag_ms, round.good_room.missing) = (11.0, 1);
        });
        assert_eq!(both, [Fault::Failed, Fault::Void]);
    }
}
