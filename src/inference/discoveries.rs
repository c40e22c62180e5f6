//! Control of false discoveries among many tests.

/// Benjamini and Hochberg's adjusted p-values: rejecting where these are at most q keeps the
/// expected share of false discoveries at most q. NaN stays NaN and does not count as a test.
pub fn adjust_pvalues(pvalues: &[f64]) -> Vec<f64> {
    let tests = pvalues.iter().filter(|pvalue| !pvalue.is_nan()).count();
    adjust_pvalues_among(pvalues, tests)
}

/// The same for the least p-values of so many `tests`.
pub(super) fn adjust_pvalues_among(pvalues: &[f64], tests: usize) -> Vec<f64> {
    let mut order: Vec<usize> = (0..pvalues.len())
        .filter(|&test| !pvalues[test].is_nan())
        .collect();
    order.sort_by(|&a, &b| pvalues[a].total_cmp(&pvalues[b]));

    let mut adjusted = pvalues.to_vec();
    let mut least = 1.0f64;
    for (rank, &test) in order.iter().enumerate().rev() {
        least = least.min(pvalues[test] * tests as f64 / (rank + 1) as f64);
        adjusted[test] = least;
    }
    adjusted
}
