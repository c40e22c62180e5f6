//! Kullback-Leibler divergence on a partition of the reference (Theorem 7 of the paper).

use super::cuts::Router;
use super::rules::Scheme;
use crate::numeric::special::{DIGAMMA, LOG};
use crate::runtime::parallel;
use crate::sample::Sides;

/// The share of the gain from halving the cells' sides that is still to come. It is 1/3 for smooth
/// densities and more with tails, which the outer cells never resolve.
const REMAINDER_PER_GAIN: f64 = 0.5;

pub(crate) fn divergence(sample: &[&[f64]], reference: &[&[f64]], scheme: Scheme) -> f64 {
    let value = |scheme| mean_log_ratio(sample, reference, scheme);
    match scheme.coarser(reference[0].len(), reference.len()) {
        Some((coarse, _)) => {
            let (fine, coarse) = parallel::join(true, || value(scheme), || value(coarse));
            fine + REMAINDER_PER_GAIN * (fine - coarse)
        }
        None => value(scheme),
    }
}

fn mean_log_ratio(sample: &[&[f64]], reference: &[&[f64]], scheme: Scheme) -> f64 {
    let values = log_ratios(sample, reference, scheme);
    values.iter().sum::<f64>() / values.len() as f64
}

/// For each row of the sample, the log of its cell's share of the sample over its share of the
/// reference.
pub(crate) fn log_ratios(sample: &[&[f64]], reference: &[&[f64]], scheme: Scheme) -> Vec<f64> {
    let grown = scheme.grow(reference, &Sides::scalars(reference.len()), None);
    let (cells, mut counts) = (
        Router::new(&grown.cuts).cells(sample),
        vec![0; grown.cuts.cells()],
    );
    cells.iter().for_each(|&cell| counts[cell] += 1);
    // These digammas remove the bias that small counts give the logarithm: of the sample's counts,
    // which are also the weights, and of the reference's, which are not.
    let (log, extra) = if scheme.is_corrected() {
        (&*DIGAMMA, 1)
    } else {
        (&*LOG, 0)
    };
    let log_share = |count: usize, rows: usize| log.at(count) - log.at(rows);
    let ratio = |cell: usize| {
        log_share(counts[cell], cells.len())
            - log_share(grown.fine.counts[cell] + extra, reference[0].len() + extra)
    };
    cells.iter().map(|&cell| ratio(cell)).collect()
}
