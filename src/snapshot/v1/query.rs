//! A stream's measure and options in format 1.

use serde::{Deserialize, Serialize};

use super::sample::{Schema, Table};

#[derive(Serialize, Deserialize)]
pub struct Query {
    pub measure: Measure,
    pub estimator: Option<Estimator>,
    pub missing: Missing,
    pub seed: u64,
    pub reference: Option<Reference>,
}

#[derive(Serialize, Deserialize)]
pub enum Measure {
    MutualInformation {
        alpha: f64,
    },
    TotalCorrelation {
        alpha: f64,
    },
    Entropy {
        alpha: f64,
        resolution: Option<f64>,
    },
    Divergence {
        alpha: f64,
    },
    TransferEntropy {
        delay: usize,
        history: usize,
        source_history: usize,
    },
    Pairwise,
}

#[derive(Serialize, Deserialize)]
pub enum Estimator {
    Tree(CellSize),
    Gessaman(CellSize),
    NeighborGraph {
        neighbors: Vec<usize>,
        corrected: bool,
    },
    Ksg {
        k: usize,
        algorithm: usize,
        scale: Scale,
        theiler: usize,
    },
    Grid {
        bins: Option<usize>,
    },
    Kernel {
        bandwidth: Option<f64>,
    },
}

#[derive(Serialize, Deserialize)]
pub struct CellSize {
    pub min_cell: Option<usize>,
    pub tau: f64,
    pub factor: Option<f64>,
    pub corrected: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Scale {
    Robust,
    Std,
    None,
}

#[derive(Serialize, Deserialize)]
pub enum Missing {
    Drop,
    Raise,
}

/// The complete rows that a divergence is measured from.
#[derive(Serialize, Deserialize)]
pub struct Reference {
    pub schema: Schema,
    pub table: Table,
}
