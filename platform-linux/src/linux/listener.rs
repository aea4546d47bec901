//! A listening socket, and the UDP socket that shares its port.

use std::net::{Ipv4Addr, SocketAddr};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::Duration;

use roomlet_core::Protocol;
use rustix::io::{Errno, Result};
use rustix::net::{self, AddressFamily, SocketFlags, SocketType, sockopt};

use crate::linux::socket;
use crate::linux::udp::UdpPort;
use crate::options::Keepalive;
use crate::{Error, Options, take_held_listener};

const FLAGS: SocketFlags = SocketFlags::NONBLOCK.union(SocketFlags::CLOEXEC);
/// The length of the accept queue. The kernel lowers it to `net.core.somaxconn`.
const QUEUE_LENGTH: i32 = 16_384;
/// How long to wait after `accept` finds no free descriptor. The connection stays queued, and epoll
/// gives no new edge when a descriptor is freed.
const RETRY_TIME: Duration = Duration::from_millis(100);
const WARNING_INTERVAL: Duration = Duration::from_secs(60);

pub(crate) struct Listener {
    fd: OwnedFd,
    pub protocol: Protocol,
    pub address: SocketAddr,
    pub udp: Option<UdpPort>,
    /// When to accept next. `None` means that the queue was drained, and an edge will come.
    pub due: Option<Duration>,
    next_warning_at: Duration,
}

impl Listener {
    pub fn open(
        protocol: Protocol,
        address: SocketAddr,
        options: &Options,
    ) -> std::result::Result<Self, Error> {
        let keepalive = &options.keepalive;
        let opened = match listen(address, keepalive) {
            // A kernel without IPv6 still has all of its IPv4 addresses.
            Err(Errno::AFNOSUPPORT) if address.ip().is_unspecified() => {
                listen((Ipv4Addr::UNSPECIFIED, address.port()).into(), keepalive)
            }
            opened => opened,
        };
        let fd = opened.map_err(|errno| Error::cannot_listen(address, errno.into()))?;
        let bound = net::getsockname(&fd)?.try_into()?;
        let udp = match (protocol == Protocol::Native && options.limits.udp)
            .then(|| UdpPort::open(bound))
        {
            // The kernel chose a port that is free only for TCP.
            Some(Err(Errno::ADDRINUSE)) if address.port() == 0 => {
                return Self::open(protocol, address, options);
            }
            opened => {
                opened.transpose().map_err(|errno| Error::cannot_take_udp(address, errno.into()))?
            }
        };
        Ok(Self { address: bound, fd, protocol, udp, due: None, next_warning_at: Duration::ZERO })
    }

    /// Accepts one waiting connection. Returns `None` if none waits, or if accepting fails.
    pub fn accept(&mut self, now: Duration) -> Option<(OwnedFd, SocketAddr)> {
        match net::acceptfrom_with(&self.fd, FLAGS) {
            Ok((fd, peer)) => {
                let peer = SocketAddr::try_from(peer?).ok()?;
                // An IPv4 peer of an IPv6 socket comes as ::ffff:a.b.c.d.
                return Some((fd, (peer.ip().to_canonical(), peer.port()).into()));
            }
            Err(Errno::AGAIN) => self.due = None,
            Err(Errno::CONNABORTED | Errno::INTR) => {}
            Err(errno) => {
                self.due = Some(now + RETRY_TIME);
                if now >= self.next_warning_at {
                    self.next_warning_at = now + WARNING_INTERVAL;
                    log::warn!("newcomers must wait: {}", socket::Cause(errno));
                }
            }
        }
        None
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.fd.as_fd()
    }
}

pub(crate) fn open_socket(address: SocketAddr, kind: SocketType) -> Result<OwnedFd> {
    let family = if address.is_ipv6() { AddressFamily::INET6 } else { AddressFamily::INET };
    let fd = net::socket_with(family, kind, FLAGS, None)?;
    if address.is_ipv6() {
        sockopt::set_ipv6_v6only(&fd, false)?;
    }
    Ok(fd)
}

fn listen(address: SocketAddr, keepalive: &Keepalive) -> Result<OwnedFd> {
    let fd = open_socket(address, SocketType::STREAM)?;
    let held = take_held_listener(address).map(OwnedFd::from);
    let (is_bound, fd) = (held.is_some(), held.unwrap_or(fd));
    sockopt::set_socket_reuseaddr(&fd, true)?;
    // Accepted sockets inherit the listener's options, which saves seven system calls on each.
    socket::tune(fd.as_fd(), keepalive)?;
    if !is_bound {
        net::bind(&fd, &address)?;
    }
    net::listen(&fd, QUEUE_LENGTH)?;
    Ok(fd)
}
