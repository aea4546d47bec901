//! The log, rationed so that a flood of connections is not a flood of lines.

use core::fmt::Arguments;
use core::time::Duration;

use log::Level;

const PERIOD: Duration = Duration::from_secs(30);
/// For each level, so that a rush of joins hides no refusal.
const LINES_PER_PERIOD: u32 = 100;

#[derive(Default)]
pub(crate) struct Journal {
    period_end: Option<Duration>,
    notes: u32,
    warnings: u32,
}

impl Journal {
    pub fn info(&mut self, now: Duration, line: Arguments) {
        self.write(now, Level::Info, line);
    }

    pub fn warn(&mut self, now: Duration, line: Arguments) {
        self.write(now, Level::Warn, line);
    }

    pub fn write(&mut self, now: Duration, level: Level, line: Arguments) {
        self.period_end.get_or_insert(now.saturating_add(PERIOD));
        let count = if level == Level::Info { &mut self.notes } else { &mut self.warnings };
        *count = count.saturating_add(1);
        if *count <= LINES_PER_PERIOD {
            log::log!(level, "{line}");
        } else if *count == LINES_PER_PERIOD + 1 {
            log::log!(level, "too many lines like the last: counting them instead, for a while");
        }
    }

    /// Only a period that left lines out has anything to do at its end.
    pub fn deadline(&self) -> Option<Duration> {
        self.period_end.filter(|_| self.notes.max(self.warnings) > LINES_PER_PERIOD)
    }

    pub fn handle_time(&mut self, now: Duration) {
        if self.period_end.is_none_or(|end| now < end) {
            return;
        }
        if self.deadline().is_some() {
            let notes = self.notes.saturating_sub(LINES_PER_PERIOD);
            let warnings = self.warnings.saturating_sub(LINES_PER_PERIOD);
            log::warn!("left out of the log: {notes} joins and leaves, {warnings} refusals");
        }
        *self = Self::default();
    }
}
