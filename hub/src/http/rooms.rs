//! The list of rooms, and the ways into one.

use axum::Json;
use axum::extract::State;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::caller::{Player, Source};
use super::input::{InGame, NoMore, WithOptions};
use super::{Answer, Routes, Shared};
use crate::cluster::{Entry, Seeker, check_properties};
use crate::error::{Code, Result};
use crate::hub::Hub;
use crate::rates::Rate;
use crate::relays::{Fingerprints, GameVersion, Room};
use crate::text;

const USUAL_PAGE: usize = 20;
pub const MAX_PAGE: usize = 100;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_room))
        .routes(routes!(join_room))
        .routes(routes!(join_or_create_room))
        .routes(routes!(quick_match))
        .routes(routes!(return_to_room))
        .routes(routes!(follow_summons))
        .routes(routes!(list_rooms))
}

#[derive(Deserialize, ToSchema)]
struct WithParty {
    /// Whether to keep seats for the party that the player leads.
    #[serde(default)]
    party: bool,
}

#[derive(Deserialize, ToSchema)]
struct ByCode {
    code: String,
    /// Whether the player means to send `spectate` with its `join`, and so needs no seat.
    #[serde(default)]
    spectate: bool,
    #[serde(flatten)]
    with: WithParty,
}

#[derive(Deserialize, ToSchema)]
struct ByName {
    name: String,
    /// The code of a world that the client lost, if it asks by itself and not for the player.
    rejoining: Option<String>,
    #[serde(flatten)]
    with: WithParty,
}

#[derive(Deserialize, ToSchema)]
struct Except {
    /// Codes of rooms to pass over.
    #[serde(default)]
    except: Vec<String>,
    #[serde(flatten)]
    with: WithParty,
}

#[derive(Deserialize, ToSchema)]
struct Filter {
    mode: Option<String>,
    #[serde(default)]
    #[schema(value_type = Object)]
    properties: Map<String, Value>,
    /// The last page's `next`.
    #[serde(default)]
    after: String,
    limit: Option<usize>,
}

#[derive(Serialize, ToSchema)]
struct Rooms {
    /// Each room has the fields that the native protocol gives it.
    #[schema(value_type = Vec<Object>)]
    rooms: Vec<Map<String, Value>>,
    next: Option<String>,
}

pub async fn seeker(
    hub: &Hub,
    player: Player,
    source: Source,
    game_version: GameVersion,
    with_party: bool,
) -> Result<Seeker> {
    hub.attempt(Rate::ENTRIES_BY_ACCOUNT, Some(&player.account.id)).await?;
    let group = match with_party {
        true => hub.group_of(&player.account.id, &game_version).await?,
        false => vec![player.account.id.clone()],
    };
    Ok(Seeker {
        group,
        account: player.account.id,
        account_name: player.account.name,
        is_recovering: player.account.is_recovering,
        game_version,
        dialled: source.dialled,
        address: source.address,
    })
}

/// Opens a room on the least loaded relay.
///
/// Nobody is matched into the room, or sees it listed, before its creator has entered. With a
/// `mode`, it goes to the least loaded relay that has a server for that mode.
#[utoipa::path(post, path = "/v1/rooms/create", request_body = inline(WithOptions<WithParty>),
    security(("player" = [])), responses((status = OK, description = "Success", body = Entry)))]
async fn create_room(
    State(hub): Shared,
    player: Player,
    source: Source,
    body: WithOptions<WithParty>,
) -> Answer<Entry> {
    let seeker = seeker(&hub, player, source, body.game_version, body.rest.party).await?;
    hub.create(&seeker, &body.options).await.map(Json)
}

/// Finds a room by code.
///
/// As on a relay, quotes and other marks in the code do not matter.
#[utoipa::path(post, path = "/v1/rooms/join", request_body = inline(InGame<ByCode>),
    security(("player" = [])), responses((status = OK, description = "Success", body = Entry)))]
async fn join_room(
    State(hub): Shared,
    player: Player,
    source: Source,
    body: InGame<ByCode>,
) -> Answer<Entry> {
    let code = text::typed_code(&body.rest.code)?;
    let seeker = seeker(&hub, player, source, body.game_version, body.rest.with.party).await?;
    let attempt = hub.attempt(Rate::WRONG_CODES_BY_ADDRESS, seeker.address.as_deref()).await?;
    let entry = match body.rest.spectate {
        true => hub.spectate(&seeker, &code).await,
        false => hub.join(&seeker, &code).await,
    };
    if !entry.as_ref().is_err_and(|error| error.code == Code::RoomNotFound) {
        hub.forgive(attempt).await;
    }
    entry.map(Json)
}

/// Finds the room of a name, or opens it.
///
/// A name with `@` is a world or an operator's room, and is never created. A client that goes back
/// to a world by itself should give `rejoining`. It then gets `logged_in_elsewhere` if the account
/// is in another room, so a device that wakes does not displace a newer login.
#[utoipa::path(post, path = "/v1/rooms/join_or_create", request_body = inline(WithOptions<ByName>),
    security(("player" = [])), responses((status = OK, description = "Success", body = Entry)))]
async fn join_or_create_room(
    State(hub): Shared,
    player: Player,
    source: Source,
    body: WithOptions<ByName>,
) -> Answer<Entry> {
    let seeker = seeker(&hub, player, source, body.game_version, body.rest.with.party).await?;
    if let Some(lost) = &body.rest.rejoining {
        let Seeker { game_version, account, .. } = &seeker;
        hub.check_not_elsewhere(&game_version.game, account, &text::room_code(lost)).await?;
    }
    hub.join_or_create(&seeker, &body.rest.name, &body.options).await.map(Json)
}

/// Finds the fullest public room that suits, or opens one.
///
/// A room or world suits if it has these `properties` and `maxPlayers`, and the player is not in
/// it. One whose host is paused, away or unresponsive, and cannot be replaced, is passed over. The
/// hub rounds a number in `properties` to a double, unless it is a 64-bit integer.
#[utoipa::path(post, path = "/v1/rooms/quick_match", request_body = inline(WithOptions<Except>),
    security(("player" = [])), responses((status = OK, description = "Success", body = Entry)))]
async fn quick_match(
    State(hub): Shared,
    player: Player,
    source: Source,
    body: WithOptions<Except>,
) -> Answer<Entry> {
    let seeker = seeker(&hub, player, source, body.game_version, body.rest.with.party).await?;
    let except: Vec<_> = body.rest.except.iter().map(|code| text::room_code(code)).collect();
    hub.quick_match(&seeker, body.options, &except).await.map(Json)
}

/// Finds the room where the player last was, or else their last world.
///
/// Ask for this after a relay has died, or after a `left` with the message `world_moved`, and again
/// while it gets `unavailable`. It closes any session of the account's that is in a room.
#[utoipa::path(post, path = "/v1/rooms/return", request_body = inline(InGame<WithParty>),
    security(("player" = [])), responses((status = OK, description = "Success", body = Entry)))]
async fn return_to_room(
    State(hub): Shared,
    player: Player,
    source: Source,
    body: InGame<WithParty>,
) -> Answer<Entry> {
    let seeker = seeker(&hub, player, source, body.game_version, body.rest.party).await?;
    hub.go_back(&seeker).await.map(Json)
}

/// Finds the room to which a queue or the party's leader has summoned the player.
#[utoipa::path(post, path = "/v1/rooms/follow", request_body = GameVersion,
    security(("player" = [])), responses((status = OK, description = "Success", body = Entry)))]
async fn follow_summons(
    State(hub): Shared,
    player: Player,
    source: Source,
    body: InGame<NoMore>,
) -> Answer<Entry> {
    hub.follow(&seeker(&hub, player, source, body.game_version, false).await?).await.map(Json)
}

/// The public rooms of all relays, by code.
///
/// A page has 20 rooms by default.
#[utoipa::path(post, path = "/v1/rooms/list", request_body = inline(InGame<Filter>),
    security(("player" = [])), responses((status = OK, description = "Success", body = Rooms)))]
async fn list_rooms(State(hub): Shared, _: Player, body: InGame<Filter>) -> Answer<Rooms> {
    let InGame { game_version, rest: Filter { mode, properties, after, limit } } = body;
    check_properties(&properties)?;
    let filter = Fingerprints::of(&properties);
    let limit = Some(limit.unwrap_or(USUAL_PAGE)).filter(|limit| (1..=MAX_PAGE).contains(limit));
    let out_of_range = || Code::BadField.because(format!("`limit` must be 1 to {MAX_PAGE}."));
    let limit = limit.ok_or_else(out_of_range)?;
    // An empty room waits for its creator, who must be its host.
    let is_shown = |room: &Room| {
        let is_begun = room.standing || room.player_count() > 0 || room.has_someone_connected();
        is_begun && (mode.is_none() || mode == room.mode) && room.fingerprints.pass(&filter)
    };
    let mut found = hub.relays.rooms(|view| {
        let shown = view.rooms_after(&game_version, &after).filter(|room| is_shown(room));
        shown.take(limit + 1).cloned().collect::<Vec<_>>()
    });
    found.sort_by(|a, b| a.room.code.cmp(&b.room.code));
    let next = (found.len() > limit).then(|| found[limit - 1].room.code.clone());
    let rooms = found.iter().take(limit).map(|found| found.room.listing()).collect();
    Ok(Json(Rooms { rooms, next }))
}
