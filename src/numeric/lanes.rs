//! Eight-lane vector primitives, compiled for each instruction set and chosen at run time.
//!
//! Only code that is inlined into [`vectorized`] or a `#[simd]` function gets those instructions,
//! so kernels use plain loops in place of iterator adapters.

pub(crate) use fearless_simd::prelude::*;
pub(crate) use fearless_simd::{f64x8, i64x8, mask64x8};
pub(crate) use fearless_simd_macros::simd;

use crate::runtime::parallel;

pub(crate) const LANES: usize = 8;
/// More values than this are worth counting on two threads.
const PARALLEL_COUNT: usize = 1 << 17;

/// Evaluates an expression with the best instruction set of this processor.
macro_rules! vectorized {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $body)
    };
}
pub(crate) use vectorized;

/// The first eight values, with `padding` in place of any that are missing.
#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, values: &[f64], padding: f64) -> f64x8<S> {
    match values.first_chunk() {
        Some(chunk) => f64x8::load_array_ref(simd, chunk),
        None => f64x8::load_array(
            simd,
            std::array::from_fn(|lane| values.get(lane).copied().unwrap_or(padding)),
        ),
    }
}

/// Runs a body on each eight values, the last of them padded. Whole chunks need no bounds checks.
macro_rules! for_chunks {
    ($simd:expr, $values:expr, $padding:expr, |$chunk:ident| $body:block) => {{
        let (chunks, tail) = $values.as_chunks::<LANES>();
        for chunk in chunks {
            let $chunk = f64x8::load_array_ref($simd, chunk);
            $body
        }
        if !tail.is_empty() {
            let $chunk = load($simd, tail, $padding);
            $body
        }
    }};
}
pub(crate) use for_chunks;

/// Adds one to each lane of `counts` that `mask` selects.
#[inline(always)]
pub(crate) fn tally<S: Simd>(counts: i64x8<S>, mask: mask64x8<S>) -> i64x8<S> {
    mask.select(counts + 1, counts)
}

/// The least and greatest of some values, none of them NaN.
pub(crate) fn extent(values: &[f64]) -> (f64, f64) {
    vectorized!(simd => extent_with(simd, values))
}

#[inline(always)]
pub(crate) fn extent_with<S: Simd>(simd: S, values: &[f64]) -> (f64, f64) {
    let mut low = f64x8::splat(simd, f64::INFINITY);
    let mut high = f64x8::splat(simd, f64::NEG_INFINITY);
    for_chunks!(simd, values, values[0], |chunk| {
        low = low.min(chunk);
        high = high.max(chunk);
    });
    (low.reduce_min(), high.reduce_max())
}

/// How many values are below `low`, and how many are at most `high`.
pub(crate) fn count_below(values: &[f64], low: f64, high: f64) -> (usize, usize) {
    if values.len() > PARALLEL_COUNT {
        let (first, second) = values.split_at(values.len() / 2);
        let (first, second) = parallel::join(
            true,
            || count_below(first, low, high),
            || count_below(second, low, high),
        );
        return (first.0 + second.0, first.1 + second.1);
    }
    vectorized!(simd => count_below_with(simd, values, low, high))
}

#[inline(always)]
pub(crate) fn count_below_with<S: Simd>(
    simd: S,
    values: &[f64],
    low: f64,
    high: f64,
) -> (usize, usize) {
    let mut below = i64x8::splat(simd, 0);
    let mut through = i64x8::splat(simd, 0);
    for_chunks!(simd, values, f64::NAN, |chunk| {
        below = tally(below, chunk.simd_lt(low));
        through = tally(through, chunk.simd_le(high));
    });
    (below.reduce_sum() as usize, through.reduce_sum() as usize)
}

/// Whether no value is NaN or infinite.
pub(crate) fn all_finite(values: &[f64]) -> bool {
    count_below(values, f64::MIN, f64::MAX) == (0, values.len())
}

/// The sum of the products, added in an order that is the same on every instruction set.
pub(crate) fn dot(first: &[f64], second: &[f64]) -> f64 {
    vectorized!(simd => {
        let (first, first_tail) = first.as_chunks();
        let (second, second_tail) = second.as_chunks();

        let mut sums = f64x8::splat(simd, 0.0);
        for (first, second) in first.iter().zip(second) {
            sums += f64x8::load_array_ref(simd, first) * f64x8::load_array_ref(simd, second);
        }
        (sums + load(simd, first_tail, 0.0) * load(simd, second_tail, 0.0)).reduce_sum()
    })
}

/// The sum of a term for each value, added in an order that is the same on every instruction set.
#[inline(always)]
pub(crate) fn sum_of(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let (chunks, tail) = values.as_chunks::<{ 2 * LANES }>();
    let mut sums = [0.0; 2 * LANES];
    vectorized!(_ => for chunk in chunks {
        for (sum, &value) in sums.iter_mut().zip(chunk) {
            *sum += term(value);
        }
    });

    let tail_terms = tail.iter().map(|&value| term(value));
    sums.into_iter().chain(tail_terms).sum()
}

/// Whether `test` holds for any value and the next.
#[inline(always)]
pub(crate) fn any_step(values: &[f64], test: impl Fn(f64, f64) -> bool) -> bool {
    // Within a piece nothing stops early, so that its loop can be vectorized.
    const PIECE: usize = 256;
    let pieces = values.len().saturating_sub(1) / PIECE;
    vectorized!(_ => {
        for piece in 0..pieces {
            let piece = &values[piece * PIECE..][..=PIECE];
            let mut found = 0;
            for place in 0..PIECE {
                found += u64::from(test(piece[place], piece[place + 1]));
            }
            if found > 0 {
                return true;
            }
        }
        values[pieces * PIECE..].windows(2).any(|pair| test(pair[0], pair[1]))
    })
}

/// The places of the set bits, lowest first.
pub(crate) struct SetBits(pub u64);

impl Iterator for SetBits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.0 == 0 {
            return None;
        }
        let place = self.0.trailing_zeros() as usize;
        self.0 &= self.0 - 1;
        Some(place)
    }
}
