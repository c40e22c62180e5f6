//! Features in the order in which they add information about a target.

use super::stepwise::{self, Search, Target};
use super::tuning::{CLASS_LEVELS, LEAST_ROWS, ROWS_PER_MEAN, SELECTION_RATE};
use crate::error::{Result, ensure};
use crate::regression::Predictor;
use crate::runtime::{ensure_memory, parallel};
use crate::sample::{Batch, Missing, Schema, Table};

/// The most features to choose from. Time grows as the square of this, times the rows.
pub const MAX_FEATURES: usize = 25_000;
/// The most that the features times the rows may be.
const MAX_FEATURE_VALUES: usize = 100_000_000;

/// A chosen feature.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Feature {
    /// Its place among the features.
    pub column: usize,
    /// The nats that it adds to the features before it.
    pub gain: f64,
    /// The chance that any feature would have seemed as useful when it entered, had none been.
    pub pvalue: f64,
}

/// Chooses among the columns of a batch's first argument those that tell of its second.
///
/// Without a `count` it stops when nothing more is significant. With one it goes on to that many,
/// unless the rest can add nothing at all. A feature's being missing counts as one of its values.
pub fn select_features(batch: Batch, count: Option<usize>) -> Result<Vec<Feature>> {
    let mut schema = Schema::of(&batch);
    let widths = schema.widths();
    ensure!(widths.len() == 2, "the arguments must be X, y");
    let rows = batch.rows();
    let width = widths[0];
    ensure!(
        widths[1] == 1,
        "y has {} columns; it must be one",
        widths[1]
    );
    ensure!(
        (1..=MAX_FEATURES).contains(&width),
        "X has {width} columns; it must have from 1 to {MAX_FEATURES}"
    );
    ensure!(
        rows.saturating_mul(width) <= MAX_FEATURE_VALUES,
        "X has {rows} rows of {width} columns, and the limit on their product is \
         {MAX_FEATURE_VALUES}; pass a sample of the rows"
    );
    if let Some(count) = count {
        ensure!(
            (1..=width).contains(&count),
            "count is {count}; it must be from 1 to the {width} columns of X, or None"
        );
    }

    let table = Table::new(
        schema.admit(batch.arguments, &["X", "y"], Missing::Drop)?,
        0,
    );
    let labels = schema.labels();
    let usable = table.count_complete(0..rows, &[width]);
    ensure!(
        usable >= LEAST_ROWS,
        "y has {usable} values; choosing features needs at least {LEAST_ROWS}"
    );
    ensure_memory(stepwise::working_bytes(rows, width, 1))?;

    let table = table.sample();
    let class_levels = CLASS_LEVELS.min(usable / ROWS_PER_MEAN);
    let Some(target) = Target::new(&table.columns[width], labels[width], class_levels) else {
        return Ok(Vec::new());
    };
    Ok(parallel::run(500.0 * (rows * width) as f64, || {
        let predictors = parallel::map(0..width, |column| {
            let mut predictor = Predictor::new(&table.columns[column], labels[column]);
            predictor.is_missing_a_value = !predictor.present().is_empty();
            predictor
        });

        let found = search(&predictors, &target, width, count);
        if found.wants_scores() {
            return features(&search(&predictors, &target.scores(), width, count), width);
        }
        features(&found, width)
    }))
}

fn search<'a>(
    predictors: &'a [Predictor],
    target: &'a Target,
    width: usize,
    count: Option<usize>,
) -> Search<'a> {
    let mut search = Search::new(predictors, target, SELECTION_RATE / width as f64);
    let room = |search: &Search| count.unwrap_or(width) - search.members().len();
    search.scan_products();
    while room(&search) > 0 && search.step(room(&search)) {}
    match count {
        Some(_) => while room(&search) > 0 && search.force_step() {},
        None => search.prune(),
    }
    search
}

fn features(search: &Search, width: usize) -> Vec<Feature> {
    let members = search.members();
    let partial = search.partial();
    parallel::map(members.iter().enumerate(), |(place, &column)| Feature {
        column,
        gain: partial.information(column, &members[place + 1..]),
        pvalue: (width as f64 * (-search.evidence_at_entry(column)).exp()).min(1.0),
    })
}
