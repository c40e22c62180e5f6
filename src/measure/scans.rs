//! Many mutual informations of one table: every pair of columns, or one pair at many lags.

use super::{Fit, Measure, Query, Task, Tracking};
use crate::error::{Result, ensure};
use crate::estimate::Estimate;
use crate::numeric::lanes::all_finite;
use crate::numeric::search::Sorted;
use crate::runtime::parallel;
use crate::sample::{Batch, Sample};

/// The most lags in one scan.
pub const MAX_LAGS: usize = 100_000;

impl Query {
    /// The estimate for each pair of columns of a table. Each pair uses the rows in which both have
    /// a value.
    pub fn pairwise(&self, batch: Batch) -> Result<Vec<Estimate>> {
        let (schema, table) = self.admit(batch)?;
        let tasks = self.tasks(&schema)?;
        tasks[0].check_rows(table.len(), 0)?;
        let estimate = |(fit, task): (Fit, &Task)| {
            let used = table.count_complete(0..table.len(), &task.axes);
            fit.into_estimate(used as u64, (table.len() - used) as u64)
        };
        Ok(fit_all(&tasks, &table.sample())
            .into_iter()
            .zip(&tasks)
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
        let task = self.tasks(&schema)?.swap_remove(0);
        // Every lag uses the same rows of the target, so that the values compare and its work is
        // shared.
        let reach = |sign: i64| {
            lags.iter()
                .map(|lag| lag.saturating_mul(sign).max(0) as usize)
                .max()
                .unwrap_or(0)
        };
        let rows = reach(1)..table.len().saturating_sub(reach(-1));
        let least = task.row_limits().0;
        ensure!(
            rows.len() >= least,
            "the lags leave {} of the {} rows; this estimate needs at least {least}",
            rows.len(),
            table.len()
        );
        task.check_rows(rows.len(), 0)?;
        let (whole, sources) = (table.sample(), task.groups.widths[0]);
        Ok(parallel::run(
            task.nanos(rows.len()) * lags.len() as f64,
            || {
                let aligned = whole.slice(rows.clone());
                let sorted = presort(&task, &aligned, sources);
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
                    task.fit(&sample)
                        .into_estimate(sample.len() as u64, (rows.len() - sample.len()) as u64)
                })
            },
        ))
    }
}

/// Fits tasks that share a table, sorting each column only once.
fn fit_all(tasks: &[Task], table: &Sample) -> Vec<Fit> {
    parallel::run(tasks[0].nanos(table.len()) * tasks.len() as f64, || {
        let sorted = presort(&tasks[0], table, 0);
        let table = Sample {
            presorted: sorted.iter().map(Option::as_ref).collect(),
            ..table.slice(0..table.len())
        };
        parallel::map_steps(tasks, |task| Fit {
            tracking: Tracking::Nothing,
            ..task.fit(&table.project(&task.axes).complete())
        })
    })
}

/// The complete columns from `first` on in ascending order, if the task is likely to want them so.
fn presort(task: &Task, sample: &Sample, first: usize) -> Vec<Option<Sorted>> {
    let sorts = match &task.query.estimator {
        None => !super::automatic::suits_tree(&task.groups, sample.len()),
        Some(_) => task.statistic().is_some(),
    };
    parallel::map(0..sample.width(), |axis| {
        (sorts && axis >= first && all_finite(&sample.columns[axis]))
            .then(|| sample.sorted(axis).into_owned())
    })
}
