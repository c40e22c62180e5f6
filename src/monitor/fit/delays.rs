//! Finding the channels that others seem to follow some rows later.

use super::reference::Reference;
use crate::linalg::Columns;
use crate::monitor::series::{mean, standard_deviation};
use crate::monitor::tuning::{DELAY_ROWS, FOLDS, LONGEST_DELAY};
use crate::runtime::{checkpoint, parallel};

/// A channel that may predict another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ChannelPair {
    pub source: usize,
    pub target: usize,
    pub delay: usize,
}

/// For each target, the source and delay whose steps correlate best with its own. Steps peak at
/// the true delay, where slow levels correlate at any.
///
/// The steps of the distance from the mean give a second lead, for links such as y = x².
pub(super) fn leads(reference: &Reference, channels: &[usize]) -> Vec<ChannelPair> {
    let rows = reference.rows().min(DELAY_ROWS);
    let longest = LONGEST_DELAY.min(rows / FOLDS);
    let shapes: [fn(f64) -> f64; 2] = [|level| level, f64::abs];

    let leads = parallel::map(shapes, |shape| {
        let series = channels
            .iter()
            .map(|&channel| steps(reference, channel, rows, shape));
        let steps = Columns::new(rows - 1, series);

        let mut best: Vec<(f64, Option<ChannelPair>)> = vec![(0.0, None); channels.len()];
        for delay in 0..=longest {
            checkpoint();
            let shared = rows - 1 - delay;
            let products = steps.cross_rows(0..shared, &steps, delay);
            for (target, products) in products.col_iter().enumerate() {
                for (source, product) in products.iter().enumerate() {
                    if source != target && product.abs() > best[target].0 {
                        let pair = ChannelPair {
                            source: channels[source],
                            target: channels[target],
                            delay,
                        };
                        best[target] = (product.abs(), Some(pair));
                    }
                }
            }
        }
        best.into_iter()
            .filter_map(|(_, pair)| pair.filter(|pair| pair.delay > 0))
    });
    leads.into_iter().flatten().collect()
}

/// The standardized differences of a function of the first levels, and 0 where one is missing.
fn steps(reference: &Reference, channel: usize, rows: usize, shape: fn(f64) -> f64) -> Vec<f64> {
    let series: Vec<f64> = reference.series(channel).take(rows).map(shape).collect();
    let steps: Vec<f64> = series.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let center = mean(steps.iter().copied());
    let spread = standard_deviation(&steps);
    let standard = steps.iter().map(|step| (step - center) / spread);
    standard
        .map(|step| if step.is_finite() { step } else { 0.0 })
        .collect()
}
