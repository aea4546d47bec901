//! What a browser needs of the native port: pages, the WebSocket upgrade, and pings.

use super::input::Transport;
use super::{Connection, Delivery, Relay, Timer};
use crate::Page;
use crate::reason::{Reason, Refusal};
use crate::storage::table::Handle;
use crate::wire::http::{self, Failure, MAX_HEAD_BYTES, Request};
use crate::wire::websocket::{Decoder, PING_FRAME};

/// The silence time is checked in this many steps, with a ping at each.
const SILENT_TICKS: u8 = 3;

impl Relay<'_> {
    /// Serves these on the native port, beside `/healthz`.
    pub fn set_pages(&mut self, pages: &'static [Page]) {
        self.pages = pages;
    }

    /// Takes part of a request's head. `end` is where the head ends in `bytes`, if it does.
    pub(super) fn take_http(
        &mut self,
        handle: Handle<Connection>,
        bytes: &mut [u8],
        end: Option<usize>,
    ) -> Result<usize, Refusal> {
        let len = self.connections[handle].partial.len() + end.unwrap_or(bytes.len());
        if len > MAX_HEAD_BYTES.min(self.max_frame_bytes) {
            return Err(self.fail_http(handle, Failure::HeadTooLarge));
        }
        match end {
            Some(end) => self.complete_partial(handle, &mut bytes[..end], |relay, head| {
                relay.on_http(handle, head)
            }),
            None => self.keep_partial(handle, bytes),
        }
    }

    fn on_http(&mut self, handle: Handle<Connection>, head: &[u8]) -> Result<(), Refusal> {
        match http::parse(head).map_err(|failure| self.fail_http(handle, failure))? {
            Request::WebSocket { key } => {
                self.send(handle, Delivery::Raw, &http::accept_websocket(key));
                let connection = &mut self.connections[handle];
                connection.transport = Transport::WebSocket(Decoder::default());
                connection.outbox.is_websocket = true;
                self.on_heartbeat(handle);
                Ok(())
            }
            Request::Page { path, wants_body } => {
                let page =
                    [&Page::HEALTH].into_iter().chain(self.pages).find(|page| page.path == path);
                let (head, body) = page.map_or_else(
                    || Failure::NotFound.response(),
                    |page| (page.response_head(), page.body),
                );
                self.respond(handle, &head, if wants_body { body } else { &[] });
                Err(Reason::Served.into())
            }
        }
    }

    fn fail_http(&mut self, handle: Handle<Connection>, failure: Failure) -> Refusal {
        let (head, body) = failure.response();
        self.respond(handle, &head, body);
        Reason::BadHttp.into()
    }

    fn respond(&mut self, handle: Handle<Connection>, head: &[u8], body: &'static [u8]) {
        self.send(handle, Delivery::Raw, head);
        if self.is_open(handle) {
            self.connections[handle].outbox.page = body;
        }
    }

    /// A proxy can keep a dead client's socket alive, so keepalive is not enough for a WebSocket.
    ///
    /// It counts ticks rather than time, so that a relay that was itself frozen drops nobody.
    pub(super) fn on_heartbeat(&mut self, handle: Handle<Connection>) {
        if !self.is_open(handle) {
            return;
        }
        self.set_timer(Timer::Heartbeat, handle, self.limits.silence_time / SILENT_TICKS.into());
        let ticks = &mut self.connections[handle].silent_ticks;
        *ticks += 1;
        match *ticks - 1 {
            0 => {}
            SILENT_TICKS.. => self.close(handle, Reason::Silent),
            _ => self.send(handle, Delivery::Raw, &PING_FRAME),
        }
    }
}
