//! Moves a TLS connection from the loop to tokio.

use std::sync::{Arc, LazyLock};

use rustls::server::ResolvesServerCertUsingSni;
use rustls::{ServerConfig, ServerConnection};
use tokio::net::TcpStream;
use tokio_rustls::{Accept, TlsAcceptor};

/// tokio-rustls adopts a connection only in place of one that it has made itself. This makes that one.
static ADOPTER: LazyLock<TlsAcceptor> = LazyLock::new(|| {
    let builder = ServerConfig::builder_with_provider(super::provider());
    let builder = builder.with_safe_default_protocol_versions().expect("ring has both versions");
    let no_certificates = Arc::new(ResolvesServerCertUsingSni::new());
    Arc::new(builder.with_no_client_auth().with_cert_resolver(no_certificates)).into()
});

pub(crate) fn adopt(socket: TcpStream, tls: ServerConnection) -> Accept<TcpStream> {
    ADOPTER.accept_with(socket, |made| *made = tls)
}
