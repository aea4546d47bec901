//! Records in slots, named by ids that go stale when the record is removed.

use core::fmt;
use core::marker::PhantomData;
use core::ops::{Index, IndexMut};

use heapless::VecView;

pub(crate) const MAX_SLOTS: usize = 1 << 24;

/// A slot, and how many records had been in it before this one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Handle {
    slot: u32,
    generation: u32,
}

impl Handle {
    /// No table has this slot.
    pub const NONE: Self = Self { slot: u32::MAX, generation: 0 };

    pub fn slot(self) -> usize {
        self.slot as usize
    }

    pub fn to_bits(self) -> u64 {
        u64::from(self.slot) << 32 | u64::from(self.generation)
    }

    pub fn from_bits(bits: u64) -> Self {
        Self { slot: (bits >> 32) as u32, generation: bits as u32 }
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_bits().fmt(f)
    }
}

/// A handle with a type of its own, so that it cannot be used on the wrong table.
pub(crate) trait Id: Copy {
    fn from_handle(handle: Handle) -> Self;
    fn handle(self) -> Handle;
}

pub(crate) struct Slot<T> {
    generation: u32,
    next_free: Option<u32>,
    record: Option<T>,
}

pub(crate) struct Table<'a, I, T> {
    slots: &'a mut VecView<Slot<T>>,
    free_list: Option<u32>,
    len: usize,
    ids: PhantomData<I>,
}

/// The next slot of a walk through a table. It borrows nothing, so the table can change between steps.
#[derive(Default)]
pub(crate) struct Cursor(pub usize);

impl Cursor {
    pub fn next<I: Id, T>(&mut self, table: &Table<I, T>) -> Option<I> {
        let id = (self.0..table.slots.len()).find_map(|slot| table.id_at(slot))?;
        self.0 = id.handle().slot() + 1;
        Some(id)
    }
}

impl<'a, I: Id, T> Table<'a, I, T> {
    pub fn new(slots: &'a mut VecView<Slot<T>>) -> Self {
        slots.clear();
        Self { slots, free_list: None, len: 0, ids: PhantomData }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// How many slots have ever been used.
    pub fn slot_count(&self) -> usize {
        self.slots.len()
    }

    pub fn capacity(&self) -> usize {
        self.slots.capacity()
    }

    pub fn insert(&mut self, record: T) -> Option<I> {
        let number = self.free_list.or_else(|| self.add_slot(0))?;
        let slot = &mut self.slots[number as usize];
        self.free_list = slot.next_free;
        self.len += 1;
        slot.record = Some(record);
        Some(I::from_handle(Handle { slot: number, generation: slot.generation }))
    }

    /// Returns whether there was such a record.
    pub fn remove(&mut self, id: I) -> bool {
        if self.get(id).is_none() {
            return false;
        }
        let slot = &mut self.slots[id.handle().slot()];
        slot.generation = slot.generation.wrapping_add(1);
        slot.next_free = self.free_list.replace(id.handle().slot);
        slot.record = None;
        self.len -= 1;
        true
    }

    pub fn get(&self, id: I) -> Option<&T> {
        let slot = self.slots.get(id.handle().slot())?;
        slot.record.as_ref().filter(|_| slot.generation == id.handle().generation)
    }

    pub fn get_mut(&mut self, id: I) -> Option<&mut T> {
        let slot = self.slots.get_mut(id.handle().slot())?;
        slot.record.as_mut().filter(|_| slot.generation == id.handle().generation)
    }

    /// The id of the record that is in a slot now.
    pub fn id_at(&self, number: usize) -> Option<I> {
        let Slot { generation, record, .. } = self.slots.get(number)?;
        let handle = Handle { slot: number as u32, generation: *generation };
        record.as_ref().map(|_| I::from_handle(handle))
    }

    /// Visits every slot, so it is not for the hot path.
    pub fn iter(&self) -> impl Iterator<Item = (I, &T)> {
        self.slots.iter().enumerate().filter_map(|(number, slot)| {
            let handle = Handle { slot: number as u32, generation: slot.generation };
            Some((I::from_handle(handle), slot.record.as_ref()?))
        })
    }

    pub fn generation_at(&self, slot: usize) -> u32 {
        self.slots[slot].generation
    }

    /// Adds a free slot, which the next record will take. Returns its number.
    pub fn add_slot(&mut self, generation: u32) -> Option<u32> {
        self.slots.push(Slot { generation, next_free: self.free_list, record: None }).ok()?;
        self.free_list = Some(self.slots.len() as u32 - 1);
        self.free_list
    }
}

/// Indexing is for ids that the core keeps itself. One from outside goes through [`Table::get`] first.
impl<I: Id, T> Index<I> for Table<'_, I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        self.get(id).expect("a kept id outlived its record")
    }
}

impl<I: Id, T> IndexMut<I> for Table<'_, I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        self.get_mut(id).expect("a kept id outlived its record")
    }
}
