//! Logarithms and powers of two, eight at a time. They use no fused operation, so every processor
//! gives the same bits.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::lanes::*;

const MANTISSA_BITS: u32 = 52;
/// Adding this leaves the nearest integer in the low bits of the sum.
const ROUNDER: f64 = 1.5 * (1u64 << MANTISSA_BITS) as f64;

/// Finite values above zero, each as a factor within root two of 1 and a whole exponent of two.
#[inline(always)]
pub(crate) fn parts<S: Simd>(values: f64x8<S>) -> (f64x8<S>, i64x8<S>) {
    let is_tiny = values.simd_lt(f64::MIN_POSITIVE);
    let bits: i64x8<S> = is_tiny.select(values * 64f64.exp2(), values).bitcast();
    let exponent = (bits - FRAC_1_SQRT_2.to_bits() as i64) >> MANTISSA_BITS;
    (
        (bits - (exponent << MANTISSA_BITS)).bitcast(),
        is_tiny.select(exponent - 64, exponent),
    )
}

/// The logarithms of finite values above zero.
#[inline(always)]
pub(crate) fn log2<S: Simd>(simd: S, values: f64x8<S>) -> f64x8<S> {
    let (factor, exponent) = parts(values);
    let whole = (exponent + ROUNDER.to_bits() as i64).bitcast::<f64x8<S>>() - ROUNDER;
    // The logarithm is 2 artanh of this ratio.
    let ratio = (factor - 1.0) / (factor + 1.0);
    let (square, weight) = (ratio * ratio, |term: i32| {
        2.0 * LOG2_E / f64::from(2 * term + 1)
    });
    // Two terms at a time, which halves the chain of operations that wait on each other.
    let (fourth, mut series) = (square * square, f64x8::splat(simd, weight(8)));
    for term in [6, 4, 2, 0] {
        series = series * fourth + (square * weight(term + 1) + weight(term));
    }
    whole + ratio * series
}

/// Two to each exponent of magnitude under 2^51, as a factor within root two of 1 and a whole
/// exponent.
#[inline(always)]
pub(crate) fn exp2_parts<S: Simd>(simd: S, exponents: f64x8<S>) -> (f64x8<S>, i64x8<S>) {
    const TERMS: usize = 13;
    const TAYLOR: [f64; TERMS] = {
        let (mut terms, mut term) = ([1.0; TERMS], 1);
        while term < TERMS {
            terms[term] = terms[term - 1] * LN_2 / term as f64;
            term += 1;
        }
        terms
    };
    let rounded = exponents + ROUNDER;
    let (fraction, mut factor) = (
        exponents - (rounded - ROUNDER),
        f64x8::splat(simd, TAYLOR[TERMS - 1]),
    );
    for term in [10, 8, 6, 4, 2, 0] {
        factor = factor * (fraction * fraction) + (fraction * TAYLOR[term + 1] + TAYLOR[term]);
    }
    (
        factor,
        rounded.bitcast::<i64x8<S>>() - ROUNDER.to_bits() as i64,
    )
}

/// Two to each exponent that is at most 0. The least result is 2^-500, so that a product of two is
/// never subnormal.
#[inline(always)]
pub(crate) fn decay<S: Simd>(simd: S, exponents: f64x8<S>) -> f64x8<S> {
    let (factor, whole) = exp2_parts(simd, exponents.max(-500.0));
    (factor.bitcast::<i64x8<S>>() + (whole << MANTISSA_BITS)).bitcast()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;

    #[test]
    fn match_the_standard_functions() {
        let random = Random::new(0);
        for trial in 0..4000 {
            let reach = [1.0, 30.0, 499.0, 1074.0][trial as usize % 4];
            let exponents: [f64; LANES] =
                std::array::from_fn(|lane| -reach * random.branch(trial).uniform(lane as u64));
            let values = exponents.map(|exponent| {
                if trial % 8 < 4 {
                    exponent.exp2()
                } else {
                    (-0.9 * exponent).exp2()
                }
            });
            let (logs, powers) = vectorized!(simd => (
                log2(simd, f64x8::load_array(simd, values)).to_array(),
                decay(simd, f64x8::load_array(simd, exponents)).to_array(),
            ));
            for lane in 0..LANES {
                assert!(
                    (logs[lane] - values[lane].log2()).abs() <= 1e-15 * logs[lane].abs().max(1.0)
                );
                assert!((powers[lane] / exponents[lane].max(-500.0).exp2() - 1.0).abs() < 1e-15);
            }
        }
    }
}
