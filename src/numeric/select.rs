//! Order statistics by a vectorized quickselect.

use super::lanes::*;
use super::pack::store_selected;

/// Up to this many values, comparing all with all is quicker than another round.
const FEW: usize = 32;
/// From this many, a sample narrows the search for less than a round costs.
const MANY: usize = 4096;

/// A value and its place among others.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pivot {
    pub value: f64,
    /// How many values are less.
    pub below: usize,
    /// How many values are less or equal.
    pub through: usize,
}

/// The value at 0-based `rank` in sorted order.
///
/// No value may be NaN, and `scratch` must be as long as `values`.
pub(crate) fn order_statistic(values: &[f64], rank: usize, scratch: &mut [f64]) -> Pivot {
    if values.len() >= MANY
        && let Some(pivot) = by_sampling(values, rank, scratch)
    {
        return pivot;
    }
    vectorized!(simd => quickselect(simd, values, rank, scratch))
}

/// Floyd and Rivest's method. Two quantiles of a sample nearly always enclose the answer, so one
/// pass discards most values. `None` if they miss it, or keep more than `scratch` can work on.
fn by_sampling(values: &[f64], rank: usize, scratch: &mut [f64]) -> Option<Pivot> {
    let count = values.len().isqrt() * 2;
    let step = values.len() / count;
    let (probes, spare) = scratch.split_at_mut(count);
    for (i, probe) in probes.iter_mut().enumerate() {
        *probe = values[i * step + (i * i) % 8];
    }

    // The answer's rank among the probes has a standard error of at most sqrt(count) / 2. The
    // margin is about two of those.
    let middle = rank / step;
    let margin = values.len().isqrt().isqrt() * 3 / 2;
    let low = if middle >= margin {
        order_statistic(probes, (middle - margin).min(count - 1), spare).value
    } else {
        f64::NEG_INFINITY
    };
    let high = if middle + margin < count {
        order_statistic(probes, middle + margin, spare).value
    } else {
        f64::INFINITY
    };

    let (below, kept) = vectorized!(simd => keep_between(simd, values, low, high, scratch));
    let (band, spare) = scratch.split_at_mut(kept);
    if !(below..below + kept).contains(&rank) || kept > spare.len() {
        return None;
    }

    let pivot = order_statistic(band, rank - below, spare);
    Some(Pivot {
        value: pivot.value,
        below: below + pivot.below,
        through: below + pivot.through,
    })
}

/// Copies the values from `low` to `high`. Returns how many are below `low`, and how many it kept.
#[simd]
fn keep_between<S: Simd>(
    simd: S,
    values: &[f64],
    low: f64,
    high: f64,
    output: &mut [f64],
) -> (usize, usize) {
    let mut below = i64x8::splat(simd, 0);
    let mut kept = 0;
    for_chunks!(simd, values, f64::NAN, |chunk| {
        below = tally(below, chunk.simd_lt(low));
        let inside = chunk.simd_ge(low) & chunk.simd_le(high);
        kept = store_selected(chunk, inside, output, kept);
    });
    (below.reduce_sum() as usize, kept)
}

#[simd]
fn quickselect<S: Simd>(simd: S, values: &[f64], rank: usize, scratch: &mut [f64]) -> Pivot {
    // `len` values are still in play, and `passed` lesser ones have been discarded.
    let mut len = values.len();
    let mut passed = 0;
    let mut round = 0;

    loop {
        let left = if round == 0 { values } else { &scratch[..len] };
        let value = if len <= FEW {
            by_counting(simd, left, rank - passed)
        } else {
            guess(simd, left, rank - passed, round)
        };
        let (below, through) = count_below_with(simd, left, value, value);
        if (passed + below..passed + through).contains(&rank) {
            return Pivot {
                value,
                below: passed + below,
                through: passed + through,
            };
        }

        // Keep the side of the pivot that holds the rank.
        let mut low = f64::NEG_INFINITY;
        let mut high = f64::INFINITY;
        if rank < passed + below {
            high = value.next_down();
        } else {
            low = value.next_up();
            passed += through;
        }

        let mut kept = 0;
        if round == 0 {
            for_chunks!(simd, values, f64::NAN, |chunk| {
                let inside = chunk.simd_ge(low) & chunk.simd_le(high);
                kept = store_selected(chunk, inside, scratch, kept);
            });
        } else {
            // Filtering in place is safe: a store never passes the lanes that were just loaded.
            for start in (0..len).step_by(LANES) {
                let chunk = load(simd, &scratch[start..len], f64::NAN);
                let inside = chunk.simd_ge(low) & chunk.simd_le(high);
                kept = store_selected(chunk, inside, scratch, kept);
            }
        }

        assert!(rank - passed < kept && kept < len, "a value is NaN");
        len = kept;
        round += 1;
    }
}

/// The matching quantile of a few probes. Their places vary by round, so no periodic signal
/// misleads them all.
#[inline(always)]
pub(super) fn guess<S: Simd>(simd: S, values: &[f64], rank: usize, round: u64) -> f64 {
    let step = values.len() / LANES;
    let noise = super::random::mix(round + values.len() as u64).to_le_bytes();
    let probes: [f64; LANES] =
        std::array::from_fn(|i| values[i * step + usize::from(noise[i]) * step / 256]);
    by_counting(simd, &probes, rank * LANES / values.len())
}

/// The value at `rank` among a few: the least that has more than `rank` values at or below it.
#[inline(always)]
pub(crate) fn by_counting<S: Simd>(simd: S, values: &[f64], rank: usize) -> f64 {
    let mut least = f64x8::splat(simd, f64::INFINITY);
    for_chunks!(simd, values, f64::INFINITY, |chunk| {
        let mut through = i64x8::splat(simd, 0);
        for &value in values {
            through = tally(through, chunk.simd_ge(value));
        }
        least = through.simd_gt(rank as i64).select(least.min(chunk), least);
    });
    least.reduce_min()
}

/// The lower median of some finite values.
pub(crate) fn median(values: &[f64]) -> f64 {
    order_statistic(values, (values.len() - 1) / 2, &mut vec![0.0; values.len()]).value
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;
    use crate::numeric::sort::sorted;

    #[test]
    fn order_statistics_match_a_sort() {
        let lengths = [1, 2, 7, 8, 9, 33, 100, 5000, 20_000];
        for (seed, len) in lengths.into_iter().enumerate() {
            for levels in [2.0, 10.0, 1e9] {
                let random = Random::new(seed as u64);
                let value = |i| match random.branch(1).bits(i) % 16 {
                    0 => f64::NEG_INFINITY,
                    1 => f64::INFINITY,
                    _ => (random.uniform(i) * levels).floor() - 1.0,
                };
                let values: Vec<f64> = (0..len).map(value).collect();
                let ascending = sorted(&values);
                assert!(ascending.is_sorted());

                for (rank, &value) in ascending.iter().enumerate().step_by(1 + values.len() / 200) {
                    let pivot = order_statistic(&values, rank, &mut vec![0.0; values.len()]);
                    assert_eq!(pivot.value, value);
                    let below = values.iter().filter(|&&other| other < value).count();
                    let through = values.iter().filter(|&&other| other <= value).count();
                    assert_eq!((pivot.below, pivot.through), (below, through));
                }
            }
        }
    }
}
