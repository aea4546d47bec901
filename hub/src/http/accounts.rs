//! Logging in, and a player's own account.

use axum::Json;
use axum::extract::State;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::caller::{LoggedIn, Player, Source};
use super::input::Body;
use super::{Answer, DONE, Done, Routes, Shared, recovery};
use crate::error::{Code, Result};
use crate::hub::Hub;
use crate::rates::Rate;
use crate::store::{Account, AccountKind, Login};
use crate::text;

pub const MAX_PLATFORM_TOKEN_BYTES: usize = 8192;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(log_in_as_guest))
        .routes(routes!(register))
        .routes(routes!(log_in))
        .routes(routes!(log_in_with_platform))
        .routes(routes!(log_out))
        .routes(routes!(get_me))
        .routes(routes!(set_password))
        .routes(routes!(delete_me))
}

#[derive(Deserialize, ToSchema)]
pub struct Credentials {
    pub name: String,
    pub password: String,
}

#[derive(Deserialize, ToSchema)]
struct PlatformToken {
    token: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct NewPassword {
    password: String,
    /// A guest must choose a name.
    name: Option<String>,
    /// Any account but a guest must give its old password.
    old_password: Option<String>,
    /// This is required if the guest has a recovery code.
    recovery_code: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Confirmation {
    /// This is required if the account has a password.
    password: Option<String>,
    /// This is required if the guest has a recovery code.
    recovery_code: Option<String>,
}

/// Makes a guest, and logs in.
#[utoipa::path(post, path = "/v1/guests", responses((status = OK, description = "Success", body = Login)))]
async fn log_in_as_guest(State(hub): Shared, source: Source) -> Answer<Login> {
    if hub.options.no_guests {
        return Err(Code::GuestsDisabled.into());
    }
    let rate = Rate::new_accounts(hub.options.new_accounts_per_hour);
    hub.attempt(rate, source.address.as_deref()).await?;
    hub.store.register(None).await.map(Json)
}

/// Makes an account, and logs in.
#[utoipa::path(post, path = "/v1/accounts", request_body = Credentials,
    responses((status = OK, description = "Success", body = Login)))]
async fn register(
    State(hub): Shared,
    source: Source,
    Body(new): Body<Credentials>,
) -> Answer<Login> {
    let name = text::new_account_name(&new.name)?;
    let hash = first_hash(&hub, &source, &new.password).await?;
    hub.store.register(Some((&name, &hash))).await.map(Json)
}

/// Logs in with a name and password.
#[utoipa::path(post, path = "/v1/login", request_body = Credentials,
    responses((status = OK, description = "Success", body = Login)))]
async fn log_in(
    State(hub): Shared,
    source: Source,
    Body(sent): Body<Credentials>,
) -> Answer<Login> {
    let name = text::name(&sent.name, text::MAX_BYTES)?;
    let account = hub.store.account_named(&name).await?;
    let hash = account.as_ref().and_then(|account| account.password_hash.as_deref());
    check_password(&hub, &source, &name, &sent.password, hash).await?;
    hub.store.log_in(&account.ok_or(Code::WrongLogin)?).await.map(Json)
}

/// Logs in with a token from the maker's own platform.
#[utoipa::path(post, path = "/v1/login/platform", request_body = PlatformToken,
    responses((status = OK, description = "Success", body = Login)))]
async fn log_in_with_platform(
    State(hub): Shared,
    source: Source,
    Body(sent): Body<PlatformToken>,
) -> Answer<Login> {
    let platform = hub.platform.as_ref().ok_or(Code::NoPlatform)?;
    text::require("token", sent.token.trim(), MAX_PLATFORM_TOKEN_BYTES)?;
    hub.attempt(Rate::LOGINS_BY_ADDRESS, source.address.as_deref()).await?;
    let identity = platform.identify(sent.token.trim()).await?;
    hub.store.log_in_from_platform(&identity.id, identity.name.as_deref()).await.map(Json)
}

/// Ends this token.
///
/// It works even under a ban. A session on a relay goes on.
#[utoipa::path(post, path = "/v1/logout", security(("player" = [])),
    responses((status = OK, description = "Success", body = Done)))]
async fn log_out(State(hub): Shared, LoggedIn(player): LoggedIn) -> Answer<Done> {
    hub.store.log_out(&player.token).await?;
    DONE
}

/// The player's account.
#[utoipa::path(get, path = "/v1/me", security(("player" = [])),
    responses((status = OK, description = "Success", body = Account)))]
async fn get_me(player: Player) -> Answer<Account> {
    Ok(Json(player.account))
}

/// Sets the password, and ends the account's other tokens and its recovery code.
#[utoipa::path(post, path = "/v1/me/password", security(("player" = [])),
    request_body = NewPassword, responses((status = OK, description = "Success", body = Account)))]
async fn set_password(
    State(hub): Shared,
    source: Source,
    Player { account, token }: Player,
    Body(new): Body<NewPassword>,
) -> Answer<Account> {
    recovery::confirm(&hub, &source, &account, new.recovery_code).await?;
    let (name, hash) = match account.kind {
        AccountKind::Platform => return Err(Code::WrongAccountKind.into()),
        AccountKind::Guest => {
            let name = text::new_account_name(&required("name", new.name)?)?;
            (Some(name), first_hash(&hub, &source, &new.password).await?)
        }
        AccountKind::Password => {
            confirm(&hub, &source, &account, &required("oldPassword", new.old_password)?).await?;
            (None, hub.hasher.hash_new(&new.password).await?)
        }
    };
    hub.store.set_password(&account, name.as_deref(), &hash, &token).await.map(Json)
}

/// Deletes the account and its saves, and removes it from its games.
#[utoipa::path(post, path = "/v1/me/delete", security(("player" = [])),
    request_body = Confirmation, responses((status = OK, description = "Success", body = Done)))]
async fn delete_me(
    State(hub): Shared,
    source: Source,
    Player { account, .. }: Player,
    Body(sent): Body<Confirmation>,
) -> Answer<Done> {
    recovery::confirm(&hub, &source, &account, sent.recovery_code).await?;
    if account.kind == AccountKind::Password {
        confirm(&hub, &source, &account, &required("password", sent.password)?).await?;
    }
    hub.store.delete_own_account(&account).await?;
    hub.remove_deleted(&account.id).await;
    DONE
}

fn required(field: &str, value: Option<String>) -> Result<String> {
    value.ok_or_else(|| Code::BadField.because(format!("missing field `{field}`")))
}

/// Hashes an account's first password. That counts as a new account even if the name is taken,
/// since registering is the one way to learn which names exist.
async fn first_hash(hub: &Hub, source: &Source, password: &str) -> Result<String> {
    if hub.options.no_registration {
        return Err(Code::RegistrationDisabled.into());
    }
    let rate = Rate::new_accounts(hub.options.new_accounts_per_hour);
    let attempt = hub.attempt(rate, source.address.as_deref()).await?;
    let hash = hub.hasher.hash_new(password).await;
    if hash.is_err() {
        hub.forgive(attempt).await;
    }
    hash
}

async fn confirm(hub: &Hub, source: &Source, account: &Account, password: &str) -> Result<()> {
    let name = account.name.as_deref().unwrap_or_default();
    check_password(hub, source, name, password, account.password_hash.as_deref()).await
}

/// The work and the limits are the same with no `hash`, so they do not tell whether a name exists.
async fn check_password(
    hub: &Hub,
    source: &Source,
    name: &str,
    password: &str,
    hash: Option<&str>,
) -> Result<()> {
    // Every way to write a name counts as that name, since each of them logs in.
    let (name, address) = (text::skeleton(name), source.address.as_deref());
    hub.attempt(Rate::LOGINS_BY_ADDRESS, address).await?;
    let both = format!("{name}\n{}", address.unwrap_or_default());
    let from_here = hub.attempt(Rate::GUESSES_BY_NAME_AND_ADDRESS, Some(&both)).await?;
    let from_anywhere = hub.attempt(Rate::GUESSES_BY_NAME, Some(&name)).await?;
    let outcome = hub.hasher.matches(password, hash).await;
    if let Ok(false) = outcome {
        return Err(Code::WrongLogin.into());
    }
    tokio::join!(hub.forgive(from_here), hub.forgive(from_anywhere));
    outcome.map(drop)
}
