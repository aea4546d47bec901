//! The options of the relay that runs inside `roomlet-hub`.

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::PathBuf;

use lexopt::Parser;
use roomlet_core::Protocol;
use roomlet_internal::address::Range;

use super::Options;
use super::values::Value;
use crate::Error;
use crate::keys::KeyFile;

/// What a hub decides about its own relay. This is only for `roomlet-hub`, and may change.
#[doc(hidden)]
pub struct HubRelay<'h> {
    pub listen: SocketAddr,
    pub key_file: PathBuf,
    pub data: PathBuf,
    pub name: &'h str,
    pub origins: &'h [String],
    pub proxies: &'h [Range],
}

impl HubRelay<'_> {
    /// `flags` are those that the hub's user typed for the relay, which add to these or replace
    /// them.
    pub fn options(self, flags: &[OsString]) -> Result<Options, Error> {
        // A relay takes fewer patterns than a hub does, so it checks them again.
        let origin = |origin: &String| Value::new("--allow-origin", origin.into()).origin();
        let options = Options {
            ports: vec![(Protocol::Native, self.listen)],
            key_file: Some(KeyFile::new(self.key_file.into())),
            relay_name: Some(self.name.into()),
            origins: self.origins.iter().map(origin).collect::<Result<_, _>>()?,
            proxies: self.proxies.into(),
            data: self.data,
            // The demo has no way to get a ticket.
            serves_pages: false,
            ..Options::defaults()
        };
        options.with_flags(Parser::from_args(flags))
    }
}
