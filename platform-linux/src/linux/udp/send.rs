//! Sends many datagrams in one system call.
//!
//! No crate offers this call: rustix cannot name a source address, and nix goes through the C library,
//! where 64-bit musl makes a loop of `sendmsg`. So these are the kernel's own structures.

use std::ffi::{c_int, c_long, c_uint, c_void};
use std::io::IoSlice;
use std::net::{IpAddr, SocketAddr};
use std::ops::Range;

use heapless::Vec;
use nix::errno::Errno;
use nix::libc::{self, IP_PKTINFO, IPPROTO_IP, IPPROTO_IPV6, IPV6_PKTINFO, SYS_sendmmsg};
use rustix::net::SocketAddrAny;

use super::{PER_CALL, Source};

pub(crate) struct Datagram {
    pub source: Source,
    pub to: SocketAddr,
    pub bytes: Range<usize>,
}

/// A `struct mmsghdr`.
#[repr(C)]
struct Message {
    header: Header,
    sent: c_uint,
}

/// A `struct user_msghdr`.
#[repr(C)]
struct Header {
    name: *const c_void,
    name_len: c_uint,
    slices: *const c_void,
    slice_count: usize,
    control: *const PacketInfo,
    control_len: usize,
    flags: c_uint,
}

/// A `struct cmsghdr`, with an `in_pktinfo` or an `in6_pktinfo` that names only the source address.
#[repr(C)]
struct PacketInfo {
    len: usize,
    level: c_int,
    kind: c_int,
    data: [u8; size_of::<libc::in6_pktinfo>()],
}

impl PacketInfo {
    fn new(source: IpAddr) -> Self {
        let mut data = [0; _];
        let (level, kind, data_len) = match source {
            IpAddr::V4(address) => {
                // It follows the interface's index.
                data[4..8].copy_from_slice(&address.octets());
                (IPPROTO_IP, IP_PKTINFO, size_of::<libc::in_pktinfo>())
            }
            IpAddr::V6(address) => {
                data[..16].copy_from_slice(&address.octets());
                (IPPROTO_IPV6, IPV6_PKTINFO, data.len())
            }
        };
        Self { len: std::mem::offset_of!(Self, data) + data_len, level, kind, data }
    }
}

/// Sends `datagrams`. Any that the kernel does not take is dropped, which the protocol allows for.
pub(crate) fn send(datagrams: &[Datagram], bytes: &[u8]) {
    for mut rest in datagrams.chunk_by(|a, b| a.source == b.source) {
        while !rest.is_empty() {
            match send_some(&rest[..rest.len().min(PER_CALL)], bytes) {
                Err(Errno::EAGAIN) => break,
                sent => rest = &rest[sent.unwrap_or(1)..],
            }
        }
    }
}

fn send_some(datagrams: &[Datagram], bytes: &[u8]) -> nix::Result<usize> {
    let Source { fd, address } = datagrams[0].source;
    let info = PacketInfo::new(address);
    let parts: Vec<(SocketAddrAny, IoSlice), PER_CALL> = datagrams
        .iter()
        .map(|it| (in_family_of(address, it.to).into(), IoSlice::new(&bytes[it.bytes.clone()])))
        .collect();
    let message = |(to, slice): &(SocketAddrAny, IoSlice)| Message {
        header: Header {
            name: to.as_ptr().cast(),
            name_len: to.addr_len(),
            slices: std::ptr::from_ref(slice).cast(),
            slice_count: 1,
            control: &info,
            control_len: info.len,
            flags: 0,
        },
        sent: 0,
    };
    let mut messages: Vec<Message, PER_CALL> = parts.iter().map(message).collect();
    let (fd, count, no_flags) = (c_long::from(fd), messages.len(), 0_usize);
    // SAFETY: Every pointer is to `parts`, `info` or `bytes`, which outlive the call, and an `IoSlice` is
    // an `iovec`. The kernel writes only the `sent` of each of the `count` messages.
    #[expect(unsafe_code, reason = "no crate offers this call")]
    let sent = unsafe { libc::syscall(SYS_sendmmsg, fd, messages.as_mut_ptr(), count, no_flags) };
    Errno::result(sent).map(|sent| sent as usize)
}

fn in_family_of(source: IpAddr, to: SocketAddr) -> SocketAddr {
    match (source, to) {
        (IpAddr::V6(_), SocketAddr::V4(v4)) => (v4.ip().to_ipv6_mapped(), v4.port()).into(),
        _ => to,
    }
}
