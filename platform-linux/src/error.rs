use std::io::ErrorKind;
use std::net::SocketAddr;
use std::{fmt, io};

/// Why the relay did not start, or stopped. A failure shows as one line, with the cure if there is one.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The command line asked for this text, such as the help or a ticket, instead of a relay.
    Info(String),
    /// The command line is wrong.
    Usage(String),
    /// Something that it needs cannot be had, such as a port or the key file.
    Failed(String),
}

impl Error {
    /// Makes the error for a system call that had no reason to fail.
    pub(crate) fn system(error: impl Into<io::Error>) -> Self {
        Self::Failed(format!("a system call failed: {}", error.into()))
    }

    pub(crate) fn cannot_listen(address: SocketAddr, error: io::Error) -> Self {
        let cause: &dyn fmt::Display = match error.kind() {
            ErrorKind::AddrInUse => {
                &"the port is in use; stop the program that has it, or name another port"
            }
            // Hyper-V and WSL reserve ranges of ports, which change at each boot.
            ErrorKind::PermissionDenied if cfg!(windows) => {
                &"Windows has reserved the port; name another"
            }
            ErrorKind::PermissionDenied => {
                &"permission denied; name a port above 1023, or grant CAP_NET_BIND_SERVICE"
            }
            ErrorKind::AddrNotAvailable => {
                &"this machine has no such address; name one that it has, or a port alone"
            }
            _ => &error,
        };
        Self::Failed(format!("cannot listen on {address}: {cause}"))
    }

    pub(crate) fn cannot_take_udp(address: SocketAddr, error: io::Error) -> Self {
        Self::Failed(format!(
            "cannot take UDP on {address}: {error}; name another port, or pass --no-udp"
        ))
    }

    /// Makes the error for a library's call that had no reason to fail.
    #[cfg(all(target_os = "linux", feature = "tls"))]
    pub(crate) fn unexpected(error: impl fmt::Display) -> Self {
        Self::Failed(format!("cannot set up TLS: {error}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Info(text) | Self::Failed(text) => f.write_str(text),
            Self::Usage(problem) => write!(f, "{problem}; see roomlet --help"),
        }
    }
}

impl std::error::Error for Error {}
