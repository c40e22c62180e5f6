//! Many mutual informations of one table: every pair of columns, or one pair at many lags.

use crate::error::{Result, ensure};
use crate::estimate::Estimate;
use crate::methods::Fit;
use crate::numeric::lanes::all_finite;
use crate::numeric::search::Sorted;
use crate::plan::{Measure, Problem, Query};
use crate::runtime::parallel;
use crate::sample::{Batch, Sample, Schema, Segments, Sides, Table};

/// The most lags in one scan.
pub const MAX_LAGS: usize = 100_000;

impl Query {
    /// The estimate for each pair of columns of a table, given a second argument if there is one.
    /// Each pair uses the rows in which both columns, and the conditions, have a value.
    pub fn pairwise(&self, batch: Batch) -> Result<Vec<Estimate>> {
        batch.segments()?;
        let (problems, table) = self.pairs(batch)?;
        let estimate = |(fit, problem): (Fit, &Problem)| {
            let used = table.count_complete(0..table.len(), &problem.axes);
            fit.into_estimate(used as u64, (table.len() - used) as u64)
        };
        let fits = fit_all(&problems, &table.sample());
        Ok(fits.into_iter().zip(&problems).map(estimate).collect())
    }

    /// A problem for each pair of columns of a batch's table, and the rows that they read.
    pub(crate) fn pairs(&self, batch: Batch) -> Result<(Vec<Problem>, Table)> {
        ensure!(
            self.measure == Measure::Pairwise {},
            "every pair of columns needs the pairwise measure"
        );
        let (problems, table) = if batch.arguments.len() == 2 {
            self.conditional_pairs(batch)?
        } else {
            let (schema, table) = self.admit(batch)?;
            (self.problems(&schema)?, table)
        };
        problems[0].check_rows(table.len(), 0)?;
        Ok((problems, table))
    }

    fn conditional_pairs(&self, batch: Batch) -> Result<(Vec<Problem>, Table)> {
        let mut schema = Schema::of(&batch);
        let width = schema.widths()[0];
        let given = schema.widths()[1];
        self.validate()?;
        self.measure.check_widths(&[width])?;

        let each = Query {
            measure: Measure::MutualInformation { alpha: 1.0 },
            ..self.clone()
        };
        each.measure.check_widths(&[1, 1, given])?;
        if let Some(estimator) = &self.estimator {
            each.measure
                .check_estimator(estimator, Some(&[1, 1, given]))?;
        }

        let columns = schema.admit(batch.arguments, &["data", "given"], self.missing)?;
        let labels = schema.labels();
        let mut problems = Vec::new();
        for first in 0..width {
            for second in first + 1..width {
                let axes = [first, second].into_iter().chain(width..width + given);
                let sides = Sides {
                    widths: vec![1, 1],
                    given,
                };
                problems.push(Problem::new(&each, axes.collect(), sides, &labels)?);
            }
        }
        Ok((problems, Table::new(columns, 0)))
    }

    /// `I(source[t - lag]; target[t])` for each lag, given a third argument at t if there is one.
    ///
    /// Every lag uses the same rows of the target, so that the values compare and its work is
    /// shared. Those are the rows from which no lag leaves the table or the row's group.
    pub fn lag_scan(&self, batch: Batch, lags: &[i64]) -> Result<Vec<Estimate>> {
        ensure!(
            (1..=MAX_LAGS).contains(&lags.len()),
            "there are {} lags; there must be from 1 to {MAX_LAGS}",
            lags.len()
        );
        ensure!(
            matches!(self.measure, Measure::MutualInformation { .. }),
            "a lag scan is of mutual information"
        );
        let segments = batch.segments()?;
        let (schema, table) = self.admit_as(batch, &["source", "target", "given"])?;
        let problem = self.problems(&schema)?.swap_remove(0);

        let rows = rows_within_reach(table.len(), lags, &segments);
        let least = problem.row_limits().0;
        ensure!(
            rows.len() >= least,
            "the lags leave {} of the {} rows{}; this estimate needs at least {least}",
            rows.len(),
            table.len(),
            if segments.count() > 1 {
                " within their groups"
            } else {
                ""
            }
        );
        problem.check_rows(rows.len(), 0)?;

        let whole = table.sample();
        let sources = problem.sides.widths[0];
        let nanos = problem.nanos(rows.len()) * lags.len() as f64;
        Ok(parallel::run(nanos, || {
            let aligned = whole.select(&rows);
            let sorted = presort(&problem, &aligned, sources);
            parallel::map_steps(lags, |&lag| {
                let mut sample = aligned.slice(0..rows.len());
                sample.presorted = sorted.iter().map(Option::as_ref).collect();
                for (lagged, source) in sample.columns[..sources].iter_mut().zip(&whole.columns) {
                    *lagged = rows
                        .iter()
                        .map(|&row| source[(row as i64 - lag) as usize])
                        .collect();
                }

                let sample = sample.complete();
                let dropped = rows.len() - sample.len();
                problem
                    .fit(&sample)
                    .into_estimate(sample.len() as u64, dropped as u64)
            })
        }))
    }
}

/// Those of so many rows from which every lag stays in the same segment.
fn rows_within_reach(rows: usize, lags: &[i64], segments: &Segments) -> Vec<usize> {
    let reach = |sign: i64| {
        let reaches = lags
            .iter()
            .map(|lag| lag.saturating_mul(sign).max(0) as usize);
        reaches.max().unwrap_or(0)
    };
    let back = reach(1);
    let ahead = reach(-1);
    let is_confined =
        |&row: &usize| segments.of((row - back) as u64) == segments.of((row + ahead) as u64);
    (back..rows.saturating_sub(ahead))
        .filter(is_confined)
        .collect()
}

/// Fits problems that share a table, sorting each column only once.
fn fit_all(problems: &[Problem], table: &Sample) -> Vec<Fit> {
    parallel::run(
        problems[0].nanos(table.len()) * problems.len() as f64,
        || {
            let sorted = presort(&problems[0], table, 0);
            let table = Sample {
                presorted: sorted.iter().map(Option::as_ref).collect(),
                ..table.slice(0..table.len())
            };
            parallel::map_steps(problems, |problem| {
                problem.fit(&table.project(&problem.axes).complete())
            })
        },
    )
}

/// The complete columns from `first` on in ascending order, if the problem is likely to want them so.
fn presort(problem: &Problem, sample: &Sample, first: usize) -> Vec<Option<Sorted>> {
    let sorts = problem.sorts_columns(sample.len());
    parallel::map(0..sample.width(), |axis| {
        (sorts && axis >= first && all_finite(&sample.columns[axis]))
            .then(|| sample.sorted(axis).into_owned())
    })
}
