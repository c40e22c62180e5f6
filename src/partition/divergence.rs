//! Kullback-Leibler divergence on a partition of the reference (Theorem 7 of the paper).

use super::cuts::Router;
use super::rules::Scheme;
use crate::numeric::special::{DIGAMMA, LOG};
use crate::runtime::parallel;
use crate::sample::Sides;

/// The share of the gain from halving the cells' sides that is still to come. It is 1/3 for smooth
/// densities and more with tails, which the outer cells never resolve.
const REMAINDER_PER_GAIN: f64 = 0.5;

/// The mean of [`log_ratios`]. A corrected scheme extrapolates it from a coarser partition.
pub(crate) fn divergence(sample: &[&[f64]], reference: &[&[f64]], scheme: Scheme) -> f64 {
    let value = |scheme| mean_log_ratio(sample, reference, scheme);
    let Some((coarser, _)) = scheme.coarser(reference[0].len(), reference.len()) else {
        return value(scheme);
    };

    let (fine, coarse) = parallel::join(true, || value(scheme), || value(coarser));
    fine + REMAINDER_PER_GAIN * (fine - coarse)
}

fn mean_log_ratio(sample: &[&[f64]], reference: &[&[f64]], scheme: Scheme) -> f64 {
    let values = log_ratios(sample, reference, scheme);
    values.iter().sum::<f64>() / values.len() as f64
}

/// For each sample row, the log of its cell's share of the sample over that of the reference.
pub(crate) fn log_ratios(sample: &[&[f64]], reference: &[&[f64]], scheme: Scheme) -> Vec<f64> {
    let grown = scheme.grow(reference, &Sides::scalars(reference.len()), None);
    let reference_counts = &grown.fine.counts;

    let cells = Router::new(&grown.cuts).cells(sample);
    let mut counts = vec![0; grown.cuts.cells()];
    for &cell in &cells {
        counts[cell] += 1;
    }

    // Small counts bias a logarithm. The corrected form takes ψ(count) for the sample, whose counts
    // are also the weights, and ψ(count + 1) for the reference, whose counts are not.
    let log = if scheme.is_corrected() {
        &*DIGAMMA
    } else {
        &*LOG
    };
    let extra = usize::from(scheme.is_corrected());
    let log_share = |count: usize, rows: usize| log.at(count) - log.at(rows);

    let log_ratio = |&cell: &usize| {
        let of_sample = log_share(counts[cell], cells.len());
        let of_reference = log_share(reference_counts[cell] + extra, reference[0].len() + extra);
        of_sample - of_reference
    };
    cells.iter().map(log_ratio).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_in_one_of_four_equal_cells_diverges_by_ln_4() {
        let reference: Vec<f64> = (0..400).map(f64::from).collect();
        let scheme = Scheme::Tree {
            min_cell: 100,
            corrected: false,
        };
        let value = divergence(&[&reference[110..150]], &[&reference], scheme);
        assert!((value - 4f64.ln()).abs() < 1e-12);
    }
}
