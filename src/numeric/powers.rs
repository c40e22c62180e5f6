//! Logarithms and powers of two, eight at a time. They use no fused operation, so every processor
//! gives the same bits.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::lanes::*;

const MANTISSA_BITS: u32 = 52;
/// Adding this leaves the nearest integer in the low bits of the sum.
const ROUNDER: f64 = 1.5 * (1u64 << MANTISSA_BITS) as f64;

/// Each finite value above zero as factor 2^exponent, with a factor from 1 / √2 to √2.
#[inline(always)]
pub(crate) fn parts<S: Simd>(values: f64x8<S>) -> (f64x8<S>, i64x8<S>) {
    // Subnormal values are first scaled up by 2^64.
    let is_tiny = values.simd_lt(f64::MIN_POSITIVE);
    let bits: i64x8<S> = is_tiny.select(values * 64f64.exp2(), values).bitcast();

    let exponent = (bits - FRAC_1_SQRT_2.to_bits() as i64) >> MANTISSA_BITS;
    let factor = (bits - (exponent << MANTISSA_BITS)).bitcast();
    (factor, is_tiny.select(exponent - 64, exponent))
}

/// The logarithms of finite values above zero.
#[inline(always)]
pub(crate) fn log2<S: Simd>(simd: S, values: f64x8<S>) -> f64x8<S> {
    let (factor, exponent) = parts(values);
    let whole = (exponent + ROUNDER.to_bits() as i64).bitcast::<f64x8<S>>() - ROUNDER;

    // ln(factor) = 2 artanh(r) = 2 (r + r^3 / 3 + r^5 / 5 + ...), where r is this ratio.
    let ratio = (factor - 1.0) / (factor + 1.0);
    let square = ratio * ratio;
    let fourth = square * square;
    let weight = |term: i32| 2.0 * LOG2_E / f64::from(2 * term + 1);

    // Two terms at a time, which halves the chain of operations that wait on each other.
    let mut series = f64x8::splat(simd, weight(8));
    for term in [6, 4, 2, 0] {
        series = series * fourth + (square * weight(term + 1) + weight(term));
    }
    whole + ratio * series
}

/// Two to each exponent of magnitude under 2^51, in the form that [`parts`] gives.
#[inline(always)]
pub(crate) fn exp2_parts<S: Simd>(simd: S, exponents: f64x8<S>) -> (f64x8<S>, i64x8<S>) {
    // 2^x is the sum of (x ln 2)^i / i!.
    const TERMS: usize = 13;
    const TAYLOR: [f64; TERMS] = {
        let mut terms = [1.0; TERMS];
        let mut term = 1;
        while term < TERMS {
            terms[term] = terms[term - 1] * LN_2 / term as f64;
            term += 1;
        }
        terms
    };

    let rounded = exponents + ROUNDER;
    let whole = rounded.bitcast::<i64x8<S>>() - ROUNDER.to_bits() as i64;
    let fraction = exponents - (rounded - ROUNDER);

    let square = fraction * fraction;
    let mut factor = f64x8::splat(simd, TAYLOR[TERMS - 1]);
    for term in [10, 8, 6, 4, 2, 0] {
        factor = factor * square + (fraction * TAYLOR[term + 1] + TAYLOR[term]);
    }
    (factor, whole)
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

            let logs = vectorized!(simd => log2(simd, load(simd, &values, 0.0)).to_array());
            let powers = vectorized!(simd => decay(simd, load(simd, &exponents, 0.0)).to_array());
            for lane in 0..LANES {
                let log_error = (logs[lane] - values[lane].log2()).abs();
                assert!(log_error <= 1e-15 * logs[lane].abs().max(1.0));

                let power = exponents[lane].max(-500.0).exp2();
                assert!((powers[lane] / power - 1.0).abs() < 1e-15);
            }
        }
    }
}
