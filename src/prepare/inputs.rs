//! The columns of one side as the inputs of a regression.

use super::tuning::LEAST_STRATUM_ROWS;
use crate::linalg::Columns;
use crate::numeric::lanes::extent;
use crate::numeric::random::Random;
use crate::regression::Predictor;
use crate::regression::tuning::{MOST_INDICATORS, ROWS_PER_FUNCTION};
use crate::sample::Sample;
use crate::stats::jitter;

/// The `smooth` columns of some scaled rows, and then indicators of the commonest levels of the
/// `unordered` ones. Any `noise` spreads each indicator over the step between its two values.
pub(crate) fn inputs(
    rows: &Sample,
    smooth: &[usize],
    unordered: &[usize],
    noise: Option<Random>,
) -> Columns<'static> {
    let mut columns = Columns::new(rows.len(), smooth.iter().map(|&axis| &rows.columns[axis]));
    let most = MOST_INDICATORS.min(rows.len() / ROWS_PER_FUNCTION) / unordered.len().max(1);

    for &axis in unordered {
        let mut indicators = Predictor::new(&rows.columns[axis], true).functions(most.max(1));
        for (level, indicator) in (0..).zip(indicators.iter_mut()) {
            // At unit variance, a level of m rows in n has a height of about √(n / m).
            let (low, high) = extent(indicator);
            if high * high * LEAST_STRATUM_ROWS as f64 > rows.len() as f64 {
                break;
            }
            if let Some(noise) = noise {
                jitter(
                    indicator,
                    |_| high - low,
                    &rows.numbers,
                    noise.branch(axis as u64).branch(level),
                );
            }
            columns.extend([indicator]);
        }
    }
    columns
}
