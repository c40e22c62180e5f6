//! Generalized nearest-neighbor graphs (Pál, Póczos and Szepesvári): entropy and divergence from edge lengths.

use statrs::function::gamma::ln_gamma;

use super::euclidean::Points;
use crate::numeric::exact::{PowerSum, from_fixed, to_fixed};
use crate::numeric::special::digamma;

/// A graph with an edge from each point to its i-th nearest neighbor, for each i in `neighbors`.
#[derive(Clone, PartialEq)]
pub(crate) struct Graph {
    /// Ascending, and counted from 1.
    pub neighbors: Vec<usize>,
    pub alpha: f64,
    pub width: usize,
}

/// A second sample. Each edge's length is then divided by the distance to the same neighbor in it.
pub(crate) struct Reference {
    pub points: Points,
    /// Take a reference row that equals a sample row to be that same row, and so no neighbor of it.
    pub shares_rows: bool,
}

/// The exact sum of the edges' lengths to the power p = d (1 - alpha), or of their logarithms if alpha is 1.
#[derive(Clone, Default)]
pub(crate) struct LengthSum {
    logarithms: i128,
    powers: PowerSum,
    /// The edges whose term is minus infinity, and those whose term is infinity.
    unbounded: [i64; 2],
}

impl LengthSum {
    pub(super) fn absorb(mut self, other: LengthSum) -> Self {
        self.logarithms += other.logarithms;
        self.powers.absorb(&other.powers);
        self.unbounded = [0, 1].map(|end| self.unbounded[end] + other.unbounded[end]);
        self
    }
}

impl Graph {
    pub fn farthest(&self) -> usize {
        self.neighbors[self.neighbors.len() - 1]
    }

    /// Adds `sign` times the edges of one point, given its squared distances to its nearest neighbors in the
    /// sample and, unless empty, in the reference.
    #[inline]
    pub fn add_edges(&self, sum: &mut LengthSum, own: &[f64], foreign: &[f64], sign: i64) {
        for &neighbor in &self.neighbors {
            let (own, foreign) = (own[neighbor - 1], foreign.get(neighbor - 1).copied().unwrap_or(1.0));
            let log_square = if own == foreign { 0.0 } else { (own / foreign).log2() };
            let term =
                if self.alpha == 1.0 { log_square } else { log_square * self.width as f64 * (1.0 - self.alpha) / 2.0 };
            match (term.is_finite(), self.alpha == 1.0) {
                (true, true) => sum.logarithms += i128::from(sign * to_fixed(term)),
                (true, false) => sum.powers.add(term, sign),
                (false, _) => sum.unbounded[usize::from(term > 0.0)] += sign,
            }
        }
    }

    /// Visits each point's row and its squared distances as [`Graph::add_edges`] takes them.
    pub fn scan<T: Send + Default>(
        &self,
        columns: &[&[f64]],
        reference: Option<&Reference>,
        visit: impl Fn(&mut T, usize, &[f64], &[f64]) + Sync,
    ) -> Vec<T> {
        let points = Points::new(columns);
        let count = self.farthest() + 1;
        points.search(reference.map(|reference| &reference.points), count, |state, row, own, foreign| {
            visit(state, row, &own[1..], reference.map_or(foreign, |reference| reference.without_twin(foreign)));
        })
    }

    pub fn sum(&self, columns: &[&[f64]], reference: Option<&Reference>) -> LengthSum {
        let parts = self.scan(columns, reference, |sum, _, own, foreign| self.add_edges(sum, own, foreign, 1));
        parts.into_iter().fold(LengthSum::default(), LengthSum::absorb)
    }

    pub fn entropy(&self, columns: &[&[f64]]) -> f64 {
        self.value(&self.sum(columns, None), columns[0].len(), None)
    }

    pub fn divergence(&self, sample: &[&[f64]], reference: &[&[f64]], shares_rows: bool) -> f64 {
        let indexed = Reference { points: Points::new(reference), shares_rows };
        self.value(&self.sum(sample, Some(&indexed)), sample[0].len(), Some(reference[0].len()))
    }

    /// Each row's share of the Shannon [`Graph::value`], whose mean is that value.
    pub fn local(&self, columns: &[&[f64]], reference: Option<&Reference>) -> Vec<f64> {
        let (rows, reference_rows) = (columns[0].len(), reference.map(|reference| reference.points.len()));
        super::in_row_order(self.scan(columns, reference, |part: &mut Vec<_>, row, own, foreign| {
            let mut sum = LengthSum::default();
            self.add_edges(&mut sum, own, foreign, 1);
            part.push((row as u32, self.value_of_some(&sum, 1, rows, reference_rows)));
        }))
    }

    /// The entropy of `rows` rows with this sum, or their divergence from a reference of so many rows.
    pub fn value(&self, sum: &LengthSum, rows: usize, reference_rows: Option<usize>) -> f64 {
        self.value_of_some(sum, rows, rows, reference_rows)
    }

    fn value_of_some(&self, sum: &LengthSum, summed: usize, rows: usize, reference_rows: Option<usize>) -> f64 {
        let (order, edges) = (1.0 - self.alpha, (summed * self.neighbors.len()) as f64);
        let mean_log_volume = || match sum.unbounded {
            [0, 0] => from_fixed(sum.logarithms) * std::f64::consts::LN_2 / 2.0 * self.width as f64 / edges,
            [0, _] => f64::INFINITY,
            _ => f64::NEG_INFINITY,
        };
        let log_rows = (rows as f64).ln();
        match reference_rows {
            None if order == 0.0 => {
                let mean_digamma =
                    self.neighbors.iter().map(|&k| digamma(k)).sum::<f64>() / self.neighbors.len() as f64;
                mean_log_volume() + self.log_ball() + digamma(rows) - mean_digamma
            }
            None => (self.log_total(sum) - self.log_gamma() - self.alpha * log_rows) / order,
            Some(reference_rows) => {
                let log_sizes = (reference_rows as f64 / (rows - 1) as f64).ln();
                if order == 0.0 {
                    return log_sizes - mean_log_volume();
                }
                // Póczos and Schneider: the mean of a ratio of two independent gamma variables to a power.
                let expected: f64 = self.neighbors.iter().map(|&k| moment(k, order) * moment(k, -order)).sum();
                log_sizes - (self.log_total(sum) - log_rows - expected.ln()) / order
            }
        }
    }

    /// The logarithm of L, the sum of the powers.
    pub fn log_total(&self, sum: &LengthSum) -> f64 {
        if sum.unbounded[1] > 0 { f64::INFINITY } else { sum.powers.log() }
    }

    /// The logarithm of gamma, the limit of L / n^alpha on the unit cube.
    pub fn log_gamma(&self) -> f64 {
        let order = 1.0 - self.alpha;
        self.neighbors.iter().map(|&k| moment(k, order)).sum::<f64>().ln() - order * self.log_ball()
    }

    /// The logarithm of the volume of the unit ball.
    fn log_ball(&self) -> f64 {
        let half = self.width as f64 / 2.0;
        half * std::f64::consts::PI.ln() - ln_gamma(half + 1.0)
    }
}

impl Reference {
    /// Given one more distance than is needed, the distances to the true neighbors.
    #[inline]
    pub fn without_twin<'a>(&self, distances: &'a [f64]) -> &'a [f64] {
        &distances[usize::from(self.shares_rows && distances[0] == 0.0)..]
    }
}

/// The mean of a gamma variable of shape `k`, such as the mass of the ball to the k-th neighbor, to a power.
fn moment(k: usize, power: f64) -> f64 {
    (ln_gamma(k as f64 + power) - ln_gamma(k as f64)).exp()
}
