//! Special functions, tabulated where counts call them in inner loops.

use std::sync::LazyLock;

pub(crate) const TABULATED: usize = 1 << 14;

/// A function of counts. Beyond its table it is ln n - a / n - b / n^2.
pub(crate) struct CountTable {
    values: Vec<f64>,
    /// a and b.
    series: [f64; 2],
}

impl CountTable {
    #[inline(always)]
    pub fn at(&self, count: usize) -> f64 {
        self.values.get(count).copied().unwrap_or_else(|| {
            let count = count as f64;
            let [a, b] = self.series;
            count.ln() - (a + b / count) / count
        })
    }
}

/// The digamma function. It is 0 at 0, as is [`LOG`], so that an empty cell adds nothing to a sum.
pub(crate) static DIGAMMA: LazyLock<CountTable> =
    LazyLock::new(|| tabulate(statrs::function::gamma::digamma, [0.5, 1.0 / 12.0]));

/// The natural logarithm.
pub(crate) static LOG: LazyLock<CountTable> = LazyLock::new(|| tabulate(f64::ln, [0.0; 2]));

fn tabulate(function: fn(f64) -> f64, series: [f64; 2]) -> CountTable {
    let values = std::iter::once(0.0)
        .chain((1..TABULATED).map(|count| function(count as f64)))
        .collect();
    CountTable { values, series }
}

pub(crate) fn digamma(count: usize) -> f64 {
    DIGAMMA.at(count)
}

/// The standard normal distribution function.
pub(crate) fn normal_cdf(score: f64) -> f64 {
    0.5 * statrs::function::erf::erfc(-score / std::f64::consts::SQRT_2)
}

/// The inverse of [`normal_cdf`].
pub(crate) fn normal_quantile(share: f64) -> f64 {
    -std::f64::consts::SQRT_2 * statrs::function::erf::erfc_inv(2.0 * share)
}
