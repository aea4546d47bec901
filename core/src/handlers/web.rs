//! Answers an HTTP request: with a page, or by upgrading the connection to a WebSocket.

use core::mem::replace;

use super::admin;
use super::metrics::RoundTimes;
use crate::base::{ConnectionId, Printable, Protocol};
use crate::delivery::{Connection, Output, Reliability};
use crate::gate::Gate;
use crate::reason::Reason;
use crate::rooms::Rooms;
use crate::wire::http::{self, Failure, Head, MAX_HEAD_BYTES, Page, Request};

const MAX_LOGGED_ORIGIN_BYTES: usize = 100;

/// What the platform has given the relay to show.
#[derive(Default)]
pub(crate) struct Site {
    pub pages: &'static [Page],
    pub admin_pages: &'static [Page],
    pub round_times: RoundTimes,
    has_warned_of_proxy: bool,
}

/// Refuses a request's head that would be too long with `more` bytes.
pub(crate) fn check_head_len(
    out: &mut Output,
    id: ConnectionId,
    more: usize,
) -> Result<(), Reason> {
    let most = MAX_HEAD_BYTES.min(out.delivery.max_frame_bytes());
    if out.delivery.buffered_len(id) + more > most {
        return Err(fail(out, id, Failure::HeadTooLarge));
    }
    Ok(())
}

/// An error closes the connection, as it does after every page.
#[inline(never)]
pub(crate) fn on_request(
    gate: &Gate,
    rooms: &Rooms,
    out: &mut Output,
    site: &mut Site,
    id: ConnectionId,
    head: &[u8],
) -> Result<(), Reason> {
    let parsed = http::parse(head, |address| gate.access.is_proxy(address));
    let Head { request, forwarded_for } = parsed.map_err(|failure| fail(out, id, failure))?;
    let Connection { protocol, peer, payer, .. } = out.delivery.connections()[id];
    let is_admin = protocol == Protocol::Admin;
    if let Some(client) = forwarded_for.filter(|_| !is_admin) {
        if gate.access.is_proxy(peer.ip()) {
            out.delivery.forward(id, client, gate.limited_payer_for(client))?;
        } else if !payer.is_limited() && !replace(&mut site.has_warned_of_proxy, true) {
            log::warn!(
                "{} is a proxy that is not named, so its players have no limits by address",
                peer.ip()
            );
        }
    }
    match request {
        Request::WebSocket { .. } if is_admin => Err(fail(out, id, Failure::NotFound)),
        Request::WebSocket { origin: Some(origin), .. } if !gate.access.allows_origin(origin) => {
            let shown = Printable(&origin[..origin.len().min(MAX_LOGGED_ORIGIN_BYTES)]);
            let cause = format_args!("The origin {shown} is not allowed.");
            out.log_refusal(out.delivery.connections()[id].peer, &cause);
            fail(out, id, Failure::Origin);
            Err(Reason::Origin)
        }
        Request::WebSocket { key, .. } => {
            out.send(id, Reliability::Raw, &http::accept_websocket(key));
            out.upgrade_to_websocket(id)
        }
        Request::Page { path, wants_body } => {
            let times = &site.round_times;
            if !(is_admin && admin::serve(gate, rooms, out, times, id, path, wants_body)) {
                let pages = if is_admin { site.admin_pages } else { site.pages };
                serve(gate, out, id, pages, path, wants_body);
            }
            Err(Reason::Served)
        }
    }
}

fn serve(
    gate: &Gate,
    out: &mut Output,
    id: ConnectionId,
    pages: &[Page],
    path: &str,
    wants_body: bool,
) {
    let (head, body) = match pages.iter().chain([&Page::HEALTH]).find(|page| page.path == path) {
        _ if path == Page::HEALTH.path && gate.stage.check_running().is_err() => {
            Failure::Stopping.response()
        }
        Some(page) => (page.response_head(), page.body),
        None => Failure::NotFound.response(),
    };
    out.send_page(id, &head, if wants_body { body } else { &[] });
}

/// Sends an error page, and returns the reason to close with.
fn fail(out: &mut Output, id: ConnectionId, failure: Failure) -> Reason {
    let (head, body) = failure.response();
    out.send_page(id, &head, body);
    Reason::BadHttp
}
