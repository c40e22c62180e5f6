//! What some columns tell of one more, through its mean and its scale.
//!
//! For any mean m and scale s that depend on X, h(Y | X) ≤ h((Y - m) / s) + mean of log s. So a
//! lower bound on I(X;Y) needs only two regressions and the entropies of two scalars. On normal rows
//! it is the closed form.

use super::{Fit, Known};
use crate::estimate::{Flag, Method};
use crate::linalg::Columns;
use crate::regression::spread::{log_scales, rescaled};
use crate::regression::tuning::MEAN_CURVES;
use crate::regression::{Expansion, Predictor, Rule, orthonormal};
use crate::stats::gaussian::chance_log_volume;
use crate::stats::ranks::spread_scores;
use crate::stats::spacings::Spacings;

/// Hidden bends are sought among at most this many known columns.
const SEARCHED_COLUMNS: usize = 24;

pub(crate) struct Link {
    pub bound: Known,
    /// The few columns and directions that a curved mean and scale are mostly functions of.
    pub arguments: Columns<'static>,
    /// The fitted mean, if it explains more than chance would.
    pub prediction: Columns<'static>,
    /// The nats that fitting to these rows adds to any estimate from those.
    pub optimism: f64,
}

impl Link {
    /// `white` spans the `known` columns, and the `column` is of order 1, with no ties.
    pub fn new(known: &[Predictor], white: &Columns, radii: &Columns, column: &[f64]) -> Self {
        let rows = column.len();
        let rule = Rule::for_estimate(known.len(), rows, MEAN_CURVES);
        let expansion = || Expansion::new(known, white.first(usize::MAX), rule).with_sources(radii);

        let response = Columns::single(column);
        let mut means = expansion().with_lines();
        means.searched = usize::from(known.len() <= SEARCHED_COLUMNS);
        means.fit(&response, 2);
        let prediction = means.fitted(&response);
        let residuals = means.span().residual(column);

        let mut scales = expansion().with_sources(&prediction);
        scales.searched = 0;
        scales.fit(&Columns::single(spread_scores(&residuals)), 2);
        let log_scales = log_scales(&residuals, scales.basis());
        let scaled = rescaled(&residuals, &log_scales);

        let before = Spacings::new(column);
        let after = Spacings::new(&scaled);
        let parameters = means.parameters() + scales.parameters();
        let optimism =
            chance_log_volume(rows, 0..1) - chance_log_volume(rows, parameters..parameters + 1);
        let is_exact = after.deviation < 1e-6;
        let entropy = if is_exact {
            after.deviation.ln()
        } else {
            after.entropy()
        };

        let densities = after
            .log_densities(&scaled)
            .into_iter()
            .zip(before.log_densities(column));
        let local = densities
            .zip(log_scales)
            .map(|((after, before), scale)| after - scale - before);
        let mut arguments = means.arguments();
        arguments.extend(scales.arguments().iter());

        // The noise of a fit blurs sharp edges, which can cost more than it gains. No fit is then better.
        let gain = before.entropy() - entropy;
        let value = if gain > 0.0 { gain - optimism } else { 0.0 };
        Self {
            bound: Known {
                fit: Fit::new(value, Method::Chain)
                    .flagged(Flag::Saturated, is_exact || means.selection.is_full()),
                local: local.collect(),
            },
            arguments: orthonormal(arguments),
            prediction,
            optimism,
        }
    }
}
