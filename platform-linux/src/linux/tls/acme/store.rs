//! The account's key and the certificate, in a folder for each authority under `--data`.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use rcgen::{KeyPair, PKCS_ECDSA_P256_SHA256};
use rustls::pki_types::PrivatePkcs8KeyDer;

use crate::Error;
use crate::linux::tls;
use crate::linux::tls::pem::{Certificate, read_text};
use crate::options::Acme;

const ACCOUNT_KEY: &str = "account.pem";
/// The key and the chain are in one file, so that they are replaced together.
const CERTIFICATE: &str = "certificate.pem";

pub(super) struct Store {
    folder: PathBuf,
    account_key: KeyPair,
}

impl Store {
    /// Fails unless the folder can be written, since an authority allows only so many orders.
    pub fn open(Acme { data, directory, .. }: &Acme) -> Result<Self, Error> {
        let authority = directory.trim_start_matches("https://");
        let authority = authority.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
        let folder = data.join("tls").join(authority);
        let account_key = prepare(&folder).map_err(|error| {
            Error::Failed(format!(
                "cannot keep certificates in {folder:?}: {error}; \
                 name a folder that this user can write with --data"
            ))
        })?;
        Ok(Self { folder, account_key })
    }

    pub fn account_key(&self) -> PrivatePkcs8KeyDer<'static> {
        self.account_key.serialize_der().into()
    }

    /// The stored certificate, if there is one that can be used.
    pub fn certificate(&self) -> Option<Certificate> {
        let path = self.folder.join(CERTIFICATE);
        let parsed = match read_text(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return None,
            Err(error) => Err(error.to_string()),
            Ok(pem) => Certificate::parse(&pem, &pem),
        };
        parsed.inspect_err(|fault| log::warn!("{path:?} will be replaced: {fault}")).ok()
    }

    pub fn save_certificate(&self, pem: &str) -> Result<(), String> {
        let path = self.folder.join(CERTIFICATE);
        write(&path, pem).map_err(|error| format!("cannot write {path:?}: {error}"))
    }
}

/// Makes the folder, and returns the account's key. An account holds nothing, so a damaged key is replaced.
fn prepare(folder: &Path) -> io::Result<KeyPair> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    rustix::fs::access(folder, rustix::fs::Access::WRITE_OK)?;
    let path = folder.join(ACCOUNT_KEY);
    if let Ok(Ok(key)) = read_text(&path).map(|pem| KeyPair::from_pem(&pem))
        && key.is_compatible(&PKCS_ECDSA_P256_SHA256)
    {
        return Ok(key);
    }
    let key = tls::new_p256_key().map_err(io::Error::other)?;
    write(&path, &key.serialize_pem())?;
    Ok(key)
}

/// Replaces a file whole or not at all, even if the power fails. Only this user can read it.
fn write(path: &Path, text: &str) -> io::Result<()> {
    let draft = path.with_extension("new");
    let mut file =
        OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
    file.write_all(text.as_bytes())?;
    file.sync_all()?;
    fs::rename(draft, path)
}
