//! The key that hubs and relays share: it signs tickets, and proves an operator.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::RwLock;
use roomlet_core::{Ticket, TicketKey};
use roomlet_internal::key_file;
use roomlet_internal::ticket::{self, Key};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::error::{Code, Fatal, Result, warn_rarely};
use crate::hub::since_1970;
use crate::options::Options;
use crate::{private, random};

pub struct Keys {
    path: PathBuf,
    current: RwLock<KeySet>,
}

struct KeySet {
    signing: TicketKey,
    /// There are two during a rotation.
    accepted: Vec<Key>,
}

/// The claims that the hub reads. Unlike a relay it needs no `sub`, and takes any number as a time.
#[derive(Deserialize)]
pub struct Claims {
    operator: bool,
    exp: f64,
    nbf: Option<f64>,
    aud: Option<IgnoredAny>,
    pub game: Option<String>,
}

impl Keys {
    /// Reads the key file. If none was named and the data folder has none, it first makes one.
    pub fn open(options: &Options) -> Result<Self, Fatal> {
        let path = options.key_path()?;
        if options.key_file.is_none() && !path.exists() {
            let file = private::create_file(&path);
            file.and_then(|mut file| writeln!(file, "{}", random::secret()).and(file.sync_all()))
                .map_err(Fatal::about(format!("cannot write {path:?}")))?;
        }
        Ok(Self { current: read(&path).map_err(Fatal::Failed)?.into(), path })
    }

    pub fn read_again(&self) {
        match read(&self.path) {
            Ok(keys) => *self.current.write() = keys,
            Err(fault) => warn_rarely(format!("the old keys stay: {fault}")),
        }
    }

    pub fn sign(&self, mut ticket: Ticket, life: Duration) -> Result<String> {
        ticket.expires_at = (since_1970() + life).as_secs();
        Ok(ticket.sign(&self.current.read().signing).ok_or(Code::TooLong)?.to_string())
    }

    /// Returns the claims of a valid operator's ticket, unless it is only for certain relays.
    pub fn operator_claims(&self, text: &str) -> Option<Claims> {
        let mut buffer = vec![0; text.len()];
        let (json, _) = ticket::open(text, &self.current.read().accepted, &mut buffer).ok()?;
        let claims: Claims = serde_json::from_slice(json).ok()?;
        let now = since_1970().as_secs();
        ticket::check_expiry(claims.exp as u64, now).ok()?;
        ticket::check_start(claims.nbf.unwrap_or(0.0) as u64, now).ok()?;
        (claims.operator && claims.aud.is_none()).then_some(claims)
    }
}

fn read(path: &Path) -> Result<KeySet, String> {
    let text =
        fs::read_to_string(path).map_err(|error| format!("cannot read {path:?}: {error}"))?;
    let keys = key_file::parse(&text, |secret| TicketKey::new(secret).zip(Key::new(secret)));
    let ((signing, first), other) =
        keys.map_err(|fault| format!("cannot use {path:?}: {fault}"))?;
    let accepted = [first].into_iter().chain(other.map(|(_, second)| second)).collect();
    Ok(KeySet { signing, accepted })
}
