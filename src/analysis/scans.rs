//! Many mutual informations of one table: every pair of columns, or one pair at many lags.

use crate::error::{Result, ensure};
use crate::estimate::Estimate;
use crate::methods::Fit;
use crate::numeric::lanes::all_finite;
use crate::numeric::search::Sorted;
use crate::plan::{Measure, Problem, Query};
use crate::runtime::parallel;
use crate::sample::{Batch, Sample};

/// The most lags in one scan.
pub const MAX_LAGS: usize = 100_000;

impl Query {
    /// The estimate for each pair of columns of a table. Each pair uses the rows in which both have
    /// a value.
    pub fn pairwise(&self, batch: Batch) -> Result<Vec<Estimate>> {
        let (schema, table) = self.admit(batch)?;
        let problems = self.problems(&schema)?;
        problems[0].check_rows(table.len(), 0)?;
        let estimate = |(fit, problem): (Fit, &Problem)| {
            let used = table.count_complete(0..table.len(), &problem.axes);
            fit.into_estimate(used as u64, (table.len() - used) as u64)
        };
        Ok(fit_all(&problems, &table.sample())
            .into_iter()
            .zip(&problems)
            .map(estimate)
            .collect())
    }

    /// `I(source[t - lag]; target[t])` for each lag, given a third argument at t if there is one.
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
        let (schema, table) = self.admit_as(batch, &["source", "target", "given"])?;
        let problem = self.problems(&schema)?.swap_remove(0);
        // Every lag uses the same rows of the target, so that the values compare and its work is
        // shared.
        let reach = |sign: i64| {
            lags.iter()
                .map(|lag| lag.saturating_mul(sign).max(0) as usize)
                .max()
                .unwrap_or(0)
        };
        let rows = reach(1)..table.len().saturating_sub(reach(-1));
        let least = problem.row_limits().0;
        ensure!(
            rows.len() >= least,
            "the lags leave {} of the {} rows; this estimate needs at least {least}",
            rows.len(),
            table.len()
        );
        problem.check_rows(rows.len(), 0)?;
        let (whole, sources) = (table.sample(), problem.sides.widths[0]);
        Ok(parallel::run(
            problem.nanos(rows.len()) * lags.len() as f64,
            || {
                let aligned = whole.slice(rows.clone());
                let sorted = presort(&problem, &aligned, sources);
                parallel::map_steps(lags, |&lag| {
                    let mut sample = Sample {
                        presorted: sorted.iter().map(Option::as_ref).collect(),
                        ..whole.slice(rows.clone())
                    };
                    let lagged =
                        (rows.start as i64 - lag) as usize..(rows.end as i64 - lag) as usize;
                    sample.columns.splice(
                        ..sources,
                        whole.slice(lagged).columns.into_iter().take(sources),
                    );
                    let sample = sample.complete();
                    problem
                        .fit(&sample)
                        .into_estimate(sample.len() as u64, (rows.len() - sample.len()) as u64)
                })
            },
        ))
    }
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
