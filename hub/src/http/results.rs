//! Matches' results, and the ratings that come of them.

use axum::Json;
use axum::extract::{Request, State};
use utoipa_axum::routes;

use super::caller::{GameServer, Player};
use super::input::{Fields, Path};
use super::{Answer, Routes, Shared};
use crate::store::{MatchResult, Rating, Report};

/// The largest result has 200 scores, each with a long name for its board.
const EXTRA_BYTES: usize = 32 << 10;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(report_result))
        .routes(routes!(get_rating))
        .routes(routes!(get_account_rating))
}

/// Counts a match's result: its ratings and its scores, all or none, and once for its `id`.
#[utoipa::path(post, path = "/v1/admin/results/{game}", params(("game" = String, Path)),
    request_body = MatchResult,
    security(("operator" = [])), responses((status = OK, description = "Success", body = Report)))]
async fn report_result(
    State(hub): Shared,
    _: GameServer,
    Path(game): Path<String>,
    body: Request,
) -> Answer<Report> {
    let result: MatchResult = Fields::read(body, EXTRA_BYTES).await?.parse()?;
    result.check()?;
    hub.store.count_result(&game, &result).await.map(Json)
}

/// The player's rating on a ladder.
#[utoipa::path(get, path = "/v1/ratings/{game}/{ladder}", params(("game" = String, Path), ("ladder" = String, Path)),
    security(("player" = [])), responses((status = OK, description = "Success", body = Rating)))]
async fn get_rating(
    State(hub): Shared,
    player: Player,
    Path((game, ladder)): Path<(String, String)>,
) -> Answer<Rating> {
    hub.store.rating(&player.account.id, &game, &ladder).await.map(Json)
}

/// Any account's rating on a ladder.
#[utoipa::path(get, path = "/v1/admin/accounts/{id}/ratings/{game}/{ladder}", 
    params(("id" = String, Path), ("game" = String, Path), ("ladder" = String, Path)),
    security(("operator" = [])), responses((status = OK, description = "Success", body = Rating)))]
async fn get_account_rating(
    State(hub): Shared,
    _: GameServer,
    Path((id, game, ladder)): Path<(String, String, String)>,
) -> Answer<Rating> {
    let account = hub.store.account(&id).await?;
    hub.store.rating(&account.id, &game, &ladder).await.map(Json)
}
