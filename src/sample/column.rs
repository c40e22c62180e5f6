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
    /// What rounding to a float took from each integer. Empty when that is nothing, as it is up to
    /// 2^53.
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
    /// The columns of a table of any layout, copied on several threads if it is large. `copy` fills
    /// in one column's values from some row on.
    pub fn gather(
        rows: usize,
        width: usize,
        copy: impl Fn(usize, usize, &mut [f64]) + Sync,
    ) -> Vec<Self> {
        /// Rows copied at a time, so that a table stored by rows is read from the cache.
        const PIECE: usize = 1 << 11;
        const PIECES_A_TASK: usize = 32;
        let mut columns: Vec<Vec<f64>> = (0..width).map(|_| vec![0.0; rows]).collect();
        let mut parts: Vec<_> = columns
            .iter_mut()
            .map(|column| column.chunks_mut(PIECE * PIECES_A_TASK))
            .collect();
        let tasks = (0..rows)
            .step_by(PIECE * PIECES_A_TASK)
            .map(|first| (first, parts.iter_mut().flat_map(Iterator::next).collect()));
        let task = |(first, mut parts): (usize, Vec<&mut [f64]>)| {
            for start in (0..rows.min(first + PIECE * PIECES_A_TASK) - first).step_by(PIECE) {
                for (axis, part) in parts.iter_mut().enumerate() {
                    let end = part.len().min(start + PIECE);
                    copy(axis, first + start, &mut part[start..end]);
                }
            }
        };
        // A caller may hold a lock meanwhile, so the copy never counts as long enough to wait for
        // the pool.
        parallel::run(((rows * width) as f64 / 2.0).min(1e7), || {
            parallel::map(tasks, task)
        });
        columns.into_iter().map(Self::from).collect()
    }

    /// A column of 64-bit integers, signed or not, that loses no digit. `None` marks a missing one.
    pub fn from_integers(integers: impl IntoIterator<Item = Option<i128>>) -> Self {
        let split = |integer: i128| (integer as f64, (integer - integer as f64 as i128) as i16);
        let (values, residues) = integers
            .into_iter()
            .map(|integer| integer.map_or((f64::NAN, 0), split))
            .unzip();
        Self { values, residues }
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }

    /// The value to subtract so that the differences between these rows survive as floats.
    pub(crate) fn origin(&self, rows: Range<usize>) -> f64 {
        if self
            .residues
            .get(rows.clone())
            .is_none_or(|residues| residues.iter().all(|&residue| residue == 0))
        {
            return 0.0;
        }
        median(
            &self.values[rows]
                .iter()
                .copied()
                .filter(|value| !value.is_nan())
                .collect::<Vec<_>>(),
        )
    }

    pub(crate) fn centered(&self, rows: Range<usize>, origin: f64) -> Cow<'_, [f64]> {
        if origin == 0.0 && self.residues.is_empty() {
            return Cow::Borrowed(&self.values[rows]);
        }
        rows.map(|row| self.values[row] - origin + f64::from(self.residue(row)))
            .collect()
    }

    fn residue(&self, row: usize) -> i16 {
        self.residues.get(row).copied().unwrap_or(0)
    }

    pub(crate) fn extend(&mut self, other: &Column, rows: impl Iterator<Item = usize> + Clone) {
        if !(self.residues.is_empty() && other.residues.is_empty()) {
            self.residues
                .reserve_exact(self.values.capacity() - self.residues.len());
            self.residues.resize(self.len(), 0);
            self.residues
                .extend(rows.clone().map(|row| other.residue(row)));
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
            .filter(|&row| !self.values[row].is_nan())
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

    pub(crate) fn is_intact(&self, len: usize) -> bool {
        self.len() == len
            && [0, len].contains(&self.residues.len())
            && (all_finite(&self.values)
                || (0..len).all(|row| {
                    self.values[row].is_finite()
                        || (self.values[row].is_nan() && self.residue(row) == 0)
                }))
    }
}
