//! What hubs must agree on for a few seconds: who has a code, a name, a seat, a turn or a place
//! in a queue.
//!
//! All of it is one thing, a *lease*: a member of a set of limited size, which lapses by itself.
//! The truth about rooms is on the relays, so the directory may be emptied at any time.

mod checkpoint;
mod memory;
mod valkey;

use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Fatal, Result};
use memory::Memory;
use valkey::Valkey;

pub const NO_LIMIT: usize = i32::MAX as usize;

pub struct Lease {
    set: String,
    /// All of them get in, or none.
    members: Vec<String>,
    limit: usize,
    life: Duration,
    /// These count toward the limit too, though they may have no lease.
    present: Vec<String>,
}

impl Lease {
    pub fn new(set: String, member: impl Into<String>, limit: usize, life: Duration) -> Self {
        Self::for_all(set, &[member.into()], limit, life)
    }

    pub fn for_all(set: String, members: &[String], limit: usize, life: Duration) -> Self {
        Self { set, members: members.into(), limit, life, present: Vec::new() }
    }

    /// Makes a lease whose member is a value in JSON, for [`Directory::values`].
    pub fn of_value(set: String, value: &impl Serialize, limit: usize, life: Duration) -> Self {
        Self::new(set, serde_json::to_string(value).unwrap_or_default(), limit, life)
    }

    pub fn beside(self, present: Vec<String>) -> Self {
        Self { present, ..self }
    }

    pub fn set(&self) -> &str {
        &self.set
    }
}

/// Makes the name of a set. Line ends separate its parts, since a client's text contains none.
pub fn key<const N: usize>(parts: [&str; N]) -> String {
    format!("roomlet:1:{}", parts.join("\n"))
}

pub enum Directory {
    Memory(Memory),
    Valkey(Box<Valkey>),
}

impl Directory {
    pub async fn open(url: Option<&str>) -> Result<Self, Fatal> {
        Ok(match url {
            Some(url) => Self::Valkey(Valkey::connect(url).await?.into()),
            None => Self::Memory(Memory::default()),
        })
    }

    /// Takes the first lease whose members are in its set already, or fit in it. This is atomic.
    pub async fn take_first(&self, leases: &[Lease]) -> Result<Option<usize>> {
        match self {
            _ if leases.is_empty() => Ok(None),
            Self::Memory(memory) => Ok(memory.take_first(leases)),
            Self::Valkey(valkey) => Ok(valkey.take_first(leases).await?),
        }
    }

    pub async fn take(&self, lease: &Lease) -> Result<bool> {
        Ok(self.take_first(std::slice::from_ref(lease)).await?.is_some())
    }

    /// Takes a lease in place of all others in its set.
    pub async fn put(&self, lease: &Lease) -> Result<()> {
        match self {
            Self::Memory(memory) => memory.put(lease),
            Self::Valkey(valkey) => valkey.put(lease).await?,
        }
        Ok(())
    }

    /// Ends a lease early. A failure is ignored, since the lease lapses anyway.
    pub async fn release(&self, lease: &Lease) {
        match self {
            Self::Memory(memory) => memory.release(lease),
            Self::Valkey(valkey) => drop(valkey.release(lease).await),
        }
    }

    /// Returns a set's members, in the order in which their leases lapse.
    pub async fn members(&self, set: &str) -> Result<Vec<String>> {
        match self {
            Self::Memory(memory) => Ok(memory.members(set)),
            Self::Valkey(valkey) => Ok(valkey.members(set).await?),
        }
    }

    pub async fn values<T: DeserializeOwned>(&self, set: &str) -> Result<Vec<T>> {
        let members = self.members(set).await?;
        Ok(members.iter().filter_map(|member| serde_json::from_str(member).ok()).collect())
    }

    /// Returns the value in a set whose limit is 1.
    pub async fn value<T: DeserializeOwned>(&self, set: &str) -> Result<Option<T>> {
        Ok(self.values(set).await?.pop())
    }

    /// The time is zero for an empty set.
    pub async fn time_to_first_lapse(&self, set: &str) -> Result<Duration> {
        match self {
            Self::Memory(memory) => Ok(memory.time_to_first_lapse(set)),
            Self::Valkey(valkey) => Ok(valkey.time_to_first_lapse(set).await?),
        }
    }

    pub async fn count(&self, set: &str) -> Result<usize> {
        match self {
            Self::Memory(memory) => Ok(memory.count(set)),
            Self::Valkey(valkey) => Ok(valkey.count(set).await?),
        }
    }

    /// Frees what has lapsed.
    pub fn tidy(&self) {
        if let Self::Memory(memory) = self {
            memory.tidy();
        }
    }
}
