//! Distances, from eight queries at once.

use crate::numeric::lanes::*;

/// After each so many axes, a leaf that is already out of reach is given up.
const AXES_AT_ONCE: usize = 6;

/// A way to add up the differences on each axis. Every distance in this crate is made by one of
/// these, axis by axis in order, so that a stream's incremental distances equal the one-shot ones
/// to the bit.
pub(crate) trait Metric: Copy + Send + Sync {
    /// Adds one more axis to a distance.
    fn extend<S: Simd, V: SimdFloat<S>>(distance: V, difference: V) -> V;

    /// The same, but it may round differently if that is quicker.
    #[inline(always)]
    fn extend_roughly<S: Simd, V: SimdFloat<S>>(distance: V, difference: V) -> V {
        Self::extend(distance, difference)
    }

    /// The difference that would make this distance on one axis alone.
    fn length<S: Simd>(distance: f64x8<S>) -> f64x8<S>;
}

#[derive(Clone, Copy)]
pub(crate) struct MaxNorm;

impl Metric for MaxNorm {
    #[inline(always)]
    fn extend<S: Simd, V: SimdFloat<S>>(distance: V, difference: V) -> V {
        distance.max(difference.abs())
    }

    #[inline(always)]
    fn length<S: Simd>(distance: f64x8<S>) -> f64x8<S> {
        distance
    }
}

#[derive(Clone, Copy)]
pub(crate) struct SquaredEuclidean;

impl Metric for SquaredEuclidean {
    #[inline(always)]
    fn extend<S: Simd, V: SimdFloat<S>>(distance: V, difference: V) -> V {
        distance + difference * difference
    }

    #[inline(always)]
    fn extend_roughly<S: Simd, V: SimdFloat<S>>(distance: V, difference: V) -> V {
        difference.mul_add(difference, distance)
    }

    #[inline(always)]
    fn length<S: Simd>(distance: f64x8<S>) -> f64x8<S> {
        distance.sqrt()
    }
}

/// From each query to the nearest point of a box.
#[inline(always)]
pub(super) fn gap<S: Simd, M: Metric>(
    simd: S,
    queries: &[[f64; LANES]],
    bounds: &[[f64; 2]],
) -> f64x8<S> {
    let mut gap = f64x8::splat(simd, 0.0);
    for (query, &[low, high]) in queries.iter().zip(bounds) {
        let query = f64x8::load_array_ref(simd, query);
        let closest = query.max(low).min(high);
        gap = M::extend(gap, query - closest);
    }
    gap
}

/// From the queries to each point of a leaf, unless all are at `radius` or beyond.
#[inline(always)]
pub(super) fn distances<S: Simd, M: Metric>(
    simd: S,
    queries: &[[f64; LANES]],
    leaf: &[[f64; LANES]],
    radius: f64x8<S>,
) -> Option<[f64x8<S>; LANES]> {
    let mut distances = [f64x8::splat(simd, 0.0); LANES];
    for (axis, (query, run)) in queries.iter().zip(leaf).enumerate() {
        let query = f64x8::load_array_ref(simd, query);
        for point in 0..LANES {
            distances[point] = M::extend(distances[point], query - run[point]);
        }

        if axis + 1 == queries.len() || axis % AXES_AT_ONCE == AXES_AT_ONCE - 1 {
            // Taken in pairs, so that the minima do not wait on each other.
            let [a, b, c, d, e, f, g, h] = distances;
            let first_half = a.min(b).min(c.min(d));
            let second_half = e.min(f).min(g.min(h));
            if first_half.min(second_half).simd_lt(radius).all_false() {
                return None;
            }
        }
    }
    Some(distances)
}
