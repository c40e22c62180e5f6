//! Bitonic sorting networks, on values held in vector registers.
//!
//! With `N` vectors, the value in lane l of vector v has the place l N + v. Most comparisons are then between whole
//! vectors, and the first `N` places are a network that sorts each lane apart from the others.

use super::lanes::*;

/// Puts in order the values at each two places whose numbers differ in the bits of `MASK`.
#[inline(always)]
fn exchange<S: Simd, const N: usize, const MASK: usize>(simd: S, vectors: &mut [f64x8<S>; N]) {
    let (before, across_vectors, across_lanes) = (*vectors, MASK % N, MASK / N);
    for (index, vector) in vectors.iter_mut().enumerate() {
        let partner = before[index ^ across_vectors];
        if across_lanes == 0 {
            *vector = if index < index ^ across_vectors { vector.min(partner) } else { vector.max(partner) };
        } else {
            let partner = partner.to_array();
            let partner = f64x8::load_array(simd, std::array::from_fn(|lane| partner[(lane ^ across_lanes) % LANES]));
            let later_lanes = [0b1010_1010, 0b1100_1100, 0b1111_0000][across_lanes.ilog2() as usize % 3];
            *vector = mask64x8::from_bitmask(simd, later_lanes).select(vector.max(partner), vector.min(partner));
        }
    }
}

/// Turns sorted runs of `RUN / 2` places into sorted runs of `RUN`, where `LAST` is `RUN - 1`.
#[inline(always)]
fn merge_runs<S: Simd, const N: usize, const LAST: usize>(simd: S, vectors: &mut [f64x8<S>; N]) {
    macro_rules! halvings {
        ($($distance:literal)*) => { $(if 2 * $distance < LAST { exchange::<S, N, $distance>(simd, vectors) })* };
    }
    if LAST < N * LANES {
        exchange::<S, N, LAST>(simd, vectors);
        halvings!(32 16 8 4 2 1);
    }
}

/// Sorts each lane of eight vectors.
#[inline(always)]
fn sort_eight<S: Simd, const N: usize>(simd: S, vectors: &mut [f64x8<S>; N]) {
    merge_runs::<S, N, 1>(simd, vectors);
    merge_runs::<S, N, 3>(simd, vectors);
    merge_runs::<S, N, 7>(simd, vectors);
}

/// In each lane, the least eight and the greatest eight of two ascending runs, both ascending.
#[inline(always)]
fn merge_eights<S: Simd>(simd: S, runs: [[f64x8<S>; 8]; 2]) -> [[f64x8<S>; 8]; 2] {
    let mut vectors: [f64x8<S>; 16] = std::array::from_fn(|index| runs[index / 8][index % 8]);
    merge_runs::<S, 16, 15>(simd, &mut vectors);
    [std::array::from_fn(|index| vectors[index]), std::array::from_fn(|index| vectors[8 + index])]
}

/// In each lane, keeps in the ascending `least` the least of its values and eight more. Returns the greatest kept.
#[inline(always)]
pub(crate) fn keep_least<S: Simd>(simd: S, mut values: [f64x8<S>; LANES], least: &mut [[f64; LANES]]) -> f64x8<S> {
    // Each rank keeps the least and passes the rest on. Many ranks do so eight at a time, by merging.
    let merged = least.len() / LANES * LANES;
    let ((runs, ranks), mut greatest) = (least.split_at_mut(merged), values[0]);
    if merged > 0 {
        sort_eight(simd, &mut values);
    }
    for run in runs.as_chunks_mut::<LANES>().0 {
        let mut held = values;
        for rank in 0..LANES {
            held[rank] = f64x8::load_array_ref(simd, &run[rank]);
        }
        [held, values] = merge_eights(simd, [held, values]);
        for rank in 0..LANES {
            held[rank].store_array(&mut run[rank]);
        }
        greatest = held[LANES - 1];
    }
    for rank in ranks {
        greatest = f64x8::load_array_ref(simd, rank);
        for value in &mut values {
            (greatest, *value) = (greatest.min(*value), greatest.max(*value));
        }
        greatest.store_array(rank);
    }
    greatest
}

/// Sorts at most eight `N` values, where `N` is a power of two from 2 to 16.
#[inline(always)]
pub(super) fn sort_few<S: Simd, const N: usize>(simd: S, values: &mut [f64]) {
    let mut padded = [[f64::INFINITY; LANES]; N];
    padded.as_flattened_mut()[..values.len()].copy_from_slice(values);
    let mut vectors = [f64x8::splat(simd, 0.0); N];
    for index in 0..N {
        vectors[index] = f64x8::load_array_ref(simd, &padded[index]);
    }
    sort_eight(simd, &mut vectors);
    merge_runs::<S, N, 15>(simd, &mut vectors);
    merge_runs::<S, N, 31>(simd, &mut vectors);
    merge_runs::<S, N, 63>(simd, &mut vectors);
    merge_runs::<S, N, 127>(simd, &mut vectors);
    // Each perfect shuffle moves one bit of a place from its vector to its lane.
    for _ in 0..N.ilog2() {
        let before = vectors;
        for pair in 0..N / 2 {
            (vectors[2 * pair], vectors[2 * pair + 1]) = before[pair].interleave(before[N / 2 + pair]);
        }
    }
    for index in 0..N {
        vectors[index].store_array(&mut padded[index]);
    }
    values.copy_from_slice(&padded.as_flattened()[..values.len()]);
}
