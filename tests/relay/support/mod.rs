mod classic;
mod process;
mod relay;

use std::time::{Duration, Instant};

pub use classic::Player;
pub use process::Process;
pub use relay::{BINARY, Relay};

/// How long anything is waited for. Only a failing test takes this long.
pub const PATIENCE: Duration = Duration::from_secs(30);

/// For conditions that give no notice, such as what `/proc` says.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// A path from the root of the repository.
pub fn in_repository(path: &str) -> String {
    format!("{}/../{path}", env!("CARGO_MANIFEST_DIR"))
}
