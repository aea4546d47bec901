//! The operator's requests, and the rooms and players as it sees them.

use core::fmt;
use core::net::IpAddr;

use super::fields::{Fields, not_empty};
use super::json::{Json, OrNull, Quoted};
use super::notice::{RoomFields, Settings};
use super::position::{Position, Rounded};
use super::request::{LongText, RoomChanges, RoomOptions, Text, USUAL_MAX_PLAYERS};
use super::tokens::Code;
use crate::reason::{Reason, Refusal};

const USUAL_HOST_GRACE_MS: u32 = 5000;

pub(crate) enum OperatorRequest {
    Watch,
    Usage,
    Rooms { after: usize },
    Players { after: usize },
    Kick(Removal),
    Ban(Ban),
    Unban(BanTarget),
    Close { room: u64, reason: LongText },
    Announce { text: LongText, game: Option<Text>, room: Option<u64> },
    Host(Plan),
    Open(Opening),
    Update { room: u64, changes: RoomChanges },
    Export { room: u64 },
    Restore { room: u64 },
    Serve { plan: Plan, is_server_only: bool },
    Capacity { max_matches: u32, other_matches: u32 },
    HostMatch(Option<Code>),
}

pub(crate) struct Removal {
    pub player: u64,
    pub code: Reason,
    pub reason: LongText,
}

pub(crate) struct Ban {
    pub target: BanTarget,
    pub reason: LongText,
    pub seconds: Option<u32>,
}

/// The game and the version are the operator's own, unless they are given.
pub(crate) struct Opening {
    pub plan: Plan,
    pub game: Option<Text>,
    pub version: Option<Text>,
    /// Whether a hub asks on a player's behalf.
    pub is_for_player: bool,
}

/// A room to open, with what only an operator or Rules may ask for.
#[derive(Default)]
pub(crate) struct Plan {
    pub name: Text,
    pub code: Option<Code>,
    pub standing: bool,
    pub dedicated: bool,
    pub host_only: bool,
    pub guarded: bool,
    pub options: RoomOptions,
}

/// Whom a ban is for. At least one of the fields is given.
pub(crate) struct BanTarget {
    pub account: Option<Text>,
    pub address: Option<IpAddr>,
    pub device: Option<u64>,
}

impl OperatorRequest {
    #[inline(never)]
    pub(super) fn parse(kind: &str, fields: &Fields) -> Result<Self, Refusal> {
        let after = || fields.count("after").map(|after| after.unwrap_or(0) as usize);
        let reason = || fields.text("reason").map(Option::unwrap_or_default);
        let room = || fields.required("room", Fields::serial);
        Ok(match kind {
            "op_watch" => Self::Watch,
            "op_usage" => Self::Usage,
            "op_rooms" => Self::Rooms { after: after()? },
            "op_players" => Self::Players { after: after()? },
            "op_kick" => Self::Kick(Removal {
                player: fields.required("player", Fields::serial)?,
                code: fields.read("code", kick_code)?.unwrap_or(Reason::Removed),
                reason: reason()?,
            }),
            "op_ban" => Self::Ban(Ban {
                target: BanTarget::parse(fields)?,
                reason: reason()?,
                seconds: fields.ban_seconds()?,
            }),
            "op_unban" => Self::Unban(BanTarget::parse(fields)?),
            "op_close" => Self::Close { room: room()?, reason: reason()? },
            "op_announce" => Self::Announce {
                text: fields.required("text", Fields::text)?,
                game: fields.text("game")?,
                room: fields.serial("room")?,
            },
            "op_host" => Self::Host(Plan::parse(fields.without_mode()?, true)?),
            "op_open" => Self::Open(Opening {
                plan: Plan::parse(fields, fields.flag("dedicated")?.unwrap_or(false))?,
                game: fields.text("game")?.map(not_empty("game")).transpose()?,
                version: fields.text("version")?,
                is_for_player: fields.flag("forPlayer")?.unwrap_or(false),
            }),
            "op_update" => Self::Update { room: room()?, changes: fields.room_changes()? },
            "op_export" => Self::Export { room: room()? },
            "op_restore" => Self::Restore { room: room()? },
            "op_serve" => Self::Serve {
                plan: Plan::parse_mode(fields)?,
                is_server_only: fields.flag("serverOnly")?.unwrap_or(false),
            },
            "op_capacity" => Self::Capacity {
                max_matches: fields.required("maxMatches", Fields::count)?,
                other_matches: fields.count("otherMatches")?.unwrap_or(0),
            },
            "op_host_match" => Self::HostMatch(fields.code()?),
            _ => return Err(Reason::UnknownRequest.into()),
        })
    }
}

impl Fields<'_> {
    /// A ban with no `seconds` never ends, so a field that may be a slip for it is refused.
    fn ban_seconds(&self) -> Result<Option<u32>, Refusal> {
        const KNOWN: [&str; 6] = ["type", "account", "address", "device", "reason", "seconds"];
        let seconds = self.number("seconds", 1..=u32::MAX)?;
        let is_known = |(key, _): (Json, Json)| KNOWN.iter().any(|known| key.is_string(known));
        if seconds.is_none() && !self.0.entries().all(is_known) {
            let message = "The ban has an unknown field, and no `seconds`.";
            return Err(Refusal { message, ..Reason::BadField.about("seconds") });
        }
        Ok(seconds)
    }
}

fn kick_code(json: Json) -> Result<Reason, Reason> {
    let codes = [Reason::Removed, Reason::Banned, Reason::LoggedInElsewhere];
    codes.into_iter().find(|code| json.is_string(code.code())).ok_or(Reason::BadField)
}

impl Plan {
    /// The settings of a room that is opened by this plan.
    pub fn settings(&self) -> Settings {
        let Self { standing, dedicated, host_only, guarded, ref options, .. } = *self;
        Settings {
            max_players: options.max_players.unwrap_or(USUAL_MAX_PLAYERS),
            max_spectators: options.max_spectators.unwrap_or(0),
            private: false,
            locked: false,
            join_after_start: options.changes.join_after_start.unwrap_or(true),
            host_migration: options.host_migration.unwrap_or(true) && !dedicated,
            host_grace_ms: options.host_grace_ms.unwrap_or(USUAL_HOST_GRACE_MS),
            cell_size: options.cell_size,
            tick_rate: options.tick_rate,
            standing,
            dedicated,
            host_only,
            guarded,
        }
    }

    /// The plan of each match of a mode, whose defaults leave every choice to the server.
    fn parse_mode(fields: &Fields) -> Result<Self, Refusal> {
        let mut options = fields.room_options()?;
        options.changes.join_after_start.get_or_insert(false);
        let host_only = fields.flag("hostOnly")?.unwrap_or(true);
        Ok(Self { dedicated: true, guarded: true, host_only, options, ..Self::default() })
    }

    fn parse(fields: &Fields, dedicated: bool) -> Result<Self, Refusal> {
        let if_dedicated = |name| match fields.flag(name)? {
            Some(true) if !dedicated => Err(Reason::BadField.about(name)),
            flag => Ok(flag.unwrap_or(false)),
        };
        let (host_only, guarded) = (if_dedicated("hostOnly")?, if_dedicated("guarded")?);
        let name = fields.name("name")?.unwrap_or_default();
        if !name.is_empty() {
            fields.without_mode()?;
        }
        Ok(Self {
            name,
            code: fields.read("code", |json| {
                let code = Code::parse(&json.to_string::<16>()?);
                code.filter(Code::is_well_formed).ok_or(Reason::BadField)
            })?,
            standing: fields.flag("standing")?.unwrap_or(false),
            dedicated,
            host_only,
            guarded,
            options: fields.room_options()?,
        })
    }
}

impl BanTarget {
    fn parse(fields: &Fields) -> Result<Self, Refusal> {
        let text = |json: Json| -> Result<Text, Reason> { json.to_string() };
        let target = Self {
            account: fields.account("account")?,
            address: fields
                .read("address", |json| text(json)?.trim().parse().map_err(|_| Reason::BadField))?,
            device: fields.read("device", |json| {
                u64::from_str_radix(text(json)?.trim(), 16).map_err(|_| Reason::BadField)
            })?,
        };
        match target {
            Self { account: None, address: None, device: None } => {
                Err(Reason::BadField.about("account"))
            }
            _ => Ok(target),
        }
    }
}

/// Writes the fields for the log, each after a space.
impl fmt::Display for BanTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(account) = &self.account {
            write!(f, " account \"{}\"", account.escape_debug())?;
        }
        if let Some(address) = self.address {
            write!(f, " address {address}")?;
        }
        self.device.map_or(Ok(()), |device| write!(f, " device {device:016x}"))
    }
}

/// A game and its version.
#[derive(Clone)]
pub(crate) struct GameVersion {
    pub game: Text,
    pub version: Text,
}

pub(crate) struct RoomReport<'r> {
    pub number: u64,
    pub player_count: usize,
    pub is_ruled: bool,
    pub is_host_frozen: bool,
    pub reserved_seats: usize,
    pub native: Option<(&'r GameVersion, RoomFields<'r>)>,
}

pub(crate) struct PlayerReport<'r> {
    pub number: u64,
    pub name: &'r str,
    pub address: IpAddr,
    pub room: Option<u64>,
    pub native: Option<SessionReport<'r>>,
}

pub(crate) struct SessionReport<'r> {
    pub game_version: &'r GameVersion,
    pub account: Option<&'r str>,
    pub device: u64,
    pub away: bool,
    pub is_spectator: bool,
    pub id: u32,
    pub team: u8,
    pub position: Option<Position>,
}

impl fmt::Display for GameVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, r#""game":{},"version":{}"#, Quoted(&self.game), Quoted(&self.version))
    }
}

impl fmt::Display for RoomReport<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, r#""number":{},"protocol":"#, self.number)?;
        match &self.native {
            Some((game_version, fields)) => {
                write!(f, r#""native",{game_version},{fields},"ruled":{}"#, self.is_ruled)?;
                if self.reserved_seats > 0 {
                    write!(f, r#","reservedSeats":{}"#, self.reserved_seats)?;
                }
                f.write_str(if self.is_host_frozen { r#","hostFrozen":true"# } else { "" })
            }
            None => write!(f, r#""classic","playerCount":{}"#, self.player_count),
        }
    }
}

impl fmt::Display for PlayerReport<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { number, name, address, room, native } = self;
        write!(f, r#""number":{number},"name":{},"address":"{address}","#, Quoted(name))?;
        write!(f, r#""room":{},"protocol":"#, OrNull(*room))?;
        let Some(session) = native else {
            return f.write_str(r#""classic""#);
        };
        let SessionReport { game_version, account, device, away, id, position, .. } = session;
        write!(f, r#""native",{game_version},"account":{},"#, OrNull(account.map(Quoted)))?;
        write!(f, r#""position":{},"#, OrNull(position.map(Rounded)))?;
        f.write_str(if session.is_spectator { r#""spectator":true,"# } else { "" })?;
        if session.team > 0 {
            write!(f, r#""team":{},"#, session.team)?;
        }
        write!(f, r#""device":"{device:016x}","away":{away},"id":{id}"#)
    }
}
