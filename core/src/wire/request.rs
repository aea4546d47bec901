//! The one table of the JSON messages that clients send.

use heapless::{String, Vec};
use roomlet_internal::bounds::HOST_GRACE_MS;
pub(crate) use roomlet_internal::bounds::{
    MAX_CELL_SIZE, MAX_LONG_TEXT_BYTES, MAX_ROOM_PLAYERS, MAX_TEXT_BYTES, TICK_RATES,
    USUAL_MAX_PLAYERS,
};

use super::datagram::PathKind;
use super::fields::{Fields, not_empty};
use super::json::Json;
use super::operator::{GameVersion, OperatorRequest};
use super::properties::Properties;
use super::ticket::{TicketText, read_account};
use super::tokens::{Code, Token};
use crate::reason::{Reason, Refusal};

/// A shorter hold would end a player between two pings.
const MIN_HOLD_MS: u32 = 1000;
const MAX_RESERVATION_MS: u64 = 3_600_000;

pub(crate) type Text = String<MAX_TEXT_BYTES>;
/// The rooms that a quick match passes over.
pub(crate) type Codes = Vec<Code, 16>;
pub(crate) type LongText = String<MAX_LONG_TEXT_BYTES>;

#[expect(clippy::large_enum_variant, reason = "it lives on the stack, for one frame")]
pub(crate) enum SessionMessage<'j> {
    Hello(Hello<'j>),
    Bye,
}

pub(crate) struct Hello<'j> {
    pub game_version: GameVersion,
    pub name: Text,
    pub properties: Properties,
    pub device: Option<Text>,
    pub ticket: Option<TicketText<'j>>,
    pub token: Option<Token>,
    pub received: Option<u32>,
    pub attempt: Option<u32>,
    pub allows_gaps: bool,
    pub takes_private_state: bool,
    pub hold_ms: Option<u32>,
    pub path: Option<PathKind>,
}

pub(crate) enum Request<'j> {
    Enter { way: Way<'j>, teleport: bool },
    List(ListFilter),
    Leave,
    UpdatePlayer(PlayerChanges),
    UpdateRoom(RoomChanges),
    Start,
    Finish,
    Kick(Kick),
    HandOver { player: u32 },
    Admit { applicant: u32 },
    Refuse { applicant: u32, reason: LongText },
    Reserve(Reservations<'j>),
    Move(Move),
    End { has_failed: bool, reason: LongText },
    Operator(OperatorRequest),
}

/// How a player asks to get into a room.
pub(crate) enum Way<'j> {
    Create(RoomOptions),
    /// The code is `None` if no room could have it.
    Join {
        code: Option<Code>,
        password: Text,
        ticket: Option<TicketText<'j>>,
        spectates: bool,
    },
    JoinOrCreate {
        name: Text,
        options: RoomOptions,
    },
    QuickMatch {
        options: RoomOptions,
        except: Codes,
    },
}

#[derive(Default)]
pub(crate) struct RoomOptions {
    pub mode: Option<Text>,
    pub cell_size: Option<u32>,
    pub tick_rate: Option<u8>,
    pub max_players: Option<u16>,
    pub max_spectators: Option<u16>,
    pub host_migration: Option<bool>,
    pub host_grace_ms: Option<u32>,
    pub changes: RoomChanges,
}

/// The options that can also be changed later.
#[derive(Default)]
pub(crate) struct RoomChanges {
    pub locked: Option<bool>,
    pub private: Option<bool>,
    pub join_after_start: Option<bool>,
    pub password: Option<Text>,
    pub properties: Properties,
}

pub(crate) struct ListFilter {
    pub mode: Option<Text>,
    pub properties: Properties,
    pub after: u64,
    pub limit: usize,
}

pub(crate) struct PlayerChanges {
    pub player: Option<u32>,
    pub name: Option<Text>,
    pub team: Option<u8>,
    pub ready: Option<bool>,
    pub properties: Properties,
}

pub(crate) struct Kick {
    pub player: u32,
    pub reason: LongText,
    pub bar: bool,
    pub bar_address: bool,
}

pub(crate) struct Reservations<'j> {
    accounts: Json<'j>,
    pub time_ms: Option<u64>,
}

pub(crate) struct Move {
    pub player: u32,
    pub to: Destination,
}

pub(crate) enum Destination {
    /// The code is `None` if no room could have it.
    Code(Option<Code>),
    Name(Text),
}

impl Way<'_> {
    pub fn has_mode(&self) -> bool {
        matches!(self, Self::Create(options) | Self::QuickMatch { options, .. } if options.mode.is_some())
    }
}

impl Reservations<'_> {
    pub fn accounts(&self) -> impl Iterator<Item = Result<Text, Refusal>> {
        self.accounts.elements().map(|it| read_account(it).map_err(|why| why.about("accounts")))
    }
}

impl<'j> SessionMessage<'j> {
    /// It is not inlined, so that the stack that parsing needs is free again for the handler.
    #[inline(never)]
    pub fn parse(body: &'j [u8]) -> Result<Self, Refusal> {
        let fields = Fields(Json::parse_object(body)?);
        match fields.kind()?.as_str() {
            "hello" => fields.hello().map(Self::Hello),
            "bye" => Ok(Self::Bye),
            _ => Err(Reason::UnknownRequest.into()),
        }
    }
}

impl<'j> Request<'j> {
    /// It is not inlined, so that the stack that parsing needs is free again for the handler.
    #[inline(never)]
    pub fn parse(body: &'j [u8]) -> Result<Self, Refusal> {
        let fields = Fields(Json::parse_object(body)?);
        match fields.kind()?.as_str() {
            kind if kind.starts_with("op_") => {
                OperatorRequest::parse(kind, &fields).map(Self::Operator)
            }
            kind => Self::parse_players(kind, &fields),
        }
    }

    /// A player's requests and an operator's each need much stack, so neither is parsed under the other.
    #[inline(never)]
    fn parse_players(kind: &str, fields: &Fields<'j>) -> Result<Self, Refusal> {
        let enter = |way| {
            let teleport = fields.flag("teleport")?.unwrap_or(false);
            Ok::<_, Refusal>(Self::Enter { way, teleport })
        };
        Ok(match kind {
            "create" => enter(Way::Create(fields.room_options()?))?,
            "join" => enter(Way::Join {
                code: fields.code()?,
                password: fields.text("password")?.unwrap_or_default(),
                ticket: fields.read("ticket", TicketText::parse)?,
                spectates: fields.flag("spectate")?.unwrap_or(false),
            })?,
            "join_or_create" => enter(Way::JoinOrCreate {
                name: fields.required("name", Fields::name).and_then(not_empty("name"))?,
                options: fields.without_mode()?.room_options()?,
            })?,
            "quick_match" => enter(Way::QuickMatch {
                options: fields.room_options()?,
                except: fields.read("except", read_codes)?.unwrap_or_default(),
            })?,
            "list" => Self::List(ListFilter {
                mode: fields.mode()?,
                properties: fields.properties()?,
                after: fields.serial("after")?.unwrap_or(0),
                limit: fields.number("limit", 1..=100)?.unwrap_or(20),
            }),
            "leave" => Self::Leave,
            "update_player" => Self::UpdatePlayer(PlayerChanges {
                player: fields.count("player")?,
                name: fields.player_name("name")?,
                team: fields.number("team", 0..=u8::MAX)?,
                ready: fields.flag("ready")?,
                properties: fields.properties()?,
            }),
            "update_room" => Self::UpdateRoom(fields.room_changes()?),
            "start" => Self::Start,
            "finish" => Self::Finish,
            "kick" => Self::Kick(Kick {
                player: fields.required("player", Fields::count)?,
                reason: fields.text("reason")?.unwrap_or_default(),
                bar: fields.flag("bar")?.unwrap_or(false),
                bar_address: fields.flag("barAddress")?.unwrap_or(false),
            }),
            "hand_over" => Self::HandOver { player: fields.required("player", Fields::count)? },
            "admit" => Self::Admit { applicant: fields.required("applicant", Fields::count)? },
            "refuse" => Self::Refuse {
                applicant: fields.required("applicant", Fields::count)?,
                reason: fields.text("reason")?.unwrap_or_default(),
            },
            "reserve" => Self::Reserve(Reservations {
                accounts: fields.get("accounts").ok_or(Reason::BadField.about("accounts"))?,
                time_ms: fields.number("holdMs", 1..=MAX_RESERVATION_MS)?,
            }),
            "move" => Self::Move(Move {
                player: fields.required("player", Fields::count)?,
                to: match fields.name("name")? {
                    Some(name) => Destination::Name(name),
                    None => Destination::Code(fields.code()?),
                },
            }),
            "end" => Self::End {
                has_failed: fields.flag("failed")?.unwrap_or(false),
                reason: fields.text("reason")?.unwrap_or_default(),
            },
            _ => return Err(Reason::UnknownRequest.into()),
        })
    }
}

fn read_codes(json: Json) -> Result<Codes, Reason> {
    let mut codes = Codes::new();
    for element in json.elements() {
        let code = Code::parse(&element.to_string::<16>()?).ok_or(Reason::BadField)?;
        codes.push(code).map_err(|_| Reason::TooLong)?;
    }
    Ok(codes)
}

impl<'j> Fields<'j> {
    fn kind(&self) -> Result<LongText, Refusal> {
        self.required("type", Self::text)
    }

    fn hello(&self) -> Result<Hello<'j>, Refusal> {
        if self.required("protocol", Self::count)? == 0 {
            return Err(Reason::UnsupportedProtocol.into());
        }
        let token: Option<Text> = self.text("token")?;
        Ok(Hello {
            game_version: GameVersion {
                game: self.required("game", Self::text).and_then(not_empty("game"))?,
                version: self.text("version")?.unwrap_or_default(),
            },
            name: self.player_name("name")?.unwrap_or_default(),
            properties: self.properties()?,
            device: self.text("device")?.filter(|device: &Text| !device.is_empty()),
            ticket: self.read("ticket", TicketText::parse)?.filter(|ticket| !ticket.is_blank()),
            token: token.map(|text| Token::parse(&text).ok_or(Reason::ResumeFailed)).transpose()?,
            received: self.count("received")?,
            attempt: self.count("attempt")?,
            allows_gaps: self.flag("allowGaps")?.unwrap_or(false),
            takes_private_state: self.flag("privateState")?.unwrap_or(false),
            hold_ms: self.number("holdMs", MIN_HOLD_MS..=u32::MAX)?,
            path: self.path_kind()?,
        })
    }

    /// The first of the kinds that a hello asks for.
    fn path_kind(&self) -> Result<Option<PathKind>, Refusal> {
        for kind in [PathKind::WebTransport, PathKind::EncryptedUdp, PathKind::Udp] {
            if self.flag(kind.field())? == Some(true) {
                return Ok(Some(kind));
            }
        }
        Ok(None)
    }

    /// Reads a room's code. It gives `None` if no room could have it.
    pub(super) fn code(&self) -> Result<Option<Code>, Refusal> {
        Ok(Code::from_pasted(&self.required::<LongText>("code", Self::text)?))
    }

    fn mode(&self) -> Result<Option<Text>, Refusal> {
        self.text("mode")?.map(not_empty("mode")).transpose()
    }

    /// A match has no name, since a player could take the name first and pose as its server.
    pub(super) fn without_mode(&self) -> Result<&Self, Refusal> {
        let message = "A room with a name cannot have a mode.";
        let refusal = Refusal { message, ..Reason::BadField.about("mode") };
        if self.get("mode").is_some() { Err(refusal) } else { Ok(self) }
    }

    pub(super) fn room_options(&self) -> Result<RoomOptions, Refusal> {
        let max_players = self.number("maxPlayers", 1..=MAX_ROOM_PLAYERS)?;
        let spare = MAX_ROOM_PLAYERS - max_players.unwrap_or(USUAL_MAX_PLAYERS);
        Ok(RoomOptions {
            mode: self.mode()?,
            cell_size: self.number("cellSize", 1..=MAX_CELL_SIZE)?,
            tick_rate: self.number("tickRate", TICK_RATES)?,
            max_players,
            max_spectators: self.number("maxSpectators", 0..=spare)?,
            host_migration: self.flag("hostMigration")?,
            host_grace_ms: self.number("hostGraceMs", HOST_GRACE_MS)?,
            changes: self.room_changes()?,
        })
    }

    pub(super) fn room_changes(&self) -> Result<RoomChanges, Refusal> {
        Ok(RoomChanges {
            locked: self.flag("locked")?,
            private: self.flag("private")?,
            join_after_start: self.flag("joinAfterStart")?,
            password: self.text("password")?,
            properties: self.properties()?,
        })
    }
}
