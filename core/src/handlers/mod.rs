//! What each frame, request and timer does. A handler takes only the parts that it uses, so its
//! signature says what it can change.
//!
//! | File | Its job |
//! |---|---|
//! | `classic`, `native`, `operator` | The frames and requests of each kind of client. |
//! | `matches` | Matches that a game's own servers run. |
//! | `web`, `admin`, `metrics` | HTTP requests, and the admin port's pages. |
//! | `deferred` | The teleports and kicks that Rules have asked for. |
//! | `departure` | What becomes of a player who has lost its connection, or is sent away. |
//! | `checkpoint` | What a restart does to players and rooms. |
//! | `players` | Adds, seats and removes players of either protocol, in every part at once. |
//! | `closing` | Closes a connection, with its line in the log. |

pub(crate) mod admin;
pub(crate) mod checkpoint;
pub(crate) mod classic;
pub(crate) mod closing;
pub(crate) mod deferred;
pub(crate) mod departure;
pub(crate) mod matches;
mod metrics;
pub(crate) mod native;
pub(crate) mod operator;
pub(crate) mod players;
pub(crate) mod web;
