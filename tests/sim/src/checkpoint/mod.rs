//! The pinned checkpoints, the Rules that they were saved with, and a scenario for their parser.

mod edits;
mod rules;

pub use edits::any_edit;
pub use rules::CountingRules;

/// A checkpoint of each version, from the first, and JSON with the secrets of its players. They are of
/// the scene in `tests/native/checkpoints.rs`. Never change one that has been released.
pub const PINNED: &[(&[u8], &str)] =
    &[(include_bytes!("../../checkpoints/1.checkpoint"), include_str!("../../checkpoints/1.json"))];
