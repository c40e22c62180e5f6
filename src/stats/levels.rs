//! The distinct values of a column, with float noise merged.

use std::borrow::Cow;

use super::{jitter, subsample};
use crate::numeric::lanes::any_step;
use crate::numeric::random::Random;
use crate::numeric::search::Sorted;
use crate::numeric::sort::sorted;

/// The gaps on each side that a gap is compared with.
const NOISE_REACH: usize = 48;
/// Gaps below one of these shares of the span of those gaps may be float noise. Single precision
/// leaves the first in the difference of two readings.
const NOISE_GAPS: [f64; 2] = [1e-3, 2e-5];
/// They are, if they are this many times as common as between continuous values.
const NOISE_EXCESS: f64 = 5.0;
/// Two values this close, beside both their size and the column's spread, differ by float noise.
const LAST_DIGITS: f64 = 1e-9;
/// A value that makes up this share of all rows is an atom: a value in its own right, and no copy.
pub(crate) const ATOM_SHARE: f64 = 0.01;
/// An atom also has this many rows, or any two equal rows of a small table would be one.
pub(crate) const ATOM_ROWS: usize = 8;

/// How far values are spread to break their ties.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Width {
    /// The step that they were rounded to.
    Step(f64),
    /// For each level of several rows, the gap to the nearer of its neighbors.
    TiedGaps,
    /// The same for every level. Noise in only one of two samples would tell them apart.
    AllGaps,
}

/// A column's levels, in ascending order.
#[derive(Clone)]
pub(crate) struct Levels {
    /// The greatest value of each level.
    values: Vec<f64>,
    counts: Vec<u32>,
    rows: usize,
    /// Whether any level holds values that differ in their last digits.
    is_noisy: bool,
}

impl Levels {
    pub fn new(ascending: &[f64]) -> Self {
        let mut values = Vec::new();
        let mut counts = Vec::new();
        for run in ascending.chunk_by(|a, b| a == b) {
            values.push(run[0]);
            counts.push(run.len() as u32);
        }

        let mut levels = Self {
            values,
            counts,
            rows: ascending.len(),
            is_noisy: false,
        };
        if let Some(size) = noise_size(&levels.values) {
            levels.merge_noise(size);
        }
        levels
    }

    /// `None` if every row has a level to itself.
    pub fn if_tied(ascending: &[f64]) -> Option<Self> {
        let is_tied =
            any_step(ascending, |value, next| value == next) || noise_size(ascending).is_some();
        is_tied.then(|| Self::new(ascending))
    }

    fn merge_noise(&mut self, size: f64) {
        let distinct = std::mem::take(&mut self.values);
        let counts = std::mem::take(&mut self.counts);
        let mut rows = 0;
        for (place, count) in counts.into_iter().enumerate() {
            rows += count;
            if place + 1 == distinct.len() || relative_gap(&distinct, place) >= size {
                self.values.push(distinct[place]);
                self.counts.push(rows);
                rows = 0;
            }
        }
        self.is_noisy = true;
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The rows at each level.
    pub fn counts(&self) -> &[u32] {
        &self.counts
    }

    /// Every row's value, in ascending order.
    pub fn ascending(&self) -> Vec<f64> {
        let mut ascending = Vec::with_capacity(self.rows);
        for (&value, &count) in self.values.iter().zip(&self.counts) {
            ascending.extend(std::iter::repeat_n(value, count as usize));
        }
        ascending
    }

    /// The level of one value.
    pub fn place(&self, value: f64) -> usize {
        self.values.partition_point(|&level| level < value)
    }

    /// A function of the level of each value.
    pub fn map<T: Send + Default + Clone>(
        &self,
        values: &[f64],
        map: impl Fn(usize) -> T + Sync,
    ) -> Vec<T> {
        Sorted::new(&self.values).map_places(values, map)
    }

    /// The column with one value for each level, so that equal rows have equal bits.
    pub fn snap<'a>(&self, column: Cow<'a, [f64]>) -> Cow<'a, [f64]> {
        if !self.is_noisy {
            return column;
        }
        self.map(&column, |level| self.values[level]).into()
    }

    /// The gap from a level to the nearer of its neighbors.
    fn gap(&self, level: usize) -> f64 {
        let around = &self.values[level.saturating_sub(1)..self.len().min(level + 2)];
        let gaps = around.windows(2).map(|pair| pair[1] - pair[0]);
        gaps.reduce(f64::min).map_or(1.0, |gap| gap.min(f64::MAX))
    }

    /// One width of jitter that covers the ties of nine rows in ten, even if the steps are uneven.
    pub fn jitter_width(&self) -> f64 {
        let is_tied = |&level: &usize| self.counts[level] > 1;
        let mut widest_first: Vec<usize> = (0..self.len()).filter(is_tied).collect();
        widest_first.sort_unstable_by(|&a, &b| self.gap(b).total_cmp(&self.gap(a)));
        let tied_rows = self.rows - (self.len() - widest_first.len());

        let mut rows_passed = 0;
        for level in widest_first {
            rows_passed += self.counts[level] as usize;
            if rows_passed > tied_rows / 10 {
                return self.gap(level);
            }
        }
        1.0
    }

    /// The level at which rows pile up amid values that hardly repeat, as at a sensor's rail.
    pub fn atom(&self) -> Option<f64> {
        let heaviest = (0..self.len()).max_by_key(|&level| self.counts[level])?;
        let singletons = self.counts.iter().filter(|&&count| count == 1).count();
        let is_amid_continuous = 10 * singletons >= 9 * self.len().saturating_sub(2);
        let is_atom = is_heavy(self.counts[heaviest] as usize, self.rows) && is_amid_continuous;
        is_atom.then_some(self.values[heaviest])
    }

    /// Spreads values uniformly over a `width`. The levels can be told from the result, so no
    /// information is lost or gained.
    pub fn spread(&self, values: &[f64], width: Width, keys: &[u64], random: Random) -> Vec<f64> {
        let origin = self.origin();
        let mut spread: Vec<f64> = values.iter().map(|value| value - origin).collect();
        if let Width::Step(step) = width {
            jitter(&mut spread, |_| step, keys, random);
        } else {
            let is_spread = |level: usize| width == Width::AllGaps || self.counts[level] > 1;
            let gaps = self.map(values, |level| {
                if is_spread(level) {
                    self.gap(level)
                } else {
                    0.0
                }
            });
            jitter(&mut spread, |row| gaps[row], keys, random);
        }
        spread
    }

    /// What [`Levels::spread`] subtracts, since noise would be rounded away from a large offset.
    pub fn origin(&self) -> f64 {
        let octile = |eighths: usize| self.values[self.len() * eighths / 8];
        let is_offset = octile(7) - octile(1) < 1e-3 * octile(4).abs();
        if is_offset { octile(4) } else { 0.0 }
    }
}

/// Whether `count` equal rows are enough for an atom.
pub(crate) fn is_heavy(count: usize, rows: usize) -> bool {
    count >= ATOM_ROWS && count as f64 >= ATOM_SHARE * rows as f64
}

/// Whether more than about one value in a hundred repeats, judged from 64 runs of four rows.
pub(crate) fn has_ties(values: &[f64]) -> bool {
    let ascending = if values.len() <= 4 * 64 {
        sorted(values)
    } else {
        let runs = values.as_chunks::<4>().0;
        let picked = subsample::rows(runs.len(), 64);
        sorted(&picked.iter().flat_map(|&run| runs[run]).collect::<Vec<_>>())
    };
    let repeats = ascending.windows(2).filter(|pair| pair[0] == pair[1]);
    100 * repeats.count() > ascending.len()
}

/// The [`relative_gap`] below which gaps are float noise, if far more of them are so small than
/// chance would make.
fn noise_size(distinct: &[f64]) -> Option<f64> {
    let examined = subsample::rows(distinct.len().saturating_sub(1), 256);
    let gaps: Vec<f64> = examined
        .iter()
        .map(|&place| relative_gap(distinct, place))
        .collect();
    let below = |size: f64| gaps.iter().filter(|&&gap| gap < size).count() as f64;

    // A gap between continuous values is exponential, with a mean of 1 / reach of the span.
    let chance = |size: f64| size * (NOISE_REACH.min(distinct.len() / 4) * gaps.len()) as f64;
    let is_common = |&size: &f64| below(size) > NOISE_EXCESS * chance(size) + 3.0;
    let last_digits = (below(f64::MIN_POSITIVE) > 0.0).then_some(f64::MIN_POSITIVE);
    NOISE_GAPS.into_iter().find(is_common).or(last_digits)
}

/// The gap above a distinct value, over the lesser span of the gaps on either side. It is 0 where
/// only the last digits differ.
fn relative_gap(distinct: &[f64], place: usize) -> f64 {
    if is_in_last_digits(distinct, place) {
        return 0.0;
    }
    let reach = NOISE_REACH.min(distinct.len() / 4);
    let start = place.checked_sub(reach).map(|start| distinct[start]);
    let end = distinct.get(place + 1 + reach).copied();
    let span_below = distinct[place] - start.unwrap_or(f64::NEG_INFINITY);
    let span_above = end.unwrap_or(f64::INFINITY) - distinct[place + 1];

    let span = span_below.min(span_above).min(f64::MAX);
    (distinct[place + 1] - distinct[place]) / span
}

/// Whether a gap is float noise by its size alone, for when the levels are too few to compare.
fn is_in_last_digits(distinct: &[f64], place: usize) -> bool {
    let margin = distinct.len() / 8;
    let spread = distinct[distinct.len() - 1 - margin] - distinct[margin];
    let gap = distinct[place + 1] - distinct[place];
    gap <= LAST_DIGITS * spread.min(1e-3 * distinct[place].abs())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn levels(values: impl Iterator<Item = f64>) -> Option<Levels> {
        Levels::if_tied(&sorted(&values.collect::<Vec<_>>()))
    }

    #[test]
    fn differences_of_rounded_values_share_levels() {
        let change =
            |row: u32| f64::from(row * 997 + row % 21) * 0.01 - f64::from(row * 997) * 0.01;
        assert_eq!(levels((0..2100).map(change)).unwrap().counts(), [100; 21]);
        assert_eq!(levels([0.3, 0.1 + 0.2, 0.7].into_iter()).unwrap().len(), 2);
    }

    #[test]
    fn skew_offsets_and_glitches_merge_nothing() {
        let uniform = |row: u64| Random::new(1).uniform(row);
        assert!(levels((0..5000).map(|row| (60.0 * uniform(row)).exp())).is_none());
        assert!(levels((0..500).map(|row| 1e6 + uniform(row))).is_none());
        assert!(levels((0..20).map(uniform).chain([1e300])).is_none());
    }
}
