//! The one table of error codes: why something is refused, closed or left.

use core::fmt;

macro_rules! reasons {
    ($($name:ident $code:literal $sentence:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Reason {
            $($name,)*
        }

        impl Reason {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            /// Programs act on this code, so it never changes.
            pub fn code(self) -> &'static str {
                match self {
                    $(Self::$name => $code,)*
                }
            }

            /// People read this sentence, in a client or in the log.
            pub fn sentence(self) -> &'static str {
                match self {
                    $(Self::$name => $sentence,)*
                }
            }
        }
    };
}

reasons! {
    Disconnected "disconnected" "The connection ended.",
    Silent "timeout" "Pings went unanswered.",
    Stalled "stalled" "The player stopped reading, or fell behind.",
    Replaced "replaced" "Another connection took over this session.",

    Quit "quit" "The player quit.",
    ServerFull "server_full" "The relay is full.",
    Overloaded "overloaded" "The relay is short of memory.",
    HandshakeTimeout "handshake_timeout" "The handshake was not finished in time.",
    UnsupportedProtocol "unsupported_protocol" "The relay does not speak this protocol version.",
    ResumeFailed "resume_failed" "The session has expired, missed more than the relay keeps, or ended with a restart.",
    BadFrame "bad_frame" "A frame was not of this port's protocol.",
    BadWebSocket "bad_websocket" "A WebSocket frame was text, or was malformed.",
    OutOfOrder "out_of_order" "A frame came out of order.",
    TooLarge "too_large" "A frame was over the size limit.",
    Backlog "too_slow" "The player fell too far behind in reading.",
    TooFast "too_fast" "The player sent more than the relay's rate limit allows.",
    TooManyConnections "too_many_connections" "Too many players are connected from this address.",
    Stopping "stopping" "The relay is stopping.",
    TicketRequired "ticket_required" "This relay needs a ticket.",
    BadTicket "bad_ticket" "The ticket is not a JWT, or a claim is missing or of the wrong type.",
    TicketAlgorithm "ticket_algorithm" "The ticket is not signed with HS256.",
    TicketSignature "ticket_signature" "The ticket was altered, or signed with another key.",
    TicketExpired "ticket_expired" "The ticket has expired.",
    TicketEarly "ticket_early" "The ticket is not valid yet.",
    TicketWrongGame "ticket_wrong_game" "The ticket is for another game.",
    TicketWrongRelay "ticket_wrong_relay" "The ticket is for another relay.",
    LoggedInElsewhere "logged_in_elsewhere" "The same account has connected from elsewhere.",
    Removed "removed" "The relay's operator removed the player.",
    Banned "banned" "The relay's operator has banned the player.",

    BadJson "bad_json" "The body is not a JSON object in UTF-8, or is nested too deeply.",
    BadField "bad_field" "A field is missing, or is of the wrong type or range.",
    TooLong "too_long" "A field is too long.",
    UnknownRequest "unknown_request" "There is no request of this type.",
    RoomNotFound "room_not_found" "There is no such room.",
    VersionMismatch "version_mismatch" "The room is running another version of the game.",
    WrongPassword "wrong_password" "The password is wrong or missing.",
    TooManyAttempts "too_many_attempts" "Too many wrong codes or passwords; wait a moment.",
    Barred "barred" "The host has barred this player from the room.",
    RoomLocked "room_locked" "The room is locked.",
    RoomStarted "room_started" "The match has already started.",
    RoomFull "room_full" "The room is full.",
    AlreadyInRoom "already_in_room" "The player is in a room already, and must leave it first.",
    NotInRoom "not_in_room" "The player is not in a room.",
    NotHost "not_host" "Only the host may do this.",
    PlayerNotFound "player_not_found" "There is no such other player.",
    NotAllReady "not_all_ready" "Not every player is ready.",
    WrongStatus "wrong_status" "Only a waiting match can start, and only a started one finish.",
    StateFull "state_full" "There is no room for more State.",
    TooManyBars "too_many_bars" "The room cannot bar any more players.",
    TooManyRooms "too_many_rooms" "Too many rooms were opened from this address; wait a moment.",
    TicketWrongRoom "ticket_wrong_room" "The ticket is for another room.",
    NotOperator "not_operator" "Only an operator may do this.",
    TooManyBans "too_many_bans" "The relay cannot hold any more bans.",
    BadPosition "bad_position" "The position is missing, is not a finite number, or is too far out.",
    NameTaken "name_taken" "Another room has this name or code, or its host is connected.",
    BadName "bad_name" "The name of a standing or dedicated room must start with @.",
    NotAPlayer "not_a_player" "A dedicated host is not a player, and cannot do this.",
    NotGuarded "not_guarded" "Only a guarded room has private State.",
    Refused "refused" "The game's rules keep the player out of this room.",
    Spectating "spectating" "A spectator cannot do this.",
    SpectatorsFull "spectators_full" "The room has all the spectators that it takes.",
    NoServer "no_server" "No server runs this mode now.",
    ServersFull "servers_full" "Every server of this mode has all the matches that it takes.",
    ServerSilent "server_silent" "The match's server did not answer in time.",
    Entering "entering" "The player is waiting for a match's server to admit it.",
    ModeRequired "mode_required" "Players cannot open rooms here. Name one of the game's modes.",
    ServerOnly "server_only" "Only the game's server opens matches of this mode.",
    NotAMatch "not_a_match" "Only a match that a server runs can do this.",

    Left "left" "The player left the room.",
    Kicked "kicked" "The host removed the player from the room.",
    HostLeft "host_left" "The room ended when its host left.",
    Teleported "teleported" "The player went to another room.",
    RoomClosed "room_closed" "The relay's operator closed the room.",
    MatchEnded "match_ended" "The match is over.",
    MatchFailed "match_failed" "The match's server had an error.",
    Expired "expired" "The player did not come back in time.",

    // These reach no native client, only the log.
    ForgedId "forged_id" "A frame did not carry its sender's own id.",
    Tls "tls" "This port has no TLS: use ws:// or http://, or give the relay a certificate.",
    BadHttp "bad_http" "An HTTP request was malformed or too long.",
    Origin "origin" "A page of a site that is not allowed tried to connect.",
    Served "served" "The HTTP request was answered.",
}

impl Reason {
    /// Whether the relay acted against the peer's will, rather than at its word or the network's.
    pub fn is_refusal(self) -> bool {
        use Reason::*;
        !matches!(
            self,
            Disconnected
                | Silent
                | Replaced
                | Quit
                | Left
                | Teleported
                | Expired
                | HostLeft
                | MatchEnded
                | Stopping
                | Served
        )
    }

    /// Whether a native player whose connection ends this way may resume.
    pub fn holds_seat(self) -> bool {
        matches!(self, Self::Disconnected | Self::Silent | Self::Stalled | Self::Replaced)
    }

    /// Whether waiting output is the trouble, so that there is no point in trying to send it.
    pub fn discards_output(self) -> bool {
        matches!(self, Self::Overloaded | Self::Stalled)
    }

    pub fn about(self, field: &'static str) -> Refusal {
        Refusal { reason: self, field: Some(field), message: "" }
    }
}

/// A reason, and the field of a request that it is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub reason: Reason,
    pub field: Option<&'static str>,
    /// This replaces the reason's own sentence, unless it is empty.
    pub message: &'static str,
}

impl From<Reason> for Refusal {
    fn from(reason: Reason) -> Self {
        Self { reason, field: None, message: "" }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sentence = self.reason.sentence();
        match self.field {
            Some(field) => write!(f, "{}: {field}.", sentence.trim_end_matches('.')),
            None => f.write_str(sentence),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::format;

    use super::Reason;

    #[test]
    fn the_manual_lists_every_code_that_a_client_can_get() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/reference/errors.md");
        let manual = std::fs::read_to_string(path).unwrap();
        let (codes, _) = manual.split_once("## Only from a hub").unwrap();
        for reason in Reason::ALL.iter().take_while(|&&reason| reason != Reason::ForgedId) {
            assert!(codes.contains(&format!("`{}`", reason.code())), "{reason:?}");
        }
    }
}
