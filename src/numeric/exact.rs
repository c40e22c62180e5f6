//! Sums that do not depend on the order of their terms, and from which a term can be taken back
//! without a trace.

use super::lanes::*;
use super::powers::exp2_parts;

/// Fixed point is in units of 2^-40.
const FRACTION_BITS: u32 = 40;
/// Floats near this are one unit apart. So adding it leaves a value, in units, in the low bits.
const ALIGNER: f64 = 1.5 * 4096.0;
const UNIT: f64 = 1.0 / (1u64 << FRACTION_BITS) as f64;

/// Each bin of a [`PowerSum`] spans 2^5 = 32 powers of two.
const BIN_SHIFT: u32 = 5;
const BIN_SPAN: i64 = 1 << BIN_SHIFT;
/// The bits that a term of a [`PowerSum`] keeps after the point.
const TERM_BITS: i64 = 51;

/// A value of magnitude under 2048, in units of 2^-40.
#[inline(always)]
pub(crate) fn to_fixed(value: f64) -> i64 {
    (value + ALIGNER).to_bits().wrapping_sub(ALIGNER.to_bits()) as i64
}

/// The sum of eight such values and eight whole numbers under 2^19, in the same units.
#[inline(always)]
pub(crate) fn fixed_sum<S: Simd>(values: f64x8<S>, wholes: i64x8<S>) -> i64 {
    let fixed = (values + ALIGNER).bitcast::<i64x8<S>>() - ALIGNER.to_bits() as i64;
    (fixed + (wholes << FRACTION_BITS)).reduce_sum()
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
        // Floats from 2 to 4 are 2^-51 apart, so adding 2 leaves a factor in those units.
        let mantissas = ((factors + 2.0).bitcast::<i64x8<S>>() - 2f64.to_bits() as i64).to_array();

        for (lane, whole) in wholes.to_array().into_iter().enumerate() {
            if (lanes >> lane) & 1 == 1 {
                let scale_in_bin = 1i64 << (whole & (BIN_SPAN - 1));
                let term = i128::from(sign * mantissas[lane]) * i128::from(scale_in_bin);
                *self.bin(whole >> BIN_SHIFT) += term;
            }
        }
    }

    pub fn absorb(&mut self, other: &PowerSum) {
        for (index, sum) in (other.first..).zip(&other.bins) {
            *self.bin(index) += sum;
        }
    }

    /// The natural logarithm of the sum.
    pub fn log(&self) -> f64 {
        let Some(top) = self.bins.iter().rposition(|&sum| sum != 0) else {
            return f64::NEG_INFINITY;
        };

        // Horner's rule gives the sum in the units of the top bin.
        let mut scaled = 0.0;
        for &sum in &self.bins[..=top] {
            scaled = scaled / (1u64 << BIN_SPAN) as f64 + sum as f64;
        }
        let unit_exponent = BIN_SPAN * (self.first + top as i64) - TERM_BITS;
        scaled.ln() + unit_exponent as f64 * std::f64::consts::LN_2
    }

    #[inline(always)]
    fn bin(&mut self, index: i64) -> &mut i128 {
        // An index before the first wraps around, so one comparison tests both ends.
        if (index - self.first) as usize >= self.bins.len() {
            self.grow_to(index);
        }
        &mut self.bins[(index - self.first) as usize]
    }

    #[cold]
    fn grow_to(&mut self, index: i64) {
        if self.bins.is_empty() {
            self.first = index;
        } else if index < self.first {
            let missing = (self.first - index) as usize;
            self.bins.splice(..0, std::iter::repeat_n(0, missing));
            self.first = index;
        }

        let needed = (index - self.first) as usize + 1;
        self.bins.resize(self.bins.len().max(needed), 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_term_leaves_no_trace() {
        let add = |sum: &mut PowerSum, exponents: &[f64], sign| {
            let lanes = (1 << exponents.len()) - 1;
            vectorized!(simd => sum.add(simd, load(simd, exponents, 0.0), lanes, sign));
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
