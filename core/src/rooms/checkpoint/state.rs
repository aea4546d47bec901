//! One owner's State in a checkpoint. Each key is written with its payer, its cell, its position and
//! its value.

use roomlet_internal::state::blocks_for_key;

use super::Restoring;
use crate::base::RoomId;
use crate::containers::grid::Cell;
use crate::memory::{Payer, Pool};
use crate::rooms::{Owner, Rooms};
use crate::wire::checkpoint::{Fault, Reader, Writer, require};
use crate::wire::native::Kind;
use crate::wire::position::Position;

impl<'a> Rooms<'a> {
    pub(super) fn save_state(&self, pool: &Pool, data: &mut Writer, room: RoomId, owner: Owner) {
        let mut walk = self.state(room, owner).walk();
        while let Some(slot) = walk.next(pool) {
            let Some((frame, position, start)) = slot.parts(pool) else { continue };
            data.write(&Some(slot.key(pool)));
            data.write(&slot.payer(pool).to_bits());
            data.write(&(slot.cell(pool), position));
            pool.save_buffer(data, Some(frame), start);
        }
        data.write(&None::<u16>);
    }

    /// State that is over a lower limit for one player or room is kept, and cannot grow.
    pub(super) fn restore_state(
        &mut self,
        data: &mut Reader,
        Restoring { memory, frame, .. }: &mut Restoring<'_, 'a>,
        room: RoomId,
        owner: Owner,
    ) -> Result<(), Fault> {
        let seats = self[room].native.settings.max_members() + 1;
        while let Some(key) = data.read()? {
            let payer = memory.restore_payer(data)?;
            let (cell, position): (Option<Cell>, Option<Position>) = data.read()?;
            require(self.state(room, owner).get(&memory.pool, key).is_none())?;
            require(cell.is_none() || matches!(owner, Owner::Room))?;
            let len: usize = data.read()?;
            let header = self.state_header(Kind::State, owner, key, position.is_some());
            let space = frame.get_mut(header.head(position, 0).len()..).unwrap_or_default();
            let value = space.get_mut(..len).ok_or(Fault::Pool)?;
            data.read_bytes(value)?;

            let head = header.head(position, len);
            let blocks = blocks_for_key(seats, head.len() + len);
            memory.check_state_quota(Payer::default(), None, blocks).map_err(|_| Fault::Pool)?;
            let staged = memory.stage_value(None, seats, &head, value).ok_or(Fault::Pool)?;
            let slot = self
                .change_state(room, owner, |store| memory.commit_value(store, key, staged, payer));
            self.place_key(&mut memory.pool, room, slot, cell);
        }
        Ok(())
    }
}
