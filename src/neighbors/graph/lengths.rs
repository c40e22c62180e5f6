//! The exact sum over a graph's edges.

use super::{Graph, NeighborSquares};
use crate::numeric::exact::{PowerSum, fixed_sum, from_fixed};
use crate::numeric::lanes::*;
use crate::numeric::powers::{log2, parts};

/// The exact sum of the edges' lengths to the power p = d (1 - alpha), or of their logarithms if
/// alpha is 1.
#[derive(Clone, Default)]
pub(crate) struct LengthSum {
    /// The sum of log2 of the squared lengths, in fixed point.
    logarithms: i128,
    powers: PowerSum,
    /// The edges whose power is zero, or whose logarithm is minus infinity. They are only counted,
    /// so that they can be taken back.
    vanishing: i64,
    /// Likewise, those whose power or logarithm is infinity.
    infinite: i64,
}

impl LengthSum {
    pub fn absorb(mut self, other: LengthSum) -> Self {
        self.logarithms += other.logarithms;
        self.powers.absorb(&other.powers);
        self.vanishing += other.vanishing;
        self.infinite += other.infinite;
        self
    }

    /// The sum of the natural logarithms of the lengths, if alpha is 1.
    pub(super) fn sum_of_logs(&self) -> f64 {
        if self.vanishing != 0 {
            f64::NEG_INFINITY
        } else if self.infinite != 0 {
            f64::INFINITY
        } else {
            from_fixed(self.logarithms) * std::f64::consts::LN_2 / 2.0
        }
    }

    /// The natural logarithm of the sum of the powers, if alpha is not 1.
    pub(super) fn log_of_sum(&self) -> f64 {
        if self.infinite > 0 {
            f64::INFINITY
        } else {
            self.powers.log()
        }
    }
}

/// The squared distances from eight points to their neighbors of one rank.
struct RankSquares {
    own: [f64; LANES],
    foreign: Option<[f64; LANES]>,
}

impl Graph {
    /// Adds `sign` times the edges of one point, given its squared distances to its nearest
    /// neighbors in the sample and, unless empty, in the reference.
    pub fn add_edges(&self, sum: &mut LengthSum, own: &[f64], foreign: &[f64], sign: i64) {
        let at_rank = |rank: usize| RankSquares {
            own: [own[rank]; LANES],
            foreign: foreign.get(rank).map(|&square| [square; LANES]),
        };
        vectorized!(simd => self.add_packet(simd, sum, at_rank, 1, sign));
    }

    /// The sum for the first `count` points.
    pub(super) fn sum_of(&self, squares: &NeighborSquares, count: usize) -> LengthSum {
        let ranks = self.farthest();
        let foreign = squares.foreign.as_deref().unwrap_or_default();

        let mut sum = LengthSum::default();
        vectorized!(simd => for (packet, own) in squares.own.chunks(ranks).enumerate() {
            let at_rank = |rank: usize| RankSquares {
                own: own[rank],
                foreign: foreign.get(packet * ranks + rank).copied(),
            };
            let points = LANES.min(count - packet * LANES);
            self.add_packet(simd, &mut sum, at_rank, points, 1);
        });
        sum
    }

    /// Adds `sign` times the edges of the first `count` of eight points. Ranks count from 0.
    #[inline(always)]
    fn add_packet<S: Simd>(
        &self,
        simd: S,
        sum: &mut LengthSum,
        at_rank: impl Fn(usize) -> RankSquares,
        count: usize,
        sign: i64,
    ) {
        let one = f64x8::splat(simd, 1.0);
        let is_point = mask64x8::from_bitmask(simd, (1 << count) - 1);
        // The lengths come squared, so this is p / 2.
        let power = if self.alpha == 1.0 {
            1.0
        } else {
            self.width as f64 * (1.0 - self.alpha) / 2.0
        };

        // One logarithm serves all of a point's edges. Their exponents are summed apart, so the
        // product is finite.
        let mut product = one;
        let mut exponents = i64x8::splat(simd, 0);
        for neighbor in &self.neighbors {
            let RankSquares { own, foreign } = at_rank(neighbor - 1);
            let mut ratio = is_point.select(f64x8::load_array(simd, own), one);
            if let Some(foreign) = foreign {
                // Equal distances have a ratio of 1, even if both are zero or infinite.
                let foreign = f64x8::load_array(simd, foreign);
                ratio = (is_point & ratio.simd_ne(foreign)).select(ratio / foreign, one);
            }

            let is_zero = ratio.simd_eq(0.0);
            let is_infinite = ratio.simd_eq(f64::INFINITY);
            let is_bounded = !(is_zero | is_infinite);
            if !is_bounded.all_true() {
                let zeros = sign * i64::from(is_zero.to_bitmask().count_ones());
                let infinities = sign * i64::from(is_infinite.to_bitmask().count_ones());
                sum.vanishing += if power > 0.0 { zeros } else { infinities };
                sum.infinite += if power > 0.0 { infinities } else { zeros };
            }

            let ratio = is_bounded.select(ratio, one);
            if self.alpha == 1.0 {
                let (factor, exponent) = parts(ratio);
                product *= factor;
                exponents += exponent;
            } else {
                let lanes = (is_point & is_bounded).to_bitmask();
                sum.powers.add(simd, log2(simd, ratio) * power, lanes, sign);
            }
        }

        if self.alpha == 1.0 {
            sum.logarithms += i128::from(sign * fixed_sum(log2(simd, product), exponents));
        }
    }
}
