//! What the `tls` feature adds to the loop: TLS, a game's own pages, and WebTransport. Without the
//! feature, `plain.rs` takes this folder's place.

mod opening;

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use roomlet_core::{ConnectionId, Relay};
use tokio::sync::mpsc::Receiver;

use super::Server;
use crate::linux::tls::Acceptor;
use crate::linux::udp::Source;
use crate::linux::webtransport::{WebTransport, may_be_quic};
use crate::web::{MAX_DOWNLOADS, Site, Visitor};
use crate::{Error, Options, setup};
use opening::Openings;

pub(super) struct Secure {
    acceptor: Option<Acceptor>,
    site: Site,
    openings: Openings,
    webtransport: Option<WebTransport>,
}

impl Secure {
    pub fn start(options: &Options, relay: &mut Relay) -> Result<Self, Error> {
        // The pages are checked last, when the folder for certificates has been made.
        let acceptor =
            options.https.certificate_source(&options.data).map(Acceptor::start).transpose()?;
        let site = Site::start(options)?;
        let webtransport =
            options.limits.udp.then(|| WebTransport::start(relay, setup::wall_clock()));
        let webtransport = webtransport.transpose()?;
        Ok(Self { acceptor, site, openings: Openings::new(), webtransport })
    }

    /// The descriptors that it needs beside those of the core's connections.
    pub fn descriptors(&self) -> usize {
        if self.site.is_empty() { 0 } else { 2 * MAX_DOWNLOADS }
    }

    /// Whether a new connection to the native port is looked at before the core gets its input.
    pub fn inspects_openings(&self) -> bool {
        self.acceptor.is_some() || !self.site.is_empty()
    }

    /// Returns false if it has no certificate to see to.
    pub fn reload(&self) -> bool {
        self.acceptor.as_ref().map(Acceptor::reload).is_some()
    }

    pub fn begin_round(&mut self, relay: &mut Relay, date: Duration) {
        self.acceptor.iter().for_each(|it| it.warn_of_expiry(date));
        self.webtransport.iter_mut().for_each(|it| it.begin_round(relay, date));
    }

    /// Takes a datagram that came to `source`, if it is WebTransport's.
    pub fn receive(&mut self, relay: &mut Relay, source: Source, from: SocketAddr, bytes: &[u8]) {
        if let Some(webtransport) = self.webtransport.as_mut().filter(|_| may_be_quic(bytes)) {
            webtransport.receive(relay, source, from, bytes);
        }
    }

    /// Sends a datagram in a connection's WebTransport session.
    pub fn send(&mut self, id: ConnectionId, datagram: &[u8]) {
        self.webtransport.iter_mut().for_each(|it| it.send(id, datagram));
    }

    pub fn close(&mut self, id: ConnectionId) {
        self.openings.finish(id);
        self.webtransport.iter_mut().for_each(|it| it.close(id));
    }

    pub fn end_round(&mut self) {
        self.webtransport.iter_mut().for_each(WebTransport::end_round);
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.webtransport.as_ref()?.deadline()
    }
}

impl Server {
    /// Gives away the native port's HTTP requests whose paths pass a filter: `for_web` if the port has
    /// TLS or pages, and otherwise `for_plain`. This is only for `roomlet-hub`, and may change.
    #[doc(hidden)]
    pub fn take_visitors(
        &mut self,
        for_web: fn(&str) -> bool,
        for_plain: fn(&str) -> bool,
    ) -> Receiver<Visitor> {
        let is_web = self.secure.inspects_openings();
        self.secure.site.add_api(if is_web { for_web } else { for_plain })
    }
}
