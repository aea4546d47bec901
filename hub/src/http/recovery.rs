//! A guest's recovery code: getting one, logging in with it, and proving ownership by it.

use axum::Json;
use axum::extract::State;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::caller::{Player, Source};
use super::input::Body;
use super::{Answer, Routes, Shared};
use crate::cluster::RECOVERED;
use crate::error::{Code, Result};
use crate::hub::Hub;
use crate::rates::Rate;
use crate::recovery_code::RecoveryCode;
use crate::store::{Account, AccountKind, Login, wrong_code};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(create_recovery_code)).routes(routes!(log_in_with_recovery_code))
}

#[derive(Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Recovery {
    recovery_code: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct PresentCode {
    /// This is required if the guest has a recovery code already.
    recovery_code: Option<String>,
}

/// Gives a guest a recovery code, in place of any that it had. The hub cannot show it again.
#[utoipa::path(post, path = "/v1/me/recovery_code", security(("player" = [])),
    request_body = PresentCode, responses((status = OK, description = "Success", body = Recovery)))]
async fn create_recovery_code(
    State(hub): Shared,
    source: Source,
    Player { account, .. }: Player,
    Body(sent): Body<PresentCode>,
) -> Answer<Recovery> {
    confirm(&hub, &source, &account, sent.recovery_code).await?;
    replace_code(&hub, &account).await
}

/// Logs in with a recovery code, and ends the account's other tokens and its sessions.
///
/// Case, spaces and punctuation in the code do not matter, and look-alikes such as `O` and `0` are
/// the same. A ticket from just before still opens a session for its 15 s. The hub closes such a
/// session within about a second, until the owner is sent to a room or a minute has passed. One
/// that slips through ends when the owner next enters a room of that game.
#[utoipa::path(post, path = "/v1/login/recovery_code", request_body = Recovery,
    responses((status = OK, description = "Success", body = Login)))]
async fn log_in_with_recovery_code(
    State(hub): Shared,
    source: Source,
    Body(sent): Body<Recovery>,
) -> Answer<Login> {
    let login = hub.store.recover(&read_guess(&hub, &source, &sent.recovery_code).await?).await?;
    hub.end_sessions(&login.account.id, RECOVERED).await;
    Ok(Json(login))
}

pub async fn replace_code(hub: &Hub, account: &Account) -> Answer<Recovery> {
    if account.kind != AccountKind::Guest {
        return Err(Code::WrongAccountKind.because("Only a guest has a recovery code."));
    }
    let code = RecoveryCode::random();
    hub.store.set_recovery_code(account, &code).await?;
    Ok(Json(Recovery { recovery_code: code.to_string() }))
}

/// Checks the account's code, if it has one. Whatever could lock the owner out must call this,
/// since the token may be stolen.
pub async fn confirm(
    hub: &Hub,
    source: &Source,
    account: &Account,
    typed: Option<String>,
) -> Result<()> {
    const MISSING: &str = "missing field `recoveryCode`: this guest has a code, and must give it";
    let Some(stored) = &account.recovery_sha256 else { return Ok(()) };
    let typed = typed.ok_or_else(|| Code::BadField.because(MISSING))?;
    let is_right = read_guess(hub, source, &typed).await?.sha256() == *stored;
    if is_right { Ok(()) } else { Err(wrong_code()) }
}

/// Guesses count only against their address. A limit for each account would let a thief keep the
/// owner out by guessing.
async fn read_guess(hub: &Hub, source: &Source, typed: &str) -> Result<RecoveryCode> {
    hub.attempt(Rate::LOGINS_BY_ADDRESS, source.address.as_deref()).await?;
    RecoveryCode::read(typed)
}
