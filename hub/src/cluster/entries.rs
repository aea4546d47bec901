//! The ways into a room, but for the quick match. Each ends in a seat and a ticket.

use std::time::{Duration, Instant};

use roomlet_core::Ticket;
use serde::Serialize;
use utoipa::ToSchema;

use super::{RoomOptions, leases};
use crate::error::{Code, Result};
use crate::hub::Hub;
use crate::rates::Rate;
use crate::relays::{GameVersion, Located};
use crate::store::{Dialled, Place, PlaceKey, PlaceKind};
use crate::text;

/// How long to wait for a room that another hub is opening.
const PATIENCE: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_millis(20);

/// A player who wants a room.
pub struct Seeker {
    pub account: String,
    /// The accounts that need a seat: its own first, and then those of the party that it leads.
    pub group: Vec<String>,
    /// A guest has none.
    pub account_name: Option<String>,
    /// Whether the account was recovering as the request began, when an old token no longer worked.
    pub is_recovering: bool,
    pub game_version: GameVersion,
    pub dialled: Dialled,
    /// Limits count the player's requests against this address.
    pub address: Option<String>,
}

/// Connect to `relay` with `ticket`, and send `join` with `code`.
///
/// Send the room's `password` too, even if you have just created it. The ticket enters only that
/// room, and it and the seat last for 15 s. If the relay cannot be reached, or `join` gets
/// `room_not_found`, `room_full` or `stopping`, ask the hub again. After `barred`, give a quick
/// match that code in `except`.
///
/// To teleport, ask for an entry while in a room, by any route but `return`. On the same relay,
/// send `join` on the same connection, with `code`, `ticket` and `"teleport": true`. On another,
/// connect and join there. Say `bye` to the old relay once `entered` has come, or to the new one if
/// the join fails.
#[derive(Serialize, ToSchema)]
pub struct Entry {
    relay: String,
    ticket: String,
    code: String,
    name: String,
    /// After a return, this is where the player was.
    position: Option<[f64; 2]>,
    /// After a summons, this is the password with which the leader entered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub password: Option<String>,
}

impl Hub {
    pub async fn create(&self, seeker: &Seeker, options: &RoomOptions) -> Result<Entry> {
        self.check_mode(options)?;
        self.entry(seeker, &self.open_unnamed(seeker, options, false).await?).await
    }

    pub async fn join(&self, seeker: &Seeker, code: &str) -> Result<Entry> {
        self.admit(seeker, &self.room_to_join(seeker, code).await?).await
    }

    /// A spectator needs no seat, so the relay alone decides whether it gets in.
    pub async fn spectate(&self, seeker: &Seeker, code: &str) -> Result<Entry> {
        self.entry(seeker, &self.room_to_join(seeker, code).await?).await
    }

    pub async fn room_to_join(&self, seeker: &Seeker, code: &str) -> Result<Located> {
        let found = self.room_with_code(&seeker.game_version.game, code).await?;
        if found.room.game_version != seeker.game_version {
            return Err(Code::VersionMismatch.into());
        }
        if found.room.is_world() && !self.is_the_world(&found).await? {
            return Err(Code::RoomNotFound.into());
        }
        // The answer is not `unavailable`, since no room will have this code again.
        if found.relay.view().is_stopping {
            return Err(Code::Stopping.into());
        }
        Ok(found)
    }

    pub async fn join_or_create(
        &self,
        seeker: &Seeker,
        typed: &str,
        options: &RoomOptions,
    ) -> Result<Entry> {
        options.check_has_no_mode()?;
        let name = text::name(typed, text::MAX_BYTES)?;
        let (key, began) = (seeker.game_version.room_name(&name), Instant::now());
        if key.folded.starts_with('@') {
            return self.join_reserved(seeker, &name).await;
        }
        let find = || self.relays.rooms(|view| view.named(&key)).pop();
        while began.elapsed() < PATIENCE {
            if let Some(found) = find() {
                return self.admit(seeker, &found).await;
            }
            if self.directory.count(leases::name(&key, "").set()).await? == 0 {
                self.check_mode(options)?;
                self.attempt(Rate::NEW_ROOMS_BY_ADDRESS, seeker.address.as_deref()).await?;
                let site = self.site(&seeker.group, &[]).await?;
                let lease = leases::name(&key, &site.code);
                if self.directory.take(&lease).await? {
                    // The directory may have just been emptied.
                    self.relays.catch_up().await;
                    let found = match find() {
                        Some(found) => Ok(found),
                        None => self.open_for(seeker, &site, &name, options).await,
                    };
                    if !found.as_ref().is_ok_and(|found| found.room.code == site.code) {
                        self.directory.release(&lease).await;
                    }
                    return self.admit(seeker, &found?).await;
                }
            }
            tokio::time::sleep(PAUSE).await;
        }
        Err(Code::Unavailable.because("That room is on a relay that is away. Try again."))
    }

    /// Sends a player back to their last room, or else to their last world.
    pub async fn go_back(&self, seeker: &Seeker) -> Result<Entry> {
        let Seeker { account, game_version, .. } = seeker;
        // A session that is still in a room has a newer position than any that is stored.
        self.relays.catch_up().await;
        self.end_seated_sessions(&game_version.game, account).await;

        let mut outcome = Err(Code::RoomNotFound.because("This player has no room to return to."));
        for kind in [PlaceKind::Room, PlaceKind::World] {
            let key = PlaceKey { account: account.clone(), game: game_version.game.clone(), kind };
            let Some(Place { room, position, .. }) = self.place(&key).await? else { continue };
            let is_world = room.starts_with('@');
            let entry = match is_world {
                true => self.join_reserved(seeker, &room).await,
                false => self.rejoin(seeker, &room).await,
            };
            match entry {
                Ok(entry) => return Ok(Entry { position, ..entry }),
                Err(error) if error.code == Code::Unavailable => return Err(error),
                Err(error) if is_world => outcome = Err(error),
                Err(_) => {}
            }
        }
        outcome
    }

    /// A match that has not started may be a queue, which a player must ask for again.
    async fn rejoin(&self, seeker: &Seeker, code: &str) -> Result<Entry> {
        let found = self.room_to_join(seeker, code).await?;
        if found.room.mode.is_some() && !found.room.admission().is_started {
            return Err(Code::RoomNotFound.into());
        }
        self.admit(seeker, &found).await
    }

    async fn room_with_code(&self, game: &str, code: &str) -> Result<Located> {
        let is_of_game = |found: &Located| found.room.game_version.game == game;
        let find = || self.relays.rooms(|view| view.with_code(code)).into_iter().find(is_of_game);
        if let Some(found) = find() {
            return Ok(found);
        }
        self.relays.catch_up().await;
        if let Some(found) = find() {
            return Ok(found);
        }
        Ok(self.leased_room(code).await?.filter(is_of_game).ok_or(Code::RoomNotFound)?)
    }

    /// Looks for a room on the relay that has its code, and fails while that relay is away. The relay
    /// may only be restarting, and a client that is told that its room is gone gives up its seat.
    pub async fn leased_room(&self, code: &str) -> Result<Option<Located>> {
        let holder = self.directory.members(leases::code(code, "").set()).await?.pop();
        // The hub's own relay can bring back rooms whose leases have lapsed.
        let own = self.own_relay.as_ref().map(|record| &record.name);
        let Some(name) = holder.as_ref().or(own) else { return Ok(None) };
        let away = || Code::Unavailable.because("That room's relay is away. Try again.");
        let relay = self.relays.get(name).ok_or_else(away)?;
        let room = relay.view().with_code(code);
        Ok(room.map(|room| Located { relay, room }))
    }

    /// Joins a world, or another room that an operator has named.
    async fn join_reserved(&self, seeker: &Seeker, name: &str) -> Result<Entry> {
        let key = seeker.game_version.room_name(name);
        let world = self.store.world(&key).await?;
        let find = || {
            let mut rooms = self.relays.rooms(|view| view.named(&key)).into_iter();
            rooms.find(|found| world.as_ref().is_none_or(|world| world.allows(found)))
        };
        if find().is_none() {
            self.relays.catch_up().await;
        }
        match find() {
            Some(found) => self.admit(seeker, &found).await,
            None if world.is_some_and(|world| !world.is_deleted) => {
                Err(Code::Unavailable.because("That world is moving. Try again."))
            }
            None => Err(Code::RoomNotFound.into()),
        }
    }

    async fn admit(&self, seeker: &Seeker, found: &Located) -> Result<Entry> {
        self.promise_seats(found, &seeker.group).await?;
        self.entry(seeker, found).await
    }

    /// Keeps a seat for each of these accounts, or for none.
    pub async fn promise_seats(&self, found: &Located, accounts: &[String]) -> Result<()> {
        let room = &found.room;
        if found.relay.view().is_stopping {
            return Err(Code::Unavailable.because("That room's relay is stopping."));
        }
        // Only the relay knows for whom a seat is reserved, and that player gets in whatever the room's state.
        if room.reserved_seats > 0 {
            return Ok(());
        }
        room.admission().check_open()?;
        // Only the relay knows a password, and those without it must not keep seats.
        let fits = match room.has_password {
            true => room.has_seats_for(accounts),
            false => self.directory.take(&leases::seats(room, accounts)).await?,
        };
        match (fits, accounts) {
            (true, _) => Ok(()),
            (false, [_]) => Err(Code::RoomFull.into()),
            (false, _) => Err(Code::RoomFull.because("The room has too few seats for the party.")),
        }
    }

    pub(super) async fn entry(&self, seeker: &Seeker, found: &Located) -> Result<Entry> {
        self.entry_on_team(seeker, found, 0).await
    }

    /// In a queue's room, its roster gives the team instead.
    pub async fn entry_on_team(&self, seeker: &Seeker, found: &Located, team: u8) -> Result<Entry> {
        let (Seeker { account, game_version, dialled, .. }, Located { relay, room }) =
            (seeker, found);
        let team = self.team_in(room, account).await?.unwrap_or(team);
        // A client whose link is down asks about its own room. That must not make its seat there seem
        // newer than one that it is taking elsewhere.
        if !room.has_player(account) {
            let arrival = leases::arrivals(&relay.name, std::slice::from_ref(account));
            let history = leases::history(&game_version.game, account, &room.code);
            tokio::try_join!(self.directory.take(&arrival), self.directory.take(&history))?;
        }
        if seeker.is_recovering {
            self.store.finish_recovering(account).await?;
        }

        let mut ticket = Ticket::default();
        ticket.account = account;
        ticket.account_name = seeker.account_name.as_deref();
        ticket.game = Some(&game_version.game);
        ticket.relay_name = Some(&relay.name);
        (ticket.room, ticket.room_team) = (Some(room.code.as_str()), team);
        Ok(Entry {
            relay: relay.record().public_address_for(dialled),
            ticket: self.keys.sign(ticket, leases::ENTRY_TIME)?,
            code: room.code.clone(),
            name: room.name.clone(),
            position: None,
            password: None,
        })
    }
}
