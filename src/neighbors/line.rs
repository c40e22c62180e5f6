//! Nearest neighbors on one axis, which are found by looking both ways along the sorted values.

use std::ops::Range;

use crate::numeric::lanes::*;
use crate::numeric::runs::Runs;
use crate::numeric::search::Sorted;

/// For each eight of the values at some `places`, their least squared distances to the others: so
/// many `ranks`.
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

/// The same for packets of any queries.
pub(super) fn nearest(sorted: &Sorted, queries: &[[f64; LANES]], ranks: usize) -> Runs {
    let (ascending, mut nearest) = (sorted.values(), Runs::filled(queries.len() * ranks, 0.0));
    vectorized!(simd => for (queries, nearest) in queries.iter().zip(nearest.chunks_mut(ranks)) {
        let (places, queries) = (sorted.places_of::<_, LANES>(simd, queries).map(|place| place as usize), f64x8::load_array_ref(simd, queries));
        merge(
            simd,
            nearest,
            #[inline(always)]
            |step| queries - gather(simd, ascending, places.map(|place| place.wrapping_sub(step + 1))),
            #[inline(always)]
            |step| queries - gather(simd, ascending, places.map(|place| place + step)),
        );
    });
    nearest
}

/// `below` and `above` give the differences to the values that are so many steps beyond the nearest
/// on their side.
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
    // A value that is so many steps above has as many nearer ones, so its insertion starts at that
    // rank.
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

/// The values at eight places, and infinity where there is none.
#[inline(always)]
fn gather<S: Simd>(simd: S, values: &[f64], places: [usize; LANES]) -> f64x8<S> {
    let mut gathered = [0.0; LANES];
    for lane in 0..LANES {
        gathered[lane] = values.get(places[lane]).copied().unwrap_or(f64::INFINITY);
    }
    f64x8::load_array(simd, gathered)
}

#[inline(always)]
fn run_from<S: Simd>(simd: S, values: &[f64], first: usize) -> f64x8<S> {
    match values.get(first..).and_then(<[f64]>::first_chunk) {
        Some(run) => f64x8::load_array_ref(simd, run),
        None => gather(
            simd,
            values,
            std::array::from_fn(|lane| first.wrapping_add(lane)),
        ),
    }
}
