//! Increasing maps of one column.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::moments::moments;
use super::subsample;
use crate::numeric::lanes::*;
use crate::numeric::sort::sorted;
use crate::numeric::special::{normal_cdf, normal_quantile};
use crate::runtime::parallel;

/// Mapped values stay within this, so that their squares are finite.
const LIMIT: f64 = 1e150;
/// The normal scores between two knots.
const SCORE_STEP: f64 = 0.25;
/// The values that rough scores are fitted to.
const ROUGH_PROBES: usize = 512;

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
        let scale = if scale > 0.0 {
            scale.min(f64::MAX)
        } else {
            1.0
        };
        Self::Affine { center, scale }
    }

    /// To mean 0 and standard deviation 1.
    pub fn standard(values: &[f64]) -> Self {
        let (mean, deviation) = moments(values);
        Self::affine(mean, deviation)
    }

    /// The same, unless there are values too far out for a normal sample.
    pub fn standard_if_light_tailed(values: &[f64]) -> Option<Self> {
        let map = Self::standard(values);
        let (low, high) = extent(values);

        // The largest of n normal values is about sqrt(2 ln n), and seldom 1.5 more.
        let limit = (2.0 * (values.len() as f64).ln()).sqrt() + 1.5;
        let is_light_tailed = map.apply(&[low, high]).iter().all(|end| end.abs() <= limit);
        is_light_tailed.then_some(map)
    }

    /// To nearly standard normal values.
    ///
    /// The extremes are knots, so a glitch lands just beyond the other rows.
    pub fn normal_scores(sorted: &[f64]) -> Self {
        let count = sorted.len() as f64;
        let top_score = normal_quantile(1.0 - 0.5 / count);
        let steps = (top_score / SCORE_STEP) as i32 + 1;

        let mut ranks = Vec::with_capacity(Self::MOST_KNOTS);
        ranks.push(0);
        for step in -steps..=steps {
            let rank = (normal_cdf(f64::from(step) * SCORE_STEP) * count) as usize;
            // A second knot at each end keeps a glitch from squeezing the rows next to it.
            ranks.push(rank.min(sorted.len().saturating_sub(2)).max(1));
        }
        ranks.push(sorted.len());
        Self::through(sorted, ranks.into_iter(), normal_quantile)
    }

    /// The same from a few of the values, in any order.
    pub fn rough_scores(values: &[f64]) -> Self {
        Self::normal_scores(&sorted(&subsample::values(values, ROUGH_PROBES)))
    }

    /// To nearly uniform values on the unit interval, in at most this many straight `pieces`.
    pub fn uniform_scores(sorted: &[f64], pieces: usize) -> Self {
        let knots = pieces.min(sorted.len() / 4 + 1);
        let ranks = (0..=knots).map(|knot| knot * sorted.len() / knots);
        Self::through(sorted, ranks, |share| share)
    }

    /// A map with knots at these `ranks`. Each goes to the `score` of its share of the values
    /// below it, where those that equal it count as half.
    fn through(sorted: &[f64], ranks: impl Iterator<Item = usize>, score: fn(f64) -> f64) -> Self {
        let last = sorted.len() - 1;
        let mut knots: Vec<f64> = ranks.map(|rank| sorted[rank.min(last)]).collect();
        knots.dedup();
        if let [only] = knots[..] {
            return Self::affine(only, 1.0);
        }

        let share = |knot: &f64| {
            let below = sorted.partition_point(|value| value < knot);
            let through = sorted.partition_point(|value| value <= knot);
            (below + through) as f64 / (2 * sorted.len()) as f64
        };
        let scores = knots.iter().map(share).map(score).collect();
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
        let on_heap = match self {
            Self::Knots { knots, .. } => 2 * size_of_val(&knots[..]),
            _ => 0,
        };
        size_of::<Self>() + on_heap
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
        let chunk = load(simd, values, 0.0);
        let mut segments = i64x8::splat(simd, 0);
        for &knot in &knots[1..knots.len() - 1] {
            segments = tally(segments, chunk.simd_gt(knot));
        }

        // Each lane's segment maps `start..end` onto `low..high`.
        let mut start = [0.0; LANES];
        let mut end = [0.0; LANES];
        let mut low = [0.0; LANES];
        let mut high = [0.0; LANES];
        for lane in 0..LANES {
            let segment = segments[lane] as usize;
            start[lane] = knots[segment];
            end[lane] = knots[segment + 1];
            low[lane] = scores[segment];
            high[lane] = scores[segment + 1];
        }

        let mut mapped = [0.0; LANES];
        for lane in 0..LANES {
            let half_length = end[lane] / 2.0 - start[lane] / 2.0;
            let share = ratio(chunk[lane], start[lane], half_length);
            let score = low[lane] + share * (high[lane] - low[lane]);
            // Rounding must not carry a value past the next knot, which would break the order.
            let overshoots = chunk[lane] <= end[lane] && score > high[lane];
            mapped[lane] = if overshoots { high[lane] } else { score };
        }

        match output.first_chunk_mut() {
            Some(whole) => *whole = mapped,
            None => output.copy_from_slice(&mapped[..values.len()]),
        }
    }
}
