//! What has been fitted for one estimate of a stream, in format 2. Counts of the retained rows and
//! search indexes are not stored.

use serde::{Deserialize, Serialize};

use crate::snapshot::v1::stream::{Cut, Warp};

#[derive(Serialize, Deserialize)]
pub struct Estimate {
    pub started: Option<Started>,
    pub anchor: Option<Outcome>,
    pub carried: f64,
    pub tracker: Option<Tracker>,
}

#[derive(Serialize, Deserialize)]
pub struct Started {
    pub rows: u64,
    pub due: u64,
    pub is_trivial: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub value: f64,
    pub method: Method,
    pub stride: u64,
    pub redundancy: u64,
    pub flags: Vec<Flag>,
    pub neighbors: Option<NeighborSum>,
}

#[derive(Serialize, Deserialize)]
pub enum Method {
    Named,
    Trivial,
    Tree,
    Counts,
    Ksg,
    NeighborGraph,
    NeighborRanks,
    Copula,
    Projection,
    Chain,
    Unmixing,
    SharedScale,
}

#[derive(Serialize, Deserialize)]
pub enum Flag {
    Constant,
    Ties,
    Saturated,
    Autocorrelated,
    NotReady,
}

#[derive(Serialize, Deserialize)]
pub struct NeighborSum {
    pub jitter: Vec<f64>,
    pub marginals: Vec<Warp>,
    pub fence: Option<f64>,
    pub mixing: Vec<f64>,
    pub exact: bool,
    pub origins: Vec<f64>,
    pub base: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Tracker {
    pub origins: Vec<f64>,
    pub supports: Vec<Support>,
    pub rows: u64,
    pub turnover: u64,
    pub escapes: u64,
    pub cells: Option<Cells>,
    pub gaussian: Option<GaussianBlocks>,
}

#[derive(Serialize, Deserialize)]
pub enum Support {
    Levels(Vec<f64>),
    Range { low: f64, high: f64 },
}

#[derive(Serialize, Deserialize)]
pub struct Cells {
    pub shape: Shape,
    pub is_plain: bool,
    pub dispersion: f64,
    pub fitted: Vec<u64>,
    pub base: f64,
}

/// A tree in preorder, where `None` is a cell.
pub type Cuts = Vec<Option<Cut>>;

#[derive(Serialize, Deserialize)]
pub enum Shape {
    /// `log_measures` is empty for a dependence.
    Tree { cuts: Cuts, log_measures: Vec<f64> },
    /// For the conditions, X and Y.
    Grid([Cuts; 3]),
}

#[derive(Serialize, Deserialize)]
pub struct GaussianBlocks {
    pub blocks: Vec<Block>,
    pub block_rows: usize,
    pub max_blocks: usize,
    pub excess_variance: f64,
    pub base: f64,
    pub new_rows: u64,
    pub change: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Block {
    pub end: u64,
    pub value: f64,
}
