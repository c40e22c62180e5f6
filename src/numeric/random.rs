//! Random numbers addressed by position, so that neither threads nor batch cuts can change them.

/// SplitMix64's step: 2^64 over the golden ratio.
const GOLDEN_STEP: u64 = 0x9e37_79b9_7f4a_7c15;

/// The SplitMix64 finalizer: every input bit affects every output bit.
#[inline(always)]
pub(crate) fn mix(bits: u64) -> u64 {
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// An endless table of random numbers.
#[derive(Clone, Copy)]
pub(crate) struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(0).branch(seed)
    }

    /// An unrelated table.
    #[inline(always)]
    pub fn branch(self, name: u64) -> Self {
        Self(self.bits(name))
    }

    #[inline(always)]
    pub fn bits(self, position: u64) -> u64 {
        let offset = position.wrapping_add(1).wrapping_mul(GOLDEN_STEP);
        mix(self.0.wrapping_add(offset))
    }

    /// Uniform on the open unit interval.
    #[inline(always)]
    pub fn uniform(self, position: u64) -> f64 {
        // The middle of one of 2^52 equal intervals.
        let interval = (self.bits(position) >> 12) as i64;
        (interval as f64 + 0.5) / (1u64 << 52) as f64
    }
}

/// So many values that are uniform on the open unit interval.
#[cfg(test)]
pub(crate) fn uniform_column(rows: u64, seed: u64) -> Vec<f64> {
    let random = Random::new(seed);
    (0..rows).map(|row| random.uniform(row)).collect()
}

/// Folds one value into each row's hash. Equal values, and all missing ones, have the same effect.
pub(crate) fn absorb(keys: &mut [u64], values: &[f64]) {
    super::lanes::vectorized!(_ => for (key, value) in keys.iter_mut().zip(values) {
        // Adding 0 turns -0 into 0.
        let bits = if value.is_nan() { 1 } else { (value + 0.0).to_bits() };
        *key = mix(key.wrapping_add(GOLDEN_STEP) ^ bits);
    });
}
