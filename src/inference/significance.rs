//! Tests of independence, for tables and for time series.

use super::prewhiten::Order;
use super::resampling::{self, Resamples};
use super::residuals::Residuals;
use crate::error::{Result, ensure};
use crate::estimate::{Estimate, Method};
use crate::plan::{Prepared, Problem, Query};
use crate::prepare::basis::Ranked;
use crate::prepare::twins::{self, Trust};
use crate::prepare::{Leveled, Thinning};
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
    /// its values on so many `resamples`.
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

/// About the most memory that the regressions of a test take, counted in columns.
fn working_bytes(problem: &Problem, rows: usize) -> usize {
    let for_conditions = if problem.sides.given > 0 { 512 } else { 0 };
    let for_labels = if problem.labels.contains(&true) {
        256
    } else {
        0
    };
    rows * size_of::<f64>() * (128 + 16 * problem.width() + for_conditions + for_labels)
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
    let rank = |axis: usize| Ranked::new(&sample.columns[axis], problem.labels[axis]);
    let columns = parallel::map(0..sample.width(), rank);
    let groups = super::lagged::groups_of(&sample.numbers, segments);
    let (x, rest) = columns.split_at(problem.sides.widths[0]);
    let (y, given) = rest.split_at(problem.sides.widths[1]);
    let residuals = Residuals::new([x, y], given, &groups, problem.query.rows);

    // A copy next to its original is explained by the past. One elsewhere would count twice.
    let has_twins = columns.iter().all(|column| column.levels() < sample.len());
    if has_twins
        && residuals.order() != Order::Series
        && let Some(originals) = without_copies(problem, sample)
    {
        return pvalue(problem, &originals, segments, resamples);
    }

    match problem.query.estimator {
        None => (residuals.pvalue(), 0),
        Some(_) => resampling::test(problem, &columns, &groups, &residuals, resamples),
    }
}

/// A subsample in which no row has a copy, if any has one here.
fn without_copies(problem: &Problem, sample: &Sample) -> Option<Sample<'static>> {
    let leveled = Leveled::new(sample.view(), &problem.labels);
    let trust = Trust::of(&leveled);
    let least = least_rows(problem);
    let hands = twins::spacing(&leveled, 0..sample.len(), trust, problem.query.rows, least);
    (hands > 1).then(|| sample.select(&Thinning::dealt(&leveled.sample, hands).rows(0)))
}
