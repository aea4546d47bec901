//! Log lines on standard error, with no allocation.

use std::fmt::Write as _;
use std::io::Write as _;

use log::{Level, LevelFilter, Log, Metadata, Record};

const MAX_LINE_BYTES: usize = 1024;

struct Stderr;

impl Log for Stderr {
    fn enabled(&self, _: &Metadata) -> bool {
        true
    }

    fn log(&self, record: &Record) {
        let label = match record.level() {
            Level::Error => "error: ",
            Level::Warn => "warning: ",
            _ => "",
        };
        // Put together first, so that a line is one write. One that is too long is cut.
        let mut line = heapless::Vec::<u8, MAX_LINE_BYTES>::new();
        let _ = write!(line, "{label}{}", record.args());
        line.truncate(MAX_LINE_BYTES - 1);
        line.extend(*b"\n");
        // Losing the log is no reason to stop the game.
        let _ = std::io::stderr().write_all(&line);
    }

    fn flush(&self) {}
}

/// Sends the [`log`] crate's lines to standard error, unless a logger is set already.
pub fn log_to_stderr() {
    if log::set_logger(&Stderr).is_ok() {
        log::set_max_level(LevelFilter::Info);
    }
}
