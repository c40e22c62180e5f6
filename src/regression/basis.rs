//! The basis: functions of one column, from coarse to fine, for least squares to combine.
//!
//! Numbers v have the functions v, v², cos 3πu, cos 4πu and so on. u is the mean of a value's rank
//! and of its position in the range, so that they are fine both where rows are dense and in the
//! tails. Labels have an indicator for each level, the commonest first.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use super::tuning::{HIGHEST_DEGREE, MOST_INDICATORS};
use crate::linalg::{Columns, elementwise};
use crate::numeric::lanes::{all_finite, extent, vectorized};
use crate::numeric::sort::sorted;
use crate::stats::groups::group_means;
use crate::stats::moments::{fences, is_heavy_tailed, mean};
use crate::stats::ranks::{normal_scores, shares};
use crate::stats::{DistinctRows, MarginalMap, subsample};

/// A column that a regression may use. Its functions are made only when a term needs them.
#[derive(Default)]
pub(crate) struct Predictor<'a> {
    /// The first function, with mean 0 and variance 1.
    line: Cow<'a, [f64]>,
    /// Under heavy tails the line is the normal scores, and these are the standardized values.
    heavy: Cow<'a, [f64]>,
    /// u in units of 2⁻¹⁶. For labels, the rank by frequency with its bits reversed. Either way the
    /// leading bits are a row's bin.
    positions: Cow<'a, [u16]>,
    /// The number of labels, or 0 for numbers.
    labels: usize,
    /// Whether each row has a value. Empty if all do. Every function is 0, its mean, where not.
    present: Cow<'a, [bool]>,
    /// Whether being missing counts as one more value.
    pub is_missing_a_value: bool,
}

impl Predictor<'static> {
    pub fn new(values: &[f64], is_label: bool) -> Self {
        match (all_finite(values), is_label) {
            (false, _) => Self::with_missing(values, is_label),
            (true, true) => Self::of_labels(values),
            (true, false) => Self::of_numbers(values),
        }
    }

    fn of_numbers(values: &[f64]) -> Self {
        // One glitch would otherwise be all that a regression sees.
        let ascending = |values: &[f64]| sorted(&subsample::values(values, 1 << 10));
        let mut distinct = ascending(values);
        distinct.dedup();
        let (low, high) = fences(&distinct, 4.0);
        let mut line = standardized(&Vec::from_iter(
            values.iter().map(|value| value.clamp(low, high)),
        ));

        // Adding 2²⁶ rounds to 1e-8. Ranks would magnify the last digits of a fit, which hold a trace
        // of its response.
        let large = f64::from(1 << 26);
        line.iter_mut()
            .for_each(|value| *value = (*value + large) - large);

        // A few straight pieces, since the noise in exact ranks would roughen the functions.
        let ranks = MarginalMap::uniform_scores(&ascending(&line), 16);
        let (least, greatest) = extent(&line);
        let scale = (greatest - least).max(f64::MIN_POSITIVE).recip();
        let position = |(rank, value): (&f64, &f64)| {
            let sum = rank.clamp(0.0, 1.0) + scale * (value - least);
            (0.5 * sum * f64::from(u16::MAX)) as u16
        };
        let positions = ranks.apply(&line).iter().zip(&line).map(position).collect();

        let (line, heavy) = match is_heavy_tailed(&line) {
            true => (standardized(&normal_scores(&line)), line),
            false => (line, Vec::new()),
        };
        Self {
            line: line.into(),
            heavy: heavy.into(),
            positions,
            ..Self::default()
        }
    }

    fn of_labels(values: &[f64]) -> Self {
        // Levels of one size stay in order of first sight, since the codes of labels mean nothing.
        let distinct = DistinctRows::of_codes(values.iter().map(|code| (code + 0.0).to_bits()));
        let mut order = Vec::from_iter(0..distinct.counts.len());
        order.sort_by_key(|&set| Reverse(distinct.counts[set]));
        let mut positions = vec![0; order.len()];
        for (rank, &set) in order.iter().enumerate() {
            positions[set] = (rank.min(u16::MAX.into()) as u16).reverse_bits();
        }

        let positions = Vec::from_iter(distinct.sets.iter().map(|&set| positions[set as usize]));
        Self {
            line: indicator(&positions, 0).into(),
            positions: positions.into(),
            labels: order.len(),
            ..Self::default()
        }
    }

    fn with_missing(values: &[f64], is_label: bool) -> Self {
        fn spread<T: Copy + Default>(values: &[T], present: &[bool]) -> Cow<'static, [T]> {
            let mut values = values.iter().copied();
            let next = |&is_present: &bool| is_present.then(|| values.next()).flatten();
            present
                .iter()
                .map(next)
                .map(Option::unwrap_or_default)
                .collect()
        }

        let present = Vec::from_iter(values.iter().map(|value| value.is_finite()));
        let known = Vec::from_iter(values.iter().copied().filter(|value| value.is_finite()));
        let complete = match known.is_empty() {
            true => Self::default(),
            false => Self::new(&known, is_label),
        };
        Self {
            line: spread(&complete.line, &present),
            heavy: spread(
                &complete.heavy,
                &present[..values.len() * complete.heavy.len().min(1)],
            ),
            positions: spread(&complete.positions, &present),
            present: present.into(),
            ..complete
        }
    }
}

impl Predictor<'_> {
    /// Some consecutive rows, such as a series at one lag, with nothing copied.
    pub fn slice(&self, rows: Range<usize>) -> Predictor<'_> {
        Predictor {
            line: self.line[rows.clone()].into(),
            heavy: self.heavy.get(rows.clone()).unwrap_or_default().into(),
            positions: self.positions[rows.clone()].into(),
            present: self.present.get(rows).unwrap_or_default().into(),
            ..*self
        }
    }

    pub fn is_label(&self) -> bool {
        self.labels > 0
    }

    pub fn line(&self) -> &[f64] {
        &self.line
    }

    pub fn positions(&self) -> &[u16] {
        &self.positions
    }

    /// Whether each row has a value. Empty if all do.
    pub fn present(&self) -> &[bool] {
        &self.present
    }

    /// The standardized values, with any glitch drawn in.
    pub fn values(&self) -> &[f64] {
        if self.heavy.is_empty() {
            &self.line
        } else {
            &self.heavy
        }
    }

    /// The column as a linear model reads it: its values, or the indicators of its labels.
    pub fn linear(&self) -> Columns<'_> {
        match self.is_label() {
            true => self.functions(MOST_INDICATORS),
            false => Columns::single(self.values()),
        }
    }

    /// Its first functions, `degree` in all or as many as it has.
    pub fn functions(&self, degree: usize) -> Columns<'static> {
        let mut functions = Columns::new(self.line.len(), [&self.line]);
        if self.is_label() {
            // The last level needs none.
            let ranks = 1..degree.min(self.labels - 1);
            functions.extend(ranks.map(|rank| indicator(&self.positions, rank)));
        } else if degree > 1 {
            let values = self.values();
            let powers = [self.heavy.to_vec(), elementwise(values, values)];
            functions.extend(
                powers
                    .iter()
                    .filter(|power| !power.is_empty())
                    .take(degree - 1),
            );

            let waves = degree.min(HIGHEST_DEGREE) - functions.width();
            if waves > 0 {
                let unit = f64::from(u16::MAX).recip();
                let positions = self
                    .positions
                    .iter()
                    .map(|&position| unit * f64::from(position));
                add_cosines(&mut functions, positions, 3..3 + waves);
            }
        }

        if !self.present.is_empty() {
            let weights = self.presence();
            let share = mean(&weights).max(f64::MIN_POSITIVE);
            functions = functions.weighted(&weights);
            for function in functions.iter_mut() {
                let center = mean(function) / share;
                function
                    .iter_mut()
                    .zip(&weights)
                    .for_each(|(value, weight)| *value -= center * weight);
            }
        }
        functions
    }

    /// At each row, the slope of a `fit` along this column, from its means in 32 bins.
    pub(super) fn slopes(&self, fit: &[f64]) -> Vec<f64> {
        let bins = Vec::from_iter(
            self.positions
                .iter()
                .map(|&position| u32::from(position >> 11)),
        );
        let means = group_means(self.values(), &bins)
            .into_iter()
            .zip(group_means(fit, &bins));
        let mut points = Vec::from_iter(
            means
                .filter(|(bin, _)| bin.rows > 0.0)
                .map(|(x, y)| (x.mean, y.mean)),
        );
        points.push(points[points.len() - 1]);

        // Between the middles of two bins, the slope of the line that joins them.
        let slope = |value: &f64| {
            let next = points
                .partition_point(|point| point.0 < *value)
                .clamp(1, points.len() - 1);
            (points[next].1 - points[next - 1].1) / (points[next].0 - points[next - 1].0).max(0.01)
        };
        self.values().iter().map(slope).collect()
    }

    /// 1 where it has a value, and 0 elsewhere. Empty if it has one everywhere.
    pub(super) fn presence(&self) -> Vec<f64> {
        self.present
            .iter()
            .map(|&is_present| is_present.into())
            .collect()
    }
}

fn standardized(values: &[f64]) -> Vec<f64> {
    MarginalMap::standard(values).apply(values).into_owned()
}

/// Of mean 0 and variance 1.
fn indicator(positions: &[u16], rank: usize) -> Vec<f64> {
    let wanted = (rank as u16).reverse_bits();
    let share = positions
        .iter()
        .filter(|&&position| position == wanted)
        .count() as f64
        / positions.len() as f64;
    let height = (share * (1.0 - share)).max(f64::EPSILON).sqrt().recip();
    positions
        .iter()
        .map(|&position| height * (f64::from(position == wanted) - share))
        .collect()
}

/// Adds cos kπu for each of the `orders` k, at positions u from 0 to 1.
fn add_cosines(columns: &mut Columns, positions: impl Iterator<Item = f64>, orders: Range<usize>) {
    // cos πu = -sin π(u - 1/2), by a polynomial that is good to 1e-4 and stays within ±1.
    let cosine = |position: f64| {
        let x = 2.0 * position - 1.0;
        -x * (1.570_27 - x * x * (0.641_92 - x * x * 0.071_65))
    };
    let first = Vec::from_iter(positions.map(cosine));

    let mut before = vec![1.0; first.len()];
    let mut last = first.clone();
    columns.reserve(orders.len());
    for order in 1..orders.end {
        if orders.contains(&order) {
            columns.extend([&last]);
        }
        // cos (k + 1)θ = 2 cos θ cos kθ - cos (k - 1)θ
        vectorized!(_ => for ((next, first), last) in before.iter_mut().zip(&first).zip(&last) {
            *next = 2.0 * first * last - *next;
        });
        std::mem::swap(&mut before, &mut last);
    }
}

/// The functions by which a test looks at a residual, which depend only on its ranks u.
pub(crate) struct Waves {
    ranks: Vec<f64>,
    scores: Vec<f64>,
}

impl Waves {
    pub fn new(residual: &[f64]) -> Self {
        let ranks = shares(residual);
        Self {
            scores: normal_scores(&ranks),
            ranks,
        }
    }

    /// The normal scores, and then cos 2πu, cos 3πu and so on, `count` in all.
    pub fn first(&self, count: usize) -> Columns<'static> {
        self.with_cosines(Columns::single(self.scores.clone()), 2..count + 1)
    }

    /// Some columns, and then cos kπu for each of the `orders` k.
    pub fn with_cosines<'c>(&self, mut columns: Columns<'c>, orders: Range<usize>) -> Columns<'c> {
        add_cosines(&mut columns, self.ranks.iter().copied(), orders);
        columns
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::regression::orthonormal;

    #[test]
    fn functions_are_as_many_as_the_levels_allow() {
        for (levels, is_label, expected) in [(500, false, 8), (4, false, 3), (5, true, 4)] {
            let values = Vec::from_iter((0..500).map(|row| f64::from(row % levels).powi(2)));
            let functions = Predictor::new(&values, is_label).functions(8);
            assert_eq!(orthonormal(functions).width(), expected);
        }
        assert!(orthonormal(Predictor::new(&[3.0; 20], false).functions(8)).is_empty());
    }

    #[test]
    fn the_recurrence_gives_cosines() {
        let mut cosines = Columns::empty(1);
        add_cosines(&mut cosines, [0.37].into_iter(), 1..33);
        for (order, wave) in (1..).zip(cosines.iter()) {
            let expected = (f64::from(order) * std::f64::consts::PI * 0.37).cos();
            assert!((wave[0] - expected).abs() < 0.005);
        }
    }

    #[test]
    fn a_glitch_does_not_flatten_the_values() {
        let values = Vec::from_iter((0..1000).map(f64::from).chain([1e300]));
        let predictor = Predictor::new(&values, false);
        assert!(predictor.values()[999] - predictor.values()[0] > 3.0);
    }

    #[test]
    fn every_function_is_zero_where_the_value_is_missing() {
        let value = |row: u32| {
            if row.is_multiple_of(7) {
                f64::NAN
            } else {
                f64::from(row)
            }
        };
        let functions = Predictor::new(&Vec::from_iter((0..100).map(value)), false).functions(8);
        assert!(
            functions
                .iter()
                .all(|function| function[14] == 0.0 && mean(function).abs() < 1e-12)
        );
    }
}
