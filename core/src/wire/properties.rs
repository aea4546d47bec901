//! The properties of a player or a room: a JSON object in compact form, so that keys compare as
//! text.

use core::fmt::{self, Write};

use heapless::Vec;
pub(crate) use roomlet_internal::bounds::{
    MAX_PROPERTY_BYTES, MAX_PROPERTY_ENTRIES as MAX_ENTRIES,
};
use roomlet_internal::filter;

use super::json::Json;
use crate::reason::{Reason, Refusal};

/// An empty object is stored as no bytes at all, so that most players and rooms store nothing.
#[derive(Default)]
pub(crate) struct Properties(pub Vec<u8, MAX_PROPERTY_BYTES>);

impl Properties {
    pub fn parse(json: Json) -> Result<Self, Reason> {
        let mut compact = Self::default();
        let object = json.as_object().ok_or(Reason::BadField)?;
        write!(compact.0, "{object}").map_err(|_| Reason::TooLong)?;
        if compact.entries().count() > MAX_ENTRIES {
            return Err(Reason::TooLong);
        }
        Ok(compact)
    }

    /// Returns a copy with each entry of `changes` added, replaced or, if it is `null`, removed.
    #[inline(never)]
    pub fn merged(&self, changes: &Self) -> Result<Self, Refusal> {
        let too_long = Reason::TooLong.about("properties");
        let mut entries: Vec<_, { 2 * MAX_ENTRIES }> = self.entries().collect();
        for (key, value) in changes.entries() {
            match entries.iter_mut().find(|entry| entry.0 == key) {
                Some(entry) => entry.1 = value,
                None => entries.push((key, value)).map_err(|_| too_long)?,
            }
        }
        entries.retain(|entry| !entry.1.is_null());

        let mut merged = Self::default();
        for (position, (key, value)) in entries.iter().enumerate() {
            let before = if position == 0 { "{" } else { "," };
            let after = if position + 1 == entries.len() { "}" } else { "" };
            write!(merged.0, "{before}{key}:{value}{after}").map_err(|_| too_long)?;
        }
        if entries.len() > MAX_ENTRIES { Err(too_long) } else { Ok(merged) }
    }

    /// The entries as a filter sees them: equal ones hash alike, and a `null` one is left out.
    pub fn comparable_entries(&self) -> impl Iterator<Item = u64> {
        filter::entries(self.object()).map(|entry| entry.0)
    }

    fn entries(&self) -> impl Iterator<Item = (Json<'_>, Json<'_>)> {
        self.object().entries()
    }

    fn object(&self) -> Json<'_> {
        Json::parse_object(&self.0).unwrap_or(Json::EMPTY_OBJECT)
    }
}

impl fmt::Display for Properties {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(str::from_utf8(&self.0).ok().filter(|text| !text.is_empty()).unwrap_or("{}"))
    }
}
