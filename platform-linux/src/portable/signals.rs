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
    /// SIGHUP on Linux: read the keys again. On macOS it ends the process, as when its terminal closes.
    Reload,
}

/// While there is one, a signal no longer ends the process.
pub struct Signals {
    #[cfg(unix)]
    stops: (unix::Signal, unix::Signal),
    #[cfg(windows)]
    stops: (windows::CtrlC, windows::CtrlBreak),
    #[cfg(target_os = "linux")]
    hang_ups: unix::Signal,
}

impl Signals {
    /// Call this inside a tokio runtime.
    pub fn take() -> io::Result<Self> {
        Ok(Self {
            #[cfg(unix)]
            stops: (unix::signal(SignalKind::interrupt())?, unix::signal(SignalKind::terminate())?),
            #[cfg(windows)]
            stops: (windows::ctrl_c()?, windows::ctrl_break()?),
            #[cfg(target_os = "linux")]
            hang_ups: unix::signal(SignalKind::hangup())?,
        })
    }

    /// Waits for the next signal.
    pub async fn recv(&mut self) -> Signal {
        #[cfg(target_os = "linux")]
        let hang_up = self.hang_ups.recv();
        #[cfg(not(target_os = "linux"))]
        let hang_up = std::future::pending::<()>();
        tokio::select! {
            _ = self.stops.0.recv() => Signal::Interrupt,
            _ = self.stops.1.recv() => Signal::Terminate,
            _ = hang_up => Signal::Reload,
        }
    }
}
