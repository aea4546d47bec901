//! The thread that serves `--pages`. It yields the processor to the relay's own.

use std::convert::Infallible;
use std::io;

use bytes::Bytes;
use http_body_util::{Either, Full};
use hyper::body::Incoming;
use hyper::header::{ALLOW, CONTENT_TYPE, HeaderValue, IF_RANGE, LOCATION, RANGE};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{HeaderMap, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::sync::mpsc::Receiver;
use tokio::task::AbortHandle;
use tower_http::services::ServeDir;
use tower_http::services::fs::ServeFileSystemResponseBody;

use super::Visitor;
use super::folder::Folder;
use crate::Error;
use crate::shares::Shares;

pub(crate) const MAX_DOWNLOADS: usize = 512;
/// A download holds about three pieces of this size.
const PIECE_BYTES: usize = 32 << 10;
const DISK_THREADS: usize = 2;
#[cfg(target_os = "linux")]
const NICENESS: i32 = 10;

/// With `no-cache` a browser keeps each file, and asks whether it has changed before it uses it.
const HEADERS: [(&str, &str); 2] =
    [("cache-control", "no-cache"), ("x-content-type-options", "nosniff")];
/// A browser gives threads only to a page with these.
const ISOLATION_HEADERS: [(&str, &str); 2] = [
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-embedder-policy", "require-corp"),
];

type Body = Either<ServeFileSystemResponseBody, Full<Bytes>>;

#[derive(Clone)]
struct Pages {
    folder: Folder,
    is_isolated: bool,
}

/// Serves `visitors` until the relay has gone.
pub(super) fn start(
    folder: Folder,
    is_isolated: bool,
    visitors: Receiver<Visitor>,
) -> Result<(), Error> {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_io().max_blocking_threads(DISK_THREADS).build();
    let runtime = runtime.map_err(Error::system)?;
    let thread = std::thread::Builder::new().name("pages".into()).spawn(move || {
        // On Linux this changes only the calling thread, and those that it starts.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::nice(NICENESS);
        runtime.block_on(Pages { folder, is_isolated }.serve_all(visitors));
    });
    thread.map(drop).map_err(Error::system)
}

impl Pages {
    async fn serve_all(self, mut visitors: Receiver<Visitor>) {
        let mut downloads = Shares::new(MAX_DOWNLOADS);
        while let Some(visitor) = visitors.recv().await {
            downloads.release(AbortHandle::is_finished);
            let (peer, task) = (visitor.peer, tokio::spawn(self.clone().serve(visitor)));
            if let Some(evicted) = downloads.admit(peer, task.abort_handle()) {
                evicted.abort();
            }
        }
    }

    /// On Linux, a visitor who stops reading is dropped by its socket's `TCP_USER_TIMEOUT`.
    async fn serve(self, visitor: Visitor) -> io::Result<()> {
        let stream = TokioIo::new(visitor.into_stream().await?);
        let service = service_fn(move |request| self.clone().answer(request));
        let mut http = http1::Builder::new();
        http.keep_alive(false).half_close(true).max_buf_size(PIECE_BYTES);
        http.serve_connection(stream, service).await.map_err(io::Error::other)
    }

    async fn answer(self, mut request: Request<Incoming>) -> Result<Response<Body>, Infallible> {
        // tower-http ignores this condition, and would finish an old download with a new file's bytes.
        if request.headers().contains_key(IF_RANGE) {
            request.headers_mut().remove(RANGE);
        }
        let mut files = ServeDir::with_backend("", self.folder.for_request(request.uri().path()))
            .precompressed_br()
            .precompressed_gzip()
            .with_buf_chunk_size(PIECE_BYTES)
            .ignore_multi_range_requests(true);
        let mut response = match files.try_call(request).await {
            Ok(found) if matches!(found.status().as_u16(), 404 | 405) => failure(found.status()),
            Ok(found) => found.map(Either::Left),
            Err(error) => failure(match error.kind() {
                io::ErrorKind::NotFound => StatusCode::NOT_FOUND,
                io::ErrorKind::PermissionDenied => StatusCode::FORBIDDEN,
                _ => StatusCode::INTERNAL_SERVER_ERROR,
            }),
        };
        let headers = response.headers_mut();
        rewrite(headers, CONTENT_TYPE.as_str(), with_charset);
        rewrite(headers, LOCATION.as_str(), relative_location);
        let isolation = ISOLATION_HEADERS.iter().filter(|_| self.is_isolated);
        for &(name, value) in HEADERS.iter().chain(isolation) {
            headers.insert(name, HeaderValue::from_static(value));
        }
        Ok(response)
    }
}

fn failure(status: StatusCode) -> Response<Body> {
    let mut response = Response::new(Either::Right(status.to_string().into()));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain"));
    response.headers_mut().insert(ALLOW, HeaderValue::from_static("GET, HEAD"));
    response
}

fn rewrite(headers: &mut HeaderMap, name: &str, change: fn(&str) -> Option<String>) {
    if let Some(value) = headers.get_mut(name)
        && let Some(Ok(changed)) = value.to_str().ok().and_then(change).map(HeaderValue::try_from)
    {
        *value = changed;
    }
}

fn with_charset(content_type: &str) -> Option<String> {
    content_type.starts_with("text/").then(|| format!("{content_type}; charset=utf-8"))
}

/// Turns `/a/b/?c` into `./b/?c`, which is right behind a proxy that adds a path too.
fn relative_location(location: &str) -> Option<String> {
    let path = location.split('?').next()?.strip_suffix('/')?;
    Some(format!(".{}", &location[path.rfind('/')?..]))
}
