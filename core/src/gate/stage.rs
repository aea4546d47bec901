//! Where the relay is in its life: it runs, drains, and closes its connections.

use core::time::Duration;

use crate::reason::Reason;

/// How long the players have to read why they were closed, and hang up.
const FAREWELL_TIME: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
enum Step {
    /// If a time is set, the relay will stop then for want of players.
    Running(Option<Duration>),
    Draining(Duration),
    Closing(Duration),
}

pub(crate) struct Stage {
    step: Step,
    empty_time: Option<Duration>,
    waits_for_matches: bool,
}

impl Stage {
    pub(super) fn new(empty_time: Option<Duration>) -> Self {
        Self { step: Step::Running(None), empty_time, waits_for_matches: true }
    }

    pub fn check_running(&self) -> Result<(), Reason> {
        if matches!(self.step, Step::Running(_)) { Ok(()) } else { Err(Reason::Stopping) }
    }

    /// A draining relay still takes connections, so that players can resume.
    pub fn check_accepting(&self) -> Result<(), Reason> {
        if matches!(self.step, Step::Closing(_)) { Err(Reason::Stopping) } else { Ok(()) }
    }

    pub fn note_player_count(&mut self, now: Duration, count: usize) {
        if let Step::Running(_) = self.step {
            let patience = self.empty_time.filter(|_| count == 0);
            self.step = Step::Running(patience.map(|time| now.saturating_add(time)));
        }
    }

    /// Starts to drain, or brings the end of the draining forward.
    pub fn drain_until(&mut self, until: Duration) {
        match self.step {
            Step::Running(_) => self.step = Step::Draining(until),
            Step::Draining(earlier) => self.step = Step::Draining(until.min(earlier)),
            Step::Closing(_) => {}
        }
    }

    /// How much longer it may drain, or `None` if it is not draining.
    pub fn drain_time_left(&self, now: Duration) -> Option<Duration> {
        if let Step::Draining(until) = self.step { Some(until.saturating_sub(now)) } else { None }
    }

    /// Makes the draining wait for standing rooms alone.
    pub fn abandon_matches(&mut self) {
        self.waits_for_matches = false;
    }

    /// Goes on to closing if it is time to, and returns whether it was.
    pub fn begin_closing(
        &mut self,
        now: Duration,
        has_matches: bool,
        has_rooms_to_store: bool,
    ) -> bool {
        let must_wait = (has_matches && self.waits_for_matches) || has_rooms_to_store;
        match self.step {
            Step::Running(Some(until)) if now >= until => {
                log::info!("stopping: no player came back")
            }
            Step::Draining(until) if now >= until || !must_wait => {}
            _ => return false,
        }
        self.step = Step::Closing(now.saturating_add(FAREWELL_TIME));
        true
    }

    pub fn has_stopped(&self, now: Duration, connections: usize) -> bool {
        matches!(self.step, Step::Closing(until) if connections == 0 || now >= until)
    }

    /// When the present step ends at the latest.
    pub fn deadline(&self) -> Option<Duration> {
        match self.step {
            Step::Running(until) => until,
            Step::Draining(until) | Step::Closing(until) => Some(until),
        }
    }
}
