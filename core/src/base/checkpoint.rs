//! How a table goes in a checkpoint. Every slot keeps its generation, so ids and tokens stay good.

use crate::containers::table::{Id, Table};
use crate::wire::checkpoint::{Fault, Reader, Writer};

/// Writes each slot. A record that is not `kept` is written as if it had just been removed.
pub(crate) fn save_table<I: Id, T>(
    table: &Table<I, T>,
    data: &mut Writer,
    is_kept: fn(&T) -> bool,
    mut save_record: impl FnMut(&mut Writer, I),
) {
    data.write(&table.slot_count());
    for slot in 0..table.slot_count() {
        let id = table.id_at(slot);
        let kept = id.filter(|&id| is_kept(&table[id]));
        let is_left_out = id.is_some() && kept.is_none();
        data.write(&table.generation_at(slot).wrapping_add(is_left_out.into()));
        data.write(&kept.is_some());
        kept.into_iter().for_each(|id| save_record(data, id));
    }
}

/// Reads the next slot into a table. Returns whether a record follows, which the caller must insert next.
pub(crate) fn restore_slot<I: Id, T>(
    table: &mut Table<I, T>,
    data: &mut Reader,
) -> Result<bool, Fault> {
    table.add_slot(data.read()?).ok_or(Fault::Players)?;
    Ok(data.read()?)
}
