//! Nearest neighbors on one axis, which are found by looking both ways along the sorted values.

use std::ops::Range;

use crate::numeric::lanes::*;
use crate::numeric::runs::Runs;
use crate::numeric::search::Sorted;

/// For each packet of eight of the values at `places`, the `ranks` least squared distances from
/// each to the others.
pub(super) fn nearest_others(ascending: &[f64], places: Range<usize>, ranks: usize) -> Runs {
    let mut nearest = Runs::filled(places.len().div_ceil(LANES) * ranks, 0.0);
    vectorized!(simd => for (packet, nearest) in nearest.chunks_mut(ranks).enumerate() {
        let first = places.start + packet * LANES;
        let queries = run_from(simd, ascending, first);
        merge(
            simd,
            nearest,
            #[inline(always)]
            |step| queries - run_from(simd, ascending, first.wrapping_sub(step + 1)),
            #[inline(always)]
            |step| queries - run_from(simd, ascending, first + step + 1),
        );
    });
    nearest
}

/// The same for packets of queries that are not among the values.
pub(super) fn nearest(sorted: &Sorted, queries: &[[f64; LANES]], ranks: usize) -> Runs {
    let ascending = sorted.values();
    let mut nearest = Runs::filled(queries.len() * ranks, 0.0);
    vectorized!(simd => for (queries, nearest) in queries.iter().zip(nearest.chunks_mut(ranks)) {
        let places = sorted.places_of::<_, LANES>(simd, queries).map(|place| place as usize);
        let queries = f64x8::load_array_ref(simd, queries);
        merge(
            simd,
            nearest,
            #[inline(always)]
            |step| {
                let below = places.map(|place| place.wrapping_sub(step + 1));
                queries - gather(simd, ascending, below)
            },
            #[inline(always)]
            |step| {
                let above = places.map(|place| place + step);
                queries - gather(simd, ascending, above)
            },
        );
    });
    nearest
}

/// Merges the neighbors on both sides into `nearest`. `below(i)` and `above(i)` are the differences
/// to the i-th value on that side, counted from 0.
#[inline(always)]
fn merge<S: Simd>(
    simd: S,
    nearest: &mut [[f64; LANES]],
    below: impl Fn(usize) -> f64x8<S>,
    above: impl Fn(usize) -> f64x8<S>,
) {
    for (step, rank) in nearest.iter_mut().enumerate() {
        let difference = below(step);
        (difference * difference).store_array(rank);
    }

    // The i-th value above has i nearer ones, so its insertion starts at rank i.
    for step in 0..nearest.len() {
        let difference = above(step);
        let mut distance = difference * difference;
        for rank in &mut nearest[step..] {
            let held = f64x8::load_array_ref(simd, rank);
            held.min(distance).store_array(rank);
            distance = held.max(distance);
        }
    }
}

/// The values at eight places. A place past either end, which wraps around below 0, gives infinity.
#[inline(always)]
fn gather<S: Simd>(simd: S, values: &[f64], places: [usize; LANES]) -> f64x8<S> {
    let mut gathered = [0.0; LANES];
    for lane in 0..LANES {
        gathered[lane] = values.get(places[lane]).copied().unwrap_or(f64::INFINITY);
    }
    f64x8::load_array(simd, gathered)
}

/// The same for eight consecutive places.
#[inline(always)]
fn run_from<S: Simd>(simd: S, values: &[f64], first: usize) -> f64x8<S> {
    match values.get(first..).and_then(<[f64]>::first_chunk) {
        Some(run) => f64x8::load_array_ref(simd, run),
        None => {
            let places = std::array::from_fn(|lane| first.wrapping_add(lane));
            gather(simd, values, places)
        }
    }
}
