//! Divergence along a score that should rise with the sample's share of the rows.
//!
//! Adjacent stretches of the score are pooled until that share does rise (pool adjacent violators),
//! and the stretches are then counted. So a score that falls with the share shows nothing, as a
//! held-out one does among twins.

use crate::numeric::special::digamma;

/// The rows of the sample and of the reference in a stretch.
type ClassCounts = [usize; 2];

/// The first so many of the `scores` are the sample's `own`, and the rest the reference's.
pub(super) fn divergence(scores: &[f64], own: usize) -> f64 {
    let mut order = Vec::from_iter(0..scores.len());
    order.sort_unstable_by(|&a, &b| scores[a].total_cmp(&scores[b]));

    let mut stretches: Vec<ClassCounts> = Vec::new();
    for tied in order.chunk_by(|&a, &b| scores[a] == scores[b]) {
        let ours = tied.iter().filter(|&&row| row < own).count();
        let mut next = [ours, tied.len() - ours];
        while let Some(last) = stretches.pop_if(|last| last[0] * next[1] >= next[0] * last[1]) {
            next = [last[0] + next[0], last[1] + next[1]];
        }
        stretches.push(next);
    }

    // For Poisson counts a and b, the mean of a (ψ(a) - ψ(b + 1)) is nearly that without the noise.
    let term = |&[ours, theirs]: &ClassCounts| ours as f64 * (digamma(ours) - digamma(theirs + 1));
    let sizes = digamma(own) - digamma(scores.len() - own + 1);
    stretches.iter().map(term).sum::<f64>() / own as f64 - sizes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;
    use crate::numeric::special::normal_quantile;

    #[test]
    fn only_a_shift_upward_counts() {
        let of = |shift: f64| {
            let draw = |row| normal_quantile(Random::new(3).uniform(row));
            let score = |row| draw(row) + shift * f64::from(row < 10_000);
            divergence(&Vec::from_iter((0..30_000).map(score)), 10_000)
        };
        assert!((of(1.0) - 0.5).abs() < 0.03);
        assert!(of(0.0).abs() < 0.002 && of(-1.0).abs() < 0.002);
    }
}
