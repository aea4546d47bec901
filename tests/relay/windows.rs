//! The protocol tests once more, against the Windows program. `scripts/test-windows` runs them.

mod classic;
mod load;
mod native;
#[allow(dead_code, unused_imports, reason = "main.rs uses the rest")]
mod support;
mod udp;
mod web;
