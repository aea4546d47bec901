//! The built hub and relay, on real sockets, with real PostgreSQL and Valkey.

/// Makes two tests of each function that takes a `Database`.
macro_rules! on_both_databases {
    ($($name:ident),* $(,)?) => {
        mod sqlite {
            $(#[test]
            fn $name() {
                super::$name(crate::support::Database::sqlite());
            })*
        }

        mod postgres {
            $(#[test]
            #[ignore = "needs PostgreSQL; scripts/test runs it"]
            fn $name() {
                super::$name(crate::support::Database::postgres());
            })*
        }
    };
}

mod accounts;
mod bad_input;
mod boards;
mod cluster;
mod description;
mod drains;
mod failures;
mod guessing;
mod moderation;
mod names;
mod outages;
mod parties;
mod pinned;
mod platform;
mod queues;
mod ratings;
mod recovery;
mod restarts;
mod rooms;
mod running;
mod saves;
mod support;
mod text;
mod tickets;
mod worlds;
mod writes;
