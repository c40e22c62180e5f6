//! A sample with the profile of each column, made once: its levels, and what they say of its kind
//! and order. Later steps see levels, and never raw bits.

use std::borrow::Cow;

use super::tuning::FEW_LEVELS;
use crate::numeric::search::Sorted;
use crate::numeric::sort::sorted;
use crate::runtime::parallel;
use crate::sample::{Sample, is_monotone};
use crate::stats::levels::has_ties;
use crate::stats::{Levels, rounding, subsample};

/// Columns in which the values of one level are equal to the bit.
pub(crate) struct Profiled<'a> {
    pub sample: Sample<'a>,
    /// Whether each column holds labels.
    pub labels: Vec<bool>,
    columns: Vec<Profile<'a>>,
}

/// What sorting a column showed.
enum Profile<'a> {
    /// Some rows share a level.
    Tied(Levels),
    /// No two do, and these are the values in ascending order.
    Distinct(Cow<'a, [f64]>),
    /// No two of the probed rows do, so it was not sorted.
    Unsorted,
}

impl<'a> Profiled<'a> {
    pub fn new(sample: Sample<'a>, labels: &[bool]) -> Self {
        Self::where_worthwhile(sample, labels, |_| true)
    }

    /// The same for a method that needs no order and does not mind a few ties. It sorts only a
    /// column with ties among 16 √n rows, which would be expected once 1% of its rows have any. Those
    /// rows are far apart, so short runs are examined too.
    pub fn probed(sample: Sample<'a>, labels: &[bool]) -> Self {
        Self::where_worthwhile(sample, labels, |column| {
            let probes = subsample::values(column, 16 * column.len().isqrt());
            has_ties(column) || Levels::if_tied(&sorted(&probes)).is_some()
        })
    }

    fn where_worthwhile(
        mut sample: Sample<'a>,
        labels: &[bool],
        is_worth_sorting: impl Fn(&[f64]) -> bool + Sync,
    ) -> Self {
        let survey = |axis: usize| {
            if !labels[axis] && !is_worth_sorting(&sample.columns[axis]) {
                return Profile::Unsorted;
            }
            let ascending = match sample.presorted.get(axis).copied().flatten() {
                Some(sorted) => Cow::Borrowed(sorted.values()),
                None => Cow::Owned(sorted(&sample.columns[axis])),
            };
            match Levels::if_tied(&ascending) {
                Some(levels) => Profile::Tied(levels),
                None if labels[axis] => Profile::Tied(Levels::new(&ascending)),
                None => Profile::Distinct(ascending),
            }
        };
        let columns = parallel::map(0..sample.width(), survey);

        for (column, survey) in sample.columns.iter_mut().zip(&columns) {
            if let Profile::Tied(levels) = survey {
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
            Profile::Tied(levels) => Some(levels),
            Profile::Distinct(_) | Profile::Unsorted => None,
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
            Profile::Tied(levels) => Cow::Borrowed(levels.values()),
            Profile::Distinct(ascending) => Cow::Borrowed(ascending),
            Profile::Unsorted => Cow::Owned(sorted(&self.sample.columns[axis])),
        }
    }

    /// Whether a column holds labels, or whole numbers that could be their codes.
    pub fn holds_codes(&self, axis: usize) -> bool {
        let levels = self.levels(axis);
        self.labels[axis] || levels.is_some_and(|levels| rounding::are_codes(levels.values()))
    }

    /// Whether a column holds whole numbers that recur far more often than they are one step apart,
    /// as ids do and counts do not.
    pub fn holds_ids(&self, axis: usize) -> bool {
        let Some(levels) = self.levels(axis).map(Levels::values) else {
            return false;
        };
        rounding::of_whole_numbers(levels).is_some_and(|step| {
            let adjacent = levels
                .windows(2)
                .filter(|pair| pair[1] - pair[0] < 1.5 * step)
                .count();
            8 * (adjacent + 1) < levels.len().min(self.sample.len() - levels.len())
        })
    }

    /// Whether the rows are in order of a column: its numbers only rise or only fall, or each of its
    /// labels, codes or few levels fills one block.
    pub fn is_sorted_by(&self, axis: usize) -> bool {
        let column = &self.sample.columns[axis];
        let is_coarse = |levels: &&Levels| levels.len() <= FEW_LEVELS || self.holds_codes(axis);
        match self.levels(axis).filter(is_coarse) {
            Some(levels) => column.chunk_by(|a, b| a == b).nth(levels.len()).is_none(),
            None => is_monotone(column),
        }
    }

    /// The number of a column's distinct values.
    pub fn level_count(&self, axis: usize) -> usize {
        self.levels(axis).map_or(self.sample.len(), Levels::len)
    }

    /// Each row's place among them.
    pub fn places(&self, axis: usize) -> Vec<u32> {
        Sorted::new(&self.distinct(axis))
            .map_places(&self.sample.columns[axis], |place| place as u32)
    }

    /// The values of a column, or the places of its labels among them all.
    pub fn numbers<'v>(&self, axis: usize, values: &'v [f64]) -> Cow<'v, [f64]> {
        match self.levels(axis).filter(|_| self.labels[axis]) {
            Some(levels) => Cow::Owned(levels.map(values, |level| level as f64)),
            None => Cow::Borrowed(values),
        }
    }
}
