//! Tests of independence, for tables and for time series.

use super::conditions::predictors;
use super::prewhiten::Order;
use super::resampling::{self, Resamples};
use super::residuals::Residualized;
use crate::error::{Result, ensure};
use crate::estimate::{Estimate, Method};
use crate::plan::{Prepared, Problem, Query};
use crate::prepare::duplicates::{self, Repeats};
use crate::prepare::{Folds, Profiled};
use crate::runtime::{ensure_memory, parallel, threads};
use crate::sample::{Batch, Sample, Segments};

const MAX_RESAMPLES: usize = 100_000;

/// The outcome of a test of independence.
#[derive(Clone, Debug)]
pub struct Significance {
    /// The chance that independent sides would seem as dependent. NaN for a pair with too few rows.
    pub pvalue: f64,
    /// The resamples of a named estimator that it rests on. The default test needs none.
    pub resamples: usize,
    /// The measure itself, on the rows as given.
    pub estimate: Estimate,
}

impl Query {
    /// Tests whether a mutual information or a transfer entropy is zero.
    ///
    /// The conditions, and in a series each side's own past, are regressed out. By default several
    /// functions of what is left are then correlated. A named estimator is instead compared with
    /// its values on that many `resamples`.
    pub fn test(&self, batch: Batch, resamples: usize) -> Result<Significance> {
        check_resamples(resamples)?;
        let segments = batch.segments()?;
        let Prepared {
            problem,
            table,
            dropped,
        } = self.prepare(batch)?;
        ensure!(
            problem.sides.widths.len() == 2,
            "a test needs two sides; use mutual information or transfer entropy"
        );
        let least = least_rows(&problem);
        ensure!(
            table.len() >= least,
            "there are {} usable rows; a test needs at least {least}",
            table.len()
        );
        ensure_memory(working_bytes(&problem, table.len()))?;

        let sample = problem.sample(&table, 0..table.len());
        let resamples = Resamples {
            most: resamples,
            may_stop_early: false,
        };
        Ok(parallel::run(
            nanos(&problem, table.len(), resamples),
            || test(&problem, &sample, &segments, resamples, dropped),
        ))
    }

    /// The same test for each pair of [`Query::pairwise`].
    ///
    /// With a named estimator a pair stops once it is clearly no discovery, and by default the
    /// others get enough resamples for a single one to be a discovery at 5%.
    pub fn test_pairs(&self, batch: Batch, resamples: Option<usize>) -> Result<Vec<Significance>> {
        let segments = batch.segments()?;
        let (problems, table) = self.pairs(batch)?;
        let resamples = Resamples {
            most: resamples.unwrap_or((25 * problems.len()).clamp(199, MAX_RESAMPLES)),
            may_stop_early: true,
        };
        check_resamples(resamples.most)?;
        ensure_memory(working_bytes(&problems[0], table.len()) * threads().min(problems.len()))?;

        let whole = table.sample();
        let test_pair = |problem: &Problem| {
            let sample = whole.project(&problem.axes).complete();
            let dropped = (table.len() - sample.len()) as u64;
            test(problem, &sample, &segments, resamples, dropped)
        };
        let nanos = nanos(&problems[0], table.len(), resamples) * problems.len() as f64;
        Ok(parallel::run(nanos, || {
            parallel::map_steps(&problems, test_pair)
        }))
    }
}

fn check_resamples(resamples: usize) -> Result<()> {
    ensure!(
        (1..=MAX_RESAMPLES).contains(&resamples),
        "resamples is {resamples}; it must be from 1 to {MAX_RESAMPLES}"
    );
    Ok(())
}

fn least_rows(problem: &Problem) -> usize {
    2 * problem.row_limits().0
}

/// Roughly how long a test takes.
fn nanos(problem: &Problem, rows: usize, resamples: Resamples) -> f64 {
    let fits = if problem.query.estimator.is_some() {
        resamples.most
    } else {
        0
    };
    problem.nanos(rows) * (fits + 1) as f64 + 2e3 * (rows * problem.width()) as f64
}

/// The memory for the features of a test, counted in columns, before its regressions grow.
fn working_bytes(problem: &Problem, rows: usize) -> usize {
    rows * size_of::<f64>() * (128 + 16 * problem.width())
}

fn test(
    problem: &Problem,
    sample: &Sample,
    segments: &Segments,
    resamples: Resamples,
    dropped: u64,
) -> Significance {
    let has_rows = sample.len() >= least_rows(problem);
    let (fit, outcome) = parallel::join(
        true,
        || problem.fit(sample),
        || has_rows.then(|| pvalue(problem, sample, segments, resamples)),
    );

    let is_constant = fit.method == Method::Trivial && fit.value == 0.0;
    let (pvalue, resamples) = match is_constant {
        true => (1.0, 0),
        false => outcome.unwrap_or((f64::NAN, 0)),
    };
    Significance {
        pvalue,
        resamples,
        estimate: fit.into_estimate(sample.len() as u64, dropped),
    }
}

/// The p-value, and the resamples that it rests on.
fn pvalue(
    problem: &Problem,
    sample: &Sample,
    segments: &Segments,
    resamples: Resamples,
) -> (f64, usize) {
    let profiled = Profiled::new(sample.view(), &problem.labels);
    let groups = super::lagged::groups_of(&sample.numbers, segments);
    let given = predictors(&profiled, problem.sides.given_range());
    let residuals = Residualized::new(
        &profiled,
        &problem.sides,
        &given,
        &groups,
        problem.query.rows,
    );

    // A copy next to its original is explained by the past. One elsewhere would count twice.
    if residuals.order() != Order::Series {
        let repeats = Repeats::of(&profiled);
        let parts = duplicates::folds_needed(
            &profiled,
            0..sample.len(),
            repeats,
            problem.query.rows,
            least_rows(problem),
        );
        if parts > 1 {
            let originals = sample.select(&Folds::split(&profiled.sample, parts).rows(0));
            return pvalue(problem, &originals, segments, resamples);
        }
    }

    match problem.query.estimator {
        None => (residuals.pvalue(), 0),
        Some(_) => resampling::test(problem, &profiled, &groups, &residuals, resamples),
    }
}
