//! Delivery's part of a checkpoint: how far each player's stream has come both ways, and the counted
//! frames that it has not acknowledged. That is what a drop would leave, but saving changes nothing.

use super::items::Item;
use super::{Delivery, Output, Recipient};
use crate::base::PlayerId;
use crate::limits::Limits;
use crate::memory::{Buffer, Memory, Pool, SharedMessages};
use crate::wire::checkpoint::{Fault, Reader, Unreadable, Writer};

/// Each frame starts with one of these, and the last is followed by `END`.
const END: u8 = 0;
/// Its length and bytes follow.
const OWN: u8 = 1;
/// The number of a shared message follows.
const SHARED: u8 = 2;

impl Delivery<'_> {
    /// Marks the messages that a player shares with others, for [`Pool::save_marked`].
    pub fn mark_shared_messages(&self, pool: &mut Pool, player: PlayerId) {
        self.for_each_unacknowledged(pool, player, &mut |pool, item| {
            shared_message(pool, &item).inspect(|&message| pool.mark(message));
        });
    }

    pub fn save_stream(&self, pool: &mut Pool, data: &mut Writer, player: PlayerId) {
        let recipient @ Recipient { connection, rates, .. } = &self.recipients[player];
        data.write(recipient);
        data.write(connection.map_or(rates, |id| &self.connections[id].rates));
        self.for_each_unacknowledged(pool, player, &mut |pool, item| match (
            shared_message(pool, &item),
            item,
        ) {
            (Some(message), _) => data.write(&(SHARED, message.to_bits())),
            (None, Item::Entry(entry)) => {
                data.write(&OWN);
                pool.save_buffer(data, Some(entry.buffer()), 0);
            }
            (None, Item::Copy(frame)) => {
                data.write(&OWN);
                data.write_slice(&frame);
            }
            (None, Item::Keys(_)) => {}
        });
        data.write(&END);
    }

    fn for_each_unacknowledged(
        &self,
        pool: &mut Pool,
        player: PlayerId,
        visit: &mut dyn FnMut(&mut Pool, Item),
    ) {
        let Recipient { connection, history, .. } = &self.recipients[player];
        history.for_each(pool, visit);
        connection.inspect(|&id| self.connections[id].outbox.for_each_counted(pool, visit));
    }
}

impl Output<'_> {
    /// Reads a player's stream, which was saved under the limits `before`.
    ///
    /// Frames that do not fit are given up, as they are at a drop, unless a lower limit is to blame.
    pub fn restore_stream(
        &mut self,
        data: &mut Reader,
        shared: &SharedMessages,
        player: PlayerId,
        before: &Limits,
    ) -> Result<(), Fault> {
        let (now, Self { delivery: Delivery { recipients, limits, .. }, memory, .. }) =
            (self.now(), self);
        let Recipient { payer, is_operator, .. } = recipients[player];
        let recipient = &mut recipients[player];
        *recipient = data.read()?;
        (recipient.payer, recipient.is_operator, recipient.rates) =
            (payer, is_operator, data.read()?);
        // Senders wait for a player who is on its way back, as they do after a drop.
        recipient.reader.progress_at = now;
        loop {
            let message = match data.read()? {
                END => break,
                kind => restore_frame(memory, data, shared, kind)?,
            };
            let is_kept = recipient.history.push_restored(&mut memory.pool, message);
            if !is_kept && limits.pool_bytes < before.pool_bytes {
                return Err(Fault::Pool);
            }
        }
        let max_bytes = limits.history_bytes(is_operator);
        if recipient.history.bytes() > max_bytes && max_bytes < before.history_bytes(is_operator) {
            let is_set_by_pool = limits.backlog_bytes_of(is_operator) == limits.pool_bytes / 4;
            return Err(if is_set_by_pool { Fault::Pool } else { Fault::Backlog });
        }
        recipient.history.shrink(&mut memory.pool, max_bytes);
        Ok(())
    }
}

fn restore_frame(
    memory: &mut Memory,
    data: &mut Reader,
    shared: &SharedMessages,
    kind: u8,
) -> Result<Option<Buffer>, Unreadable> {
    match kind {
        OWN => memory.restore_message(data),
        SHARED => shared.get(&mut memory.pool, data.read()?),
        _ => Err(Unreadable),
    }
}

fn shared_message(pool: &Pool, item: &Item) -> Option<Buffer> {
    let Item::Entry(entry) = item else { return None };
    Some(entry.buffer()).filter(|&message| pool.references(message) > 1)
}
