//! Sums that do not depend on the order of their terms, and from which a term can be taken back
//! without a trace.

use super::lanes::*;
use super::powers::exp2_parts;

/// Adding this leaves a value's multiples of 2^-40 in the low bits of the sum.
const ALIGNER: f64 = 1.5 * 4096.0;
const UNIT: f64 = 1.0 / (1u64 << 40) as f64;

/// A value of magnitude under 2048, in units of 2^-40.
#[inline(always)]
pub(crate) fn to_fixed(value: f64) -> i64 {
    (value + ALIGNER).to_bits().wrapping_sub(ALIGNER.to_bits()) as i64
}

/// The sum of eight such values and eight whole numbers under 2^19, in the same units.
#[inline(always)]
pub(crate) fn fixed_sum<S: Simd>(values: f64x8<S>, wholes: i64x8<S>) -> i64 {
    ((values + ALIGNER).bitcast::<i64x8<S>>() - ALIGNER.to_bits() as i64 + (wholes << 40))
        .reduce_sum()
}

pub(crate) fn from_fixed(sum: i128) -> f64 {
    sum as f64 * UNIT
}

/// A sum of positive terms that are given by their logarithms, so that none can overflow.
#[derive(Clone, Default)]
pub(crate) struct PowerSum {
    /// Bin i sums the terms from about 2^(32 (`first` + i)) to 2^32 times that, in units of 2^-51
    /// of the former.
    bins: Vec<i128>,
    first: i64,
}

impl PowerSum {
    /// Adds `sign` times two to each of the finite exponents whose bit is set in `lanes`.
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, exponents: f64x8<S>, lanes: u64, sign: i64) {
        let (factors, wholes) = exp2_parts(simd, exponents);
        // A sum from 2 to 4 has the multiples of 2^-51 in its low bits.
        let mantissas = ((factors + 2.0).bitcast::<i64x8<S>>() - 2f64.to_bits() as i64).to_array();
        for (lane, whole) in wholes.to_array().into_iter().enumerate() {
            if lanes >> lane & 1 == 1 {
                *self.bin(whole >> 5) +=
                    i128::from(sign * mantissas[lane]) * i128::from(1i64 << (whole & 31));
            }
        }
    }

    pub fn absorb(&mut self, other: &PowerSum) {
        (other.first..)
            .zip(&other.bins)
            .for_each(|(index, sum)| *self.bin(index) += sum);
    }

    /// The natural logarithm of the sum.
    pub fn log(&self) -> f64 {
        let Some(top) = self.bins.iter().rposition(|&sum| sum != 0) else {
            return f64::NEG_INFINITY;
        };
        let scaled = self.bins[..=top]
            .iter()
            .fold(0.0, |lower, &sum| lower / (1u64 << 32) as f64 + sum as f64);
        scaled.ln() + (32 * (self.first + top as i64) - 51) as f64 * std::f64::consts::LN_2
    }

    #[inline(always)]
    fn bin(&mut self, index: i64) -> &mut i128 {
        if (index - self.first) as usize >= self.bins.len() {
            self.reach(index);
        }
        &mut self.bins[(index - self.first) as usize]
    }

    #[cold]
    fn reach(&mut self, index: i64) {
        if self.bins.is_empty() {
            self.first = index;
        } else if index < self.first {
            self.bins
                .splice(..0, std::iter::repeat_n(0, (self.first - index) as usize));
            self.first = index;
        }
        self.bins
            .resize(self.bins.len().max((index - self.first) as usize + 1), 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_term_leaves_no_trace() {
        let add = |sum: &mut PowerSum, exponents: &[f64], sign| {
            vectorized!(simd => sum.add(simd, load(simd, exponents, 0.0), (1 << exponents.len()) - 1, sign));
        };
        let mut sum = PowerSum::default();
        add(&mut sum, &[0.0, 1.0, -3.0, 40.5], 1);
        let before = sum.log();
        assert!((before - (3.125 + 40.5f64.exp2()).ln()).abs() < 1e-13);
        add(&mut sum, &[5000.25], 1);
        assert!((sum.log() - 5000.25 * std::f64::consts::LN_2).abs() < 1e-9);
        add(&mut sum, &[5000.25], -1);
        assert_eq!(sum.log(), before);
    }
}
