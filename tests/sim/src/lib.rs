//! The real core on virtual time and a simulated network, with clients that check what they get.
//!
//! A scenario takes its choices from a string of bytes, so that a seeded test and a fuzzer can run
//! the same one. A broken promise is a panic.

pub mod checkpoint;
pub mod classic;
pub mod native;
mod network;
pub mod simulator;

pub use network::restart::WALL_CLOCK_SECONDS;
pub use network::{FullSize, Link, Memory, Network};

/// Cuts `stream` into pieces whose lengths come from `cuts`. With no cuts it is one piece.
fn pieces<'s>(mut stream: &'s [u8], cuts: &[u8]) -> impl Iterator<Item = &'s [u8]> {
    let mut lengths = cuts.iter().map(|&cut| 1 + usize::from(cut >> (cut % 8))).cycle();
    std::iter::from_fn(move || {
        let len = lengths.next().unwrap_or(usize::MAX).min(stream.len());
        stream.split_off(..len).filter(|piece| !piece.is_empty())
    })
}

/// Runs `scenario` on `bytes` random bytes for each seed, and names the seed that fails.
pub fn for_seeds(seeds: std::ops::Range<u64>, bytes: usize, scenario: impl Fn(&[u8])) {
    struct NameOnPanic(u64);
    impl Drop for NameOnPanic {
        fn drop(&mut self) {
            if std::thread::panicking() {
                eprintln!("failed with seed {}", self.0);
            }
        }
    }
    for seed in seeds {
        let _name = NameOnPanic(seed);
        let mut choices = vec![0; bytes];
        fastrand::Rng::with_seed(seed).fill(&mut choices);
        scenario(&choices);
    }
}
