//! One column of numbers, exact even for 64-bit integers.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::numeric::lanes::all_finite;
use crate::numeric::select::median;
use crate::runtime::parallel;

/// A column of readings. NaN marks a missing one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub(crate) values: Vec<f64>,
    /// What rounding to a float took from each integer. Empty for a column that came as floats.
    pub(crate) residues: Vec<i16>,
}

impl From<Vec<f64>> for Column {
    fn from(values: Vec<f64>) -> Self {
        Self {
            values,
            residues: Vec::new(),
        }
    }
}

impl From<&[f64]> for Column {
    fn from(values: &[f64]) -> Self {
        values.to_vec().into()
    }
}

impl Column {
    /// The columns of a table of any layout, copied on several threads if it is large.
    /// `copy(axis, row, values)` fills in `values` from one column, starting at that row.
    #[doc(hidden)]
    pub fn gather(
        rows: usize,
        width: usize,
        copy: impl Fn(usize, usize, &mut [f64]) + Sync,
    ) -> Vec<Self> {
        /// Rows copied at a time, so that a table stored by rows is read from the cache.
        const PIECE: usize = 1 << 11;
        const TASK_ROWS: usize = 32 * PIECE;

        // Each task has the same rows of every column.
        let mut columns: Vec<Vec<f64>> = (0..width).map(|_| vec![0.0; rows]).collect();
        let mut chunks: Vec<_> = columns
            .iter_mut()
            .map(|column| column.chunks_mut(TASK_ROWS))
            .collect();
        let tasks = (0..rows).step_by(TASK_ROWS).map(|first| {
            let parts = chunks.iter_mut().flat_map(Iterator::next);
            (first, parts.collect())
        });

        let task = |(first, mut parts): (usize, Vec<&mut [f64]>)| {
            let len = TASK_ROWS.min(rows - first);
            for start in (0..len).step_by(PIECE) {
                let end = len.min(start + PIECE);
                for (axis, part) in parts.iter_mut().enumerate() {
                    copy(axis, first + start, &mut part[start..end]);
                }
            }
        };

        // A caller may hold a lock meanwhile, so the copy is never deemed worth waiting for the
        // pool.
        let nanos = ((rows * width) as f64 / 2.0).min(1e7);
        parallel::run(nanos, || parallel::map(tasks, task));
        columns.into_iter().map(Self::from).collect()
    }

    /// A column of 64-bit integers, signed or not, that loses no digit. `None` marks a missing one.
    pub fn from_integers(integers: impl IntoIterator<Item = Option<i128>>) -> Self {
        let split = |integer: i128| {
            let rounded = integer as f64;
            let residue = integer - rounded as i128;
            (rounded, residue as i16)
        };
        let (values, residues) = integers
            .into_iter()
            .map(|integer| integer.map_or((f64::NAN, 0), split))
            .unzip();
        Self { values, residues }
    }

    /// A column of integers too wide even for that, each rounded to the nearest float.
    pub fn from_rounded_integers(integers: impl IntoIterator<Item = Option<f64>>) -> Self {
        let (values, residues) = integers
            .into_iter()
            .map(|integer| (integer.unwrap_or(f64::NAN), 0))
            .unzip();
        Self { values, residues }
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }

    /// The value to subtract so that the differences between these rows survive as floats.
    pub(crate) fn origin(&self, rows: Range<usize>) -> f64 {
        let residues = self.residues.get(rows.clone()).unwrap_or_default();
        if residues.iter().all(|&residue| residue == 0) {
            return 0.0;
        }

        let mut present = self.values[rows].to_vec();
        present.retain(|value| !value.is_nan());
        median(&present)
    }

    /// Some rows less `origin`, with their residues put back.
    pub(crate) fn centered(&self, rows: Range<usize>, origin: f64) -> Cow<'_, [f64]> {
        if origin == 0.0 && self.residues.is_empty() {
            return Cow::Borrowed(&self.values[rows]);
        }
        rows.map(|row| self.values[row] - origin + f64::from(self.residue(row)))
            .collect()
    }

    #[inline]
    pub(crate) fn has_value(&self, row: usize) -> bool {
        !self.values[row].is_nan()
    }

    fn residue(&self, row: usize) -> i16 {
        self.residues.get(row).copied().unwrap_or(0)
    }

    pub(crate) fn extend(&mut self, other: &Column, rows: impl Iterator<Item = usize> + Clone) {
        if !self.residues.is_empty() || !other.residues.is_empty() {
            // The residues get the same capacity as the values.
            let extra = self.values.capacity() - self.residues.len();
            self.residues.reserve_exact(extra);
            self.residues.resize(self.len(), 0);

            let residues = rows.clone().map(|row| other.residue(row));
            self.residues.extend(residues);
        }
        self.values.extend(rows.map(|row| other.values[row]));
    }

    pub(crate) fn select(&self, rows: impl Iterator<Item = usize> + Clone) -> Self {
        let mut selected = Self::default();
        selected.extend(self, rows);
        selected
    }

    /// Makes a value missing.
    pub(crate) fn blank(&mut self, row: usize) {
        self.values[row] = f64::NAN;
        if let Some(residue) = self.residues.get_mut(row) {
            *residue = 0;
        }
    }

    /// Whether the values that are present in these rows are all equal.
    pub(crate) fn is_constant(&self, rows: Range<usize>) -> bool {
        let mut present = rows
            .filter(|&row| self.has_value(row))
            .map(|row| (self.values[row], self.residue(row)));
        present
            .next()
            .is_none_or(|first| present.all(|value| value == first))
    }

    pub(crate) fn forget_first(&mut self, count: usize) {
        self.values.drain(..count);
        self.residues.drain(..count.min(self.residues.len()));
    }

    pub(crate) fn nbytes(&self) -> usize {
        self.values.capacity() * size_of::<f64>() + self.residues.capacity() * size_of::<i16>()
    }

    /// Whether a column from a snapshot has `len` rows, and keeps this type's invariants.
    pub(crate) fn is_intact(&self, len: usize) -> bool {
        if self.len() != len || ![0, len].contains(&self.residues.len()) {
            return false;
        }

        let is_valid = |row: usize| {
            let value = self.values[row];
            value.is_finite() || (value.is_nan() && self.residue(row) == 0)
        };
        all_finite(&self.values) || (0..len).all(is_valid)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn huge_integers_keep_their_differences() {
        let base = 1i128 << 62;
        let column = Column::from_integers([Some(base + 1), None, Some(base + 4), Some(base - 2)]);
        let values = column.centered(0..4, column.origin(0..4));

        assert!(values[1].is_nan());
        assert_eq!(values[2] - values[0], 3.0);
        assert_eq!(values[3] - values[0], -3.0);
        assert!(!column.is_constant(0..4));
    }

    #[test]
    fn gathering_transposes_a_table_of_several_tasks() {
        const ROWS: usize = 70_001;
        let by_rows: Vec<f64> = (0..2 * ROWS).map(|place| place as f64).collect();
        let columns = Column::gather(ROWS, 2, |axis, first, values| {
            for (row, value) in (first..).zip(values) {
                *value = by_rows[2 * row + axis];
            }
        });

        for (axis, column) in columns.iter().enumerate() {
            assert!(column.values.iter().eq(by_rows[axis..].iter().step_by(2)));
        }
    }
}
