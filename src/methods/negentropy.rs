//! How far one column's entropy is below that of a normal one of the same variance.
//!
//! The sorted values are cut into blocks, which shorten toward the ends. A block of m gaps that
//! spans a length w has a log density of ψ(m) - log(n w). The same sum over normal quantiles is
//! taken away, so that the blocks' own bias cancels.

use super::fit::shrink;
use crate::numeric::sort::sorted;
use crate::numeric::special::{digamma, normal_quantile};
use crate::plan::tuning::SIGNIFICANT;
use crate::prepare::scale::moments;

/// It is 0 for values that chance could have drawn from a normal distribution.
pub(super) fn negentropy(values: &[f64]) -> f64 {
    let rows = values.len();
    let ascending = sorted(values);
    let deviation = moments(values).1.max(f64::MIN_POSITIVE);
    let quantile = |rank: usize| normal_quantile((rank as f64 + 0.625) / (rows as f64 + 0.25));

    let mut sum = 0.0;
    let mut blocks = 0.0f64;
    let mut start = 0;
    while start + 1 < rows {
        let to_end = start.min(rows - 1 - start);
        let gaps = (to_end / 3).clamp(1, rows.isqrt());
        let span = (ascending[start + gaps] - ascending[start]) / deviation;
        let normal_span = quantile(start + gaps) - quantile(start);
        let chance = digamma(gaps) - (gaps as f64).ln();

        sum += gaps as f64 * (chance - (span / normal_span).max(1e-9).ln());
        blocks += 1.0;
        start += gaps;
    }

    // By chance twice the sum is a centered χ², with a degree of freedom for each block.
    let noise = (0.5 * blocks).sqrt();
    shrink(sum.max(0.0), SIGNIFICANT * noise, 4) / (rows - 1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;

    #[test]
    fn matches_closed_forms() {
        let of = |quantile: fn(f64) -> f64| {
            let draw = |row| quantile(Random::new(1).uniform(row));
            negentropy(&Vec::from_iter((0..20_000).map(draw)))
        };
        assert_eq!(of(normal_quantile), 0.0);
        assert!((of(|share| share) - 0.1765).abs() < 0.01);
        assert!((of(f64::ln) - 0.4189).abs() < 0.02);
    }
}
