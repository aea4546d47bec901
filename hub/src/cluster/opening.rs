//! New rooms: their options, their relay and their code.

use std::sync::Arc;

use roomlet_internal::bounds::{
    HOST_GRACE_MS, MAX_CELL_SIZE, MAX_JSON_DEPTH, MAX_PROPERTY_BYTES, MAX_PROPERTY_ENTRIES,
    MAX_ROOM_PLAYERS, TICK_RATES, USUAL_MAX_PLAYERS,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::{Seeker, leases};
use crate::directory::Directory;
use crate::error::{Code, Result};
use crate::hub::Hub;
use crate::rates::Rate;
use crate::relays::{GameVersion, Located, Relay};
use crate::{random, text};

/// A request and its `properties` take two of the levels that a relay allows.
const MAX_PROPERTY_DEPTH: usize = MAX_JSON_DEPTH as usize - 2;

/// The native protocol's room options, but for `locked`.
#[derive(Clone, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RoomOptions {
    /// Asks for a match that a server runs. Its mode then sets all but `private`, `password` and `properties`.
    pub mode: Option<String>,
    pub max_players: Option<usize>,
    max_spectators: Option<usize>,
    pub private: Option<bool>,
    pub password: Option<String>,
    join_after_start: Option<bool>,
    host_migration: Option<bool>,
    host_grace_ms: Option<usize>,
    cell_size: Option<usize>,
    tick_rate: Option<usize>,
    #[serde(default)]
    #[schema(value_type = Object)]
    pub properties: Map<String, Value>,
}

impl RoomOptions {
    /// The hub checks options as a relay will, since a world is stored before any relay sees it.
    pub fn check(&self) -> Result<()> {
        let players = self.max_players.unwrap_or(USUAL_MAX_PLAYERS.into());
        let spare = usize::from(MAX_ROOM_PLAYERS).saturating_sub(players) as u32;
        for (field, value, range) in [
            ("maxPlayers", self.max_players, 1..=u32::from(MAX_ROOM_PLAYERS)),
            ("maxSpectators", self.max_spectators, 0..=spare),
            ("hostGraceMs", self.host_grace_ms, HOST_GRACE_MS),
            ("cellSize", self.cell_size, 1..=MAX_CELL_SIZE),
            ("tickRate", self.tick_rate, (*TICK_RATES.start()).into()..=(*TICK_RATES.end()).into()),
        ] {
            let (min, max) = (*range.start() as usize, *range.end() as usize);
            if value.is_some_and(|value| value < min || value > max) {
                return Err(Code::BadField.because(format!("`{field}` must be {min} to {max}.")));
            }
        }
        text::check("password", self.password.as_deref().unwrap_or(""), text::MAX_BYTES)?;
        self.mode.iter().try_for_each(|mode| text::require("mode", mode, text::MAX_BYTES))?;
        check_properties(&self.properties)
    }

    pub fn check_has_no_mode(&self) -> Result<()> {
        let why = "A room with a name cannot have a `mode`.";
        if self.mode.is_none() { Ok(()) } else { Err(Code::BadField.because(why)) }
    }

    pub fn fields(&self) -> Map<String, Value> {
        serde_json::to_value(self).and_then(serde_json::from_value).unwrap_or_default()
    }
}

pub fn check_properties(properties: &Map<String, Value>) -> Result<()> {
    if properties.len() > MAX_PROPERTY_ENTRIES
        || properties.values().any(|value| depth(value) > MAX_PROPERTY_DEPTH)
        || Value::from(properties.clone()).to_string().len() > MAX_PROPERTY_BYTES
    {
        return Err(Code::TooLong.because(format!(
            "`properties` may have {MAX_PROPERTY_ENTRIES} entries, {MAX_PROPERTY_BYTES} bytes and \
             {MAX_PROPERTY_DEPTH} levels."
        )));
    }
    Ok(())
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(items) => 1 + items.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// Where a room is about to open.
#[derive(Clone)]
pub struct Site {
    relay: Arc<Relay>,
    pub code: String,
}

impl Site {
    pub async fn open(
        &self,
        game_version: &GameVersion,
        name: &str,
        mut plan: Map<String, Value>,
    ) -> Result<Located> {
        plan.insert("game".into(), game_version.game.clone().into());
        plan.insert("version".into(), game_version.version.clone().into());
        plan.insert("name".into(), Some(name).filter(|name| !name.is_empty()).into());
        self.relay.open(&self.code, plan).await
    }
}

impl Hub {
    /// Checks that a player may ask for a room that has these options.
    pub(super) fn check_mode(&self, options: &RoomOptions) -> Result<()> {
        let is_allowed = !self.options.modes_only || options.mode.is_some();
        if is_allowed { Ok(()) } else { Err(Code::ModeRequired.into()) }
    }

    pub(super) async fn open_unnamed(
        &self,
        seeker: &Seeker,
        options: &RoomOptions,
        is_quick_match: bool,
    ) -> Result<Located> {
        self.attempt(Rate::NEW_ROOMS_BY_ADDRESS, seeker.address.as_deref()).await?;
        let open = |site: Site| async move {
            if is_quick_match {
                self.directory.take(&leases::filling(&site.code)).await?;
            }
            if options.mode.is_none() {
                return self.open_for(seeker, &site, "", options).await;
            }
            // Otherwise one account could fill every server, by asking for matches and entering none.
            let unentered = leases::unentered_match(&seeker.account, &site.code);
            if !self.directory.take(&unentered).await? {
                let why = "This account has opened matches that it has not entered. Wait a while.";
                return Err(Code::TooManyRooms.because(why));
            }
            let outcome = self.open_for(seeker, &site, "", options).await;
            if outcome.is_err() {
                self.directory.release(&unentered).await;
            }
            outcome
        };
        self.open_where_served(&seeker.group, open).await
    }

    /// Opens a room on the least loaded relay, or a match on the least loaded that has a server for it.
    pub async fn open_where_served<F: Future<Output = Result<Located>>>(
        &self,
        players: &[String],
        open: impl Fn(Site) -> F,
    ) -> Result<Located> {
        let (mut unserved, mut code) = (Vec::new(), Code::NoServer);
        loop {
            let site = self.site(players, &unserved).await?;
            match open(site.clone()).await {
                Err(error) if error.code == Code::ServersFull => code = error.code,
                Err(error) if error.code == Code::NoServer => {}
                outcome => return outcome,
            }
            self.directory.release(&leases::arrivals(&site.relay.name, players)).await;
            unserved.push(site.relay.name.clone());
            if self.open_relays(&unserved).next().is_none() {
                return Err(code.into());
            }
        }
    }

    /// Chooses the least loaded relay but those named in `except`.
    pub(super) async fn site(&self, players: &[String], except: &[String]) -> Result<Site> {
        let relay = {
            // Choices are made one at a time, so that each counts the players of the one before.
            let _choosing = self.locks.choosing_relay.lock().await;
            let relay = self.relays_by_load(except).await?.into_iter().next();
            let none = || Code::Unavailable.because("No relay takes new rooms now.");
            let relay = relay.ok_or_else(none)?;
            self.directory.take(&leases::arrivals(&relay.name, players)).await?;
            relay
        };
        self.site_on(relay).await
    }

    /// Chooses a code that no other relay has.
    pub(super) async fn site_on(&self, relay: Arc<Relay>) -> Result<Site> {
        // The views count too, since the directory may have just been emptied.
        let is_unseen = |code: &String| self.relays.rooms(|view| view.with_code(code)).is_empty();
        let codes = std::iter::repeat_with(random::room_code).filter(is_unseen);
        let code = reserve_code(&self.directory, &relay.name, codes).await?;
        Ok(Site { relay, code })
    }

    pub(super) async fn open_for(
        &self,
        seeker: &Seeker,
        site: &Site,
        name: &str,
        options: &RoomOptions,
    ) -> Result<Located> {
        let mut plan = options.fields();
        plan.insert("forPlayer".into(), true.into());
        self.open_with_seats(site, &seeker.game_version, name, plan, &seeker.group).await
    }

    /// The seats are taken first, before anyone else can see the room. Only the relay knows the size
    /// of a mode, so it is checked afterwards.
    pub async fn open_with_seats(
        &self,
        site: &Site,
        game_version: &GameVersion,
        name: &str,
        plan: Map<String, Value>,
        players: &[String],
    ) -> Result<Located> {
        self.directory.take(&leases::any_seats(&site.code, players)).await?;
        let found = site.open(game_version, name, plan).await?;
        let (seats, wanted) = (found.room.max_players, players.len());
        if seats < wanted {
            found.close("").await?;
            let why = format!("The room would have {seats} seats, for {wanted} players.");
            return Err(Code::RoomFull.because(why));
        }
        Ok(found)
    }
}

async fn reserve_code(
    directory: &Directory,
    relay: &str,
    codes: impl Iterator<Item = String>,
) -> Result<String> {
    for code in codes {
        if directory.take(&leases::code(&code, relay)).await? {
            return Ok(code);
        }
    }
    Err(Code::Unavailable.into())
}

/// Real codes are too many for a test of the binary to draw one twice.
#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    use futures_util::future::join_all;

    use super::*;

    /// How many different codes fifty relays get, when all draw the same ones at once.
    async fn different_codes(hubs: &[Directory]) -> usize {
        let draws = hubs.iter().cycle().zip(0..50).map(|(directory, relay)| async move {
            reserve_code(directory, &relay.to_string(), (0..50).map(|code| code.to_string())).await
        });
        join_all(draws).await.into_iter().flatten().collect::<std::collections::BTreeSet<_>>().len()
    }

    #[tokio::test]
    async fn a_code_that_is_drawn_twice_goes_to_one_relay() {
        assert_eq!(different_codes(&[Directory::Memory(Default::default())]).await, 50);
    }

    #[tokio::test]
    #[ignore = "needs Valkey; scripts/test runs it"]
    async fn a_code_that_two_hubs_draw_goes_to_one_relay() {
        let socket = std::env::temp_dir().join(format!("roomlet-hub-{}", random::id()));
        let mut command = Command::new("valkey-server");
        command.args(["--port", "0", "--save", "", "--unixsocket"]).arg(&socket);
        let mut valkey = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(valkey.stdout.take().unwrap()).lines().map_while(Result::ok);
        log.find(|line| line.to_lowercase().contains("ready to accept"));
        let url = format!("unix://{}", socket.display());
        let hubs = join_all([(); 2].map(|()| Directory::open(Some(&url)))).await;
        let hubs: Vec<_> = hubs.into_iter().flatten().collect();
        let count = different_codes(&hubs).await;
        valkey.kill().unwrap();
        valkey.wait().unwrap();
        std::fs::remove_file(socket).unwrap();
        assert_eq!((hubs.len(), count), (2, 50));
    }
}
