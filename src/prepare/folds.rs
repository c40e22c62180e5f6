//! The folds in which duplicates, and rows that are close in time, are apart.

use std::borrow::Cow;

use crate::numeric::random::mix;
use crate::runtime::parallel;
use crate::sample::Sample;
use crate::stats::DistinctRows;

/// Folds that are next to each other are nearly the same, so no more are averaged.
const MOST_AVERAGED: usize = 32;

/// A division of the rows into folds of nearly equal size, each of the same distribution.
#[derive(Clone)]
pub(crate) struct Folds {
    rows: usize,
    /// The rows in parts that hold no duplicates, or empty for one part of all the rows.
    parts: Vec<Vec<u32>>,
    /// How many parts are worth averaging. Those of evenly copied rows are all the same.
    distinct_parts: usize,
    /// Each part is then cut into this many interleaved folds.
    stride: usize,
    /// And each of those into this many at random. Even steps through a sorted table would leave
    /// its values evenly spaced, which neighbors take for structure.
    pieces: usize,
    most_averaged: usize,
}

impl Folds {
    /// One fold of all the rows.
    pub fn none(rows: usize) -> Self {
        Self {
            rows,
            parts: Vec::new(),
            distinct_parts: 1,
            stride: 1,
            pieces: 1,
            most_averaged: MOST_AVERAGED,
        }
    }

    /// Gives the rows of each set of duplicates to this many `parts` in turn.
    pub fn split(sample: &Sample, parts: usize) -> Self {
        let mut folds = Self::none(sample.len());
        if parts == 1 {
            return folds;
        }

        // The sets take their turns at random, or a sorted table would give evenly spaced parts.
        let distinct = DistinctRows::new(&sample.keys());
        let mut next_parts = vec![0; distinct.counts.len()];
        let mut part = 0;
        for set in distinct.shuffled() {
            next_parts[set] = part;
            part = (part + distinct.counts[set]) % parts;
        }

        // Two parts for each that the distinct rows would fill, beyond the first, see most of them.
        let filled = (distinct.counts.len() * parts) as f64 / sample.len() as f64;
        folds.distinct_parts = ((2.0 * filled - 1.0).round() as usize).clamp(1, parts);
        folds.parts = vec![Vec::new(); parts];
        for (row, &set) in distinct.sets.iter().enumerate() {
            let part = &mut next_parts[set as usize];
            folds.parts[*part].push(row as u32);
            *part = (*part + 1) % parts;
        }
        folds
    }

    #[must_use]
    pub fn with_stride(self, stride: usize) -> Self {
        Self { stride, ..self }
    }

    /// In so many pieces that no fold has more than about this many `rows`.
    #[must_use]
    pub fn with_rows_at_most(self, rows: usize) -> Self {
        let pieces = self.pieces * self.rows_each().div_ceil(rows);
        Self { pieces, ..self }
    }

    /// In pieces that leave a fold about this many `rows` or more, and with only the first averaged.
    #[must_use]
    pub fn with_one_of_at_least(self, rows: usize) -> Self {
        Self {
            pieces: self.pieces * (self.rows_each() / rows).max(1),
            most_averaged: 1,
            ..self
        }
    }

    pub fn stride(&self) -> usize {
        self.stride
    }

    /// How many parts the duplicates were split into.
    pub fn parts(&self) -> usize {
        self.parts.len().max(1)
    }

    /// The number of folds.
    pub fn count(&self) -> usize {
        self.parts() * self.stride * self.pieces
    }

    /// About the rows in each fold.
    pub fn rows_each(&self) -> usize {
        self.rows / self.count()
    }

    /// The rows of one fold, ascending.
    ///
    /// It has one row from each stride. Its place there slips back by one now and then, since even
    /// steps would see only one of several classes that come in turn.
    pub fn rows(&self, fold: usize) -> Vec<usize> {
        let part = self.parts.get(fold % self.parts());
        let len = part.map_or(self.rows, Vec::len);

        let mut offset = fold / self.parts() % self.stride;
        let mut rows = Vec::with_capacity(len.div_ceil(self.stride));
        for start in (0..len).step_by(self.stride) {
            let place = start + offset;
            if place < len {
                rows.push(part.map_or(place, |part| part[place] as usize));
            }
            if mix(start as u64 + 1).is_multiple_of(8) {
                offset = offset.checked_sub(1).unwrap_or(self.stride - 1);
            }
        }

        if self.pieces > 1 {
            let piece = fold / self.parts() / self.stride;
            rows.retain(|&row| mix(!(row as u64)) as usize % self.pieces == piece);
        }
        rows
    }

    /// The folds that an estimate is averaged over.
    pub fn averaged(&self) -> Vec<usize> {
        let each_part = self.stride * self.pieces;
        let count = (self.distinct_parts * each_part).min(self.most_averaged);
        let fold = |place: usize| {
            let part = place % self.distinct_parts * self.parts() / self.distinct_parts;
            place * each_part / count * self.parts() + part
        };
        (0..count).map(fold).collect()
    }

    fn fold<'s, 'a>(&self, sample: &'s Sample<'a>, fold: usize) -> Cow<'s, Sample<'a>> {
        match self.count() {
            1 => Cow::Borrowed(sample),
            _ => Cow::Owned(sample.select(&self.rows(fold))),
        }
    }

    /// One fold, which stands for them all.
    pub fn first<'s, 'a>(&self, sample: &'s Sample<'a>) -> Cow<'s, Sample<'a>> {
        self.fold(sample, 0)
    }

    /// A function of each fold that is averaged.
    pub fn map<T: Send>(&self, sample: &Sample, map: impl Fn(&Sample) -> T + Sync) -> Vec<T> {
        parallel::map(self.averaged(), |fold| map(&self.fold(sample, fold)))
    }

    /// A value for every row, from a function that gives those of one fold.
    pub fn map_rows(&self, sample: &Sample, map: impl Fn(&Sample) -> Vec<f64> + Sync) -> Vec<f64> {
        let found = parallel::map(0..self.count(), |fold| map(&self.fold(sample, fold)));

        let mut values = vec![f64::NAN; self.rows];
        for (fold, found) in found.into_iter().enumerate() {
            for (row, value) in self.rows(fold).into_iter().zip(found) {
                values[row] = value;
            }
        }
        values
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splitting_parts_duplicates_and_uses_every_row_once() {
        let values: Vec<f64> = (0..100)
            .flat_map(|value| vec![f64::from(value); 1 + value as usize % 3])
            .collect();
        let sample = Sample::numbered(vec![values.clone().into()]);
        let folds = Folds::split(&sample, 3).with_stride(2);

        for fold in folds.map(&sample, |rows| rows.columns[0].to_vec()) {
            assert!(fold.is_sorted_by(|a, b| a < b));
            assert!(fold.len().abs_diff(values.len() / 6) <= 1);
        }
        assert_eq!(
            folds.map_rows(&sample, |rows| rows.columns[0].to_vec()),
            values
        );
    }

    #[test]
    fn a_fold_keeps_its_distance_and_sees_every_phase() {
        for stride in [2, 3, 10] {
            let rows = Folds::none(20_000).with_stride(stride).rows(1);
            assert!(rows.windows(2).all(|pair| pair[1] - pair[0] >= stride - 1));
            for phase in 0..stride {
                let seen = rows.iter().filter(|&&row| row % stride == phase).count();
                assert!(2 * seen * stride > rows.len());
            }
        }
    }
}
