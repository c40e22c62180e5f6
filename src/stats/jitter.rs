//! Breaking ties by noise that adds no information.

use crate::numeric::lanes::vectorized;
use crate::numeric::random::Random;

/// Moves each value by uniform noise of the row's `width`. The row's key decides its noise.
#[inline]
pub(crate) fn jitter(
    values: &mut [f64],
    width: impl Fn(usize) -> f64,
    keys: &[u64],
    random: Random,
) {
    vectorized!(_ => for (row, (value, &key)) in values.iter_mut().zip(keys).enumerate() {
        let noise = width(row) * (random.uniform(key) - 0.5);
        *value = (*value + noise).clamp(f64::MIN, f64::MAX);
    });
}
