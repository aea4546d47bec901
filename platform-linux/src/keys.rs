//! The file of ticket keys. Reading it takes no allocation, so a running relay can read it again.

use std::ffi::OsString;
use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;

use roomlet_core::TicketKey;
use roomlet_internal::key_file;

use crate::Error;

const MAX_FILE_BYTES: usize = 4096;
/// In PowerShell, `>` would write UTF-16.
const HOW_TO_MAKE: &str = match cfg!(windows) {
    true => r#"in PowerShell, `"$(New-Guid)$(New-Guid)" | Set-Content FILE`"#,
    false => "`head -c 32 /dev/urandom | base64`",
};

/// The key that signs, and the other of a rotation.
pub(crate) type Keys = (TicketKey, Option<TicketKey>);

#[derive(Clone, Debug)]
pub(crate) struct KeyFile(PathBuf);

/// What is wrong with the file. It has none of the file's text, so it is safe to log.
pub(crate) enum Fault {
    Unreadable(io::Error),
    NotText,
    Format(key_file::Fault),
}

impl KeyFile {
    pub fn new(path: OsString) -> Self {
        Self(path.into())
    }

    #[cfg(web)]
    pub fn path(&self) -> PathBuf {
        self.0.clone()
    }

    pub fn load(&self) -> Result<Keys, Error> {
        self.read().map_err(|fault| {
            Error::Failed(format!("cannot use the key file {:?}: {fault}", self.0))
        })
    }

    pub fn read(&self) -> Result<Keys, Fault> {
        let mut bytes = [0; MAX_FILE_BYTES + 1];
        let len = File::open(&self.0).and_then(|mut file| file.read(&mut bytes));
        let len = len.map_err(Fault::Unreadable)?;
        let text = str::from_utf8(&bytes[..len]).ok();
        let text = text.filter(|text| len <= MAX_FILE_BYTES && !text.contains('\0'));
        key_file::parse(text.ok_or(Fault::NotText)?, TicketKey::new).map_err(Fault::Format)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            #[cfg(target_os = "linux")]
            Self::Unreadable(error) => return crate::linux::Cause::of(error).fmt(f),
            #[cfg(not(target_os = "linux"))]
            Self::Unreadable(error) => return error.fmt(f),
            Self::NotText => write!(f, "it must be UTF-8 text of up to {MAX_FILE_BYTES} bytes"),
            Self::Format(fault) => fault.fmt(f),
        }?;
        write!(f, "; {HOW_TO_MAKE} makes a key")
    }
}
