//! The rows that one estimate is made from.

use std::borrow::Cow;
use std::ops::Range;

use crate::linalg::Columns;
use crate::numeric::lanes::{count_below, extent};
use crate::numeric::random::{absorb, mix};
use crate::numeric::search::Sorted;
use crate::numeric::sort::ascending;
use crate::runtime::parallel;
use crate::stats::{DistinctRows, subsample};

/// Columns of floats, with each row's number in the series.
#[derive(Clone, Default)]
pub(crate) struct Sample<'a> {
    pub columns: Vec<Cow<'a, [f64]>>,
    pub numbers: Cow<'a, [u64]>,
    /// Columns in ascending order, where many estimates share that work. May be empty.
    pub presorted: Vec<Option<&'a Sorted>>,
}

impl<'a> Sample<'a> {
    pub fn new(columns: Vec<Cow<'a, [f64]>>, numbers: Cow<'a, [u64]>) -> Self {
        Self {
            columns,
            numbers,
            presorted: Vec::new(),
        }
    }

    /// Consecutive rows, numbered from 0.
    pub fn numbered(columns: Vec<Cow<'a, [f64]>>) -> Self {
        let numbers = parallel::tabulate(columns[0].len(), |row| row as u64);
        Self::new(columns, numbers.into())
    }

    /// All of it, with nothing copied.
    pub fn view(&self) -> Sample<'_> {
        Sample {
            presorted: self.presorted.clone(),
            ..self.slice(0..self.len())
        }
    }

    pub fn into_owned(self) -> Sample<'static> {
        let columns = self
            .columns
            .into_iter()
            .map(|column| column.into_owned().into());
        Sample::new(columns.collect(), self.numbers.into_owned().into())
    }

    /// Like [`Sample::project`], but it may outlive this sample, and so copies what that owns.
    pub fn to_projection(&self, axes: &[usize]) -> Sample<'a> {
        let column = |&axis: &usize| self.columns[axis].clone();
        Sample {
            columns: axes.iter().map(column).collect(),
            numbers: self.numbers.clone(),
            presorted: self.presorted_on(axes),
        }
    }

    fn presorted_on(&self, axes: &[usize]) -> Vec<Option<&'a Sorted>> {
        let presorted = |&axis: &usize| self.presorted.get(axis).copied();
        axes.iter().filter_map(presorted).collect()
    }

    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn views(&self) -> Vec<&[f64]> {
        views(&self.columns)
    }

    /// A column's values in ascending order.
    pub fn ascending(&self, axis: usize) -> Cow<'_, [f64]> {
        match self.presorted.get(axis) {
            Some(Some(sorted)) => Cow::Borrowed(sorted.values()),
            _ => ascending(&self.columns[axis]),
        }
    }

    /// The same, ready for searches.
    pub fn sorted(&self, axis: usize) -> Cow<'a, Sorted> {
        match self.presorted.get(axis) {
            Some(&Some(sorted)) => Cow::Borrowed(sorted),
            _ => Cow::Owned(Sorted::new(&self.columns[axis])),
        }
    }

    /// The same rows with other values.
    pub fn with_columns(&self, columns: Vec<Vec<f64>>) -> Sample<'_> {
        Sample::new(
            columns.into_iter().map(Cow::Owned).collect(),
            Cow::Borrowed(&self.numbers),
        )
    }

    /// Consecutive rows, with nothing copied.
    pub fn slice(&self, rows: Range<usize>) -> Sample<'_> {
        let columns = self
            .columns
            .iter()
            .map(|column| column[rows.clone()].into());
        Sample::new(columns.collect(), self.numbers[rows].into())
    }

    /// A copy of some rows, in the order given.
    pub fn select(&self, rows: &[usize]) -> Sample<'static> {
        let columns = self
            .columns
            .iter()
            .map(|column| rows.iter().map(|&row| column[row]).collect())
            .collect();
        Sample::new(columns, rows.iter().map(|&row| self.numbers[row]).collect())
    }

    /// The same rows with only the columns `axes`, in that order.
    pub fn project(&self, axes: &[usize]) -> Sample<'_> {
        let column = |&axis: &usize| Cow::Borrowed(&*self.columns[axis]);
        Sample {
            columns: axes.iter().map(column).collect(),
            numbers: Cow::Borrowed(&self.numbers),
            presorted: self.presorted_on(axes),
        }
    }

    /// The rows with no value missing or of a greater magnitude than `limit`.
    pub fn within(self, limit: f64) -> Sample<'a> {
        let is_all_within = |column: &[f64]| {
            let (below, through) = count_below(column, -limit, limit);
            below == 0 && through == column.len()
        };
        if self.columns.iter().all(|column| is_all_within(column)) {
            return self;
        }

        let is_within = |&row: &usize| self.columns.iter().all(|column| column[row].abs() <= limit);
        let rows: Vec<usize> = (0..self.len()).filter(is_within).collect();
        self.select(&rows)
    }

    /// The rows with no missing value.
    pub fn complete(self) -> Sample<'a> {
        self.within(f64::MAX)
    }

    /// Up to `count` rows that stand for them all.
    pub fn subsample(&self, count: usize) -> Sample<'_> {
        if self.len() <= count {
            return self.view();
        }
        self.select(&subsample::rows(self.len(), count))
    }

    /// A copy of the columns as one block, less their means.
    pub fn centered(&self) -> Columns<'static> {
        Columns::new(self.len(), &self.columns).centered()
    }

    /// The sets of rows that agree on some axes.
    pub fn distinct_rows(&self, axes: &[usize]) -> DistinctRows {
        DistinctRows::new(&self.row_keys(axes))
    }

    /// A hash of each whole row.
    pub fn keys(&self) -> Vec<u64> {
        self.row_keys(&(0..self.width()).collect::<Vec<_>>())
    }

    /// A hash of each row's values on some axes.
    pub fn row_keys(&self, axes: &[usize]) -> Vec<u64> {
        let mut keys = vec![0; self.len()];
        for &axis in axes {
            absorb(&mut keys, &self.columns[axis]);
        }
        keys
    }
}

pub(crate) fn views<C: AsRef<[f64]>>(columns: &[C]) -> Vec<&[f64]> {
    columns.iter().map(AsRef::as_ref).collect()
}

/// Whether all the values are equal. Stops at the first chunk that shows they are not.
pub(crate) fn is_constant(values: &[f64]) -> bool {
    values.first() == values.last()
        && values
            .chunks(256)
            .all(|chunk| extent(chunk) == (values[0], values[0]))
}

/// Whether the values only rise or only fall.
pub(crate) fn is_monotone(values: &[f64]) -> bool {
    values.is_sorted() || values.iter().rev().is_sorted()
}

/// A hash of the ups and downs of the first values, which no increasing map changes.
pub(crate) fn rank_pattern(values: &[f64]) -> u64 {
    let first = &values[..values.len().min(1 << 12)];

    let mut hash = 0;
    for chunk in first.chunks(64) {
        let mut rises = 0;
        for pair in chunk.windows(2) {
            rises = (rises << 1) | u64::from(pair[0] < pair[1]);
        }
        hash = mix(hash ^ rises);
    }
    hash
}
