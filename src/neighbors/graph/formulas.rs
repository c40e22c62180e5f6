//! From the sum over a graph's edges to an entropy or a divergence.
//!
//! There are n rows of d columns, and m rows in a reference. An edge to a k-th neighbor has length
//! r, L is the sum of r^(d (1 - α)), and V is the volume of the unit ball. In a divergence, r is
//! the length over the distance to the k-th neighbor in the reference.

use statrs::function::gamma::ln_gamma;

use super::{Graph, LengthSum};
use crate::numeric::special::digamma;

impl Graph {
    /// The entropy of `rows` rows with this sum, or their divergence from so many reference rows.
    pub fn value(&self, sum: &LengthSum, rows: usize, reference_rows: Option<usize>) -> f64 {
        self.value_of_some(sum, rows, rows, reference_rows)
    }

    /// The same from the edges of only `summed` of the rows. Unless α is 1, that must be all.
    pub(super) fn value_of_some(
        &self,
        sum: &LengthSum,
        summed: usize,
        rows: usize,
        reference_rows: Option<usize>,
    ) -> f64 {
        let is_shannon = self.alpha == 1.0;
        let Some(reference_rows) = reference_rows else {
            return if is_shannon {
                self.shannon_entropy(sum, summed, rows)
            } else {
                self.renyi_entropy(sum, rows)
            };
        };

        // D = ln(m / (n - 1)) - mean(d ln r), or the Rényi form of that mean.
        let log_size_ratio = (reference_rows as f64 / (rows - 1) as f64).ln();
        if is_shannon {
            log_size_ratio - self.mean_log_volume(sum, summed)
        } else {
            log_size_ratio - self.renyi_log_volume_ratio(sum, rows)
        }
    }

    /// H = mean(d ln r) + ln V + ψ(n) - mean(ψ(k)).
    fn shannon_entropy(&self, sum: &LengthSum, summed: usize, rows: usize) -> f64 {
        let digammas: f64 = self.neighbors.iter().map(|&k| digamma(k)).sum();
        let mean_digamma = digammas / self.neighbors.len() as f64;
        self.mean_log_volume(sum, summed) + self.log_ball() + digamma(rows) - mean_digamma
    }

    /// H = ln(L / (γ n^α)) / (1 - α).
    fn renyi_entropy(&self, sum: &LengthSum, rows: usize) -> f64 {
        let log_rows = (rows as f64).ln();
        (self.log_total(sum) - self.log_gamma() - self.alpha * log_rows) / (1.0 - self.alpha)
    }

    /// mean(d ln r), over the edges of `summed` rows.
    fn mean_log_volume(&self, sum: &LengthSum, summed: usize) -> f64 {
        let edges = (summed * self.neighbors.len()) as f64;
        sum.sum_of_logs() * self.width as f64 / edges
    }

    /// ln(L / (n B)) / (1 - α), after Póczos and Schneider. B sums, over k, the mean of the ratio
    /// of two independent gamma variables of shape k, to the power 1 - α.
    fn renyi_log_volume_ratio(&self, sum: &LengthSum, rows: usize) -> f64 {
        let power = 1.0 - self.alpha;
        let ratio_moment = |&k: &usize| gamma_moment(k, power) * gamma_moment(k, -power);
        let expected: f64 = self.neighbors.iter().map(ratio_moment).sum();
        (self.log_total(sum) - (rows as f64).ln() - expected.ln()) / power
    }

    /// ln L.
    pub fn log_total(&self, sum: &LengthSum) -> f64 {
        sum.log_of_sum()
    }

    /// ln γ, where γ is the limit of L / n^α on the unit cube.
    pub fn log_gamma(&self) -> f64 {
        let power = 1.0 - self.alpha;
        let moments: f64 = self.neighbors.iter().map(|&k| gamma_moment(k, power)).sum();
        moments.ln() - power * self.log_ball()
    }

    /// ln V, where V = π^(d / 2) / Γ(d / 2 + 1).
    fn log_ball(&self) -> f64 {
        let half = self.width as f64 / 2.0;
        half * std::f64::consts::PI.ln() - ln_gamma(half + 1.0)
    }
}

/// Γ(k + power) / Γ(k): the mean of a gamma variable of shape `k` to a power. The mass of the ball
/// to the k-th neighbor, times n, tends to such a variable.
fn gamma_moment(k: usize, power: f64) -> f64 {
    (ln_gamma(k as f64 + power) - ln_gamma(k as f64)).exp()
}
