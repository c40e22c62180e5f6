//! The rows that one estimate is made from.

use std::borrow::Cow;

use crate::numeric::lanes::{all_finite, extent};

/// Columns of floats, with each row's number in the series.
#[derive(Clone)]
pub(crate) struct Sample<'a> {
    pub columns: Vec<Cow<'a, [f64]>>,
    pub numbers: Cow<'a, [u64]>,
}

impl<'a> Sample<'a> {
    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn views(&self) -> Vec<&[f64]> {
        views(&self.columns)
    }

    pub fn select(&self, rows: &[usize]) -> Sample<'static> {
        Sample {
            columns: self.columns.iter().map(|column| rows.iter().map(|&row| column[row]).collect()).collect(),
            numbers: rows.iter().map(|&row| self.numbers[row]).collect(),
        }
    }

    /// The same rows with only the columns `axes`, in that order.
    pub fn project(&self, axes: &[usize]) -> Sample<'_> {
        let columns = axes.iter().map(|&axis| Cow::Borrowed(&*self.columns[axis])).collect();
        Sample { columns, numbers: Cow::Borrowed(&self.numbers) }
    }

    /// The rows with no missing value.
    pub fn complete(self) -> Sample<'a> {
        if self.columns.iter().all(|column| all_finite(column)) {
            return self;
        }
        let is_complete = |&row: &usize| self.columns.iter().all(|column| !column[row].is_nan());
        self.select(&(0..self.len()).filter(is_complete).collect::<Vec<_>>())
    }
}

pub(crate) fn views<C: AsRef<[f64]>>(columns: &[C]) -> Vec<&[f64]> {
    columns.iter().map(AsRef::as_ref).collect()
}

/// Whether all the values are equal. Stops at the first chunk that shows they are not.
pub(crate) fn is_constant(values: &[f64]) -> bool {
    values.first() == values.last() && values.chunks(256).all(|chunk| extent(chunk) == (values[0], values[0]))
}
