//! Cuts a connection's bytes into frames.
//!
//! A frame that lies whole in the host's buffer is handled there. Only one that is split goes
//! through the pool.

use super::connection::Phase;
use super::{Connection, ConnectionId, Relay};
use crate::reason::Reason;
use crate::storage::table::Handle;
use crate::wire::classic::{self, HEADER_BYTES};

impl Relay<'_> {
    /// Takes bytes read from a socket, split or glued anywhere. It may overwrite them.
    pub fn handle_input(&mut self, id: ConnectionId, mut bytes: &mut [u8]) {
        let handle = id.handle();
        while !bytes.is_empty() && self.is_open(handle) {
            match self.take_frame(handle, bytes) {
                Ok(taken) => bytes = &mut bytes[taken..],
                Err(reason) => self.close(handle, reason),
            }
            self.settle();
        }
    }

    pub(crate) fn is_open(&self, handle: Handle<Connection>) -> bool {
        self.connections.get(handle).is_some_and(|connection| connection.phase == Phase::Open)
    }

    /// Handles the next frame, or keeps what there is of it. Returns how much of `bytes` that took.
    fn take_frame(
        &mut self,
        handle: Handle<Connection>,
        bytes: &mut [u8],
    ) -> Result<usize, Reason> {
        let kept = self.connections[handle].partial.len();
        let missing = self.frame_len(handle, bytes)?.map(|len| len - kept);
        let Some(end) = missing.and_then(|missing| bytes.get_mut(..missing)) else {
            self.keep_partial(handle, bytes)?;
            return Ok(bytes.len());
        };
        if kept == 0 {
            self.on_classic_frame(handle, end)?;
        } else {
            let space = core::mem::take(&mut self.frame);
            let frame = &mut space[..kept + end.len()];
            self.connections[handle].partial.peek(&self.pool, frame);
            frame[kept..].copy_from_slice(end);
            self.discard_partial(handle);
            let outcome = self.on_classic_frame(handle, frame);
            self.frame = space;
            outcome?;
        }
        Ok(end.len())
    }

    /// The length of the next frame, once its header is there.
    fn frame_len(&self, handle: Handle<Connection>, bytes: &[u8]) -> Result<Option<usize>, Reason> {
        let mut header = [0; HEADER_BYTES];
        let kept = self.connections[handle].partial.peek(&self.pool, &mut header);
        let Some(rest) = bytes.get(..HEADER_BYTES - kept) else {
            return Ok(None);
        };
        header[kept..].copy_from_slice(rest);
        match classic::frame_len(&header)? {
            len if len > self.max_frame_bytes => Err(Reason::TooLarge),
            len => Ok(Some(len)),
        }
    }

    fn keep_partial(&mut self, handle: Handle<Connection>, bytes: &[u8]) -> Result<(), Reason> {
        let growth = self.connections[handle].partial.growth(bytes.len());
        self.make_room_for_partial(growth);
        // Making room may have closed this very connection.
        if self.is_open(handle) {
            let partial = &mut self.connections[handle].partial;
            partial.push(&mut self.pool, bytes).map_err(|_| Reason::Overloaded)?;
            self.shares.partial.used += growth;
        }
        Ok(())
    }

    pub(super) fn discard_partial(&mut self, handle: Handle<Connection>) {
        let partial = &mut self.connections[handle].partial;
        self.shares.partial.used -= partial.blocks();
        partial.clear(&mut self.pool);
    }
}
