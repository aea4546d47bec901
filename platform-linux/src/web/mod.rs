//! HTTP requests that the core does not answer. Their sockets leave the loop, so that a download or
//! a slow disk never delays a player.
//!
//! | File | Its job |
//! |---|---|
//! | `visitor` | A socket that has left the loop. |
//! | `downloads` | The thread that serves `--pages`. |
//! | `folder` | Which files of `--pages` may be served. |
//! | `file` | One of them, while it is open. |

mod downloads;
mod file;
mod folder;
mod visitor;

use hyper::Uri;
use tokio::sync::mpsc::{Receiver, Sender, channel};

use crate::{Error, Options};
#[cfg(target_os = "linux")]
pub(crate) use downloads::MAX_DOWNLOADS;
pub use visitor::Visitor;

/// These are the core's limits. It answers a head that is past them with the right error.
const MAX_HEAD_BYTES: usize = 16 << 10;
const MAX_HEADERS: usize = 100;
const MAX_QUEUED_VISITORS: usize = 256;

/// Who answers a connection.
pub(crate) enum Route<'s> {
    /// More of its input is needed to tell.
    Unknown,
    Core,
    Elsewhere(&'s Sender<Visitor>),
}

#[derive(Default)]
pub(crate) struct Site {
    pages: Option<Sender<Visitor>>,
    /// Where requests go whose paths pass the filter.
    api: Option<(PathFilter, Sender<Visitor>)>,
}

pub type PathFilter = fn(&str) -> bool;

impl Site {
    pub fn start(options: &Options) -> Result<Self, Error> {
        let mut site = Self::default();
        if let Some(root) = &options.https.pages {
            let folder = folder::Folder::open(root, &options.secrets())?;
            let (pages, visitors) = channel(MAX_QUEUED_VISITORS);
            downloads::start(folder, options.https.isolates_pages, visitors)?;
            site.pages = Some(pages);
        }
        Ok(site)
    }

    pub fn add_api(&mut self, is_api: PathFilter) -> Receiver<Visitor> {
        let (api, visitors) = channel(MAX_QUEUED_VISITORS);
        self.api = Some((is_api, api));
        visitors
    }

    pub fn is_empty(&self) -> bool {
        self.pages.is_none() && self.api.is_none()
    }

    /// Decides by the start of a connection's input.
    pub fn route(&self, input: &[u8]) -> Route<'_> {
        if input.first().is_some_and(|byte| !byte.is_ascii_uppercase()) {
            return Route::Core;
        }
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        match request.parse(input) {
            Ok(httparse::Status::Partial) if input.len() <= MAX_HEAD_BYTES => Route::Unknown,
            Ok(httparse::Status::Complete(..=MAX_HEAD_BYTES)) => {
                self.server_of(&request).map_or(Route::Core, Route::Elsewhere)
            }
            _ => Route::Core,
        }
    }

    fn server_of(&self, request: &httparse::Request) -> Option<&Sender<Visitor>> {
        let is_websocket = |header: &httparse::Header| {
            let is_word = |word: &[u8]| word.trim_ascii().eq_ignore_ascii_case(b"websocket");
            header.name.eq_ignore_ascii_case("upgrade")
                && header.value.split(|&byte| byte == b',').any(is_word)
        };
        let uri = Uri::try_from(request.path?).ok()?;
        match (uri.path(), &self.api) {
            _ if request.headers.iter().any(is_websocket) => None,
            (path, _) if path == "/healthz" || path.starts_with("/roomlet/") => None,
            (path, Some((is_api, api))) if is_api(path) => Some(api),
            _ => self.pages.as_ref(),
        }
    }
}
