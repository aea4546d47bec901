//! The flags for TLS and for a game's own pages.

#![cfg_attr(
    not(all(target_os = "linux", feature = "tls")),
    allow(dead_code, reason = "these builds refuse TLS")
)]

use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::path::{Path, PathBuf};

use lexopt::Parser;

use super::values::{Value, path};
use crate::Error;

const LISTEN: SocketAddr = SocketAddr::new(IpAddr::V6(Ipv6Addr::UNSPECIFIED), 443);
const LETS_ENCRYPT: &str = "https://acme-v02.api.letsencrypt.org/directory";
/// Names with these endings work only inside one network, or nowhere.
const LOCAL_ENDINGS: [&str; 9] =
    ["arpa", "example", "home", "internal", "invalid", "lan", "local", "localhost", "test"];

#[derive(Clone, Debug, Default)]
pub(crate) struct Https {
    /// Domain names and IP addresses, in their usual form.
    pub names: Vec<String>,
    listen: Option<SocketAddr>,
    directory: Option<String>,
    chain: Option<PathBuf>,
    pub key: Option<PathBuf>,
    pub pages: Option<PathBuf>,
    pub isolates_pages: bool,
}

pub(crate) enum CertificateSource {
    Files(CertificateFiles),
    Acme(Acme),
}

pub(crate) struct CertificateFiles {
    pub chain: PathBuf,
    pub key: PathBuf,
}

pub(crate) struct Acme {
    pub names: Vec<String>,
    pub directory: String,
    pub data: PathBuf,
}

impl Https {
    pub const FLAGS: [&str; 7] = [
        "--tls",
        "--tls-listen",
        "--tls-cert",
        "--tls-key",
        "--acme-directory",
        "--pages",
        "--isolate-pages",
    ];

    /// Takes one of the `FLAGS`.
    pub fn set(&mut self, flag: &str, parser: &mut Parser) -> Result<(), Error> {
        if !cfg!(web) {
            return Err(Error::Usage(format!(
                "{flag} is not in this plain build; use a roomlet-tls binary"
            )));
        }
        let mut value = || parser.value().map(|text| Value::new(flag, text));
        match flag {
            "--tls" => {
                let name = value()?.host()?;
                self.names.extend(Some(name).filter(|name| !self.names.contains(name)));
            }
            "--tls-listen" => self.listen = Some(value()?.address(LISTEN)?),
            "--acme-directory" => self.directory = Some(value()?.https_url()?),
            "--tls-cert" => self.chain = Some(path(flag, parser)?),
            "--tls-key" => self.key = Some(path(flag, parser)?),
            "--pages" => self.pages = Some(path(flag, parser)?),
            _ => self.isolates_pages = true,
        }
        Ok(())
    }

    /// Checks the flags together. Returns the address that they open, if any.
    pub fn check(&self) -> Result<Option<SocketAddr>, Error> {
        if !cfg!(web) {
            return Ok(None);
        }
        let (orders, has_files) = (!self.names.is_empty(), self.has_files());
        let private = self.names.iter().find(|name| self.directory.is_none() && !is_public(name));
        let fault = if has_files != self.key.is_some() {
            "--tls-cert and --tls-key go together; they may name the same file".into()
        } else if orders && has_files {
            "--tls gets its own certificate, so leave out either it or --tls-cert".into()
        } else if self.directory.is_some() && !orders {
            "--acme-directory needs --tls".into()
        } else if self.listen.is_some() && !orders && !has_files {
            "--tls-listen needs --tls or --tls-cert".into()
        } else if self.isolates_pages && self.pages.is_none() {
            "--isolate-pages needs --pages".into()
        } else if let Some(name) = private {
            format!(
                "{name} is private or local, so Let's Encrypt cannot certify it; give --tls your \
                 public name or address, or use --tls-cert, or ws:// on a local network"
            )
        } else {
            return Ok(self.listen.or(orders.then_some(LISTEN)));
        };
        Err(Error::Usage(fault))
    }

    pub fn has_files(&self) -> bool {
        self.chain.is_some()
    }

    pub fn certificate_source(&self, data: &Path) -> Option<CertificateSource> {
        if let (Some(chain), Some(key)) = (self.chain.clone(), self.key.clone()) {
            return Some(CertificateSource::Files(CertificateFiles { chain, key }));
        }
        (!self.names.is_empty()).then(|| {
            CertificateSource::Acme(Acme {
                names: self.names.clone(),
                directory: self.directory.clone().unwrap_or(LETS_ENCRYPT.into()),
                data: data.into(),
            })
        })
    }
}

fn is_public(name: &str) -> bool {
    match name.parse() {
        Ok(IpAddr::V4(address)) => {
            // Carriers use 100.64.0.0/10 behind their own routers.
            let is_special = matches!(address.octets(), [0 | 224..=255, ..] | [100, 64..128, ..]);
            !(is_special
                || address.is_private()
                || address.is_loopback()
                || address.is_link_local())
        }
        Ok(IpAddr::V6(address)) => matches!(address.segments()[0], 0x2000..0x4000),
        Err(_) => name.rsplit_once('.').is_some_and(|(_, ending)| !LOCAL_ENDINGS.contains(&ending)),
    }
}

#[cfg(all(test, target_os = "linux", feature = "tls"))]
mod tests {
    use crate::Options;

    fn fault(flags: &str) -> String {
        Options::parse(flags.split(' ')).unwrap_err().to_string()
    }

    #[test]
    fn a_name_is_taken_as_people_paste_it_and_opens_port_443_alone() {
        for (typed, name) in [
            (" Play.Example.COM. ", "play.example.com"),
            ("https://play.example.com/", "play.example.com"),
            ("WSS://play.example.com:443", "play.example.com"),
            ("xn--hhle-5qa.de", "xn--hhle-5qa.de"),
            ("https://203.0.113.7:443/", "203.0.113.7"),
            ("::ffff:203.0.113.7", "203.0.113.7"),
            ("[2001:DB8:0::1]:443", "2001:db8::1"),
            ("2001:db8::443", "2001:db8::443"),
        ] {
            let options = Options::parse(["--tls", typed, "--tls", name]).unwrap();
            assert_eq!(options.https.names, [name]);
            assert!(matches!(options.ports[..], [(_, address)] if address.port() == 443));
        }
    }

    #[test]
    fn a_port_that_is_named_for_both_is_opened_once() {
        for (flags, ports) in [
            ("--listen 443", 1),
            ("--listen 0.0.0.0:443", 1),
            ("--listen 127.0.0.1:8443 --tls-listen 127.0.0.1:8443", 1),
            ("--listen 127.0.0.1:443 --tls-listen 127.0.0.2", 2),
            ("--listen 0 --tls-listen 0", 2),
            ("--listen 6754", 2),
        ] {
            let options = Options::parse(format!("--tls a.com {flags}").split(' ')).unwrap();
            assert_eq!(options.ports.len(), ports, "{flags}");
        }
    }

    #[test]
    fn a_private_name_is_refused_unless_another_authority_is_named() {
        let names = "localhost relay pi.local a.home.arpa 127.0.0.1 192.168.1.2 10.0.0.1 \
                     100.64.0.1 169.254.0.1 0.0.0.0 ::1 fd00::1 fe80::1";
        for name in names.split(' ') {
            assert!(fault(&format!("--tls {name}")).starts_with(&format!("{name} is private")));
            Options::parse(["--tls", name, "--acme-directory", "https://ca.test/dir"]).unwrap();
        }
    }

    #[test]
    fn what_is_no_name_and_flags_that_do_not_fit_are_named() {
        for name in ["*.a.com", "a.com:8443", "a.com/b", "a.com,b.com", "höhle.de", "1.2.3", "a..b"]
        {
            assert!(fault(&format!("--tls {name}")).contains("one domain name"), "{name}");
        }
        for (flags, words) in [
            ("--tls-cert a", "go together"),
            ("--tls a.com --tls-cert a --tls-key a", "leave out"),
            ("--acme-directory https://a", "needs --tls"),
            ("--tls a.com --acme-directory http://a", "https://"),
            ("--tls-listen 443", "needs --tls"),
            ("--isolate-pages", "needs --pages"),
            ("--data --no-udp", "--data needs a path"),
        ] {
            assert!(fault(flags).contains(words), "{flags}");
        }
    }
}
