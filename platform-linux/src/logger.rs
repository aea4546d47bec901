//! Log lines on standard error. Logging never allocates, and on Linux it drops a line rather than block.

use std::fmt::Write as _;
use std::io::{Write as _, stderr};
use std::sync::atomic::{AtomicU32, Ordering};

use log::{Level, LevelFilter, Log, Metadata, Record};

/// A pipe that is writable at all takes a line of this length without blocking.
const MAX_LINE_BYTES: usize = 1024;

static LOST_LINES: AtomicU32 = AtomicU32::new(0);

struct Stderr;

impl Log for Stderr {
    fn enabled(&self, _: &Metadata) -> bool {
        true
    }

    fn log(&self, record: &Record) {
        if would_block() {
            LOST_LINES.fetch_add(1, Ordering::Relaxed);
            return;
        }
        let label = match record.level() {
            Level::Error => "error: ",
            Level::Warn => "warning: ",
            _ => "",
        };
        // The line is built first, so that it takes one write. A line that is too long is cut.
        let mut line = heapless::Vec::<u8, MAX_LINE_BYTES>::new();
        if let lost @ 1.. = LOST_LINES.swap(0, Ordering::Relaxed) {
            let _ = writeln!(line, "warning: {lost} lines were lost while the log was not read");
        }
        let _ = write!(line, "{label}{}", record.args());
        line.truncate(MAX_LINE_BYTES - 1);
        line.extend(*b"\n");
        // Losing the log is no reason to stop the game.
        let _ = stderr().write_all(&line);
    }

    fn flush(&self) {}
}

#[cfg(target_os = "linux")]
fn would_block() -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    poll(&mut [PollFd::new(&stderr(), PollFlags::OUT)], Some(&Timespec::default())) == Ok(0)
}

#[cfg(not(target_os = "linux"))]
fn would_block() -> bool {
    false
}

/// Sends the [`log`] crate's lines to standard error, unless a logger is set already.
pub fn log_to_stderr() {
    if log::set_logger(&Stderr).is_ok() {
        log::set_max_level(LevelFilter::Info);
    }
}
