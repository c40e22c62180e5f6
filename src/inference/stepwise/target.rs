//! What a search explains, and the entropy that a regression leaves in it.

use crate::inference::tuning::LEAST_ROWS;
use crate::linalg::Columns;
use crate::numeric::lanes::extent;
use crate::numeric::random::Random;
use crate::prepare::{Profiled, Untied};
use crate::regression::spread::{log_scales, rescaled};
use crate::regression::{Predictor, orthonormal};
use crate::sample::Sample;
use crate::stats::isotonic::isotonic;
use crate::stats::moments::mean;
use crate::stats::ranks::normal_scores;
use crate::stats::spacings::Spacings;

/// One column, with as many rows as the predictors.
pub(in crate::inference) struct Target {
    /// The rows that may be used, ascending.
    pub(super) rows: Vec<usize>,
    /// Its standardized values, or the indicators of its classes.
    pub(super) response: Columns<'static>,
    /// For numbers, what each value needs added to spread its ties over their step.
    jitter: Option<Columns<'static>>,
}

impl Target {
    /// `None` if it is constant, or has too few values. Numbers of at most `class_levels` levels
    /// are taken for classes.
    pub fn new(values: &[f64], is_label: bool, class_levels: usize) -> Option<Self> {
        let present = Sample::numbered(vec![values.into()]).complete();
        let rows = Vec::from_iter(present.numbers.iter().map(|&row| row as usize));
        let profiled = (rows.len() >= LEAST_ROWS).then(|| Profiled::new(present, &[is_label]))?;
        let levels = Some(profiled.level_count(0)).filter(|&levels| levels > 1)?;

        let column = Predictor::new(
            &profiled.sample.columns[0],
            is_label || levels <= class_levels,
        );
        Some(match column.is_label() {
            true => Self {
                response: column.linear().scatter(&rows, values.len()),
                jitter: None,
                rows,
            },
            false => Self::of_numbers(column.values(), rows, values.len()),
        })
    }

    fn of_numbers(values: &[f64], rows: Vec<usize>, len: usize) -> Self {
        let profiled = Profiled::new(Sample::numbered(vec![values.into()]), &[false]);
        let untied = Untied::new(&profiled, 0, Random::new(0));
        let pairs = untied
            .values
            .iter()
            .zip(untied.tied.as_deref().unwrap_or(values));
        let jitter = Columns::single(Vec::from_iter(pairs.map(|(untied, tied)| untied - tied)));
        Self {
            jitter: Some(jitter.scatter(&rows, len)),
            response: Columns::single(values).scatter(&rows, len),
            rows,
        }
    }

    pub(super) fn is_numbers(&self) -> bool {
        self.jitter.is_some()
    }

    /// The normal scores of a target of numbers, which hold the same information.
    pub fn scores(&self) -> Self {
        let scores = normal_scores(self.response.select(&self.rows).column(0));
        Self::of_numbers(&scores, self.rows.clone(), self.response.rows())
    }

    /// The entropy, up to a constant, of the `residuals` on some rows. That of numbers is
    /// h(e / s) + mean log s, for a scale s that is fitted to some `spreads`.
    pub(super) fn entropy(&self, rows: &[usize], residuals: &Columns, spreads: Columns) -> f64 {
        let Some(jitter) = &self.jitter else {
            return log_loss(&self.response.select(rows), residuals);
        };
        let pairs = residuals.column(0).iter().zip(rows);
        let untied = Vec::from_iter(pairs.map(|(residual, &row)| residual + jitter.column(0)[row]));
        let scaled = rescaled(&untied, &log_scales(&untied, &orthonormal(spreads)));

        // A residual is known to a millionth of the deviation, which keeps an exact link finite.
        Spacings::new(&scaled).entropy().max(1e-6f64.ln())
    }
}

/// The mean log loss of classes, from the indicators of all but the last and their residuals.
///
/// A linear fit is no probability, so each class's is first calibrated by a rising curve.
fn log_loss(indicators: &Columns, residuals: &Columns) -> f64 {
    let rows = indicators.rows();
    let mut own = vec![0.0; rows];
    let mut totals = vec![0.0; rows];
    let mut calibrate = |fit: &[f64], outcomes: &[f64]| {
        let (steps, chances) = isotonic(fit, outcomes);
        for (row, step) in steps.into_iter().enumerate() {
            own[row] += chances[step as usize].mean * outcomes[row];
            totals[row] += chances[step as usize].mean;
        }
    };

    let mut last_fit = vec![0.0; rows];
    let mut last_outcomes = vec![1.0; rows];
    for (indicator, residual) in indicators.iter().zip(residuals.iter()) {
        let (low, high) = extent(indicator);
        let height = (high - low).max(1.0);
        // The 1 keeps a fit of nothing from being ranked by its rounding error.
        let fit = Vec::from_iter(
            indicator
                .iter()
                .zip(residual)
                .map(|(a, b)| 1.0 + (a - b) / height),
        );
        let outcomes = Vec::from_iter(indicator.iter().map(|&value| f64::from(value > 0.0)));
        calibrate(&fit, &outcomes);
        for row in 0..rows {
            last_fit[row] -= fit[row];
            last_outcomes[row] -= outcomes[row];
        }
    }
    calibrate(&last_fit, &last_outcomes);

    mean(&Vec::from_iter(
        own.iter()
            .zip(totals)
            .map(|(own, total)| (total / own).ln()),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::uniform_column;

    #[test]
    fn a_scale_that_is_known_lowers_the_entropy_by_its_information() {
        let widths = Vec::from_iter((0..20_000).map(|row| f64::from(1 + row % 2 * 3)));
        let noise = uniform_column(20_000, 1).into_iter().zip(&widths);
        let values = Vec::from_iter(noise.map(|(share, width)| width * (share - 0.5)));
        let target = Target::new(&values, false, 2).unwrap();
        let entropy = |spreads| target.entropy(&target.rows, &target.response, spreads);

        // The density is 5/8 within ±1/2 and 1/8 beyond, and its mean log width is log 2.
        let truth = 0.625 * 1.6f64.ln() + 0.375 * 8f64.ln() - 2f64.ln();
        assert!(
            (entropy(Columns::empty(20_000)) - entropy(Columns::single(widths)) - truth).abs()
                < 0.03
        );
    }
}
