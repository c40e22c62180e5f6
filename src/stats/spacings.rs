//! One column's entropy, from the spacings of its sorted values (Vasicek, 1976).
//!
//! The values are cut into blocks, which shorten toward the ends. A block of m gaps that spans a
//! length w has a log density of ψ(m) - log(n w). The same sum over normal quantiles is taken away,
//! so that the blocks' own bias cancels. What is left is the negentropy: how far the entropy is
//! below that of a normal column of the same variance.

use super::moments::moments;
use super::{SIGNIFICANT, shrink};
use crate::numeric::search::Sorted;
use crate::numeric::sort::sorted;
use crate::numeric::special::{digamma, normal_quantile};

/// A density that is constant within each block, or normal if chance explains the difference.
pub(crate) struct Spacings {
    mean: f64,
    pub deviation: f64,
    /// 0 for values that chance could have drawn from a normal distribution.
    pub negentropy: f64,
    /// Each block's greatest value, and its log density.
    ends: Vec<f64>,
    log_densities: Vec<f64>,
}

impl Spacings {
    /// For values of order 1 or less, with no ties.
    pub fn new(values: &[f64]) -> Self {
        let rows = values.len();
        let ascending = sorted(values);
        let (mean, deviation) = moments(values);
        // What is left of a value of order 1 past this is rounding error.
        let deviation = deviation.max(1e-7);
        // Blom's approximation to the mean of a normal order statistic.
        let quantile = |rank: usize| normal_quantile((rank as f64 + 0.625) / (rows as f64 + 0.25));

        let mut sum = 0.0;
        let mut ends = Vec::new();
        let mut log_densities = Vec::new();
        let mut start = 0;
        while start + 1 < rows {
            // A third of the way to the nearer end, where the density changes fastest.
            let gaps = (start.min(rows - 1 - start) / 3).clamp(1, rows.isqrt());
            let normal_span = deviation * (quantile(start + gaps) - quantile(start));
            let span = (ascending[start + gaps] - ascending[start]).max(1e-9 * normal_span);

            sum += gaps as f64 * (digamma(gaps) - (gaps as f64 * span / normal_span).ln());
            log_densities.push(digamma(gaps) - (rows as f64 * span).ln());
            start += gaps;
            ends.push(ascending[start]);
        }

        // By chance twice the sum is a centered χ², with a degree of freedom for each block.
        let noise = (0.5 * ends.len() as f64).sqrt();
        Self {
            negentropy: shrink(sum.max(0.0), SIGNIFICANT * noise, 4) / (rows - 1) as f64,
            mean,
            deviation,
            ends,
            log_densities,
        }
    }

    /// The entropy, less that of a standard normal value.
    pub fn entropy(&self) -> f64 {
        self.deviation.ln() - self.negentropy
    }

    /// The log density at each of the values, up to one constant for all.
    pub fn log_densities(&self, values: &[f64]) -> Vec<f64> {
        if self.negentropy == 0.0 {
            let normal = |value: &f64| -0.5 * ((value - self.mean) / self.deviation).powi(2);
            return values.iter().map(normal).collect();
        }
        Sorted::new(&self.ends).map_places(values, |block| self.log_densities[block])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::uniform_column;

    fn draw(quantile: fn(f64) -> f64) -> Vec<f64> {
        uniform_column(20_000, 1)
            .into_iter()
            .map(quantile)
            .collect()
    }

    #[test]
    fn negentropies_match_closed_forms() {
        let of = |quantile| Spacings::new(&draw(quantile)).negentropy;
        assert_eq!(of(normal_quantile), 0.0);
        assert!((of(|share| share) - 0.1765).abs() < 0.01);
        assert!((of(f64::ln) - 0.4189).abs() < 0.02);
    }

    #[test]
    fn an_exponential_density_is_found() {
        let values = draw(f64::ln);
        let found = Spacings::new(&values).log_densities(&values);
        let errors = found
            .iter()
            .zip(&values)
            .map(|(found, value)| (found - value).abs());
        assert!(errors.sum::<f64>() < 0.1 * 20_000.0);
    }
}
