//! The roomlet relay on [`smoltcp`], for a microcontroller: no `std` and no allocator.
//!
//! The firmware owns the device, the interface and the sockets, so it can run DHCP or anything else
//! beside the relay.
//!
//! ```no_run
//! use roomlet_core::Protocol;
//! use roomlet_smoltcp::{CONNECTIONS, SmallStorage, small_platform};
//! use smoltcp::iface::{Interface, SocketSet, SocketStorage};
//! use smoltcp::socket::tcp::{Socket, SocketBuffer};
//! # use smoltcp::{phy::Device, time::Instant};
//! # fn now() -> Instant { Instant::ZERO }
//! # fn sleep_until_packet_or(_: Option<Instant>) {}
//!
//! fn serve(
//!     mut interface: Interface,
//!     mut device: impl Device,
//!     storage: &mut SmallStorage,
//!     buffers: &mut [[[u8; 1024]; 2]; CONNECTIONS],
//!     seed: [u8; 32],
//! ) -> ! {
//!     let mut socket_storage = [SocketStorage::EMPTY; CONNECTIONS];
//!     let mut sockets = SocketSet::new(&mut socket_storage[..]);
//!     let mut platform = small_platform(storage, seed);
//!     for [input, output] in buffers {
//!         let socket = Socket::new(SocketBuffer::new(&mut input[..]), SocketBuffer::new(&mut output[..]));
//!         platform.add_socket(&mut sockets, socket, Protocol::Native, 6754);
//!     }
//!     loop {
//!         sleep_until_packet_or(platform.poll(now(), &mut interface, &mut device, &mut sockets));
//!     }
//! }
//! ```

#![no_std]
#![deny(missing_docs)]

mod platform;

use roomlet_core::{Limits, Relay, Storage};

pub use platform::Platform;

/// The most players at once, counting those whose seat is held.
pub const PLAYERS: usize = 8;
/// The most sockets. The four spare ones serve a player who resumes before its old socket has timed
/// out, and tell a newcomer that the relay is full.
pub const CONNECTIONS: usize = PLAYERS + 4;

/// The relay's memory, with a pool of 256 blocks and frames of up to 2 KiB.
pub type SmallStorage = Storage<CONNECTIONS, 256, 2048>;

const _: () = assert!(size_of::<SmallStorage>() <= 74 << 10);

/// A relay for [`PLAYERS`]. Take `seed` from the chip's random number generator.
pub fn small_relay(storage: &mut SmallStorage, seed: [u8; 32]) -> Relay<'_> {
    let mut limits = Limits::default();
    limits.max_players = PLAYERS;
    limits.backpressure = true;
    Relay::new(storage, limits, seed)
}

/// A platform around a [`small_relay`]. It is not inlined, so that the copy of the relay that it
/// makes is off the stack again when it returns.
#[inline(never)]
pub fn small_platform(storage: &mut SmallStorage, seed: [u8; 32]) -> Platform<'_> {
    Platform::new(small_relay(storage, seed))
}
