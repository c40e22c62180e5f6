//! Bitonic sorting networks, on values held in vector registers.
//!
//! With `N` vectors, the value in lane l of vector v has the place l N + v. Most comparisons are
//! then between whole vectors, and the first `N` places are a network that sorts each lane apart
//! from the others.

use super::lanes::*;

/// For each bit of a lane's number, the lanes in which it is set.
const LANES_WITH_BIT: [u64; 3] = [0b1010_1010, 0b1100_1100, 0b1111_0000];

/// Puts in order the values at each two places whose numbers differ in the bits of `MASK`.
#[inline(always)]
fn exchange<S: Simd, V: SimdFloat<S>, const N: usize, const MASK: usize>(
    simd: S,
    vectors: &mut [V; N],
) {
    // The low bits of a place choose its vector, and the high bits its lane.
    let across_vectors = MASK % N;
    let across_lanes = MASK / N;

    let before = *vectors;
    for (index, vector) in vectors.iter_mut().enumerate() {
        let partner = before[index ^ across_vectors];
        if across_lanes == 0 {
            *vector = if index < index ^ across_vectors {
                vector.min(partner)
            } else {
                vector.max(partner)
            };
        } else {
            let partner = V::from_fn(simd, |lane| partner[(lane ^ across_lanes) % V::LEN]);
            // The highest bit in which two places differ says which is the later.
            let later_lanes = LANES_WITH_BIT[across_lanes.ilog2() as usize % 3];
            let is_later = V::Mask::from_bitmask(simd, later_lanes);
            *vector = is_later.select(vector.max(partner), vector.min(partner));
        }
    }
}

/// Merges sorted runs in pairs, into runs whose places go from 0 to `LAST`.
#[inline(always)]
fn merge_runs<S: Simd, V: SimdFloat<S>, const N: usize, const LAST: usize>(
    simd: S,
    vectors: &mut [V; N],
) {
    // A loop would not do, because each distance must be a constant.
    macro_rules! halvings {
        ($($distance:literal)*) => {
            $(if 2 * $distance < LAST {
                exchange::<S, V, N, $distance>(simd, vectors)
            })*
        };
    }

    if LAST < N * V::LEN {
        exchange::<S, V, N, LAST>(simd, vectors);
        halvings!(32 16 8 4 2 1);
    }
}

/// Makes sorted runs of eight places.
#[inline(always)]
fn sort_eights<S: Simd, V: SimdFloat<S>, const N: usize>(simd: S, vectors: &mut [V; N]) {
    merge_runs::<S, V, N, 1>(simd, vectors);
    merge_runs::<S, V, N, 3>(simd, vectors);
    merge_runs::<S, V, N, 7>(simd, vectors);
}

/// In each lane, merges eight more values into the ascending `least`, and drops the eight greatest.
/// Returns the greatest that is kept.
#[inline(always)]
pub(crate) fn keep_least<S: Simd>(
    simd: S,
    more: [f64x8<S>; LANES],
    least: &mut [[f64; LANES]],
) -> f64x8<S> {
    let (runs, ranks) = least.as_chunks_mut::<LANES>();

    // As many lanes at a time as a register has, or the network would not fit in the registers.
    for part in 0..LANES / S::f64s::LEN {
        let lanes = part * S::f64s::LEN..(part + 1) * S::f64s::LEN;
        let mut values = [S::f64s::splat(simd, 0.0); LANES];
        for (value, more) in values.iter_mut().zip(&more) {
            *value = S::f64s::from_slice(simd, &more.as_slice()[lanes.clone()]);
        }
        if !runs.is_empty() {
            sort_eights(simd, &mut values);
        }

        // Each rank keeps the least and passes the rest on. Whole runs of eight do so by merging.
        for run in runs.iter_mut() {
            let mut both = [values[0]; 2 * LANES];
            for rank in 0..LANES {
                both[rank] = S::f64s::from_slice(simd, &run[rank][lanes.clone()]);
                both[LANES + rank] = values[rank];
            }
            merge_runs::<S, _, _, 15>(simd, &mut both);
            for rank in 0..LANES {
                both[rank].store_slice(&mut run[rank][lanes.clone()]);
                values[rank] = both[LANES + rank];
            }
        }

        for rank in ranks.iter_mut() {
            let mut kept = S::f64s::from_slice(simd, &rank[lanes.clone()]);
            for value in &mut values {
                let lesser = kept.min(*value);
                *value = kept.max(*value);
                kept = lesser;
            }
            kept.store_slice(&mut rank[lanes.clone()]);
        }
    }
    f64x8::load_array_ref(simd, &least[least.len() - 1])
}

/// Sorts the values that fit in `N` vectors, where `N` is a power of two from 4 to 16.
#[inline(always)]
pub(super) fn sort_few<S: Simd, V: SimdFloat<S, Element = f64>, const N: usize>(
    simd: S,
    values: &mut [f64],
) {
    let mut padded = [[f64::INFINITY; LANES]; N];
    let padded = &mut padded.as_flattened_mut()[..N * V::LEN];
    padded[..values.len()].copy_from_slice(values);
    let mut vectors = [V::splat(simd, 0.0); N];
    for index in 0..N {
        vectors[index] = V::from_slice(simd, &padded[index * V::LEN..][..V::LEN]);
    }

    sort_eights(simd, &mut vectors);
    merge_runs::<S, _, N, 15>(simd, &mut vectors);
    merge_runs::<S, _, N, 31>(simd, &mut vectors);
    merge_runs::<S, _, N, 63>(simd, &mut vectors);
    merge_runs::<S, _, N, 127>(simd, &mut vectors);

    // Each perfect shuffle moves one bit of a place from its vector to its lane.
    for _ in 0..N.ilog2() {
        let before = vectors;
        for pair in 0..N / 2 {
            (vectors[2 * pair], vectors[2 * pair + 1]) =
                before[pair].interleave(before[N / 2 + pair]);
        }
    }

    for index in 0..N {
        vectors[index].store_slice(&mut padded[index * V::LEN..][..V::LEN]);
    }
    values.copy_from_slice(&padded[..values.len()]);
}
