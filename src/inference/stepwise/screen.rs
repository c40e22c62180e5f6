//! A rough score for every candidate at once, to choose the few that are scored exactly.

use nalgebra::DMatrix;

use super::model::StepwiseModel;
use crate::inference::growth::highest;
use crate::inference::statistic::chi_squared_surprise;
use crate::inference::tuning::STEP_SHORTLIST;
use crate::prepare::least_squares::{ColumnList, NEGLIGIBLE, cross, scatter, select};
use crate::runtime::parallel;

/// The functions in one task. With their shifted views they stay in the cache.
const TASK_FUNCTIONS: usize = 120;

/// What a model leaves of each function of each candidate. It follows the model as terms are added.
#[derive(Default)]
pub(super) struct Screen {
    /// The sum of squares of each one's residual.
    unexplained: Vec<f64>,
    /// The model's rows, and how many of its columns are allowed for.
    rows: usize,
    columns: usize,
}

/// For each function of each candidate, the χ² of adding it alone.
pub(super) struct Gains {
    gains: Vec<f64>,
    responses: usize,
}

impl Screen {
    /// The gains for some orthonormal residuals.
    pub fn gains(&mut self, model: &StepwiseModel, residuals: &ColumnList) -> Gains {
        let pool = model.pool;
        let functions = pool
            .candidates
            .iter()
            .flat_map(|candidate| &candidate.functions);
        let functions: Vec<&[f64]> = functions.copied().collect();
        let tasks = || functions.chunks(TASK_FUNCTIONS);

        if self.rows != model.rows.len() {
            let means = model.means();
            let squares = |function: &&[f64]| match model.rows.len() == pool.rows {
                true => means.squares_within(function),
                false => means.squares_within(&select(&[function], &model.rows)[0]),
            };
            let parts = parallel::map_if(pool.is_parallel, tasks(), |functions| {
                functions.iter().map(squares).collect::<Vec<_>>()
            });
            self.unexplained = parts.concat();
            self.rows = model.rows.len();
            self.columns = 0;
        }

        // One pass serves both the model's new columns and the residuals.
        let added = &model.span.columns()[self.columns..];
        let probes = [added, residuals].map(|columns| scatter(columns, &model.rows, pool.rows));
        let probes = probes.concat();
        let overlaps = parallel::map_if(pool.is_parallel, tasks(), |functions| {
            cross(functions, &probes)
        });
        self.columns += added.len();

        let overlaps = overlaps.iter().flat_map(DMatrix::row_iter);
        let mut gains = Vec::with_capacity(functions.len());
        for (unexplained, overlap) in self.unexplained.iter_mut().zip(overlaps) {
            *unexplained -= overlap.columns(0, added.len()).norm_squared();
            let explained = overlap.columns(added.len(), residuals.len()).norm_squared();
            let is_new = *unexplained > NEGLIGIBLE * self.rows as f64;
            let share = if is_new {
                explained / *unexplained
            } else {
                0.0
            };
            gains.push(share * model.span.free() as f64);
        }
        Gains {
            gains,
            responses: residuals.len(),
        }
    }
}

impl Gains {
    /// The candidates whose functions up to a degree gain the most, as if those were orthogonal,
    /// and have at least some surprise.
    pub fn best(&self, model: &StepwiseModel, degree: usize, least: f64) -> Vec<usize> {
        let mut scored = Vec::new();
        let mut start = 0;
        for (place, candidate) in model.pool.candidates.iter().enumerate() {
            let gains = &self.gains[start..][..candidate.up_to(degree).len()];
            start += candidate.functions.len();

            let gain: f64 = gains.iter().sum();
            let surprise = chi_squared_surprise(gain, (gains.len() * self.responses) as f64);
            if gain > 0.0 && surprise >= least {
                // Rounding must not decide between copies.
                scored.push((f64::from(surprise as f32), place));
            }
        }
        highest(scored, STEP_SHORTLIST)
    }
}
