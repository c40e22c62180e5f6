//! Tests of independence that hold for time series, and false-discovery control for many of them.

use std::borrow::Cow;

use super::prewhiten::innovations;
use crate::error::{Result, ensure};
use crate::estimate::{Estimate, Method};
use crate::neighbors::ksg::{Formula, KsgIndex};
use crate::numeric::lanes::dot;
use crate::plan::{Measure, Prepared, Problem, Query};
use crate::prepare::scale::moments;
use crate::runtime::parallel;
use crate::sample::{Batch, Sample};

const MAX_RESAMPLES: usize = 100_000;
/// The default statistic's neighbor. A test wants a low variance, and does not mind a bias.
const K: usize = 8;
/// Once so many shifts seem as dependent as the original, more could not make a pair a discovery
/// (Besag and Clifford).
const DECISIVE: usize = 12;

/// The outcome of a test of independence.
#[derive(Clone, Debug)]
pub struct Significance {
    /// The chance that independent series would seem as dependent. NaN for a pair with too few
    /// rows.
    pub pvalue: f64,
    /// The shifts that were tried: as many as asked, unless the rows allow fewer.
    pub resamples: usize,
    /// The measure itself, on the rows as given.
    pub estimate: Estimate,
}

impl Query {
    /// Tests whether a mutual information or a transfer entropy is zero.
    ///
    /// Each side's trend, its own past and any conditions are regressed out, and the dependence of
    /// what is left is compared with that after circular shifts of one side.
    pub fn test(&self, batch: Batch, resamples: usize) -> Result<Significance> {
        check_resamples(resamples)?;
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
        let sample = problem.sample(&table, 0..table.len());
        Ok(parallel::run(
            problem.nanos(table.len()) * resamples as f64,
            || test(&problem, &sample, resamples, false, dropped),
        ))
    }

    /// The same test for each pair of [`Query::pairwise`]. A pair stops once it is clearly no
    /// discovery, and by default the others get enough shifts for a single one to be a discovery at
    /// 5%.
    pub fn test_pairs(&self, batch: Batch, resamples: Option<usize>) -> Result<Vec<Significance>> {
        let (schema, table) = self.admit(batch)?;
        let (problems, whole) = (self.problems(&schema)?, table.sample());
        ensure!(
            self.measure == Measure::Pairwise {},
            "a test of every pair needs the pairwise measure"
        );
        let resamples = resamples.unwrap_or((25 * problems.len()).clamp(199, MAX_RESAMPLES));
        check_resamples(resamples)?;
        problems[0].check_rows(table.len(), 0)?;
        let nanos = problems[0].nanos(table.len()) * (resamples * problems.len()) as f64;
        Ok(parallel::run(nanos, || {
            parallel::map_steps(&problems, |problem| {
                let sample = whole.project(&problem.axes).complete();
                test(
                    problem,
                    &sample,
                    resamples,
                    true,
                    (table.len() - sample.len()) as u64,
                )
            })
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

fn test(
    problem: &Problem,
    sample: &Sample,
    resamples: usize,
    may_stop_early: bool,
    dropped: u64,
) -> Significance {
    let (fit, white) = parallel::join(
        true,
        || problem.fit(sample),
        || (sample.len() >= least_rows(problem)).then(|| innovations(problem, sample)),
    );
    let is_trivial = fit.method == Method::Trivial;
    let estimate = fit.into_estimate(sample.len() as u64, dropped);
    let Some(white) = white.filter(|_| !is_trivial) else {
        return Significance {
            pvalue: if is_trivial && estimate.value == 0.0 {
                1.0
            } else {
                f64::NAN
            },
            resamples: 0,
            estimate,
        };
    };
    // Distinct shifts, small ones included: leaving any out would spoil the symmetry that the test
    // rests on.
    let mut shifts: Vec<usize> = (1..white.len()).collect();
    let resamples = resamples.min(shifts.len());
    for place in 0..resamples {
        let other =
            place + (problem.random().bits(place as u64) % (shifts.len() - place) as u64) as usize;
        shifts.swap(place, other);
    }
    let sorted = parallel::map(0..white.width(), |axis| white.sorted(axis));
    shifts.truncate(resamples);
    shifts.insert(0, 0);
    let statistic = |&shift: &usize| {
        let mut shifted = Sample {
            presorted: sorted.iter().map(|sorted| Some(&**sorted)).collect(),
            ..white.slice(0..white.len())
        };
        for column in &mut shifted.columns[..problem.sides.widths[0]] {
            *column = Cow::Owned([&column[shift..], &column[..shift]].concat());
        }
        statistics(problem, &shifted)
    };
    let mut statistics = Vec::new();
    loop {
        let next = if may_stop_early {
            (3 * statistics.len()).max(2 * DECISIVE).min(shifts.len())
        } else {
            shifts.len()
        };
        statistics.extend(parallel::map_steps(
            &shifts[statistics.len()..next],
            statistic,
        ));
        let scores = combined(&statistics);
        let as_extreme = scores.iter().filter(|&&score| score >= scores[0]).count();
        if as_extreme >= DECISIVE || next == shifts.len() {
            return Significance {
                pvalue: as_extreme as f64 / next as f64,
                resamples: next - 1,
                estimate,
            };
        }
    }
}

/// One or two measures of dependence. By default these are KSG, which sees any kind, and the
/// correlation, which sees a weak linear relation far sooner. Conditions rule out the second, since
/// it would also see whatever the regression on them missed.
fn statistics(problem: &Problem, sample: &Sample) -> Vec<f64> {
    if problem.query.estimator.is_some() {
        return vec![problem.fit(sample).value];
    }
    let (formula, columns) = (Formula::new(&problem.sides, false, 0), sample.views());
    let mut statistics = KsgIndex::new(&formula, sample).values(&[K.min(sample.len() / 4)]);
    if problem.sides.given == 0 {
        let (x, y) = columns.split_at(problem.sides.widths[0]);
        statistics.push(
            x.iter()
                .flat_map(|x| y.iter().map(|y| dot(x, y).powi(2)))
                .sum::<f64>()
                .sqrt(),
        );
    }
    statistics
}

/// For each shift, the greatest of its statistics, each in standard deviations over all the shifts.
fn combined(statistics: &[Vec<f64>]) -> Vec<f64> {
    let mut scores = vec![f64::NEG_INFINITY; statistics.len()];
    for kind in 0..statistics[0].len() {
        let values: Vec<f64> = statistics
            .iter()
            .map(|statistics| statistics[kind])
            .collect();
        let (mean, deviation) = moments(&values);
        scores
            .iter_mut()
            .zip(values)
            .for_each(|(score, value)| *score = score.max((value - mean) / deviation));
    }
    scores
}

/// Benjamini and Hochberg's adjusted p-values: rejecting where these are at most q keeps the
/// expected share of false discoveries at most q. NaN stays NaN and does not count as a test.
pub fn adjust_pvalues(pvalues: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..pvalues.len())
        .filter(|&test| !pvalues[test].is_nan())
        .collect();
    order.sort_by(|&a, &b| pvalues[a].total_cmp(&pvalues[b]));
    let (mut adjusted, mut least) = (pvalues.to_vec(), 1.0f64);
    for (rank, &test) in order.iter().enumerate().rev() {
        least = least.min(pvalues[test] * order.len() as f64 / (rank + 1) as f64);
        adjusted[test] = least;
    }
    adjusted
}
