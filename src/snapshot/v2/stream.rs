//! A stream in format 2.

use serde::{Deserialize, Serialize};

use super::estimate::{Estimate, Outcome};
use crate::snapshot::v1::query::Query;
use crate::snapshot::v1::sample::{Schema, Table};
use crate::snapshot::v1::stream::Window;

#[derive(Serialize, Deserialize)]
pub struct Stream {
    pub query: Query,
    pub rows: RowOrder,
    pub window: Option<Window>,
    pub half_life: Option<Window>,
    pub max_bytes: Option<u64>,
    /// `None` before the first batch.
    pub state: Option<State>,
}

#[derive(Serialize, Deserialize)]
pub enum RowOrder {
    Auto,
    Series,
    Independent,
}

#[derive(Serialize, Deserialize)]
pub struct State {
    pub rows: Rows,
    pub last_check: u64,
    pub next_check: u64,
    pub tokens: f64,
    pub estimates: Vec<Estimate>,
    pub pending: Option<Pending>,
}

/// All that a stream knows of the rows that it was given, with nothing that was fitted to them.
#[derive(Serialize, Deserialize)]
pub struct Rows {
    pub schema: Schema,
    pub seen: u64,
    /// The rows that no estimate could use.
    pub dropped: u64,
    pub lags: Option<Lags>,
    pub clock: Clock,
    /// The latest rows, if they are far from the clock. Like those retained, they are embedded.
    pub doubted: Table,
    pub retained: Table,
    pub stretches: Vec<Stretch>,
    pub thinnings: u64,
    /// The rows that a sample is to pass before it takes the next, and its last random number.
    pub passing: u64,
    pub draw: u64,
    /// The time of the newest row that a full time window of format 1 gave up.
    pub truncated: Option<i64>,
    /// One for each estimate.
    pub counts: Vec<Counts>,
}

/// The first and the last rows given, as far as a transfer entropy's lags reach.
#[derive(Serialize, Deserialize)]
pub struct Lags {
    pub head: Table,
    pub head_group: Option<f64>,
    pub tail: Table,
    pub tail_group: Option<f64>,
    pub tail_time: Option<i64>,
}

#[derive(Serialize, Deserialize)]
pub struct Clock {
    pub now: Option<i64>,
    pub support: f64,
    pub votes: i64,
}

/// The chance that each row from number `first` on has had of being retained.
#[derive(Serialize, Deserialize)]
pub struct Stretch {
    pub first: u64,
    pub rate: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Counts {
    /// The complete rows that have ever come, and the others.
    pub given: u64,
    pub dropped: u64,
}

/// A refresh that takes effect when `due` rows have been seen.
#[derive(Serialize, Deserialize)]
pub struct Pending {
    pub due: u64,
    /// The estimates that it is for.
    pub members: Vec<usize>,
    pub progress: Progress,
}

#[derive(Serialize, Deserialize)]
pub enum Progress {
    /// The rows to start again from.
    Unfinished(Table),
    Finished(Vec<Outcome>),
}
