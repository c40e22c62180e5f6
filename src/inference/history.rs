//! How much of a target's past a transfer entropy should be given.

use super::lagged::{Lagged, groups_of, rows_with_past};
use super::stepwise::{Search, working_bytes};
use super::tuning::{HISTORY_RATE, LEAST_ROWS, LONGEST_HISTORY};
use crate::error::{Error, Result};
use crate::plan::{MAX_COLUMNS, Measure, Query};
use crate::runtime::{ensure_memory, parallel};
use crate::sample::Batch;

impl Query {
    /// For a transfer entropy, the longest lag of the target or of a condition that helps to
    /// predict the target: from 1 to 8. The source has no say, nor has this query's own history.
    pub fn choose_history(&self, batch: Batch) -> Result<usize> {
        let Measure::TransferEntropy { source_history, .. } = self.measure else {
            return Err(Error::Input("only a transfer entropy has a history".into()));
        };
        let segments = batch.segments()?;
        let (schema, table) = self.admit(batch)?;
        let widths = schema.widths();
        let known: Vec<usize> = (widths[0]..table.width()).collect();
        let labels = &schema.labels()[widths[0]..];
        let groups = groups_of(&table.numbers, &segments);

        // The lags must leave half the rows, and fit within the limit on columns.
        let room = (MAX_COLUMNS - widths[0] * source_history - widths[1]) / known.len();
        let least_rows = LEAST_ROWS.max(table.len() / 2);
        let is_possible = |&lags: &usize| rows_with_past(&groups, lags) >= least_rows;
        let Some(longest) = (2..=LONGEST_HISTORY.min(room)).rev().find(is_possible) else {
            return Ok(1);
        };
        ensure_memory(working_bytes(table.len(), known.len(), 1))?;

        let whole = table.sample();
        let series = whole.project(&known);
        let candidates = known.len() * longest;
        let pvalue = HISTORY_RATE / (candidates * widths[1]) as f64;
        Ok(parallel::run(
            200.0 * (table.len() * candidates) as f64,
            || {
                let lagged = Lagged::new(&series, labels, groups, longest);
                let predictors = lagged.predictors();
                let longest_needed = |search: &Search| {
                    let partial = search.partial();
                    let needed = lagged
                        .parents(search)
                        .into_iter()
                        .filter(|&lag| partial.pvalue(lag) < pvalue);
                    needed.map(|candidate| lagged.lag_of(candidate)).max()
                };
                let needed = |target| {
                    lagged
                        .search(&predictors, target, pvalue, longest_needed)
                        .flatten()
                };
                (0..widths[1]).filter_map(needed).max().unwrap_or(1)
            },
        ))
    }
}
