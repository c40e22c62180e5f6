//! Rows that are split in two again and again: the work behind every tree in this crate.

use super::lanes::*;
use super::pack::store_marked;
use super::select::{Pivot, order_statistic};
use crate::runtime::parallel;

/// Smaller blocks are not worth handing to another thread.
const PARALLEL_VALUES: usize = 1 << 11;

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
        let (len, width) = (columns[0].len(), columns.len() + usize::from(numbered));
        let fill = || {
            let mut values = Vec::with_capacity(len * width);
            columns
                .iter()
                .for_each(|column| values.extend_from_slice(column));
            values.extend((0..len * width - values.len()).map(|row| row as i64 as f64));
            values
        };
        let (values, spare) = parallel::join(len * width >= PARALLEL_VALUES << 6, fill, || {
            vec![0.0; len * width]
        });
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

    pub fn is_large(&self) -> bool {
        self.values.len() >= PARALLEL_VALUES
    }

    pub fn column(&self, axis: usize) -> &[f64] {
        &self.values[axis * self.len..][..self.len]
    }

    pub fn order_statistic(&mut self, axis: usize, rank: usize) -> Pivot {
        order_statistic(
            &self.values[axis * self.len..][..self.len],
            rank,
            self.spare,
        )
    }

    /// Splits into the rows that are at most `cut` on `axis`, and the rest.
    pub fn split(self, axis: usize, cut: f64) -> (Block<'a>, Block<'a>) {
        let marks = vectorized!(simd => mark(simd, self.column(axis), cut.next_up(), 0));
        self.split_marked(marks)
    }

    /// Splits into the `count` rows with the least `keys`, or else the least values on `axis`, and
    /// the rest. `pivot` is the order statistic of those at `count`.
    pub fn split_least(
        self,
        keys: Option<&[f64]>,
        axis: usize,
        pivot: Pivot,
        count: usize,
    ) -> (Block<'a>, Block<'a>) {
        let marks = vectorized!(simd => mark(simd, keys.unwrap_or(self.column(axis)), pivot.value, count - pivot.below));
        self.split_marked(marks)
    }

    fn split_marked(self, (masks, left_len): (Vec<u8>, usize)) -> (Block<'a>, Block<'a>) {
        let Block {
            values,
            spare,
            width,
            len,
        } = self;
        let (left, right) = spare.split_at_mut(left_len * width);
        if values.len() >= PARALLEL_VALUES << 6 && width > 1 {
            let (first, second) = values.split_at(width / 2 * len);
            let (left, right) = (
                left.split_at_mut(width / 2 * left_len),
                right.split_at_mut(width / 2 * (len - left_len)),
            );
            parallel::join(
                true,
                || vectorized!(simd => scatter(simd, first, len, &masks, left.0, right.0)),
                || vectorized!(simd => scatter(simd, second, len, &masks, left.1, right.1)),
            );
        } else {
            vectorized!(simd => scatter(simd, values, len, &masks, left, right));
        }
        let (left_spare, right_spare) = values.split_at_mut(left.len());
        (
            Block {
                values: left,
                spare: left_spare,
                width,
                len: left_len,
            },
            Block {
                values: right,
                spare: right_spare,
                width,
                len: len - left_len,
            },
        )
    }
}

/// One bit a row, set for the rows below `cut` and the first `ties` that equal it, and their
/// number.
#[simd]
fn mark<S: Simd>(simd: S, keys: &[f64], cut: f64, ties: usize) -> (Vec<u8>, usize) {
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
    (masks, count)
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
