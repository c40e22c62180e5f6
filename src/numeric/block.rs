//! Rows that are split in two again and again: the work behind every tree in this crate.

use super::lanes::*;
use super::pack::store_marked;
use super::select::{Pivot, order_statistic};
use crate::runtime::parallel;

/// Smaller blocks are not worth handing to another thread.
const PARALLEL_VALUES: usize = 1 << 11;
/// From this size, even one copy of a block is worth two threads.
const PARALLEL_COPY_VALUES: usize = 1 << 17;

/// The memory that a [`Block`] and all its descendants live in.
pub(crate) struct Arena {
    values: Vec<f64>,
    spare: Vec<f64>,
    width: usize,
}

impl Arena {
    pub fn new(columns: &[&[f64]]) -> Self {
        Self::with(columns, false)
    }

    /// With a last column that holds each row's place in the input.
    pub fn numbered(columns: &[&[f64]]) -> Self {
        Self::with(columns, true)
    }

    fn with(columns: &[&[f64]], numbered: bool) -> Self {
        let len = columns[0].len();
        let width = columns.len() + usize::from(numbered);
        let size = len * width;

        let fill = || {
            let mut values = Vec::with_capacity(size);
            for column in columns {
                values.extend_from_slice(column);
            }
            if numbered {
                // A signed conversion is one instruction on every processor.
                values.extend((0..len).map(|row| row as i64 as f64));
            }
            values
        };
        let is_large = size >= PARALLEL_COPY_VALUES;
        let (values, spare) = parallel::join(is_large, fill, || vec![0.0; size]);

        Self {
            values,
            spare,
            width,
        }
    }

    pub fn block(&mut self) -> Block<'_> {
        Block {
            len: self.values.len() / self.width,
            values: &mut self.values,
            spare: &mut self.spare,
            width: self.width,
        }
    }
}

/// Some rows, stored column after column, with as much spare room again. A split writes both halves
/// into the spare room and swaps the two, so each half is contiguous and soon fits the cache.
pub(crate) struct Block<'a> {
    values: &'a mut [f64],
    spare: &'a mut [f64],
    width: usize,
    len: usize,
}

impl<'a> Block<'a> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// Whether its two halves are worth a thread each.
    pub fn is_large(&self) -> bool {
        self.values.len() >= PARALLEL_VALUES
    }

    pub fn column(&self, axis: usize) -> &[f64] {
        &self.values[axis * self.len..][..self.len]
    }

    /// The value at 0-based `rank` on an axis.
    pub fn order_statistic(&mut self, axis: usize, rank: usize) -> Pivot {
        let column = &self.values[axis * self.len..][..self.len];
        order_statistic(column, rank, self.spare)
    }

    /// Splits into the rows that are at most `cut` on `axis`, and the rest.
    pub fn split(self, axis: usize, cut: f64) -> (Block<'a>, Block<'a>) {
        let marks = vectorized!(simd => mark(simd, self.column(axis), cut.next_up(), 0));
        self.split_marked(marks)
    }

    /// Splits into the `count` rows that are least on `axis`, and the rest. `pivot` is the axis's
    /// order statistic at `count`.
    pub fn split_least(self, axis: usize, pivot: Pivot, count: usize) -> (Block<'a>, Block<'a>) {
        let marks = mark_least(self.column(axis), pivot, count);
        self.split_marked(marks)
    }

    /// The same by a key for each row, in place of an axis.
    pub fn split_by_keys(self, keys: &[f64], pivot: Pivot, count: usize) -> (Block<'a>, Block<'a>) {
        self.split_marked(mark_least(keys, pivot, count))
    }

    fn split_marked(self, marks: Marks) -> (Block<'a>, Block<'a>) {
        let Block {
            values,
            spare,
            width,
            len,
        } = self;
        let masks = &marks.masks;
        let left_len = marks.count;
        let right_len = len - left_len;

        let (left, right) = spare.split_at_mut(left_len * width);
        if values.len() >= PARALLEL_COPY_VALUES && width > 1 {
            // Each thread takes half of the columns.
            let columns = width / 2;
            let (front, back) = values.split_at(columns * len);
            let (left_front, left_back) = left.split_at_mut(columns * left_len);
            let (right_front, right_back) = right.split_at_mut(columns * right_len);
            parallel::join(
                true,
                || vectorized!(simd => scatter(simd, front, len, masks, left_front, right_front)),
                || vectorized!(simd => scatter(simd, back, len, masks, left_back, right_back)),
            );
        } else {
            vectorized!(simd => scatter(simd, values, len, masks, left, right));
        }

        let (left_spare, right_spare) = values.split_at_mut(left.len());
        let left = Block {
            values: left,
            spare: left_spare,
            width,
            len: left_len,
        };
        let right = Block {
            values: right,
            spare: right_spare,
            width,
            len: right_len,
        };
        (left, right)
    }
}

/// The rows that go to the left of a split.
struct Marks {
    /// One bit a row.
    masks: Vec<u8>,
    count: usize,
}

/// Marks the `count` least keys, given their order statistic at `count`.
fn mark_least(keys: &[f64], pivot: Pivot, count: usize) -> Marks {
    let ties = count - pivot.below;
    vectorized!(simd => mark(simd, keys, pivot.value, ties))
}

/// Marks the keys below `cut`, and the first `ties` that equal it.
#[simd]
fn mark<S: Simd>(simd: S, keys: &[f64], cut: f64, ties: usize) -> Marks {
    let mut masks = vec![0; keys.len().div_ceil(LANES)];
    let (chunks, tail) = keys.as_chunks::<LANES>();
    for (mask, chunk) in masks.iter_mut().zip(chunks) {
        *mask = f64x8::load_array_ref(simd, chunk).simd_lt(cut).to_bitmask() as u8;
    }
    if !tail.is_empty() {
        masks[chunks.len()] = load(simd, tail, f64::NAN).simd_lt(cut).to_bitmask() as u8;
    }

    for row in (0..keys.len()).filter(|&row| keys[row] == cut).take(ties) {
        masks[row / LANES] |= 1 << (row % LANES);
    }

    let mut count = 0;
    for mask in &masks {
        count += mask.count_ones() as usize;
    }
    Marks { masks, count }
}

/// Copies the marked rows to `left` and the others to `right`, column after column.
#[simd]
fn scatter<S: Simd>(
    simd: S,
    values: &[f64],
    len: usize,
    masks: &[u8],
    left: &mut [f64],
    right: &mut [f64],
) {
    let mut left_end = 0;
    let mut right_end = 0;
    for column in values.chunks_exact(len.max(1)) {
        let (chunks, tail) = column.as_chunks::<LANES>();
        for (chunk, &marks) in chunks.iter().zip(masks) {
            let chunk = f64x8::load_array_ref(simd, chunk);
            left_end = store_marked(chunk, marks, left, left_end);
            right_end = store_marked(chunk, !marks, right, right_end);
        }

        if !tail.is_empty() {
            let chunk = load(simd, tail, 0.0);
            let marks = masks[chunks.len()];
            let all = (1 << tail.len()) - 1;
            left_end = store_marked(chunk, marks, left, left_end);
            right_end = store_marked(chunk, marks ^ all, right, right_end);
        }
    }
}
