//! What gives way when the pool runs low.
//!
//! What cannot be shed has a capped share, so the rest of the pool is free, in histories or in
//! outboxes, and shedding always frees it. That rest is the reserve for leave notices.

use core::time::Duration;

use heapless::Vec;

use super::Relay;
use super::connection::Phase;
use crate::reason::Reason;
use crate::storage::pool::{Buffer, Pool, blocks_for};
use crate::storage::table::{Handle, Table};

/// A search for a history to shed visits every player, so one that fails is not repeated at once.
const SEARCH_INTERVAL: Duration = Duration::from_millis(100);

/// A part of the pool, in blocks.
pub(crate) struct Share {
    pub used: usize,
    cap: usize,
}

impl Share {
    fn new(cap: usize) -> Self {
        Self { used: 0, cap }
    }

    pub fn has_room(&self, blocks: usize) -> bool {
        self.used + blocks <= self.cap
    }
}

pub(crate) struct Shares {
    /// Frames that have begun to arrive.
    pub partial: Share,
    /// Cards, properties and bars.
    kept: Share,
    pub state: Share,
    next_search: Duration,
}

impl Shares {
    pub fn of(pool: &Pool) -> Self {
        let quarter = || Share::new(pool.capacity() / 4);
        Self { partial: quarter(), kept: quarter(), state: quarter(), next_search: Duration::ZERO }
    }
}

impl Relay<'_> {
    /// Unreliable events are the first to go, while there is still room for all else. But a large
    /// history has no claim to the last quarter of the pool, or it could shut them off for good.
    pub(crate) fn has_room_for_unreliable(&mut self) -> bool {
        while self.pool.available() < self.pool.capacity() / 4 {
            if self.now < self.shares.next_search {
                return false;
            }
            if !self.shed_history(self.limits.history_bytes() / 16) {
                self.shares.next_search = self.now + SEARCH_INTERVAL;
                return false;
            }
        }
        true
    }

    /// A newcomer is worth more than a history, and less than anyone's connection.
    pub(super) fn check_room_for_newcomer(&mut self) -> Result<(), Reason> {
        while self.pool.available() < self.pool.capacity() / 8 {
            if !self.shed_history(0) {
                return Err(Reason::Overloaded);
            }
        }
        self.check_room_to_keep()
    }

    /// Comes before a change that calls [`Self::keep`], which can then finish without failing. So the
    /// share can be passed by one such change, which the reserve allows for.
    pub(crate) fn check_room_to_keep(&self) -> Result<(), Reason> {
        if self.shares.kept.has_room(1) { Ok(()) } else { Err(Reason::Overloaded) }
    }

    /// Stores `bytes` in place of `old`, until [`Self::unkeep`]. No bytes take no buffer.
    pub(crate) fn keep(&mut self, old: Option<Buffer>, bytes: &[u8]) -> Option<Buffer> {
        self.unkeep(old);
        let buffer = if bytes.is_empty() { None } else { self.store(bytes) }?;
        self.shares.kept.used += blocks_for(bytes.len());
        Some(buffer)
    }

    pub(crate) fn read_kept<const N: usize>(&self, buffer: Option<Buffer>) -> Vec<u8, N> {
        let mut bytes = Vec::from_array([0; N]);
        let len = buffer.map_or(0, |buffer| self.pool.read(buffer, 0, &mut bytes));
        bytes.truncate(len);
        bytes
    }

    pub(crate) fn unkeep(&mut self, buffer: Option<Buffer>) {
        if let Some(buffer) = buffer {
            self.shares.kept.used -= blocks_for(self.pool.len(buffer));
            self.pool.release(buffer);
        }
    }

    /// Stores a message, shedding load if it must.
    pub(super) fn store(&mut self, bytes: &[u8]) -> Option<Buffer> {
        self.make_room(blocks_for(bytes.len()));
        self.pool.store(bytes)
    }

    /// Closes those who hold the most partial input, so that hoarders cannot shut out the others.
    pub(super) fn make_room_for_partial(&mut self, blocks: usize) {
        while !self.shares.partial.has_room(blocks)
            && let Some(hoarder) = largest(&self.connections, |connection| connection.partial.len())
        {
            self.close(hoarder, Reason::Overloaded);
        }
        self.make_room(blocks);
    }

    /// Returns whether so many blocks are free now.
    pub(crate) fn make_room(&mut self, blocks: usize) -> bool {
        while self.pool.available() < blocks && self.shed_load() {}
        self.pool.available() >= blocks
    }

    /// Gives up the least valuable thing that holds blocks. Returns false if there is none.
    pub(super) fn shed_load(&mut self) -> bool {
        self.shed_history(0) || self.shed_connection()
    }

    /// Gives up the largest history, if it has more than `spared_bytes`.
    fn shed_history(&mut self, spared_bytes: usize) -> bool {
        let player = largest(&self.players, |player| {
            player.session.history.bytes().saturating_sub(spared_bytes)
        });
        player
            .map(|player| self.players[player].session.history.forget_all(&mut self.pool))
            .is_some()
    }

    fn shed_connection(&mut self) -> bool {
        let Some(slowest) =
            largest(&self.connections, |connection| connection.outbox.weight(&self.pool))
        else {
            return false;
        };
        match self.connections[slowest].phase {
            Phase::Open => self.close(slowest, Reason::Overloaded),
            _ => self.finish(slowest),
        }
        true
    }
}

/// The record of the greatest size, if that is more than nothing.
fn largest<T>(table: &Table<T>, size: impl Fn(&T) -> usize) -> Option<Handle<T>> {
    let sizes = table.iter().map(|(handle, record)| (handle, size(record)));
    let (handle, size) = sizes.max_by_key(|&(_, size)| size)?;
    (size > 0).then_some(handle)
}
