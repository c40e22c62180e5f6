//! Increasing maps of one column.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::probes;
use super::scale::moments;
use crate::numeric::lanes::*;
use crate::numeric::sort::sorted;
use crate::numeric::special::{normal_cdf, normal_quantile};
use crate::plan::tuning::TAME_DEVIATIONS;
use crate::runtime::parallel;

/// Mapped values stay within this, so that their squares are finite.
const LIMIT: f64 = 1e150;
/// The normal scores between two knots.
const SCORE_STEP: f64 = 0.25;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum MarginalMap {
    Identity,
    Affine {
        center: f64,
        scale: f64,
    },
    /// Linear between the knots and beyond them. Unlike ranks, this keeps ties and near-exact
    /// relations, and it applies to values that come later.
    Knots {
        knots: Vec<f64>,
        scores: Vec<f64>,
    },
}

impl MarginalMap {
    pub const MOST_KNOTS: usize = 65;

    pub fn affine(center: f64, scale: f64) -> Self {
        Self::Affine {
            center,
            scale: if scale > 0.0 {
                scale.min(f64::MAX)
            } else {
                1.0
            },
        }
    }

    /// To mean 0 and standard deviation 1.
    pub fn standard(values: &[f64]) -> Self {
        let (mean, deviation) = moments(values);
        Self::affine(mean, deviation)
    }

    /// The same, unless there are values too wild for a normal sample.
    pub fn standard_if_tame(values: &[f64]) -> Option<Self> {
        let (marginal, (low, high)) = (Self::standard(values), extent(values));
        let limit = (2.0 * (values.len() as f64).ln()).sqrt() + TAME_DEVIATIONS;
        marginal
            .apply(&[low, high])
            .iter()
            .all(|end| end.abs() <= limit)
            .then_some(marginal)
    }

    /// To nearly standard normal values. The extremes are knots, so a glitch lands just beyond the
    /// other rows.
    pub fn normal_scores(sorted: &[f64]) -> Self {
        let count = sorted.len() as f64;
        let steps = (normal_quantile(1.0 - 0.5 / count) / SCORE_STEP) as i32 + 1;
        let ranks = (-steps..=steps)
            .map(|step| (normal_cdf(f64::from(step) * SCORE_STEP) * count) as usize);
        // A second knot at each end keeps a glitch from squeezing the rows next to it.
        let inner = ranks.map(|rank| rank.min(sorted.len().saturating_sub(2)).max(1));
        Self::through(
            sorted,
            [0].into_iter().chain(inner).chain([sorted.len()]),
            normal_quantile,
        )
    }

    /// The same from a few of the values, in any order.
    pub fn rough_scores(values: &[f64]) -> Self {
        Self::normal_scores(&sorted(&probes::values(values, 512)))
    }

    /// To nearly uniform values on the unit interval.
    pub fn uniform_scores(sorted: &[f64]) -> Self {
        let knots = (Self::MOST_KNOTS - 1).min(sorted.len() / 4 + 1);
        Self::through(
            sorted,
            (0..=knots).map(|knot| knot * sorted.len() / knots),
            |share| share,
        )
    }

    fn through(sorted: &[f64], ranks: impl Iterator<Item = usize>, score: fn(f64) -> f64) -> Self {
        let mut knots: Vec<f64> = ranks
            .map(|rank| sorted[rank.min(sorted.len() - 1)])
            .collect();
        knots.dedup();
        if let [only] = knots[..] {
            return Self::affine(only, 1.0);
        }
        let middle_rank = |knot: &f64| {
            sorted.partition_point(|value| value < knot)
                + sorted.partition_point(|value| value <= knot)
        };
        let scores = knots
            .iter()
            .map(|knot| score(middle_rank(knot) as f64 / (2 * sorted.len()) as f64))
            .collect();
        Self::Knots { knots, scores }
    }

    pub fn apply<'a>(&self, values: &'a [f64]) -> Cow<'a, [f64]> {
        match self {
            Self::Identity => Cow::Borrowed(values),
            Self::Affine {
                center: 0.0,
                scale: 1.0,
            } if count_below(values, -LIMIT, LIMIT) == (0, values.len()) => Cow::Borrowed(values),
            &Self::Affine { center, scale } => {
                Cow::Owned(parallel::map_values(values, |values, scores| {
                    vectorized!(_ => for (score, &value) in scores.iter_mut().zip(values) {
                        *score = ratio(value, center, scale / 2.0);
                    });
                }))
            }
            Self::Knots { knots, scores } => {
                Cow::Owned(parallel::map_values(values, |values, output| {
                    vectorized!(simd => interpolate(simd, knots, scores, values, output));
                }))
            }
        }
    }

    pub fn nbytes(&self) -> usize {
        size_of::<Self>()
            + if let Self::Knots { knots, .. } = self {
                2 * size_of_val(&knots[..])
            } else {
                0
            }
    }

    pub fn is_intact(&self) -> bool {
        let ascend = |values: &[f64], limit: f64| {
            values.iter().all(|value| value.abs() <= limit) && values.is_sorted()
        };
        match self {
            Self::Identity => true,
            Self::Affine { center, scale } => {
                center.is_finite() && scale.is_finite() && *scale > 0.0
            }
            Self::Knots { knots, scores } => {
                knots.len() >= 2
                    && knots.len() == scores.len()
                    && ascend(knots, f64::MAX)
                    && ascend(scores, 100.0)
            }
        }
    }
}

/// How many lengths a value is past a start. Halves cannot overflow when subtracted.
#[inline(always)]
fn ratio(value: f64, start: f64, half_length: f64) -> f64 {
    ((value / 2.0 - start / 2.0) / half_length.max(f64::MIN_POSITIVE)).clamp(-LIMIT, LIMIT)
}

#[inline(always)]
fn interpolate<S: Simd>(
    simd: S,
    knots: &[f64],
    scores: &[f64],
    values: &[f64],
    output: &mut [f64],
) {
    for (values, output) in values.chunks(LANES).zip(output.chunks_mut(LANES)) {
        // The knots are few, so comparing with each is quicker than a search.
        let (chunk, mut segments) = (load(simd, values, 0.0), i64x8::splat(simd, 0));
        for &knot in &knots[1..knots.len() - 1] {
            segments = tally(segments, chunk.simd_gt(knot));
        }
        let [mut start, mut end, mut low, mut high, mut mapped] = [[0.0; LANES]; 5];
        for lane in 0..LANES {
            let segment = segments[lane] as usize;
            (start[lane], end[lane], low[lane], high[lane]) = (
                knots[segment],
                knots[segment + 1],
                scores[segment],
                scores[segment + 1],
            );
        }
        for lane in 0..LANES {
            let share = ratio(
                chunk[lane],
                start[lane],
                end[lane] / 2.0 - start[lane] / 2.0,
            );
            let score = low[lane] + share * (high[lane] - low[lane]);
            // Rounding must not carry a value past the next knot, or the map would not keep the
            // order.
            mapped[lane] = if chunk[lane] <= end[lane] && score > high[lane] {
                high[lane]
            } else {
                score
            };
        }
        match output.first_chunk_mut() {
            Some(whole) => *whole = mapped,
            None => output.copy_from_slice(&mapped[..values.len()]),
        }
    }
}
