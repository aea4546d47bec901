//! Tells the platform what to do to its sockets, and hands it their bytes.

use core::time::Duration;

use super::Relay;
use crate::base::ConnectionId;
use crate::delivery::Action;

impl Relay<'_> {
    /// The most input to hand over between two looks at [`wants_flush`](Self::wants_flush).
    pub const INPUT_STEP_BYTES: usize = 2048;

    /// The next thing to do. However much was sent to a connection in a round, it gets one `Write`.
    pub fn poll_action(&mut self) -> Option<Action> {
        self.out.poll_action()
    }

    /// How long the platform may sleep without looking at its sockets, if that does not pass
    /// [`poll_deadline`](Self::poll_deadline). It is zero unless output is being gathered. A platform
    /// that takes this pause wakes once for many messages; one that does not is still correct.
    pub fn poll_pause(&self) -> Duration {
        self.out.delivery.pause(self.out.now())
    }

    /// Whether to carry out actions before giving more input. A little input can be a lot of output,
    /// and nobody should be cut off for a backlog that their socket was never offered.
    pub fn wants_flush(&self) -> bool {
        self.out.delivery.wants_flush(&self.out.memory.pool)
    }

    /// Copies a connection's output to `buffer`, and returns its length. Frames are copied whole, if
    /// `buffer` has space for one. With [`Limits::backpressure`](crate::Limits::backpressure) the relay
    /// may use as little as 16 KiB of it.
    ///
    /// Many connections' output may be copied before any is confirmed, so that other threads can
    /// write it. But confirm all of it before the next call whose name begins with `handle_`. A debug
    /// build panics in that call otherwise.
    pub fn copy_output(&mut self, id: ConnectionId, buffer: &mut [u8]) -> usize {
        self.out.delivery.copy_output(&self.out.memory.pool, id, buffer)
    }

    /// The socket took the first `written` bytes of what [`copy_output`](Self::copy_output) gave.
    ///
    /// Returns whether output is left over. If so, no [`Action::Write`] follows until the platform has
    /// called [`handle_writable`](Self::handle_writable). If the socket took all that was
    /// copied, and only the buffer was too small, no event may come: call it without waiting for one.
    pub fn confirm_output(&mut self, id: ConnectionId, written: usize) -> bool {
        self.out.confirm_output(id, written)
    }

    /// A socket that had output left over can take more.
    pub fn handle_writable(&mut self, id: ConnectionId) {
        self.assert_output_confirmed();
        self.out.delivery.note_writable(id);
    }

    /// Input can replace a value of State or empty an outbox. The count that the platform confirms
    /// afterwards would then be of other bytes than it wrote, and the stream would be corrupt.
    pub(super) fn assert_output_confirmed(&self) {
        debug_assert!(
            self.out.delivery.is_confirmed(),
            "confirm_output must follow copy_output before the next handle_ call"
        );
    }
}
