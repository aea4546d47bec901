//! The UDP socket beside a native listener. One system call moves many datagrams.

mod send;

use std::io::IoSliceMut;
use std::net::{IpAddr, SocketAddr};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};

use nix::libc::in6_pktinfo;
use nix::sys::socket::{
    ControlMessageOwned, MsgFlags, MultiHeaders, SockaddrStorage, recvmmsg, setsockopt,
    sockopt::Ipv4PacketInfo, sockopt::Ipv6RecvPacketInfo,
};
use rustix::net::{self, SocketType, sockopt};

use crate::linux::listener::open_socket;
pub(crate) use send::{Datagram, send};

const PER_CALL: usize = 64;
/// A slot has more bytes than a datagram may, so that a longer datagram is not cut to a valid length.
/// A browser's first packets of QUIC can be as large as Ethernet allows.
const SLOT_BYTES: usize = 1500;
/// The socket's buffers are large since all players share them. The kernel lowers the size to
/// `net.core.rmem_max` and `wmem_max`.
const BUFFER_BYTES: usize = 4 << 20;

/// WebTransport has no stream beside it to tell which of this machine's addresses a client dialled.
const LEARNS_ADDRESSES: bool = cfg!(feature = "tls");

#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    pub from: SocketAddr,
    /// Where to send an answer from. Only WebTransport needs this.
    pub source: Option<Source>,
}

pub(crate) struct UdpPort {
    fd: OwnedFd,
    /// Whether datagrams may be waiting. Epoll will not report those again.
    pub readable: bool,
    /// The slot, length and addresses of each received datagram that `next` has yet to return.
    arrived: heapless::Deque<(usize, usize, Arrival), PER_CALL>,
    headers: MultiHeaders<SockaddrStorage>,
    bytes: Vec<u8>,
}

impl UdpPort {
    pub fn open(address: SocketAddr) -> rustix::io::Result<Self> {
        let fd = open_socket(address, SocketType::DGRAM)?;
        sockopt::set_socket_recv_buffer_size(&fd, BUFFER_BYTES)?;
        sockopt::set_socket_send_buffer_size(&fd, BUFFER_BYTES)?;
        net::bind(&fd, &address)?;
        if LEARNS_ADDRESSES {
            let asked = match address {
                SocketAddr::V4(_) => setsockopt(&fd, Ipv4PacketInfo, &true),
                SocketAddr::V6(_) => setsockopt(&fd, Ipv6RecvPacketInfo, &true),
            };
            asked.map_err(|errno| rustix::io::Errno::from_raw_os_error(errno as i32))?;
        }
        let control = LEARNS_ADDRESSES.then(|| nix::cmsg_space!(in6_pktinfo));
        let headers = MultiHeaders::preallocate(PER_CALL, control);
        Ok(Self {
            fd,
            readable: false,
            arrived: heapless::Deque::new(),
            headers,
            bytes: vec![0; PER_CALL * SLOT_BYTES],
        })
    }

    pub fn has_input(&self) -> bool {
        self.readable || !self.arrived.is_empty()
    }

    pub fn next(&mut self) -> Option<(Arrival, &mut [u8])> {
        if self.arrived.is_empty() && self.readable {
            self.receive();
        }
        let (slot, len, arrival) = self.arrived.pop_front()?;
        Some((arrival, &mut self.bytes[slot * SLOT_BYTES..][..len]))
    }

    fn receive(&mut self) {
        let (slots, _) = self.bytes.as_chunks_mut::<SLOT_BYTES>();
        let slots: &mut [_; PER_CALL] = slots.try_into().expect("there is a slot for each");
        let mut slots = slots.each_mut().map(|slot| [IoSliceMut::new(slot)]);
        let results =
            recvmmsg(self.fd.as_raw_fd(), &mut self.headers, &mut slots, MsgFlags::empty(), None);
        self.readable = false;
        for (slot, got) in results.into_iter().flatten().enumerate() {
            self.readable = slot + 1 == PER_CALL;
            let from = got.address.as_ref().and_then(canonical);
            let control = got.cmsgs().ok().filter(|_| LEARNS_ADDRESSES);
            let address = control.and_then(|mut messages| messages.find_map(local_address));
            let source = address.map(|address| Source { fd: self.fd.as_raw_fd(), address });
            self.arrived.extend(from.map(|from| (slot, got.bytes, Arrival { from, source })));
        }
    }
}

impl AsFd for UdpPort {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.fd.as_fd()
    }
}

fn local_address(message: ControlMessageOwned) -> Option<IpAddr> {
    match message {
        ControlMessageOwned::Ipv4PacketInfo(info) => {
            Some(info.ipi_spec_dst.s_addr.to_ne_bytes().into())
        }
        ControlMessageOwned::Ipv6PacketInfo(info) => Some(info.ipi6_addr.s6_addr.into()),
        _ => None,
    }
}

/// Converts an address to the form that the listener gives a peer: IPv4 is never mapped into IPv6.
fn canonical(address: &SockaddrStorage) -> Option<SocketAddr> {
    let v4 = address.as_sockaddr_in().map(|&v4| SocketAddr::from(v4));
    let address = v4.or_else(|| address.as_sockaddr_in6().map(|&v6| v6.into()))?;
    Some((address.ip().to_canonical(), address.port()).into())
}

/// Where a datagram is sent from. A socket that is bound to all addresses would pick its own source
/// address, which might not be the one that the client dialled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Source {
    pub fd: RawFd,
    /// The source address, in the socket's own address family.
    pub address: IpAddr,
}
