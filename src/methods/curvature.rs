//! Whether a test would see more in some rows than their Gaussian part.

use crate::linalg::Columns;
use crate::regression::screen::Screen;
use crate::regression::statistic::{Noise, RowDependence, neg_log_p};
use crate::regression::tuning::{ROWS_PER_WAVE, WAVE_VIEWS};
use crate::regression::{Predictor, Span};
use crate::sample::{Sample, Sides};

/// The -log p of the test's curved views of the first side, and of what a linear regression on it
/// leaves of the others. Any columns past those of the `sides` are strata of the conditions.
pub(super) fn evidence(rows: &Sample, sides: &Sides) -> f64 {
    let mut span = Span::new(rows.len());
    if rows.width() > sides.width() {
        span = span.stratified(&rows.distinct_rows(&[sides.width()]).sets);
    }
    for axis in sides.given_range() {
        span.extend(Predictor::new(&rows.columns[axis], false).functions(4));
    }

    let both = Columns::new(rows.len(), &rows.columns[..sides.given_range().start]);
    let residuals = span.orthogonalized(both);
    let predictors = Vec::from_iter(residuals.iter().map(|column| Predictor::new(column, false)));
    let (first, later) = predictors.split_at(sides.widths[0].min(predictors.len()));
    let features = |side: &[Predictor], degree: usize| {
        let degree = degree.min(span.free() / ROWS_PER_WAVE / side.len().max(1));
        let mut features = Columns::empty(rows.len());
        side.iter()
            .for_each(|column| features.append(column.functions(degree)));
        span.orthogonalized(features)
    };

    // The screen stands in for the views of a fine curve, which would cost more than the estimate.
    let fine = |curved: &[Predictor], straight: &[Predictor]| {
        let screen = Screen::new(&features(straight, 1));
        curved
            .iter()
            .map(|column| screen.of_cells(&[column]).0)
            .fold(0.0, f64::max)
    };
    let noise = Noise {
        free: span.free(),
        rows: RowDependence::Independent,
    };
    WAVE_VIEWS
        .into_iter()
        .fold(1.0, |best, (own, other, weight)| {
            let found = match (own, other) {
                (_, 1) => fine(first, later),
                (1, _) => fine(later, first),
                _ => neg_log_p(
                    &features(first, own),
                    &features(later, other),
                    noise,
                    best - weight.ln(),
                ),
            };
            f64::max(best, found + weight.ln())
        })
}
