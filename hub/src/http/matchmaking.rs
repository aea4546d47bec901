//! A player's party and wait. Each route answers with the player's status.

use axum::extract::State;
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::{Map, Value};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::caller::{Player, Source};
use super::input::{InGame, NoMore};
use super::rooms::seeker;
use super::{Answer, HangUp, Routes, Shared};
use crate::cluster::check_properties;
use crate::error::{Code, Result};
use crate::hub::Hub;
use crate::matchmaking::{Status, Watch};
use crate::rates::Rate;
use crate::relays::GameVersion;
use crate::text;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(watch_status))
        .routes(routes!(create_party))
        .routes(routes!(join_party))
        .routes(routes!(leave_party))
        .routes(routes!(lead_party))
        .routes(routes!(recall_party))
        .routes(routes!(join_queue))
        .routes(routes!(leave_queue))
}

#[derive(Deserialize, ToSchema)]
struct Coded {
    code: String,
}

#[derive(Deserialize, ToSchema)]
struct Leaving {
    /// The leader may name another member to take out.
    account: Option<String>,
}

#[derive(Deserialize, ToSchema)]
struct Leading {
    /// The room that the leader has entered.
    code: String,
    password: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Wish {
    queue: String,
    /// Any text that is new for each wait. The same request again changes nothing.
    wait_id: String,
    #[serde(default)]
    #[schema(value_type = Object)]
    properties: Map<String, Value>,
}

async fn count(hub: &Hub, player: &Player) -> Result<()> {
    hub.attempt(Rate::MATCHMAKING_BY_ACCOUNT, Some(&player.account.id)).await.map(drop)
}

async fn status(
    hub: &Hub,
    account: &str,
    of: &GameVersion,
    wait_id: Option<String>,
) -> Answer<Status> {
    let watch = Watch { stamp: None, wait_id };
    hub.watch_status(account, of, &watch, std::future::pending()).await.map(Json)
}

/// The player's party, wait and summons. A game that has either of the first two keeps asking.
///
/// That is how the hub knows that the player is there. An account may ask 600 times a minute on
/// each hub. A summons lasts for 15 s: follow it with `/v1/rooms/follow`.
#[utoipa::path(post, path = "/v1/matchmaking/status", request_body = inline(InGame<Watch>),
    security(("player" = [])), responses((status = OK, description = "Success", body = Status)))]
async fn watch_status(
    State(hub): Shared,
    Extension(hang_up): Extension<HangUp>,
    player: Player,
    InGame { game_version, rest: watch }: InGame<Watch>,
) -> Answer<Status> {
    watch.wait_id.iter().try_for_each(|id| text::require("waitId", id, text::MAX_BYTES))?;
    hub.attempt_here(Rate::STATUSES_BY_ACCOUNT, &player.account.id).await?;
    hub.watch_status(&player.account.id, &game_version, &watch, hang_up.wait()).await.map(Json)
}

/// Makes a party that the player leads, and leaves any other.
#[utoipa::path(post, path = "/v1/party/create", request_body = GameVersion,
    security(("player" = [])), responses((status = OK, description = "Success", body = Status)))]
async fn create_party(State(hub): Shared, player: Player, body: InGame<NoMore>) -> Answer<Status> {
    count(&hub, &player).await?;
    hub.enter_party(&player.account.id, &body.game_version, None).await?;
    status(&hub, &player.account.id, &body.game_version, None).await
}

/// Joins a party by its code, and leaves any other.
#[utoipa::path(post, path = "/v1/party/join", request_body = inline(InGame<Coded>),
    security(("player" = [])), responses((status = OK, description = "Success", body = Status)))]
async fn join_party(
    State(hub): Shared,
    player: Player,
    source: Source,
    body: InGame<Coded>,
) -> Answer<Status> {
    let code = text::typed_code(&body.rest.code)?;
    count(&hub, &player).await?;
    let attempt = hub.attempt(Rate::WRONG_CODES_BY_ADDRESS, source.address.as_deref()).await?;
    let outcome = hub.enter_party(&player.account.id, &body.game_version, Some(&code)).await;
    if !outcome.as_ref().is_err_and(|error| error.code == Code::PartyNotFound) {
        hub.forgive(attempt).await;
    }
    outcome?;
    status(&hub, &player.account.id, &body.game_version, None).await
}

/// Leaves the party, or takes a member out of it.
#[utoipa::path(post, path = "/v1/party/leave", request_body = inline(InGame<Leaving>),
    security(("player" = [])), responses((status = OK, description = "Success", body = Status)))]
async fn leave_party(State(hub): Shared, player: Player, body: InGame<Leaving>) -> Answer<Status> {
    let own = &player.account.id;
    let member = body.rest.account.as_ref().unwrap_or(own);
    text::require("account", member, text::MAX_BYTES)?;
    count(&hub, &player).await?;
    hub.remove_member(own, &body.game_version, member).await?;
    status(&hub, own, &body.game_version, None).await
}

/// Summons the party to the room that its leader has entered, if all of them fit.
///
/// Send `party` with the request for that room. If this fails, leave the room.
#[utoipa::path(post, path = "/v1/party/lead", request_body = inline(InGame<Leading>),
    security(("player" = [])), responses((status = OK, description = "Success", body = Status)))]
async fn lead_party(
    State(hub): Shared,
    player: Player,
    source: Source,
    InGame { game_version, rest: Leading { code, password } }: InGame<Leading>,
) -> Answer<Status> {
    let code = text::typed_code(&code)?;
    text::check("password", password.as_deref().unwrap_or(""), text::MAX_BYTES)?;
    let seeker = seeker(&hub, player, source, game_version, true).await?;
    // Every failure counts, or the answers would tell which codes exist.
    let attempt = hub.attempt(Rate::WRONG_CODES_BY_ADDRESS, seeker.address.as_deref()).await?;
    hub.lead(&seeker, &code, password).await?;
    hub.forgive(attempt).await;
    status(&hub, &seeker.account, &seeker.game_version, None).await
}

/// Says that the player could not follow its leader to a room, so that the others leave it.
#[utoipa::path(post, path = "/v1/party/recall", request_body = inline(InGame<Coded>),
    security(("player" = [])), responses((status = OK, description = "Success", body = Status)))]
async fn recall_party(State(hub): Shared, player: Player, body: InGame<Coded>) -> Answer<Status> {
    let code = text::typed_code(&body.rest.code)?;
    count(&hub, &player).await?;
    hub.recall(&player.account.id, &body.game_version, &code).await?;
    status(&hub, &player.account.id, &body.game_version, None).await
}

/// Begins a wait in a queue, for the player and the party that it leads.
///
/// Send the same request again if a status has no `wait` of this id, no `summons` with this
/// `waitId`, and no `waitError`.
#[utoipa::path(post, path = "/v1/queue/join", request_body = inline(InGame<Wish>),
    security(("player" = [])), responses((status = OK, description = "Success", body = Status)))]
async fn join_queue(State(hub): Shared, player: Player, body: InGame<Wish>) -> Answer<Status> {
    let InGame { game_version, rest: Wish { queue, wait_id, properties } } = body;
    text::require("queue", &queue, text::MAX_BYTES)?;
    text::require("waitId", &wait_id, text::MAX_BYTES)?;
    check_properties(&properties)?;
    count(&hub, &player).await?;
    hub.begin_wait(&player.account.id, &game_version, &wait_id, &queue, properties).await?;
    status(&hub, &player.account.id, &game_version, Some(wait_id)).await
}

/// Cancels the wait that the player is part of, if any.
#[utoipa::path(post, path = "/v1/queue/leave", request_body = GameVersion,
    security(("player" = [])), responses((status = OK, description = "Success", body = Status)))]
async fn leave_queue(State(hub): Shared, player: Player, body: InGame<NoMore>) -> Answer<Status> {
    count(&hub, &player).await?;
    let account = &player.account.id;
    hub.leave_queue(&body.game_version.game, account).await?;
    status(&hub, account, &body.game_version, None).await
}
