//! The socket tests once more, with I/O threads: see `MODE` in `support/relay.rs`.

mod classic;
mod linux;
mod load;
mod native;
mod restart;
mod sockets;
#[allow(dead_code, unused_imports, reason = "main.rs uses the rest")]
mod support;
mod udp;
mod web;
