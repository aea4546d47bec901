//! How an operator adds, drains and forgets relays.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::uri::Authority;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::caller::{GameServer, Operator, Source};
use super::input::{Body, Path};
use super::{Answer, DONE, Done, Routes, Shared};
use crate::error::{Code, Result};
use crate::hub::Hub;
use crate::options::OWN_RELAY;
use crate::store::RelayRecord;
use crate::text;

pub const MAX_ADDRESS_BYTES: usize = 256;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_relays))
        .routes(routes!(list_relay_addresses))
        .routes(routes!(put_relay, forget_relay))
        .routes(routes!(drain_relay, end_drain))
}

#[derive(Serialize, ToSchema)]
struct Relays {
    relays: Vec<RelayReport>,
}

#[derive(Serialize, ToSchema)]
struct PublicAddresses {
    addresses: Vec<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct RelayReport {
    name: String,
    address: String,
    public_address: String,
    status: RelayStatus,
    players: usize,
    rooms: usize,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum RelayStatus {
    Up,
    Draining,
    Down,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct RelayAddresses {
    /// The hostname and port at which hubs reach the relay's native protocol.
    address: String,
    /// The address that clients are told. By default it is `address`.
    public_address: Option<String>,
}

/// The relays, as this hub sees them.
#[utoipa::path(get, path = "/v1/admin/relays", security(("operator" = [])),
    responses((status = OK, description = "Success", body = Relays)))]
async fn list_relays(State(hub): Shared, _: Operator, source: Source) -> Answer<Relays> {
    let report = |record: RelayRecord| {
        let (status, players, rooms) =
            hub.relays.get(&record.name).map_or((RelayStatus::Down, 0, 0), |relay| {
                let status =
                    if relay.is_draining() { RelayStatus::Draining } else { RelayStatus::Up };
                let view = relay.view();
                (status, view.player_count(), view.room_count())
            });
        let public_address = record.public_address_for(&source.dialled);
        let RelayRecord { name, address, .. } = record;
        RelayReport { name, address, public_address, status, players, rooms }
    };
    Ok(Json(Relays { relays: hub.relays.records().into_iter().map(report).collect() }))
}

/// Where a game's server connects to run matches: the public address of each relay.
#[utoipa::path(get, path = "/v1/admin/relay_addresses", security(("operator" = [])),
    responses((status = OK, description = "Success", body = PublicAddresses)))]
async fn list_relay_addresses(
    State(hub): Shared,
    _: GameServer,
    source: Source,
) -> Answer<PublicAddresses> {
    let records = hub.relays.records();
    let addresses = records.iter().map(|record| record.public_address_for(&source.dialled));
    Ok(Json(PublicAddresses { addresses: addresses.collect() }))
}

/// Adds or changes a relay. The name is its `--relay-name`.
///
/// The name `own` is kept for the hub's own relay.
#[utoipa::path(put, path = "/v1/admin/relays/{name}", params(("name" = String, Path)),
    request_body = RelayAddresses, security(("operator" = [])), responses((status = OK, description = "Success", body = Done)))]
async fn put_relay(
    State(hub): Shared,
    _: Operator,
    Path(name): Path<String>,
    Body(given): Body<RelayAddresses>,
) -> Answer<Done> {
    let address = given.address.trim();
    let public_address = given.public_address.as_deref().map_or(address, str::trim);
    text::require("address", address, MAX_ADDRESS_BYTES)?;
    text::require("publicAddress", public_address, MAX_ADDRESS_BYTES)?;
    let is_plain = |parsed: Authority| parsed.port().is_some() && !address.contains('@');
    if !address.parse().is_ok_and(is_plain) || address.starts_with(':') {
        return Err(
            Code::BadField.because("`address` must be a hostname and port, as 10.0.0.5:6754.")
        );
    }
    check_name(&name)?;
    hub.store.put_relay(&name, address, public_address).await?;
    changed(&hub, &name, "set").await
}

/// Forgets a relay. Its games go on, but nobody is sent there, and its worlds reopen elsewhere.
///
/// Drain it first, or its worlds reopen as they were last stored.
#[utoipa::path(delete, path = "/v1/admin/relays/{name}", params(("name" = String, Path)),
    security(("operator" = [])), responses((status = OK, description = "Success", body = Done)))]
async fn forget_relay(State(hub): Shared, _: Operator, Path(name): Path<String>) -> Answer<Done> {
    check_name(&name)?;
    hub.store.delete_relay(&name).await?;
    changed(&hub, &name, "removed").await
}

/// Gives a relay no new rooms or quick matches, and moves its worlds away.
///
/// Its matches play on, and can still be joined by code.
#[utoipa::path(put, path = "/v1/admin/relays/{name}/drain", params(("name" = String, Path)),
    security(("operator" = [])), responses((status = OK, description = "Success", body = Done)))]
async fn drain_relay(State(hub): Shared, _: Operator, Path(name): Path<String>) -> Answer<Done> {
    check_name(&name)?;
    hub.store.set_draining(&name, true).await?;
    changed(&hub, &name, "began to drain").await
}

/// Ends a drain.
#[utoipa::path(delete, path = "/v1/admin/relays/{name}/drain", params(("name" = String, Path)),
    security(("operator" = [])), responses((status = OK, description = "Success", body = Done)))]
async fn end_drain(State(hub): Shared, _: Operator, Path(name): Path<String>) -> Answer<Done> {
    check_name(&name)?;
    hub.store.set_draining(&name, false).await?;
    changed(&hub, &name, "ended the drain of").await
}

fn check_name(name: &str) -> Result<()> {
    let why = "`own` is the relay inside a hub, which only the hub's flags and signals control.";
    if name == OWN_RELAY { Err(Code::BadName.because(why)) } else { Ok(()) }
}

/// Applies a change on this hub at once. Other hubs follow within a second.
async fn changed(hub: &Arc<Hub>, name: &str, deed: &str) -> Answer<Done> {
    log::info!("an operator {deed} relay {name}");
    hub.read_relays().await?;
    DONE
}
