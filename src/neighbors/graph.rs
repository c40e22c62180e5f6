//! Generalized nearest-neighbor graphs (Pál, Póczos and Szepesvári): entropy and divergence from
//! edge lengths.

use statrs::function::gamma::ln_gamma;

use super::euclidean::Points;
use super::line;
use super::metric::SquaredEuclidean;
use super::search::Search;
use super::tree::BoxTree;
use crate::numeric::exact::{PowerSum, fixed_sum, from_fixed};
use crate::numeric::lanes::*;
use crate::numeric::powers::{log2, parts};
use crate::numeric::runs::Runs;
use crate::numeric::sort::ascending;
use crate::numeric::special::digamma;
use crate::runtime::parallel;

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

/// The exact sum of the edges' lengths to the power p = d (1 - alpha), or of their logarithms if
/// alpha is 1.
#[derive(Clone, Default)]
pub(crate) struct LengthSum {
    logarithms: i128,
    powers: PowerSum,
    /// The edges whose term is minus infinity, and those whose term is infinity.
    unbounded: [i64; 2],
}

/// For each eight points, rank after rank, the squared distances to their neighbors in the sample
/// and in any reference.
struct Found {
    own: Runs,
    foreign: Option<Runs>,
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

    /// Adds `sign` times the edges of the first `count` of eight points. `squares` gives their
    /// squared distances to the neighbor at a rank from 0: in the sample, and in any reference.
    #[inline(always)]
    fn add_eight<S: Simd>(
        &self,
        simd: S,
        sum: &mut LengthSum,
        squares: impl Fn(usize) -> ([f64; LANES], Option<[f64; LANES]>),
        count: usize,
        sign: i64,
    ) {
        let (one, counted) = (
            f64x8::splat(simd, 1.0),
            mask64x8::from_bitmask(simd, (1 << count) - 1),
        );
        let power = if self.alpha == 1.0 {
            1.0
        } else {
            self.width as f64 * (1.0 - self.alpha) / 2.0
        };
        // One logarithm serves all of a point's edges. Their exponents are summed apart, so the
        // product is finite.
        let (mut product, mut exponents) = (one, i64x8::splat(simd, 0));
        for neighbor in &self.neighbors {
            let (own, foreign) = squares(neighbor - 1);
            let mut ratio = counted.select(f64x8::load_array(simd, own), one);
            if let Some(foreign) = foreign {
                let foreign = f64x8::load_array(simd, foreign);
                ratio = (counted & ratio.simd_ne(foreign)).select(ratio / foreign, one);
            }
            let (is_zero, is_infinite) = (ratio.simd_eq(0.0), ratio.simd_eq(f64::INFINITY));
            let is_bounded = !(is_zero | is_infinite);
            if !is_bounded.all_true() {
                sum.unbounded[usize::from(power < 0.0)] +=
                    sign * i64::from(is_zero.to_bitmask().count_ones());
                sum.unbounded[usize::from(power > 0.0)] +=
                    sign * i64::from(is_infinite.to_bitmask().count_ones());
            }
            let ratio = is_bounded.select(ratio, one);
            if self.alpha == 1.0 {
                let (factor, exponent) = parts(ratio);
                (product, exponents) = (product * factor, exponents + exponent);
            } else {
                sum.powers.add(
                    simd,
                    log2(simd, ratio) * power,
                    (counted & is_bounded).to_bitmask(),
                    sign,
                );
            }
        }
        if self.alpha == 1.0 {
            sum.logarithms += i128::from(sign * fixed_sum(log2(simd, product), exponents));
        }
    }

    /// Adds `sign` times the edges of one point, given its squared distances to its nearest
    /// neighbors in the sample and, unless empty, in the reference.
    pub fn add_edges(&self, sum: &mut LengthSum, own: &[f64], foreign: &[f64], sign: i64) {
        let squares = |rank: usize| {
            (
                [own[rank]; LANES],
                foreign.get(rank).map(|&square| [square; LANES]),
            )
        };
        vectorized!(simd => self.add_eight(simd, sum, squares, 1, sign));
    }

    /// The sum for the first `count` points.
    fn sum_of(&self, found: &Found, count: usize) -> LengthSum {
        let (mut sum, ranks, foreign) = (
            LengthSum::default(),
            self.farthest(),
            found.foreign.as_deref().unwrap_or_default(),
        );
        vectorized!(simd => for (packet, own) in found.own.chunks(ranks).enumerate() {
            let squares = |rank: usize| (own[rank], foreign.get(packet * ranks + rank).copied());
            self.add_eight(simd, &mut sum, squares, LANES.min(count - packet * LANES), 1);
        });
        sum
    }

    /// Visits the rows, some at a time.
    fn search<T: Send>(
        &self,
        columns: &[&[f64]],
        reference: Option<&Reference>,
        visit: impl Fn(&[u32], &Found) -> T + Sync,
    ) -> Vec<T> {
        let (tree, ranks) = (BoxTree::new(columns), self.farthest());
        tree.map_leaves(|leaves| {
            let queries = tree.queries(leaves.clone());
            let own = Search::own(&queries, leaves.start).nearest::<SquaredEuclidean>(&tree, ranks);
            let foreign = reference.map(|reference| reference.nearest(&queries, ranks));
            visit(tree.rows(leaves), &Found { own, foreign })
        })
    }

    /// Visits each point's row and its squared distances as [`Graph::add_edges`] takes them.
    pub fn scan<T: Send + Default>(
        &self,
        columns: &[&[f64]],
        reference: Option<&Reference>,
        visit: impl Fn(&mut T, usize, &[f64], &[f64]) + Sync,
    ) -> Vec<T> {
        let ranks = self.farthest();
        self.search(columns, reference, |rows, found| {
            let (mut state, mut distances) = (T::default(), Vec::new());
            for (point, &row) in rows.iter().enumerate() {
                distances.clear();
                for found in [&found.own].into_iter().chain(&found.foreign) {
                    distances.extend(
                        found
                            .iter()
                            .skip(point / LANES * ranks)
                            .take(ranks)
                            .map(|rank| rank[point % LANES]),
                    );
                }
                visit(
                    &mut state,
                    row as usize,
                    &distances[..ranks],
                    &distances[ranks..],
                );
            }
            state
        })
    }

    pub fn sum(&self, columns: &[&[f64]], reference: Option<&Reference>) -> LengthSum {
        let parts = match columns {
            [column] => self.sums_on_line(&ascending(column), reference),
            _ => self.search(columns, reference, |rows, found| {
                self.sum_of(found, rows.len())
            }),
        };
        parts
            .into_iter()
            .fold(LengthSum::default(), LengthSum::absorb)
    }

    fn sums_on_line(&self, ascending: &[f64], reference: Option<&Reference>) -> Vec<LengthSum> {
        parallel::map_ranges(ascending.len(), 1 << 10, |places| {
            let foreign = reference.map(|reference| {
                let mut queries = vec![[0.0; LANES]; places.len().div_ceil(LANES)];
                queries.as_flattened_mut()[..places.len()]
                    .copy_from_slice(&ascending[places.clone()]);
                reference.nearest(&queries, self.farthest())
            });
            self.sum_of(
                &Found {
                    own: line::nearest_others(ascending, places.clone(), self.farthest()),
                    foreign,
                },
                places.len(),
            )
        })
    }

    pub fn entropy(&self, columns: &[&[f64]]) -> f64 {
        self.value(&self.sum(columns, None), columns[0].len(), None)
    }

    pub fn divergence(&self, sample: &[&[f64]], reference: &[&[f64]], shares_rows: bool) -> f64 {
        let indexed = Reference {
            points: Points::new(reference),
            shares_rows,
        };
        self.value(
            &self.sum(sample, Some(&indexed)),
            sample[0].len(),
            Some(reference[0].len()),
        )
    }

    /// Each row's share of the Shannon [`Graph::value`], whose mean is that value.
    pub fn local(&self, columns: &[&[f64]], reference: Option<&Reference>) -> Vec<f64> {
        let (rows, reference_rows) = (
            columns[0].len(),
            reference.map(|reference| reference.points.len()),
        );
        super::in_row_order(self.scan(
            columns,
            reference,
            |part: &mut Vec<_>, row, own, foreign| {
                let mut sum = LengthSum::default();
                self.add_edges(&mut sum, own, foreign, 1);
                part.push((
                    row as u32,
                    self.value_of_some(&sum, 1, rows, reference_rows),
                ));
            },
        ))
    }

    /// The entropy of `rows` rows with this sum, or their divergence from a reference of so many
    /// rows.
    pub fn value(&self, sum: &LengthSum, rows: usize, reference_rows: Option<usize>) -> f64 {
        self.value_of_some(sum, rows, rows, reference_rows)
    }

    fn value_of_some(
        &self,
        sum: &LengthSum,
        summed: usize,
        rows: usize,
        reference_rows: Option<usize>,
    ) -> f64 {
        let (order, edges) = (1.0 - self.alpha, (summed * self.neighbors.len()) as f64);
        let mean_log_volume = || match sum.unbounded {
            [0, 0] => {
                from_fixed(sum.logarithms) * std::f64::consts::LN_2 / 2.0 * self.width as f64
                    / edges
            }
            [0, _] => f64::INFINITY,
            _ => f64::NEG_INFINITY,
        };
        let log_rows = (rows as f64).ln();
        match reference_rows {
            None if order == 0.0 => {
                let mean_digamma = self.neighbors.iter().map(|&k| digamma(k)).sum::<f64>()
                    / self.neighbors.len() as f64;
                mean_log_volume() + self.log_ball() + digamma(rows) - mean_digamma
            }
            None => (self.log_total(sum) - self.log_gamma() - self.alpha * log_rows) / order,
            Some(reference_rows) => {
                let log_sizes = (reference_rows as f64 / (rows - 1) as f64).ln();
                if order == 0.0 {
                    return log_sizes - mean_log_volume();
                }
                // Póczos and Schneider: the mean of a ratio of two independent gamma variables to a
                // power.
                let expected: f64 = self
                    .neighbors
                    .iter()
                    .map(|&k| moment(k, order) * moment(k, -order))
                    .sum();
                log_sizes - (self.log_total(sum) - log_rows - expected.ln()) / order
            }
        }
    }

    /// The logarithm of L, the sum of the powers.
    pub fn log_total(&self, sum: &LengthSum) -> f64 {
        if sum.unbounded[1] > 0 {
            f64::INFINITY
        } else {
            sum.powers.log()
        }
    }

    /// The logarithm of gamma, the limit of L / n^alpha on the unit cube.
    pub fn log_gamma(&self) -> f64 {
        let order = 1.0 - self.alpha;
        self.neighbors
            .iter()
            .map(|&k| moment(k, order))
            .sum::<f64>()
            .ln()
            - order * self.log_ball()
    }

    /// The logarithm of the volume of the unit ball.
    fn log_ball(&self) -> f64 {
        let half = self.width as f64 / 2.0;
        half * std::f64::consts::PI.ln() - ln_gamma(half + 1.0)
    }
}

impl Reference {
    /// Packet after packet, the squared distances to the true neighbors: so many `ranks` of them.
    fn nearest(&self, queries: &[[f64; LANES]], ranks: usize) -> Runs {
        if !self.shares_rows {
            return self.points.nearest_to_packets(queries, ranks);
        }
        let found = self.points.nearest_to_packets(queries, ranks + 1);
        let mut kept = Runs::filled(found.len() / (ranks + 1) * ranks, 0.0);
        vectorized!(simd => for (kept, found) in kept.chunks_mut(ranks).zip(found.chunks(ranks + 1)) {
            let is_twin = f64x8::load_array_ref(simd, &found[0]).simd_eq(0.0);
            for (rank, kept) in kept.iter_mut().enumerate() {
                let (this, next) = (f64x8::load_array_ref(simd, &found[rank]), f64x8::load_array_ref(simd, &found[rank + 1]));
                is_twin.select(next, this).store_array(kept);
            }
        });
        kept
    }

    /// Given one more distance than is needed, the distances to the true neighbors.
    #[inline]
    pub fn without_twin<'a>(&self, distances: &'a [f64]) -> &'a [f64] {
        &distances[usize::from(self.shares_rows && distances[0] == 0.0)..]
    }
}

/// The mean of a gamma variable of shape `k`, such as the mass of the ball to the k-th neighbor, to
/// a power.
fn moment(k: usize, power: f64) -> f64 {
    (ln_gamma(k as f64 + power) - ln_gamma(k as f64)).exp()
}
