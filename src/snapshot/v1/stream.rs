//! A stream in format 1.

use serde::{Deserialize, Serialize};

use super::query::Query;
use super::sample::{Schema, Table};

#[derive(Serialize, Deserialize)]
pub struct Stream {
    pub query: Query,
    pub window: Option<Window>,
    pub max_bytes: Option<u64>,
    /// `None` before the first batch.
    pub running: Option<Running>,
}

#[derive(Serialize, Deserialize)]
pub enum Window {
    Rows(u64),
    Nanos(i64),
}

#[derive(Serialize, Deserialize)]
pub struct Running {
    pub schema: Schema,
    /// The first and the last rows given, as far as a transfer entropy's lags reach. They have no
    /// columns for any other measure.
    pub head: Table,
    pub tail: Table,
    pub seen: u64,
    /// The rows dropped before they reached any track.
    pub dropped: u64,
    pub next_check: u64,
    /// The newest time.
    pub clock: Option<i64>,
    /// The time of the newest row that a full time window gave up.
    pub truncated: Option<i64>,
    /// For a transfer entropy, these rows are already embedded.
    pub retained: Table,
    /// The chance that each row has had of being retained.
    pub rate: f64,
    pub thinnings: u64,
    /// One for each estimate.
    pub tracks: Vec<Track>,
}

#[derive(Serialize, Deserialize)]
pub struct Track {
    /// The complete rows that the estimate stands for.
    pub rows: u64,
    pub dropped: u64,
    pub credit: (f64, u64),
    pub refresh: Option<Refresh>,
}

// The rest is what the last refresh fitted. It is read only to get past it.

#[derive(Serialize, Deserialize)]
pub struct Refresh {
    pub value: f64,
    pub method: Method,
    pub stride: u64,
    pub flags: u8,
    pub rows: u64,
    pub due: u64,
    pub origins: Vec<f64>,
    pub extents: Vec<(f64, f64)>,
    pub escapes: u64,
    pub base: f64,
    pub tracker: Tracker,
}

#[derive(Serialize, Deserialize)]
pub enum Method {
    Named,
    Trivial,
    Tree,
    Counts,
    Ksg,
    NeighborGraph,
}

#[derive(Serialize, Deserialize)]
pub enum Tracker {
    Cells {
        cuts: Vec<Option<Cut>>,
        counts: Vec<Vec<u64>>,
        fitted: Vec<u64>,
        weight: f64,
        plain: bool,
    },
    Neighbors {
        dither: Vec<f64>,
        warps: Vec<Warp>,
        fence: Option<f64>,
        mixing: Vec<f64>,
        exact: bool,
    },
    Nothing,
}

#[derive(Serialize, Deserialize)]
pub struct Cut {
    pub axis: u16,
    pub value: f64,
}

#[derive(Serialize, Deserialize)]
pub enum Warp {
    Identity,
    Affine { center: f64, scale: f64 },
    Knots { knots: Vec<f64>, scores: Vec<f64> },
}
