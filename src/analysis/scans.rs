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
        let gathering = batch.gathering()?;
        let (problems, table) = self.pairs(batch)?;
        let table = gathering.apply(table);
        let fits = fit_all(&problems, &table.sample());

        let estimate = |(fit, problem): (Fit, &Problem)| {
            let used = table.count_complete(0..table.len(), &problem.axes);
            let dropped = table.len() - used;
            fit.into_estimate(used as u64, dropped as u64)
        };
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

    /// The same given a second argument. Each pair is then a conditional mutual information.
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
        let pair_widths = [1, 1, given];
        each.measure.check_widths(&pair_widths)?;
        if let Some(estimator) = &self.estimator {
            each.measure
                .check_estimator(estimator, Some(&pair_widths))?;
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
        let (least, _) = problem.row_limits();
        let is_grouped = segments.count() > 1;
        ensure!(
            rows.len() >= least,
            "the lags leave {} of the {} rows{}; this estimate needs at least {least}",
            rows.len(),
            table.len(),
            if is_grouped {
                " within their groups"
            } else {
                ""
            }
        );
        problem.check_rows(rows.len(), 0)?;

        let whole = table.sample();
        let nanos = problem.nanos(rows.len()) * lags.len() as f64;
        Ok(parallel::run(nanos, || {
            fit_lags(&problem, &whole, &rows, lags)
        }))
    }
}

/// The estimate at each lag, from the target and the conditions at `rows`.
fn fit_lags(problem: &Problem, whole: &Sample, rows: &[usize], lags: &[i64]) -> Vec<Estimate> {
    // Only the source's columns change with the lag, so the others are sorted once.
    let sources = problem.sides.widths[0];
    let aligned = whole.select(rows);
    let sorted = presort(problem, &aligned, sources);

    parallel::map_steps(lags, |&lag| {
        let mut sample = aligned.slice(0..rows.len());
        sample.presorted = sorted.iter().map(Option::as_ref).collect();
        for (lagged, source) in sample.columns[..sources].iter_mut().zip(&whole.columns) {
            let earlier = |&row: &usize| source[(row as i64 - lag) as usize];
            *lagged = rows.iter().map(earlier).collect();
        }

        let sample = sample.complete();
        let used = sample.len();
        let dropped = rows.len() - used;
        problem
            .fit(&sample)
            .into_estimate(used as u64, dropped as u64)
    })
}

/// Those of so many rows from which every lag stays in the same segment.
fn rows_within_reach(rows: usize, lags: &[i64], segments: &Segments) -> Vec<usize> {
    let mut back = 0;
    let mut ahead = 0;
    for &lag in lags {
        let reach = if lag > 0 { &mut back } else { &mut ahead };
        *reach = usize::max(*reach, lag.unsigned_abs() as usize);
    }

    let is_confined =
        |&row: &usize| segments.of((row - back) as u64) == segments.of((row + ahead) as u64);
    (back..rows.saturating_sub(ahead))
        .filter(is_confined)
        .collect()
}

/// Fits problems that share a table, sorting each column only once.
fn fit_all(problems: &[Problem], table: &Sample) -> Vec<Fit> {
    let nanos = problems[0].nanos(table.len()) * problems.len() as f64;
    parallel::run(nanos, || {
        let sorted = presort(&problems[0], table, 0);
        let mut table = table.slice(0..table.len());
        table.presorted = sorted.iter().map(Option::as_ref).collect();

        parallel::map_steps(problems, |problem| {
            problem.fit(&table.project(&problem.axes).complete())
        })
    })
}

/// Sorts each column from `first` on that has no missing value, if the problem may want that.
fn presort(problem: &Problem, sample: &Sample, first: usize) -> Vec<Option<Sorted>> {
    let wants_sorted = problem.sorts_columns(sample.len());
    parallel::map(0..sample.width(), |axis| {
        let is_worth_sorting = wants_sorted && axis >= first && all_finite(&sample.columns[axis]);
        is_worth_sorting.then(|| sample.sorted(axis).into_owned())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::estimator::Estimator;
    use crate::numeric::random::Random;

    const ROWS: usize = 2000;

    /// Independent draws from four equally likely values, which hold ln 4 nats.
    fn symbols(seed: u64) -> Vec<f64> {
        let symbol = |row| (Random::new(seed).bits(row) % 4) as f64;
        (0..ROWS as u64).map(symbol).collect()
    }

    fn on_grid(measure: Measure) -> Query {
        Query::new(measure).using(Estimator::Grid { bins: Some(4) })
    }

    fn assert_near(estimates: &[Estimate], expected: &[f64]) {
        assert_eq!(estimates.len(), expected.len());
        for (estimate, expected) in estimates.iter().zip(expected) {
            assert!((estimate.value - expected).abs() < 0.02, "{estimate:?}");
        }
    }

    #[test]
    fn a_lag_scan_finds_a_delayed_copy() {
        let source = symbols(0);
        let mut target = source.clone();
        target.rotate_right(2);

        let query = on_grid(Measure::MutualInformation { alpha: 1.0 });
        let estimates = query.lag_scan(Batch::scalars(&[&source, &target]), &[-2, 0, 2, 3]);
        assert_near(&estimates.unwrap(), &[0.0, 0.0, 4f64.ln(), 0.0]);
    }

    #[test]
    fn pairs_come_in_order_and_skip_their_own_missing_values() {
        let first = symbols(1);
        let unrelated = symbols(2);
        let mut copy = first.clone();
        copy[10] = f64::NAN;

        let batch = Batch::table(&[&first, &unrelated, &copy]);
        let estimates = on_grid(Measure::Pairwise {}).pairwise(batch).unwrap();
        assert_near(&estimates, &[0.0, 4f64.ln(), 0.0]);
        let dropped = Vec::from_iter(estimates.iter().map(|estimate| estimate.dropped));
        assert_eq!(dropped, [0, 1, 1]);
    }

    #[test]
    fn no_lag_leaves_the_table_or_a_group() {
        let groups = [0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 1.0];
        let segments = Segments::new(Some(&groups), 9).unwrap();
        assert_eq!(rows_within_reach(9, &[2, -1], &segments), [2, 6, 7]);
        assert!(rows_within_reach(9, &[i64::MIN, i64::MAX], &segments).is_empty());
    }
}
