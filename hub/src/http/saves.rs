//! Saves, for their player and for the game's server.

use axum::Json;
use axum::extract::{Request, State};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::caller::{GameServer, Player};
use super::input::{Fields, Path, Query};
use super::{Answer, DONE, Done, Routes, Shared};
use crate::error::{Code, Result};
use crate::hub::Hub;
use crate::rates::Rate;
use crate::store::{MAX_SAVE_BYTES, Save, SaveKey};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_saves))
        .routes(routes!(get_save, put_save, delete_save))
        .routes(routes!(get_public_save))
        .routes(routes!(list_account_saves))
        .routes(routes!(get_account_save, put_account_save, delete_account_save))
}

#[derive(Serialize, ToSchema)]
struct Saves {
    saves: Vec<Save>,
}

#[derive(Deserialize, ToSchema)]
pub struct NewSave {
    #[schema(value_type = Value)]
    value: Box<RawValue>,
    /// The version that was read, or 0 for a new save.
    #[serde(default)]
    version: i64,
    /// Whether other players may read it.
    #[serde(default)]
    public: bool,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Expected {
    /// The version that was read.
    pub version: i64,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct Own {
    game: String,
    key: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct Anyones {
    id: String,
    game: String,
    key: String,
}

impl Own {
    fn of(self, player: Player) -> SaveKey {
        SaveKey { account: player.account.id, game: self.game, key: self.key }
    }

    async fn writable_by(self, player: Player, hub: &Hub) -> Result<SaveKey> {
        hub.attempt_here(Rate::WRITES_BY_ACCOUNT, &player.account.id).await?;
        let key = self.of(player);
        if key.is_server_only() { Err(Code::ServerOnly.into()) } else { Ok(key) }
    }
}

impl Anyones {
    fn save_key(self) -> SaveKey {
        SaveKey { account: self.id, game: self.game, key: self.key }
    }
}

/// The player's saves in a game, without their values.
#[utoipa::path(get, path = "/v1/saves/{game}", params(("game" = String, Path)),
    security(("player" = [])), responses((status = OK, description = "Success", body = Saves)))]
async fn list_saves(State(hub): Shared, player: Player, Path(game): Path<String>) -> Answer<Saves> {
    Ok(Json(Saves { saves: hub.store.saves(&player.account.id, &game).await? }))
}

/// Reads a save.
#[utoipa::path(get, path = "/v1/saves/{game}/{key}", params(Own),
    security(("player" = [])), responses((status = OK, description = "Success", body = Save)))]
async fn get_save(State(hub): Shared, player: Player, Path(own): Path<Own>) -> Answer<Save> {
    hub.store.load(&own.of(player)).await.map(Json)
}

/// Writes a save, if it still has the given version.
///
/// Versions rise, not always by one, and are never reused. The save is private unless this write
/// says otherwise. Only an operator writes a key that starts with `@`. The game and the key are
/// compared exactly.
#[utoipa::path(put, path = "/v1/saves/{game}/{key}", params(Own), request_body = NewSave,
    security(("player" = [])), responses((status = OK, description = "Success", body = Save)))]
async fn put_save(
    State(hub): Shared,
    player: Player,
    Path(own): Path<Own>,
    body: Request,
) -> Answer<Save> {
    write(&hub, &own.writable_by(player, &hub).await?, body).await
}

/// Deletes a save, if it still has the given version.
#[utoipa::path(delete, path = "/v1/saves/{game}/{key}", params(Own, Expected),
    security(("player" = [])), responses((status = OK, description = "Success", body = Done)))]
async fn delete_save(
    State(hub): Shared,
    player: Player,
    Path(own): Path<Own>,
    Query(expected): Query<Expected>,
) -> Answer<Done> {
    hub.store.delete_save(&own.writable_by(player, &hub).await?, expected.version).await?;
    DONE
}

/// Reads a player's public save.
#[utoipa::path(get, path = "/v1/accounts/{id}/saves/{game}/{key}", params(Anyones),
    security(("player" = [])), responses((status = OK, description = "Success", body = Save)))]
async fn get_public_save(State(hub): Shared, _: Player, Path(path): Path<Anyones>) -> Answer<Save> {
    read_public(&hub, &path.save_key()).await
}

/// Any account's saves in a game, without their values.
#[utoipa::path(get, path = "/v1/admin/accounts/{id}/saves/{game}",
    params(("id" = String, Path), ("game" = String, Path)),
    security(("operator" = [])), responses((status = OK, description = "Success", body = Saves)))]
async fn list_account_saves(
    State(hub): Shared,
    _: GameServer,
    Path((id, game)): Path<(String, String)>,
) -> Answer<Saves> {
    let account = hub.store.account(&id).await?;
    Ok(Json(Saves { saves: hub.store.saves(&account.id, &game).await? }))
}

/// Reads any save.
#[utoipa::path(get, path = "/v1/admin/accounts/{id}/saves/{game}/{key}", params(Anyones),
    security(("operator" = [])), responses((status = OK, description = "Success", body = Save)))]
async fn get_account_save(
    State(hub): Shared,
    _: GameServer,
    Path(path): Path<Anyones>,
) -> Answer<Save> {
    hub.store.load(&path.save_key()).await.map(Json)
}

/// Writes any save, if it still has the given version.
#[utoipa::path(put, path = "/v1/admin/accounts/{id}/saves/{game}/{key}", params(Anyones),
    request_body = NewSave, security(("operator" = [])), responses((status = OK, description = "Success", body = Save)))]
async fn put_account_save(
    State(hub): Shared,
    _: GameServer,
    Path(path): Path<Anyones>,
    body: Request,
) -> Answer<Save> {
    write(&hub, &path.save_key(), body).await
}

/// Deletes any save, if it still has the given version.
#[utoipa::path(delete, path = "/v1/admin/accounts/{id}/saves/{game}/{key}",
    params(Anyones, Expected), security(("operator" = [])), responses((status = OK, description = "Success", body = Done)))]
async fn delete_account_save(
    State(hub): Shared,
    _: GameServer,
    Path(path): Path<Anyones>,
    Query(expected): Query<Expected>,
) -> Answer<Done> {
    hub.store.delete_save(&path.save_key(), expected.version).await?;
    DONE
}

pub async fn read_public(hub: &Hub, key: &SaveKey) -> Answer<Save> {
    let save = hub.store.load(key).await?;
    if save.public { Ok(Json(save)) } else { Err(Code::SaveNotFound.into()) }
}

pub async fn write(hub: &Hub, key: &SaveKey, body: Request) -> Answer<Save> {
    let NewSave { value, version, public } = Fields::read(body, MAX_SAVE_BYTES).await?.parse()?;
    if value.get().len() > MAX_SAVE_BYTES {
        return Err(Code::TooLarge.because(format!("A `value` may have {MAX_SAVE_BYTES} bytes.")));
    }
    hub.store.save(key, version, &value, public).await.map(Json)
}
