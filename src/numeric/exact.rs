//! Sums that do not depend on the order of their terms, and from which a term can be taken back without a trace.

/// Adding this leaves a value's multiples of 2^-40 in the low bits of the sum.
const ALIGNER: f64 = 1.5 * 4096.0;
const UNIT: f64 = 1.0 / (1u64 << 40) as f64;

/// A value of magnitude under 2048, in units of 2^-40.
#[inline(always)]
pub(crate) fn to_fixed(value: f64) -> i64 {
    (value + ALIGNER).to_bits().wrapping_sub(ALIGNER.to_bits()) as i64
}

pub(crate) fn from_fixed(sum: i128) -> f64 {
    sum as f64 * UNIT
}

/// A sum of positive terms that are given by their logarithms, so that none can overflow.
#[derive(Clone, Default)]
pub(crate) struct PowerSum {
    /// Bin i sums the terms from 2^(32 (`first` + i)) to 2^32 times that, in units of 2^-52 of the former.
    bins: Vec<i128>,
    first: i64,
}

impl PowerSum {
    /// Adds `sign` times 2^`exponent`, which must be finite.
    #[inline]
    pub fn add(&mut self, exponent: f64, sign: i64) {
        let whole = exponent as i64 - i64::from(exponent < 0.0);
        let mantissa = ((exponent - whole as f64).exp2() * (1u64 << 52) as f64) as i64;
        *self.bin(whole >> 5) += i128::from(sign * mantissa) << (whole & 31);
    }

    pub fn absorb(&mut self, other: &PowerSum) {
        (other.first..).zip(&other.bins).for_each(|(index, sum)| *self.bin(index) += sum);
    }

    /// The natural logarithm of the sum.
    pub fn log(&self) -> f64 {
        let Some(top) = self.bins.iter().rposition(|&sum| sum != 0) else { return f64::NEG_INFINITY };
        let scaled = self.bins[..=top].iter().fold(0.0, |lower, &sum| lower / (1u64 << 32) as f64 + sum as f64);
        scaled.ln() + (32 * (self.first + top as i64) - 52) as f64 * std::f64::consts::LN_2
    }

    #[inline]
    fn bin(&mut self, index: i64) -> &mut i128 {
        if self.bins.is_empty() {
            self.first = index;
        } else if index < self.first {
            self.bins.splice(..0, std::iter::repeat_n(0, (self.first - index) as usize));
            self.first = index;
        }
        let place = (index - self.first) as usize;
        if place >= self.bins.len() {
            self.bins.resize(place + 1, 0);
        }
        &mut self.bins[place]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_term_leaves_no_trace() {
        let mut sum = PowerSum::default();
        [0.0, 1.0, -3.0, 40.5].into_iter().for_each(|exponent| sum.add(exponent, 1));
        let before = sum.log();
        assert!((before - (3.125 + 40.5f64.exp2()).ln()).abs() < 1e-13);
        sum.add(5000.25, 1);
        assert!((sum.log() - 5000.25 * std::f64::consts::LN_2).abs() < 1e-9);
        sum.add(5000.25, -1);
        assert_eq!(sum.log(), before);
    }
}
