//! The listener, the visitors that the hub's own relay passes on, and the limits on connections.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use hyper_util::service::TowerToHyperService;
use parking_lot::Mutex;
use roomlet::Visitor;
use roomlet_internal::address::subscriber;
use socket2::{Domain, Socket, Type};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc::Receiver;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};
use tokio::time::{sleep, timeout};

use crate::error::{Fatal, warn_rarely};
use crate::hub::Hub;
use crate::store::Entrance;
use crate::systemd;

const MAX_CONNECTIONS: usize = 8192;
const MAX_PER_ADDRESS: usize = 256;
const MAX_HEAD_BYTES: usize = 16 << 10;
/// A request's head must arrive in this time, so an idle connection is closed after it too.
const HEAD_TIME: Duration = Duration::from_secs(30);
/// A client that takes none of its answer for this long is dropped.
#[cfg(target_os = "linux")]
const STALL_TIME: Duration = Duration::from_secs(30);
const FAREWELL_TIME: Duration = Duration::from_secs(5);
/// With `--keep-rooms` every player waits meanwhile, and a match's server gives up after 5 s.
const HASTY_FAREWELL_TIME: Duration = Duration::from_millis(500);

type Counts = Arc<Mutex<HashMap<IpAddr, usize>>>;

enum Arrival {
    Socket(TcpStream),
    Visitor(Box<Visitor>),
}

/// A connection counts toward the limits until this is dropped.
pub struct Connection {
    pub peer: IpAddr,
    pub entrance: Entrance,
    counted: Option<(IpAddr, Counts)>,
    _permit: OwnedSemaphorePermit,
}

impl Drop for Connection {
    fn drop(&mut self) {
        let Some((address, counts)) = self.counted.take() else { return };
        let mut counts = counts.lock();
        if let Some(count @ 2..) = counts.remove(&address) {
            counts.insert(address, count - 1);
        }
    }
}

pub fn listen(address: SocketAddr) -> Result<std::net::TcpListener, Fatal> {
    let bind = |address: SocketAddr| {
        let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
        socket.set_nonblocking(true)?;
        if address.is_ipv6() {
            socket.set_only_v6(false)?;
        }
        let held = systemd::take_held_listener(address).map(Socket::from);
        let (is_bound, socket) = (held.is_some(), held.unwrap_or(socket));
        // On Windows this would let two programs listen on one port.
        socket.set_reuse_address(!cfg!(windows))?;
        // Accepted connections inherit `TCP_NODELAY` and the timeout.
        socket.set_tcp_nodelay(true)?;
        #[cfg(target_os = "linux")]
        socket.set_tcp_user_timeout(Some(STALL_TIME))?;
        if !is_bound {
            socket.bind(&address.into())?;
        }
        socket.listen(MAX_CONNECTIONS as i32)?;
        std::io::Result::Ok(socket.into())
    };
    let bound = bind(address).or_else(|error| match address.ip() == Ipv6Addr::UNSPECIFIED {
        // The machine may have no IPv6.
        true => bind((Ipv4Addr::UNSPECIFIED, address.port()).into()),
        false => Err(error),
    });
    bound.map_err(Fatal::about(format!("cannot listen on {address}")))
}

pub async fn serve(
    hub: Arc<Hub>,
    listener: TcpListener,
    mut visitors: Option<Receiver<Visitor>>,
    mut stop: oneshot::Receiver<()>,
) {
    hub.start_upkeep().await;
    let router = super::router(&hub);
    if let Ok(address) = listener.local_addr() {
        log::info!("the hub is listening on {address}");
    }
    let (permits, counts) = (Arc::new(Semaphore::new(MAX_CONNECTIONS)), Counts::default());
    let connections = GracefulShutdown::new();
    loop {
        let next = async {
            (Arc::clone(&permits).acquire_owned().await, accept(&listener, &mut visitors).await)
        };
        let (permit, (arrival, peer)) = tokio::select! {
            _ = &mut stop => break,
            (Ok(permit), arrived) = next => (permit, arrived),
        };
        let Some(mut connection) = count_in(&hub, &counts, peer, permit) else {
            continue;
        };
        let (router, watcher) = (router.clone(), connections.watcher());
        tokio::spawn(async move {
            match arrival {
                Arrival::Socket(stream) => answer(stream, connection, router, watcher, true).await,
                Arrival::Visitor(visitor) => {
                    connection.entrance = Entrance::OwnRelay { has_tls: visitor.has_tls() };
                    if let Ok(stream) = visitor.into_stream().await {
                        answer(stream, connection, router, watcher, false).await;
                    }
                }
            }
        });
    }
    drop(listener);
    hub.matchmaking.changes.stop();
    let keeps_rooms = hub.options.leases_file().is_some();
    let _ = timeout(
        if keeps_rooms { HASTY_FAREWELL_TIME } else { FAREWELL_TIME },
        connections.shutdown(),
    )
    .await;
}

async fn accept(
    listener: &TcpListener,
    visitors: &mut Option<Receiver<Visitor>>,
) -> (Arrival, IpAddr) {
    loop {
        tokio::select! {
            Some(visitor) = async { visitors.as_mut()?.recv().await } => {
                let peer = visitor.peer;
                return (Arrival::Visitor(Box::new(visitor)), peer);
            }
            accepted = listener.accept() => match accepted {
                Ok((stream, peer)) => return (Arrival::Socket(stream), peer.ip().to_canonical()),
                Err(error) => {
                    warn_rarely(format!("cannot accept a connection: {error}"));
                    sleep(Duration::from_millis(100)).await;
                }
            },
        }
    }
}

async fn answer(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    connection: Connection,
    router: Router,
    watcher: Watcher,
    keeps_alive: bool,
) {
    let (connection, service) = (Arc::new(connection), TowerToHyperService::new(router));
    let service = service_fn(move |mut request: hyper::Request<_>| {
        request.extensions_mut().insert(Arc::clone(&connection));
        super::input::move_parts_to_path(request.uri_mut());
        service.call(request)
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIME).max_buf_size(MAX_HEAD_BYTES);
    let serving = http.keep_alive(keeps_alive).serve_connection(TokioIo::new(stream), service);
    let _ = watcher.watch(serving).await;
}

/// Counts a new connection, or returns `None` if its address has too many.
fn count_in(
    hub: &Hub,
    counts: &Counts,
    peer: IpAddr,
    permit: OwnedSemaphorePermit,
) -> Option<Connection> {
    let mut connection =
        Connection { peer, entrance: Entrance::Hub, counted: None, _permit: permit };
    if !peer.is_loopback() && !hub.options.is_proxy(peer) {
        let address = subscriber(peer);
        let mut all = counts.lock();
        *Some(all.entry(address).or_default()).filter(|count| **count < MAX_PER_ADDRESS)? += 1;
        connection.counted = Some((address, Arc::clone(counts)));
    }
    Some(connection)
}
