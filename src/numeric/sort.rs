//! A vectorized quicksort, which shares its halves among threads. The standard sort does neither.

use std::borrow::Cow;
use std::hint::select_unpredictable;
use std::ops::Range;

use fearless_simd::f64x4;

use super::lanes::*;
use super::network::sort_few;
use super::pack::parted;
use super::select::guess;
use crate::runtime::parallel;

/// The values that a partition reads at a time.
const STEP: usize = 4 * LANES;
/// Fewer values are not worth handing to another thread.
const PARALLEL: usize = 1 << 13;
/// Only input that is made to defeat the pivots gets this deep.
const MAX_DEPTH: u64 = 96;

/// The values in ascending order. None may be NaN.
pub(crate) fn sorted(values: &[f64]) -> Vec<f64> {
    let mut ascending = values.to_vec();
    sort(&mut ascending);
    ascending
}

/// The same, with no copy if they are in order already.
pub(crate) fn ascending(values: &[f64]) -> Cow<'_, [f64]> {
    if is_ascending(values) {
        Cow::Borrowed(values)
    } else {
        Cow::Owned(sorted(values))
    }
}

/// The same in place. Negative zeros become zeros.
pub(crate) fn sort(values: &mut [f64]) {
    vectorized!(_ => for value in values.iter_mut() {
        *value += 0.0;
    });
    if !is_ascending(values) {
        quicksort(values, 0);
    }
}

fn is_ascending(values: &[f64]) -> bool {
    !any_step(values, |value, next| value > next)
}

fn quicksort(values: &mut [f64], depth: u64) {
    let len = values.len();
    // A network must fit in the registers, so only AVX-512 gets vectors of eight.
    let is_sorted = vectorized!(simd => match register_lanes(simd) {
        LANES => sort_if_few::<_, f64x8<_>>(simd, values),
        _ => sort_if_few::<_, f64x4<_>>(simd, values),
    });
    if is_sorted {
        return;
    }
    if depth == MAX_DEPTH {
        return values.sort_unstable_by(f64::total_cmp);
    }
    let (below, through) = vectorized!(simd => split(simd, values, depth));
    let (lower, upper) = values.split_at_mut(through);
    parallel::join(
        len >= PARALLEL,
        || quicksort(&mut lower[..below], depth + 1),
        || quicksort(upper, depth + 1),
    );
}

#[inline(always)]
fn register_lanes<S: Simd>(_: S) -> usize {
    S::f64s::LEN
}

/// Sorts the values if they fit in 16 vectors, and says whether it did.
#[inline(always)]
fn sort_if_few<S: Simd, V: SimdFloat<S, Element = f64>>(simd: S, values: &mut [f64]) -> bool {
    match values.len().div_ceil(V::LEN) {
        ..=4 => sort_few::<S, V, 4>(simd, values),
        5..=8 => sort_few::<S, V, 8>(simd, values),
        9..=16 => sort_few::<S, V, 16>(simd, values),
        _ => return false,
    }
    true
}

/// Partitions around a pivot, and returns the ends of a run that is then in its final place.
#[inline(always)]
fn split<S: Simd>(simd: S, values: &mut [f64], depth: u64) -> (usize, usize) {
    let pivot = guess(simd, values, values.len() / 2, depth);
    match partition(simd, values, pivot) {
        0 if pivot == f64::INFINITY => (0, values.len()),
        // The pivot is the least value, so setting its copies aside is what makes progress.
        0 => (0, partition(simd, values, pivot.next_up())),
        below => (below, below),
    }
}

/// Moves the values below `pivot` to the front, and returns how many they are.
#[simd]
fn partition<S: Simd>(simd: S, values: &mut [f64], pivot: f64) -> usize {
    // Values are set aside from both ends, so that each end always has room for a whole store.
    let len = values.len();
    let mut unread = STEP + len % STEP..len - STEP;
    let mut aside = [0.0; 3 * STEP];
    aside[..2 * STEP].copy_from_slice(&values[..2 * STEP]);
    aside[unread.start..][..STEP].copy_from_slice(&values[unread.end..]);
    let aside = &aside[..unread.start + STEP];

    // Each step is read from the end that has less room left.
    let mut gap = 0..len;
    while !unread.is_empty() {
        let from_front = unread.start - gap.start <= gap.end - unread.end;
        let start = select_unpredictable(from_front, unread.start, unread.end - STEP);
        unread.start += STEP * usize::from(from_front);
        unread.end -= STEP * usize::from(!from_front);

        let step: [f64; STEP] = *values[start..].first_chunk().expect("a whole step is left");
        store_apart(simd, &step, pivot, values, &mut gap);
    }

    let (odd, whole) = aside.split_at(aside.len() % LANES);
    for &value in odd {
        values[gap.start] = value;
        values[gap.end - 1] = value;
        gap.start += usize::from(value < pivot);
        gap.end -= usize::from(value >= pivot);
    }
    store_apart(simd, whole, pivot, values, &mut gap);
    gap.start
}

/// Writes the `input` below `pivot` at the start of a gap, and the rest at its end.
#[inline(always)]
fn store_apart<S: Simd>(
    simd: S,
    input: &[f64],
    pivot: f64,
    values: &mut [f64],
    gap: &mut Range<usize>,
) {
    let width = S::f64s::LEN;
    for register in input.chunks_exact(width) {
        let (parted, below) = parted(simd, S::f64s::from_slice(simd, register), pivot);
        parted.store_slice(&mut values[gap.start..][..width]);
        parted.store_slice(&mut values[gap.end - width..][..width]);
        gap.start += below;
        gap.end -= width - below;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;

    #[test]
    fn matches_the_standard_sort() {
        for len in (0..300).chain([1000, 4097, 30_000]) {
            for levels in [1.0, 3.0, 50.0, 1e9] {
                let random = Random::new(len);
                let value = |i| match (random.uniform(i) * levels).floor() {
                    0.0 => f64::INFINITY,
                    2.0 => f64::NEG_INFINITY,
                    level => level - 20.0,
                };
                let mut values: Vec<f64> = (0..len).map(value).collect();
                let ascending = sorted(&values);
                values.sort_by(f64::total_cmp);
                assert_eq!(ascending, values);
                values.reverse();
                assert_eq!(ascending, sorted(&values));
            }
        }
    }
}
