//! What is in which cell of each room's grid.
//!
//! It is one sorted index, in which the three cells of a row are adjacent. So a view is three
//! searches, and empty land takes no memory.

use core::num::NonZeroU32;

use heapless::VecView;

use super::index::Index;

/// How many cells from the origin the grid ends. With the bias, a cell and its neighbours then fit
/// 16 bits an axis.
const MAX_CELLS: f32 = 32_000.0;
const BIAS: i32 = 1 << 15;
const ROW: u32 = 1 << 16;
/// Something keeps its cell until it is this much of a cell outside it.
const MARGIN: f32 = 0.125;

/// One square of a grid.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Cell(NonZeroU32);

impl Cell {
    /// The cell of something at `point` that was in `last` before, or `None` outside the grid.
    pub fn of(point: [f32; 2], size: u32, last: Option<Self>) -> Option<Self> {
        let mut bits = 0;
        for (axis, along) in point.into_iter().enumerate() {
            let along = along / size as f32;
            if !(-MAX_CELLS..=MAX_CELLS).contains(&along) {
                return None;
            }
            let last = last.map(|last| last.axes()[axis]);
            let kept =
                last.filter(|&last| (-MARGIN..=1.0 + MARGIN).contains(&(along - last as f32)));
            let floor = along as i32 - i32::from((along as i32) as f32 > along);
            bits |= ((kept.unwrap_or(floor) + BIAS) as u32) << (16 * axis);
        }
        Self::from_bits(bits)
    }

    /// The cell in this column and row, or `None` outside the grid.
    pub fn at(axes: [i32; 2]) -> Option<Self> {
        Self::of(axes.map(|along| along as f32), 1, None)
    }

    pub fn from_bits(bits: u32) -> Option<Self> {
        NonZeroU32::new(bits).map(Self)
    }

    pub fn to_bits(self) -> u32 {
        self.0.get()
    }

    pub fn axes(self) -> [i32; 2] {
        [self.to_bits() % ROW, self.to_bits() / ROW].map(|biased| biased as i32 - BIAS)
    }
}

/// Whether each of two cells is in the other's view.
pub(crate) fn are_near(a: Option<Cell>, b: Option<Cell>) -> bool {
    a.zip(b).is_some_and(|(a, b)| (0..2).all(|axis| a.axes()[axis].abs_diff(b.axes()[axis]) <= 1))
}

/// A room's slot, a cell, and a number that nothing else in the room has.
pub(crate) type GridKey = (u32, u32, u16);

pub(crate) struct Grid<'a, T>(Index<'a, GridKey, T>);

impl<'a, T: Copy> Grid<'a, T> {
    pub fn new(entries: &'a mut VecView<(GridKey, T)>) -> Self {
        Self(Index::new(entries))
    }

    /// Moves a thing between two cells. With `None` for either, it enters or leaves the grid.
    pub fn shift(
        &mut self,
        room: usize,
        number: u16,
        thing: T,
        from: Option<Cell>,
        to: Option<Cell>,
    ) {
        let key = |cell: Cell| (room as u32, cell.to_bits(), number);
        match (from.map(key), to.map(key)) {
            (Some(from), Some(to)) => self.0.rekey(from, to),
            (Some(from), None) => self.0.remove(from),
            (None, Some(to)) => self.0.insert(to, thing),
            (None, None) => {}
        }
    }

    pub fn clear(&mut self, room: usize) {
        self.0.remove_range((room as u32, 0, 0)..=(room as u32, u32::MAX, u16::MAX));
    }

    /// All that is in view from `cell`, row by row.
    pub fn around(&self, room: usize, cell: Option<Cell>) -> [&[(GridKey, T)]; 3] {
        [0, 1, 2].map(|row| {
            cell.map_or(&[][..], |cell| {
                let middle = cell.to_bits() - ROW + row * ROW;
                self.0.range((room as u32, middle - 1, 0)..=(room as u32, middle + 1, u16::MAX))
            })
        })
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn count_near(&self, room: usize, cell: Option<Cell>) -> usize {
        self.around(room, cell).iter().map(|row| row.len()).sum()
    }

    /// All that is in view from `here`, and not from `there`.
    pub fn only_near(
        &self,
        room: usize,
        here: Option<Cell>,
        there: Option<Cell>,
    ) -> impl Iterator<Item = T> {
        let near = self.around(room, here).into_iter().flatten();
        near.filter(move |((_, cell, _), _)| !are_near(Cell::from_bits(*cell), there))
            .map(|&(_, thing)| thing)
    }
}
