//! The built binary, on real sockets.
//!
//! Tests that need more than Rust are marked `ignore`; `scripts/test` provides for them and runs them.

mod classic;
mod command_line;
mod dead_links;
mod godot3;
mod linux;
mod load;
mod log;
mod native;
mod recorded;
mod restart;
mod sockets;
mod static_builds;
mod stopping;
mod support;
mod tickets;
mod udp;
mod web;
