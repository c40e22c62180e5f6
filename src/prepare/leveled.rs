//! A sample with the levels of each column. Later steps see these, and never raw bits.

use std::borrow::Cow;

use super::{Levels, probes, step};
use crate::numeric::sort::sorted;
use crate::runtime::parallel;
use crate::sample::Sample;

/// Columns in which the values of one level are equal to the bit.
pub(crate) struct Leveled<'a> {
    pub sample: Sample<'a>,
    /// Whether each column holds labels.
    pub labels: Vec<bool>,
    columns: Vec<SortedColumn<'a>>,
}

/// What sorting a column showed.
enum SortedColumn<'a> {
    /// Some rows share a level.
    Tied(Levels),
    /// No two do, and these are the values in ascending order.
    Distinct(Cow<'a, [f64]>),
    /// No two of the probed rows do, so it was not sorted.
    Unsorted,
}

impl<'a> Leveled<'a> {
    pub fn new(sample: Sample<'a>, labels: &[bool]) -> Self {
        Self::where_worthwhile(sample, labels, |_| true)
    }

    /// The same for a method that needs no order and does not mind a few ties. It sorts only a
    /// column with ties among 16 √n rows, which would be expected once 1% of its rows have any.
    pub fn probed(sample: Sample<'a>, labels: &[bool]) -> Self {
        Self::where_worthwhile(sample, labels, |column| {
            let probes = probes::values(column, 16 * column.len().isqrt());
            Levels::if_tied(&sorted(&probes)).is_some()
        })
    }

    fn where_worthwhile(
        mut sample: Sample<'a>,
        labels: &[bool],
        is_worth_sorting: impl Fn(&[f64]) -> bool + Sync,
    ) -> Self {
        let survey = |axis: usize| {
            if !labels[axis] && !is_worth_sorting(&sample.columns[axis]) {
                return SortedColumn::Unsorted;
            }
            let ascending = match sample.presorted.get(axis).copied().flatten() {
                Some(sorted) => Cow::Borrowed(sorted.values()),
                None => Cow::Owned(sorted(&sample.columns[axis])),
            };
            match Levels::if_tied(&ascending) {
                Some(levels) => SortedColumn::Tied(levels),
                None if labels[axis] => SortedColumn::Tied(Levels::new(&ascending)),
                None => SortedColumn::Distinct(ascending),
            }
        };
        let columns = parallel::map(0..sample.width(), survey);

        for (column, survey) in sample.columns.iter_mut().zip(&columns) {
            if let SortedColumn::Tied(levels) = survey {
                *column = levels.snap(std::mem::take(column));
            }
        }
        sample.presorted.clear();
        Self {
            sample,
            labels: labels.to_vec(),
            columns,
        }
    }

    /// The levels of a column of labels, or of one with ties.
    pub fn levels(&self, axis: usize) -> Option<&Levels> {
        match &self.columns[axis] {
            SortedColumn::Tied(levels) => Some(levels),
            SortedColumn::Distinct(_) | SortedColumn::Unsorted => None,
        }
    }

    /// The levels of every column, if all have them. Otherwise no two rows are equal.
    pub fn all_levels(&self) -> Option<Vec<&Levels>> {
        (0..self.columns.len())
            .map(|axis| self.levels(axis))
            .collect()
    }

    /// A column's distinct values in ascending order.
    pub fn distinct(&self, axis: usize) -> Cow<'_, [f64]> {
        match &self.columns[axis] {
            SortedColumn::Tied(levels) => Cow::Borrowed(levels.values()),
            SortedColumn::Distinct(ascending) => Cow::Borrowed(ascending),
            SortedColumn::Unsorted => Cow::Owned(sorted(&self.sample.columns[axis])),
        }
    }

    /// Whether a column holds labels, or whole numbers that could be their codes.
    pub fn holds_codes(&self, axis: usize) -> bool {
        let are_codes = |levels: &Levels| step::are_codes(levels.values());
        self.labels[axis] || self.levels(axis).is_some_and(are_codes)
    }

    /// The values of a column, or the places of its labels among them all.
    pub fn numbers<'v>(&self, axis: usize, values: &'v [f64]) -> Cow<'v, [f64]> {
        match self.levels(axis).filter(|_| self.labels[axis]) {
            Some(levels) => Cow::Owned(levels.map(values, |level| level as f64)),
            None => Cow::Borrowed(values),
        }
    }
}
