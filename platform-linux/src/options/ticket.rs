//! `roomlet ticket`.

use std::ffi::OsString;
use std::time::Duration;

use lexopt::{Arg, Parser};
use roomlet_core::Ticket;

use super::values::Value;
use super::{HELP, unknown};
use crate::Error;
use crate::keys::KeyFile;
use crate::setup::wall_clock;

const USUAL_LIFE: Duration = Duration::from_secs(3600);

/// The flags of `roomlet ticket`. This is exported only for `roomlet-hub ticket`, and may change.
#[doc(hidden)]
#[derive(Default)]
pub struct TicketCommand {
    key_file: Option<KeyFile>,
    life: Option<Duration>,
    account: Option<String>,
    game: Option<String>,
    relay_name: Option<String>,
    room: Option<String>,
    operator: bool,
}

/// Returns the ticket that the rest of the command line asks for.
pub(super) fn make(parser: &mut Parser) -> Result<String, Error> {
    let mut command = TicketCommand::default();
    while let Some(arg) = parser.next()? {
        match arg {
            Arg::Short('h') | Arg::Long("help") => return Ok(HELP.into()),
            Arg::Long(name) => command.set(&format!("--{name}"), parser)?,
            _ => return Err(arg.unexpected().into()),
        }
    }
    command.sign(None)
}

impl TicketCommand {
    /// Takes one flag, and its value from `parser` if it has one.
    pub fn set(&mut self, flag: &str, parser: &mut Parser) -> Result<(), Error> {
        let mut value = || parser.value().map(|text| Value::new(flag, text));
        match flag {
            "--ticket-key-file" => self.key_file = Some(KeyFile::new(parser.value()?)),
            "--account" => self.account = Some(value()?.name()?),
            "--game" => self.game = Some(value()?.name()?),
            "--relay-name" => self.relay_name = Some(value()?.name()?),
            "--room" => self.room = Some(value()?.name()?),
            "--valid-for" => self.life = Some(value()?.time_up_to("3650d")?),
            "--operator" => self.operator = true,
            _ => return Err(unknown(flag)),
        }
        Ok(())
    }

    /// Signs with the key file that a flag named, or else with `usual_key_file`.
    pub fn sign(&self, usual_key_file: Option<OsString>) -> Result<String, Error> {
        let needs = |flags| Error::Usage(format!("a ticket needs {flags}"));
        let (key, _) = match (&self.key_file, usual_key_file) {
            (Some(named), _) => named.load()?,
            (None, Some(usual)) => KeyFile::new(usual).load()?,
            (None, None) => return Err(needs("--ticket-key-file")),
        };
        if !self.operator && (self.account.is_none() || self.game.is_none()) {
            return Err(needs("--account and --game, or --operator"));
        }

        let mut ticket = Ticket::default();
        ticket.expires_at = (wall_clock() + self.life.unwrap_or(USUAL_LIFE)).as_secs();
        ticket.account = self.account.as_deref().unwrap_or("operator");
        ticket.game = self.game.as_deref();
        ticket.relay_name = self.relay_name.as_deref();
        ticket.room = self.room.as_deref();
        ticket.operator = self.operator;
        Ok(ticket.sign(&key).expect("four short names fit in a ticket").to_string())
    }
}
