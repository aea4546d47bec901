//! Why a connection is refused or closed.

use core::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    Quit,
    Disconnected,
    ServerFull,
    Overloaded,
    HandshakeTimeout,
    UnknownFrame,
    OutOfOrder,
    TooLarge,
    ForgedId,
    Backlog,
    Stalled,
}

impl Reason {
    /// Whether the relay ended the connection against the peer's will.
    pub fn is_refusal(self) -> bool {
        !matches!(self, Self::Quit | Self::Disconnected)
    }

    /// Whether waiting output is the trouble, so that there is no point in trying to send it.
    pub fn discards_output(self) -> bool {
        matches!(self, Self::Overloaded | Self::Backlog | Self::Stalled)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Quit => "quit",
            Self::Disconnected => "disconnected",
            Self::ServerFull => "the relay is full",
            Self::Overloaded => "the relay's memory pool is running out",
            Self::HandshakeTimeout => "the handshake was not finished in time",
            Self::UnknownFrame => "sent a frame that is not of this port's protocol",
            Self::OutOfOrder => "sent a frame out of order",
            Self::TooLarge => "sent a frame over the size limit",
            Self::ForgedId => "sent a frame without its own id",
            Self::Backlog => "fell too far behind in reading",
            Self::Stalled => "stopped reading",
        })
    }
}
