//! The subsamples in which twins, and rows that are close in time, are apart.

use std::borrow::Cow;

use super::distinct::DistinctRows;
use crate::runtime::parallel;
use crate::sample::Sample;

/// Subsamples that are next to each other are nearly the same, so no more are averaged.
const MOST_SUBSAMPLES: usize = 32;

/// A division of the rows into subsamples of nearly equal size, each of the same distribution.
#[derive(Clone)]
pub(crate) struct Thinning {
    rows: usize,
    /// The rows dealt into hands so that twins are apart, or empty for one hand of all the rows.
    hands: Vec<Vec<u32>>,
    /// How many hands are worth averaging. Those of evenly copied rows are all the same.
    distinct_hands: usize,
    /// Each hand is then cut into this many interleaved subsamples.
    stride: usize,
}

impl Thinning {
    /// One subsample of all the rows.
    pub fn none(rows: usize) -> Self {
        Self {
            rows,
            hands: Vec::new(),
            distinct_hands: 1,
            stride: 1,
        }
    }

    /// Deals each set of twins round so many hands, as cards are dealt.
    pub fn dealt(sample: &Sample, hands: usize) -> Self {
        let mut thinning = Self::none(sample.len());
        if hands == 1 {
            return thinning;
        }

        // The sets take their turns at random, or a sorted table would give evenly spaced hands.
        let distinct = DistinctRows::new(&sample.keys());
        let mut next_hands = vec![0; distinct.counts.len()];
        let mut hand = 0;
        for set in distinct.shuffled() {
            next_hands[set] = hand;
            hand = (hand + distinct.counts[set]) % hands;
        }

        // Two hands for each that the distinct rows would fill, beyond the first, see most of them.
        let filled = (distinct.counts.len() * hands) as f64 / sample.len() as f64;
        thinning.distinct_hands = ((2.0 * filled - 1.0).round() as usize).clamp(1, hands);
        thinning.hands = vec![Vec::new(); hands];
        for (row, &set) in distinct.sets.iter().enumerate() {
            let hand = &mut next_hands[set as usize];
            thinning.hands[*hand].push(row as u32);
            *hand = (*hand + 1) % hands;
        }
        thinning
    }

    #[must_use]
    pub fn with_stride(self, stride: usize) -> Self {
        Self { stride, ..self }
    }

    /// With a stride long enough that no subsample has more than about so many rows.
    #[must_use]
    pub fn with_rows_at_most(self, rows: usize) -> Self {
        let stride = self.stride * self.rows_each().div_ceil(rows);
        self.with_stride(stride)
    }

    pub fn stride(&self) -> usize {
        self.stride
    }

    /// How many hands the twins were dealt into.
    pub fn hands(&self) -> usize {
        self.hands.len().max(1)
    }

    /// The number of subsamples. Each holds one row in so many.
    pub fn spacing(&self) -> usize {
        self.hands() * self.stride
    }

    /// About the rows in each subsample.
    pub fn rows_each(&self) -> usize {
        self.rows / self.spacing()
    }

    /// The rows of one subsample, ascending.
    pub fn rows(&self, subsample: usize) -> Vec<usize> {
        let first = subsample / self.hands();
        match self.hands.get(subsample % self.hands()) {
            Some(hand) => hand[first..]
                .iter()
                .step_by(self.stride)
                .map(|&row| row as usize)
                .collect(),
            None => (first..self.rows).step_by(self.stride).collect(),
        }
    }

    /// The subsamples that an estimate is averaged over.
    pub fn averaged(&self) -> Vec<usize> {
        let count = (self.distinct_hands * self.stride).min(MOST_SUBSAMPLES);
        let subsample = |place: usize| {
            let hand = place % self.distinct_hands * self.hands() / self.distinct_hands;
            place * self.stride / count * self.hands() + hand
        };
        (0..count).map(subsample).collect()
    }

    fn subsample<'s, 'a>(&self, sample: &'s Sample<'a>, subsample: usize) -> Cow<'s, Sample<'a>> {
        match self.spacing() {
            1 => Cow::Borrowed(sample),
            _ => Cow::Owned(sample.select(&self.rows(subsample))),
        }
    }

    /// One subsample, which stands for them all.
    pub fn first<'s, 'a>(&self, sample: &'s Sample<'a>) -> Cow<'s, Sample<'a>> {
        self.subsample(sample, 0)
    }

    /// A function of each subsample that is averaged.
    pub fn map<T: Send>(&self, sample: &Sample, map: impl Fn(&Sample) -> T + Sync) -> Vec<T> {
        parallel::map(self.averaged(), |part| map(&self.subsample(sample, part)))
    }

    /// A value for every row, from a function that gives those of one subsample.
    pub fn map_rows(&self, sample: &Sample, map: impl Fn(&Sample) -> Vec<f64> + Sync) -> Vec<f64> {
        let parts = parallel::map(0..self.spacing(), |part| map(&self.subsample(sample, part)));

        let mut values = vec![f64::NAN; self.rows];
        for (subsample, part) in parts.into_iter().enumerate() {
            for (row, value) in self.rows(subsample).into_iter().zip(part) {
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
    fn dealing_parts_twins_and_uses_every_row_once() {
        let values: Vec<f64> = (0..100)
            .flat_map(|value| vec![f64::from(value); 1 + value as usize % 3])
            .collect();
        let sample = Sample::numbered(vec![values.clone().into()]);
        let thinning = Thinning::dealt(&sample, 3).with_stride(2);

        for subsample in thinning.map(&sample, |part| part.columns[0].to_vec()) {
            assert!(subsample.is_sorted_by(|a, b| a < b));
            assert!(subsample.len().abs_diff(values.len() / 6) <= 1);
        }
        assert_eq!(
            thinning.map_rows(&sample, |part| part.columns[0].to_vec()),
            values
        );
    }
}
