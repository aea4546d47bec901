//! What gives way when the pool runs low.
//!
//! What cannot be shed has a capped share, so the rest of the pool is either free or in outboxes,
//! and closing the furthest behind always frees it. That rest is the reserve for leave notices.

use super::connection::Phase;
use super::{Connection, Relay};
use crate::reason::Reason;
use crate::storage::pool::{Buffer, Pool, blocks_for};
use crate::storage::table::Handle;

/// A part of the pool, in blocks.
pub(crate) struct Share {
    pub used: usize,
    cap: usize,
}

impl Share {
    fn new(cap: usize) -> Self {
        Self { used: 0, cap }
    }

    fn has_room(&self, blocks: usize) -> bool {
        self.used + blocks <= self.cap
    }
}

pub(crate) struct Shares {
    /// Frames that have begun to arrive.
    pub partial: Share,
    /// What the relay keeps for as long as its owner stays.
    pub kept: Share,
}

impl Shares {
    pub fn of(pool: &Pool) -> Self {
        Self { partial: Share::new(pool.capacity() / 4), kept: Share::new(pool.capacity() / 4) }
    }
}

impl Relay<'_> {
    pub(crate) fn admit_newcomer(&self) -> Result<(), Reason> {
        if self.players.len() >= self.limits.max_players {
            Err(Reason::ServerFull)
        } else if self.pool.available() < self.pool.capacity() / 8 || !self.shares.kept.has_room(1)
        {
            Err(Reason::Overloaded)
        } else {
            Ok(())
        }
    }

    /// Stores a message, shedding load if it must.
    pub(crate) fn store(&mut self, bytes: &[u8]) -> Option<Buffer> {
        self.make_room(blocks_for(bytes.len()));
        self.pool.store(bytes)
    }

    /// Stores something until [`Self::unkeep`], if the share for such things has room.
    pub(crate) fn keep(&mut self, bytes: &[u8]) -> Result<Buffer, Reason> {
        let blocks = blocks_for(bytes.len());
        if !self.shares.kept.has_room(blocks) {
            return Err(Reason::Overloaded);
        }
        let buffer = self.store(bytes).ok_or(Reason::Overloaded)?;
        self.shares.kept.used += blocks;
        Ok(buffer)
    }

    pub(crate) fn unkeep(&mut self, buffer: Buffer) {
        self.shares.kept.used -= blocks_for(self.pool.len(buffer));
        self.pool.release(buffer);
    }

    /// Closes those who hold the most partial input, so that hoarders cannot shut out the others.
    pub(super) fn make_room_for_partial(&mut self, blocks: usize) {
        while !self.shares.partial.has_room(blocks)
            && let Some(hoarder) = self.largest_by(|connection| connection.partial.len())
        {
            self.close(hoarder, Reason::Overloaded);
        }
        self.make_room(blocks);
    }

    fn make_room(&mut self, blocks: usize) {
        while self.pool.available() < blocks && self.shed_load() {}
    }

    /// Gives up the least valuable thing that holds blocks. Returns false if there is none.
    pub(super) fn shed_load(&mut self) -> bool {
        let Some(slowest) = self.largest_by(|connection| connection.outbox.backlog_bytes()) else {
            return false;
        };
        match self.connections[slowest].phase {
            Phase::Open => self.close(slowest, Reason::Overloaded),
            _ => self.finish(slowest),
        }
        true
    }

    fn largest_by(&self, size: impl Fn(&Connection) -> usize) -> Option<Handle<Connection>> {
        let sizes = self.connections.iter().map(|(handle, connection)| (handle, size(connection)));
        let (handle, size) = sizes.max_by_key(|&(_, size)| size)?;
        (size > 0).then_some(handle)
    }
}
