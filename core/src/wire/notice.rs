//! The one table of the JSON messages that the relay sends.

use core::fmt::{self, Display, Write};
use core::time::Duration;

use heapless::{Vec, VecView};

use super::datagram::Keys;
use super::json::{OrNull, Quoted};
use super::native::{HEADER_BYTES, Header, Kind, MAX_JSON_BYTES, VERSION};
use super::operator::{PlayerReport, RoomReport};
use super::properties::{MAX_PROPERTY_BYTES, Properties};
use super::request::{MAX_LONG_TEXT_BYTES, MAX_ROOM_PLAYERS, MAX_TEXT_BYTES};
use super::tokens::{Code, Token};
use crate::limits::Limits;
use crate::reason::{Reason, Refusal};

/// The largest notice fits: an operator's report of a match with all its properties, fully escaped.
pub(crate) type NoticeFrame = Vec<u8, 2816>;
/// A `close` fits, with every byte of its message escaped.
pub(crate) type CloseFrame = Vec<u8, { 6 * MAX_LONG_TEXT_BYTES + 128 }>;

pub(crate) enum Notice<'n> {
    Welcome(Welcome<'n>),
    /// If the message is empty, the reason's own sentence is sent.
    Close(Refusal, &'n str),
    Ok {
        next: Option<u64>,
    },
    Error(Refusal),
    /// A player is kept out, in these words. If they are empty, the reason's own sentence is sent.
    Refused(Reason, &'n str),
    /// A match's server has kept a player out. Another match may not, so a quick match can pass over this one.
    RefusedBy(Code, &'n str),
    Listing(&'n dyn fmt::Display),
    Entered {
        me: u32,
        host: u32,
        room: &'n RoomFields<'n>,
    },
    Synced,
    Left {
        reason: Reason,
        message: &'n str,
    },
    Join(&'n PlayerFields<'n>),
    Player(&'n PlayerFields<'n>),
    Applicant(&'n PlayerFields<'n>),
    Away(u32),
    Back(u32),
    Leave(u32, Reason),
    Host(u32),
    HostLost,
    Room(&'n RoomFields<'n>),
    Start {
        at_ms: u64,
    },
    Finish,
    View {
        subject: Subject,
        is_in: bool,
    },
    Announcement(&'n str),
    Stopping {
        at_ms: u64,
    },
    OpRoom(&'n RoomReport<'n>),
    OpPlayer(&'n PlayerReport<'n>),
    OpMatch {
        number: u64,
        code: Code,
        mode: &'n str,
    },
    OpRoomGone(u64),
    OpPlayerGone(u64),
    OpUsage {
        state_bytes: usize,
        max_state_bytes: usize,
    },
}

pub(crate) struct Welcome<'n> {
    pub token: Token,
    pub resumed: bool,
    pub in_room: bool,
    pub received: u32,
    /// If a resume could not replay all that was missed, the count that the client goes on from.
    pub skip_to: Option<u32>,
    pub account: Option<&'n str>,
    pub is_operator: bool,
    pub takes_private_state: bool,
    pub path: Option<PathOffer>,
    pub limits: &'n Limits,
    pub hold_time: Duration,
    pub max_frame_bytes: usize,
}

#[derive(Clone, Copy)]
pub(crate) enum Subject {
    Player(u32),
    Key(u16),
}

pub(crate) struct PathOffer {
    pub id: u32,
    pub keys: Keys,
    pub port: Option<u16>,
    pub certificate_hash: Option<[u8; 32]>,
}

pub(crate) struct PlayerFields<'n> {
    pub id: u32,
    pub name: &'n str,
    pub account: Option<&'n str>,
    /// It is empty if the ticket gave none, or the reader may not know it.
    pub account_name: Vec<u8, MAX_TEXT_BYTES>,
    pub is_spectator: bool,
    pub team: u8,
    pub ready: bool,
    pub away: bool,
    pub properties: Properties,
}

pub(crate) struct RoomFields<'n> {
    pub code: Code,
    pub name: &'n str,
    pub mode: Option<&'n str>,
    pub player_count: usize,
    pub spectator_count: usize,
    pub started_at_ms: Option<u64>,
    pub tick_phase_us: Option<u32>,
    pub has_password: bool,
    pub host_away: bool,
    pub settings: Settings,
    pub properties: Properties,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Settings {
    pub max_players: u16,
    pub max_spectators: u16,
    pub private: bool,
    pub locked: bool,
    pub join_after_start: bool,
    pub host_migration: bool,
    pub host_grace_ms: u32,
    pub cell_size: Option<u32>,
    pub tick_rate: Option<u8>,
    pub standing: bool,
    pub dedicated: bool,
    pub host_only: bool,
    pub guarded: bool,
}

impl Settings {
    /// How many players and spectators the room can have.
    pub fn max_members(&self) -> u16 {
        self.max_players + self.max_spectators
    }
}

impl Notice<'_> {
    /// Fills an empty `frame`. The notice is part of the answer to `request`, unless that is 0.
    pub fn write(&self, request: u16, frame: &mut VecView<u8>) {
        frame.extend([0; HEADER_BYTES]);
        let fits = write!(frame, r#"{{"type":{self}}}"#).is_ok();
        assert!(fits, "the limits on text and properties bound a notice");
        let of_session = matches!(self, Self::Welcome(_) | Self::Synced | Self::Close(..));
        let kind = if of_session { Kind::Session } else { Kind::Control };
        Header::new(kind, request, 0).write(frame);
    }
}

/// Writes the type, and the fields after it.
impl fmt::Display for Notice<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Welcome(welcome) => write!(f, r#""welcome",{welcome}"#),
            Self::Close(refusal, message) => write_refusal(f, "close", *refusal, message),
            Self::Ok { next: None } => write!(f, r#""ok""#),
            Self::Ok { next: Some(next) } => write!(f, r#""ok","next":{next}"#),
            Self::Error(refusal) => write_refusal(f, "error", *refusal, refusal.message),
            Self::Refused(reason, text) => write_refusal(f, "error", (*reason).into(), text),
            Self::RefusedBy(room, text) => {
                write_refusal(f, "error", Reason::Refused.into(), text)?;
                write!(f, r#","room":"{room}""#)
            }
            Self::Listing(room) => write!(f, r#""listing",{room}"#),
            Self::Entered { me, host, room } => {
                write!(f, r#""entered","me":{me},"host":{host},{room}"#)
            }
            Self::Synced => write!(f, r#""synced""#),
            Self::Left { reason, message } => write_refusal(f, "left", (*reason).into(), message),
            Self::Join(player) => write!(f, r#""join",{player}"#),
            Self::Player(player) => write!(f, r#""player",{player}"#),
            Self::Applicant(player) => write!(f, r#""applicant",{player}"#),
            Self::Away(id) => write!(f, r#""away","id":{id}"#),
            Self::Back(id) => write!(f, r#""back","id":{id}"#),
            Self::Leave(id, reason) => write!(f, r#""leave","id":{id},"code":"{}""#, reason.code()),
            Self::Host(id) => write!(f, r#""host","id":{id}"#),
            Self::HostLost => write!(f, r#""host_lost""#),
            Self::Room(room) => write!(f, r#""room",{room}"#),
            Self::Start { at_ms } => write!(f, r#""start","startedAt":{at_ms}"#),
            Self::Finish => write!(f, r#""finish""#),
            Self::View { subject, is_in } => {
                f.write_str(if *is_in { r#""in_view""# } else { r#""out_of_view""# })?;
                match subject {
                    Subject::Player(id) => write!(f, r#","id":{id}"#),
                    Subject::Key(key) => write!(f, r#","key":{key}"#),
                }
            }
            Self::Announcement(text) => write!(f, r#""announcement","text":{}"#, Quoted(text)),
            Self::Stopping { at_ms } => write!(f, r#""stopping","stopsAt":{at_ms}"#),
            Self::OpRoom(room) => write!(f, r#""op_room",{room}"#),
            Self::OpPlayer(player) => write!(f, r#""op_player",{player}"#),
            Self::OpMatch { number, code, mode } => {
                write!(f, r#""op_match","number":{number},"code":"{code}","mode":{}"#, Quoted(mode))
            }
            Self::OpRoomGone(number) => write!(f, r#""op_room_gone","number":{number}"#),
            Self::OpPlayerGone(number) => write!(f, r#""op_player_gone","number":{number}"#),
            Self::OpUsage { state_bytes, max_state_bytes } => write!(
                f,
                r#""op_usage","stateBytes":{state_bytes},"maxStateBytes":{max_state_bytes}"#
            ),
        }
    }
}

fn write_account(f: &mut fmt::Formatter<'_>, account: Option<&str>) -> fmt::Result {
    account.map_or(Ok(()), |account| write!(f, r#""account":{},"#, Quoted(account)))
}

fn write_refusal(
    f: &mut fmt::Formatter<'_>,
    kind: &str,
    refusal: Refusal,
    message: &str,
) -> fmt::Result {
    write!(f, r#""{kind}","code":"{}","message":"#, refusal.reason.code())?;
    match message {
        "" => write!(f, r#""{refusal}""#)?,
        _ => Quoted(message).fmt(f)?,
    }
    refusal.field.map_or(Ok(()), |field| write!(f, r#","field":"{field}""#))
}

impl fmt::Display for Welcome<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { token, resumed, in_room, received, path, limits, max_frame_bytes, .. } = self;
        write!(f, r#""protocol":{VERSION},"token":"{token}","resumed":{resumed},"#)?;
        write_account(f, self.account)?;
        if self.is_operator {
            f.write_str(r#""operator":true,"#)?;
        }
        if self.takes_private_state {
            f.write_str(r#""privateState":true,"#)?;
        }
        if let Some(count) = self.skip_to {
            write!(f, r#""skipTo":{count},"#)?;
        }
        if let Some(offer) = path {
            write!(f, "{offer},")?;
        }
        write!(
            f,
            r#""inRoom":{in_room},"received":{received},"hostRates":true,"matches":true,"ticks":true,"limits":{{"#
        )?;
        let body_bytes = max_frame_bytes - HEADER_BYTES;
        for (name, limit) in [
            ("bodyBytes", body_bytes),
            ("controlBytes", MAX_JSON_BYTES.min(body_bytes)),
            ("textBytes", MAX_TEXT_BYTES),
            ("propertyBytes", MAX_PROPERTY_BYTES),
            ("roomPlayers", MAX_ROOM_PLAYERS.into()),
            ("playerStateBytes", limits.player_state_bytes),
            ("roomStateBytes", limits.room_state_bytes),
            ("backlogBytes", limits.backlog_bytes),
            ("messagesPerSecond", limits.messages_per_second),
            ("bytesPerSecond", limits.bytes_per_second),
        ] {
            write!(f, r#""{name}":{limit},"#)?;
        }
        write!(f, r#""holdMs":{}}}"#, self.hold_time.as_millis() as u64)
    }
}

impl fmt::Display for PathOffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, keys, port, certificate_hash } = self;
        write!(f, r#""{}":{{"id":{id}"#, keys.kind.field())?;
        write_hex(f, "key", &keys.key)?;
        keys.cipher_key().map_or(Ok(()), |key| write_hex(f, "cipherKey", &key))?;
        certificate_hash.map_or(Ok(()), |hash| write_hex(f, "certificateHash", &hash))?;
        port.map_or(Ok(()), |port| write!(f, r#","port":{port}"#))?;
        f.write_char('}')
    }
}

fn write_hex(f: &mut fmt::Formatter<'_>, name: &str, bytes: &[u8]) -> fmt::Result {
    write!(f, r#","{name}":""#)?;
    bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
    f.write_char('"')
}

impl fmt::Display for PlayerFields<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, name, account, team, ready, away, properties, .. } = self;
        write!(f, r#""id":{id},"name":{},"team":{team},"#, Quoted(name))?;
        write_account(f, *account)?;
        if let Some(name) = str::from_utf8(&self.account_name).ok().filter(|it| !it.is_empty()) {
            write!(f, r#""accountName":{},"#, Quoted(name))?;
        }
        f.write_str(if self.is_spectator { r#""spectator":true,"# } else { "" })?;
        // The flags are padded, so that changing a flag never needs more memory and cannot fail.
        write!(f, r#""ready":{ready:5},"away":{away:5},"properties":{properties}"#)
    }
}

impl fmt::Display for RoomFields<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            code,
            name,
            player_count,
            started_at_ms,
            has_password,
            settings,
            properties,
            ..
        } = self;
        write!(f, r#""code":"{code}","name":{},"playerCount":{player_count},"#, Quoted(name))?;
        self.mode.map_or(Ok(()), |mode| write!(f, r#""mode":{},"#, Quoted(mode)))?;
        if settings.max_spectators > 0 {
            let (count, most) = (self.spectator_count, settings.max_spectators);
            write!(f, r#""spectatorCount":{count},"maxSpectators":{most},"#)?;
        }
        if let Some((rate, phase_us)) = settings.tick_rate.zip(self.tick_phase_us) {
            write!(f, r#""tickRate":{rate},"tickPhaseUs":{phase_us},"#)?;
        }
        match started_at_ms {
            Some(at_ms) => write!(f, r#""status":"started","startedAt":{at_ms},"#)?,
            None => f.write_str(r#""status":"waiting","startedAt":null,"#)?,
        }
        for (name, flag) in [
            ("hasPassword", *has_password),
            ("private", settings.private),
            ("locked", settings.locked),
            ("joinAfterStart", settings.join_after_start),
            ("hostMigration", settings.host_migration),
            ("standing", settings.standing),
            ("dedicated", settings.dedicated),
            ("hostOnly", settings.host_only),
            ("guarded", settings.guarded),
            ("hostAway", self.host_away),
        ] {
            write!(f, r#""{name}":{flag},"#)?;
        }
        let Settings { max_players, host_grace_ms, .. } = settings;
        write!(f, r#""maxPlayers":{max_players},"hostGraceMs":{host_grace_ms},"#)?;
        write!(f, r#""cellSize":{},"properties":{properties}"#, OrNull(settings.cell_size))
    }
}
