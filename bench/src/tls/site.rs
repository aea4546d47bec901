//! A folder with a certificate and a game's file, and the servers that use it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::floods::DOWNLOAD_PATH;
use super::trust;
use crate::dialect::Protocol;
use crate::load::Load;
use crate::servers::{Server, free_address};

const DOWNLOAD_BYTES: u64 = 40_000_000;

pub struct Site(PathBuf);

impl Site {
    pub fn new() -> Result<Self> {
        let site = Self(std::env::temp_dir().join(format!("roomlet-bench-{}", fastrand::u64(..))));
        fs::create_dir(&site.0)?;
        let key = rcgen::KeyPair::generate()?;
        let certificate = rcgen::CertificateParams::new([trust::NAME.into()])?.self_signed(&key)?;
        fs::write(site.0.join("cert.pem"), certificate.pem())?;
        fs::write(site.0.join("key.pem"), key.serialize_pem())?;
        fs::create_dir(site.0.join("pages"))?;
        fs::File::create(site.0.join("pages").join(DOWNLOAD_PATH))?.set_len(DOWNLOAD_BYTES)?;
        Ok(site)
    }

    /// A relay with TLS and pages.
    pub fn relay(&self, program: &Path, load: Load) -> Result<Server> {
        let folder = self.0.display();
        let flags = format!(
            "--tls-cert {folder}/cert.pem --tls-key {folder}/key.pem --pages {folder}/pages"
        );
        Server::start(program, Protocol::Wss, load, &flags)
    }

    pub fn colyseus(&self, node: &Path, load: Load, flags: &str) -> Result<Server> {
        let files = format!("--cert {0}/cert.pem --key {0}/key.pem {flags}", self.0.display());
        Server::start(node, Protocol::ColyseusWss, load, &files)
    }

    pub fn caddy(&self, program: &Path, relay: &Server) -> Result<Server> {
        let address = free_address()?;
        let (port, ip, relay) = (address.port(), address.ip(), relay.address);
        let config = format!(
            "{{\nadmin off\nauto_https off\n}}\n\
             :{port} {{\nbind {ip}\ntls cert.pem key.pem\nreverse_proxy {relay}\n}}\n"
        );
        fs::write(self.0.join("Caddyfile"), config)?;
        let mut command = Command::new(program);
        command.arg("run").current_dir(&self.0);
        command.env("XDG_CONFIG_HOME", &self.0).env("XDG_DATA_HOME", &self.0);
        Server::spawn(command, address)
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}
