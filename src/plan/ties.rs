//! Repeated values.

use crate::numeric::select::sorted;

/// Whether more than about one value in a hundred repeats, judged from short runs all along the column.
pub(crate) fn has_ties(values: &[f64]) -> bool {
    const RUN: usize = 4;
    const RUNS: usize = 64;
    let runs = values.chunks(RUN).step_by(values.len().div_ceil(RUN * RUNS).max(1));
    let probes = sorted(&runs.flatten().copied().collect::<Vec<_>>());
    100 * probes.windows(2).filter(|pair| pair[0] == pair[1]).count() > probes.len()
}
