//! A listening socket, and the UDP socket that shares its port. No call here waits: one that cannot
//! go on arranges for an event instead.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Once;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use roomlet_core::Protocol;
use socket2::{Domain, SockRef, Socket, TcpKeepalive, Type};
use tokio::io::ReadBuf;
use tokio::net::{TcpListener, TcpStream, UdpSocket};

use super::events::{Event, Events};
use crate::{Error, Options};

/// The length of the accept queue, which the system may lower.
const QUEUE_LENGTH: i32 = 16_384;
/// With no limit, a kernel takes megabytes for a peer that does not read, and the core cannot see
/// that backlog.
const SEND_BUFFER_BYTES: usize = 64 << 10;
const UDP_BUFFER_BYTES: usize = 1 << 20;
/// The pause after accepting fails. With no descriptor free, it would fail again at once.
const RETRY_TIME: Duration = Duration::from_secs(1);

pub(super) struct Listener {
    pub protocol: Protocol,
    pub address: SocketAddr,
    tcp: TcpListener,
    udp: Option<UdpSocket>,
    keepalive: TcpKeepalive,
    newcomers: Waker,
    datagrams: Waker,
}

impl Listener {
    pub fn open(index: usize, options: &Options, events: &Events) -> Result<Self, Error> {
        let (protocol, address) = options.ports[index];
        let tcp = listen(address).map_err(|error| Error::cannot_listen(address, error))?;
        let bound = tcp.local_addr().map_err(Error::system)?;
        let udp = match (protocol == Protocol::Native && options.limits.udp).then(|| bind(bound)) {
            // The system chose a port that is free only for TCP.
            Some(Err(error)) if error.kind() == ErrorKind::AddrInUse && address.port() == 0 => {
                return Self::open(index, options, events);
            }
            opened => opened.transpose().map_err(|error| Error::cannot_take_udp(address, error))?,
        };
        let keepalive = TcpKeepalive::new()
            .with_time(options.keepalive.idle)
            .with_interval(options.keepalive.interval)
            .with_retries(options.keepalive.probes);
        let wakers = [Event::Newcomers, Event::Datagrams].map(|it| events.waker(it(index)));
        wakers.iter().for_each(Waker::wake_by_ref);
        let [newcomers, datagrams] = wakers;
        Ok(Self { protocol, address: bound, tcp, udp, keepalive, newcomers, datagrams })
    }

    /// Returns a connection that waits, and looks for another in the next round.
    pub fn accept(&self) -> Option<(TcpStream, SocketAddr)> {
        let Poll::Ready(accepted) = self.tcp.poll_accept(&mut Context::from_waker(&self.newcomers))
        else {
            return None;
        };
        let has_left = [ErrorKind::ConnectionAborted, ErrorKind::ConnectionReset];
        if let Some(error) = accepted.as_ref().err().filter(|it| !has_left.contains(&it.kind())) {
            log::warn!("newcomers must wait: {error}");
            let newcomers = self.newcomers.clone();
            tokio::spawn(async {
                tokio::time::sleep(RETRY_TIME).await;
                newcomers.wake();
            });
            return None;
        }
        self.newcomers.wake_by_ref();
        let (stream, peer) = accepted.ok()?;
        self.tune(&stream);
        Some((stream, canonical(peer)))
    }

    /// A connection works without any of these settings, and some systems refuse some.
    fn tune(&self, stream: &TcpStream) {
        static WARNING: Once = Once::new();
        let socket = SockRef::from(stream);
        let _ = socket.set_tcp_nodelay(true);
        let _ = socket.set_send_buffer_size(SEND_BUFFER_BYTES);
        if let Err(error) = socket.set_tcp_keepalive(&self.keepalive) {
            WARNING.call_once(|| {
                log::warn!(
                    "a dead TCP link may be noticed late, since keepalive is refused: {error}"
                );
            });
        }
    }

    /// Fills `buffer` with a datagram that waits, and returns its sender.
    pub fn receive(&self, buffer: &mut ReadBuf) -> Option<SocketAddr> {
        let context = &mut Context::from_waker(&self.datagrams);
        match self.udp.as_ref()?.poll_recv_from(context, buffer) {
            Poll::Ready(Ok(from)) => return Some(canonical(from)),
            // Windows reports here that an earlier send failed, or that a datagram was too long.
            Poll::Ready(Err(_)) => self.receive_next_round(),
            Poll::Pending => {}
        }
        None
    }

    pub fn receive_next_round(&self) {
        self.datagrams.wake_by_ref();
    }

    /// Sends a datagram or drops it, which the protocol allows for.
    pub fn send(&self, bytes: &[u8], mut to: SocketAddr) {
        if let (IpAddr::V4(ip), SocketAddr::V6(_)) = (to.ip(), self.address) {
            to.set_ip(ip.to_ipv6_mapped().into());
        }
        let _ = self.udp.as_ref().map(|udp| udp.try_send_to(bytes, to));
    }
}

/// An IPv4 peer of an IPv6 socket comes as ::ffff:a.b.c.d.
fn canonical(peer: SocketAddr) -> SocketAddr {
    (peer.ip().to_canonical(), peer.port()).into()
}

fn open_socket(address: SocketAddr, kind: Type) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(address), kind, None)?;
    socket.set_nonblocking(true)?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    Ok(socket)
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = match open_socket(address, Type::STREAM) {
        // A system without IPv6 still has all of its IPv4 addresses.
        Err(_) if address.ip() == Ipv6Addr::UNSPECIFIED => {
            return listen((Ipv4Addr::UNSPECIFIED, address.port()).into());
        }
        opened => opened?,
    };
    // On Windows this would let two programs listen on one port.
    socket.set_reuse_address(!cfg!(windows))?;
    socket.bind(&address.into())?;
    socket.listen(QUEUE_LENGTH)?;
    TcpListener::from_std(socket.into())
}

fn bind(address: SocketAddr) -> io::Result<UdpSocket> {
    let socket = open_socket(address, Type::DGRAM)?;
    // With the system's own size, a burst only loses more.
    let _ = socket.set_recv_buffer_size(UDP_BUFFER_BYTES);
    socket.bind(&address.into())?;
    UdpSocket::from_std(socket.into())
}
