//! Which series drives which, and at what lag.

use super::discoveries::adjust_pvalues_among;
use super::lagged::{Lagged, groups_of, rows_with_past};
use super::stepwise::{Search, working_bytes};
use super::tuning::LEAST_ROWS;
use crate::error::{Result, ensure};
use crate::runtime::{ensure_memory, parallel, threads};
use crate::sample::{Batch, Missing, Schema, Table};

/// The most that a network's series times its longest lag may be. Time grows as the square of this,
/// times the series and the rows.
pub const MAX_LAGGED_SERIES: usize = 2500;
/// The most that this times the rows may be.
const MAX_LAGGED_VALUES: usize = 250_000_000;

/// One series' past telling something of another's present, or of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Link {
    /// The column that leads.
    pub source: usize,
    /// The column that follows.
    pub target: usize,
    /// By how many rows.
    pub lag: usize,
    /// The nats that it adds to the target's other parents.
    pub value: f64,
    /// Its p-value given those parents, before any allowance for the number of links.
    pub pvalue: f64,
}

/// The links among the columns of a batch's one table, up to a lag, in order of target.
///
/// Of the links between different series, about the share `rate` at most is expected to be false,
/// if every common driver is in the table.
pub fn network(batch: Batch, max_lag: usize, rate: f64) -> Result<Vec<Link>> {
    let rows = batch.rows();
    let width = batch.width();
    ensure!(
        batch.arguments.len() == 1 && width > 0,
        "data must be one table of series"
    );
    ensure!(
        rate > 0.0 && rate < 1.0,
        "rate is {rate}; it must be between 0 and 1"
    );
    ensure!(max_lag > 0, "max_lag is 0; it must be at least 1");
    let candidates = width.saturating_mul(max_lag);
    ensure!(
        candidates <= MAX_LAGGED_SERIES,
        "there are {width} series at {max_lag} lags, and the limit on their product is \
         {MAX_LAGGED_SERIES}; use fewer series, or fewer lags of coarser rows"
    );
    ensure!(
        rows.saturating_mul(candidates) <= MAX_LAGGED_VALUES,
        "there are {rows} rows of {width} series at {max_lag} lags, and the limit on their product \
         is {MAX_LAGGED_VALUES}; use fewer rows"
    );

    let segments = batch.segments()?;
    let mut schema = Schema::of(&batch);
    let table = Table::new(schema.admit(batch.arguments, &["data"], Missing::Drop)?, 0);
    let labels = schema.labels();
    let groups = groups_of(&table.numbers, &segments);
    let usable = rows_with_past(&groups, max_lag);
    ensure!(
        usable >= LEAST_ROWS,
        "only {usable} rows have {max_lag} rows before them{}; a network needs at least \
         {LEAST_ROWS}",
        if segments.count() > 1 {
            " in their group"
        } else {
            ""
        }
    );
    ensure_memory(working_bytes(rows, width, threads().min(width)))?;

    let table = table.sample();
    let nanos = 100.0 * (rows * candidates * width) as f64;
    let found = parallel::run(nanos, || {
        let lagged = Lagged::new(&table, &labels, groups, max_lag);
        let predictors = lagged.predictors();
        parallel::map_steps(0..width, |target| {
            let read = |search: &Search| links(search, &lagged, target);
            lagged
                .search(&predictors, target, rate / width as f64, read)
                .unwrap_or_default()
        })
    });

    let (own, cross) = found
        .concat()
        .into_iter()
        .partition(|link| link.source == link.target);
    let mut links = discoveries(own, candidates, rate);
    links.extend(discoveries(cross, candidates * (width - 1), rate));
    links.sort_by_key(|link| (link.target, link.source, link.lag));
    Ok(links)
}

fn links(search: &Search, lagged: &Lagged, target: usize) -> Vec<Link> {
    let partial = search.partial();
    let link = |candidate: usize| Link {
        source: lagged.series_of(candidate),
        target,
        lag: lagged.lag_of(candidate),
        value: partial.information(candidate, &[]),
        pvalue: partial.pvalue(candidate),
    };
    lagged.parents(search).into_iter().map(link).collect()
}

/// The links that Benjamini and Hochberg's method keeps, out of all the `possible` ones.
fn discoveries(links: Vec<Link>, possible: usize, rate: f64) -> Vec<Link> {
    let pvalues: Vec<f64> = links.iter().map(|link| link.pvalue).collect();
    let adjusted = links
        .into_iter()
        .zip(adjust_pvalues_among(&pvalues, possible));
    adjusted
        .filter(|&(_, qvalue)| qvalue <= rate)
        .map(|(link, _)| link)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;
    use crate::numeric::special::normal_quantile;

    #[test]
    fn a_chain_has_its_two_links_and_no_shortcut() {
        let noise = |series: u64| -> Vec<f64> {
            let draw = |row| normal_quantile(Random::new(series).uniform(row));
            (0..3000).map(draw).collect()
        };
        let [a, mut b, mut c] = [0, 1, 2].map(noise);
        for row in 2..3000 {
            b[row] += a[row - 2];
            c[row] += b[row - 1];
        }

        let links = network(Batch::table(&[&a, &b, &c]), 4, 0.01).unwrap();
        let found: Vec<_> = links
            .iter()
            .map(|link| (link.source, link.target, link.lag))
            .collect();
        assert_eq!(found, [(0, 1, 2), (1, 2, 1)]);
        assert!((links[0].value - 2f64.ln() / 2.0).abs() < 0.04);
    }
}
