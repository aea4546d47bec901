//! Ctrl-C, and the signals of Unix.

use std::io;

#[cfg(unix)]
use tokio::signal::unix::{self, SignalKind};
#[cfg(windows)]
use tokio::signal::windows;

/// What the process has been asked to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Signal {
    /// Ctrl-C: stop at once.
    Interrupt,
    /// SIGTERM, or Ctrl-Break on Windows: stop once the rooms have ended.
    Terminate,
    /// SIGHUP: read the keys again.
    Reload,
}

/// While there is one, a signal no longer ends the process.
pub struct Signals {
    #[cfg(unix)]
    streams: (unix::Signal, unix::Signal, unix::Signal),
    #[cfg(windows)]
    streams: (windows::CtrlC, windows::CtrlBreak),
}

impl Signals {
    /// Call this inside a tokio runtime.
    pub fn take() -> io::Result<Self> {
        #[cfg(unix)]
        let streams = (
            unix::signal(SignalKind::interrupt())?,
            unix::signal(SignalKind::terminate())?,
            unix::signal(SignalKind::hangup())?,
        );
        #[cfg(windows)]
        let streams = (windows::ctrl_c()?, windows::ctrl_break()?);
        Ok(Self { streams })
    }

    /// Waits for the next signal.
    pub async fn recv(&mut self) -> Signal {
        #[cfg(unix)]
        let hang_up = self.streams.2.recv();
        #[cfg(windows)]
        let hang_up = std::future::pending::<()>();
        tokio::select! {
            _ = self.streams.0.recv() => Signal::Interrupt,
            _ = self.streams.1.recv() => Signal::Terminate,
            _ = hang_up => Signal::Reload,
        }
    }
}
