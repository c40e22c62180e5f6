//! The named estimators, their options and their limits.

use serde::{Deserialize, Serialize};

use crate::error::{Result, ensure};
use crate::neighbors::ksg::Formula;
use crate::partition::{Scheme, slabs};
use crate::sample::Sides;

/// Rows in one estimate are numbered with 32 bits.
pub(crate) const MAX_ROWS: usize = u32::MAX as usize;
const MAX_GRID_CELLS: usize = 1 << 22;
const MAX_KERNEL_ROWS: usize = 100_000;
const MAX_NEIGHBOR: usize = 256;
const MAX_THEILER: usize = 10_000;

/// How to estimate. Each computes exactly what it states, and assumes independent rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Estimator {
    /// A tree of median cuts.
    Tree(CellSize),
    /// Nested slabs of equal mass.
    Gessaman(CellSize),
    /// The lengths of the edges of a nearest-neighbor graph.
    NeighborGraph(NeighborGraph),
    /// The neighbor counts of Kraskov, Stögbauer and Grassberger.
    #[serde(rename = "KSG")]
    Ksg(Ksg),
    /// Bins of equal width.
    Grid {
        /// Bins on each axis; by default the root of order (columns + 1) of the number of rows.
        bins: Option<usize>,
    },
    /// Gaussian kernel density estimates. The time is quadratic in the rows.
    Kernel {
        /// In standard deviations of each column; by default Silverman's rule.
        bandwidth: Option<f64>,
    },
}

/// The size of a partition's cells, which hold at least `factor` n^(0.5 + `tau` / 2) rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CellSize {
    /// A fixed least number of rows a cell, which gives up consistency.
    pub min_cell: Option<usize>,
    /// Between 1/3 and 1, the range in which the estimate is proved to converge.
    pub tau: f64,
    /// By default 0.075 for the plain form and 0.006 for the corrected one.
    pub factor: Option<f64>,
    /// Whether to remove the bias of the paper's formula.
    pub corrected: bool,
}

impl Default for CellSize {
    fn default() -> Self {
        Self {
            min_cell: None,
            tau: 0.4,
            factor: None,
            corrected: true,
        }
    }
}

impl CellSize {
    /// The least rows in a cell, for a sample of this size.
    pub(crate) fn min_cell(&self, rows: usize, width: usize) -> usize {
        let default_factor = if self.corrected { 0.006 } else { 0.075 };
        let factor = self.factor.unwrap_or(default_factor);
        let scheduled = (factor * (rows as f64).powf(0.5 + self.tau / 2.0)).ceil() as usize;

        // A corrected cell needs rows inside its bounding box, beyond the two ends on each axis.
        let least = if self.corrected {
            (6 * width).min(rows / 4).max(2)
        } else {
            2
        };

        let wanted = self.min_cell.unwrap_or(scheduled.max(least));
        wanted.min(rows.max(1))
    }

    /// The tree that these options make of so many rows.
    pub(crate) fn tree(&self, rows: usize, width: usize) -> Scheme {
        Scheme::Tree {
            min_cell: self.min_cell(rows, width),
            corrected: self.corrected,
        }
    }

    fn validate(&self) -> Result<()> {
        let Self {
            min_cell,
            tau,
            factor,
            ..
        } = *self;
        ensure!(min_cell != Some(0), "min_cell is 0; it must be at least 1");
        ensure!(
            min_cell <= Some(u32::MAX as usize),
            "min_cell is too large; it must be at most {}",
            u32::MAX
        );
        ensure!(
            tau > 1.0 / 3.0 && tau < 1.0,
            "tau is {tau}; it must be between 1/3 and 1"
        );
        positive("factor", factor)
    }
}

/// The options of a neighbor graph.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NeighborGraph {
    /// The set S: each row has an edge to its i-th nearest neighbor for each i in it.
    pub neighbors: Vec<usize>,
    /// Whether to remove the bias of boundaries and dimension, and to break ties.
    pub corrected: bool,
}

impl Default for NeighborGraph {
    fn default() -> Self {
        Self {
            neighbors: vec![1, 2, 3],
            corrected: true,
        }
    }
}

impl NeighborGraph {
    /// The distinct neighbors, nearest first.
    pub(crate) fn ascending(&self) -> Vec<usize> {
        let mut neighbors = self.neighbors.clone();
        neighbors.sort_unstable();
        neighbors.dedup();
        neighbors
    }

    fn validate(&self) -> Result<()> {
        let is_rank = |neighbor: &usize| (1..=MAX_NEIGHBOR).contains(neighbor);
        ensure!(
            !self.neighbors.is_empty() && self.neighbors.iter().all(is_rank),
            "neighbors must be one or more ranks from 1 to {MAX_NEIGHBOR}"
        );
        Ok(())
    }

    fn least_rows(&self, width: usize) -> usize {
        // A row, and all its neighbors up to the farthest.
        let farthest = self.neighbors.iter().max();
        let neighborhood = farthest.map_or(0, |farthest| farthest + 1);
        if self.corrected {
            neighborhood.max(2 * width) + 2
        } else {
            neighborhood
        }
    }
}

/// The options of KSG.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ksg {
    /// Which neighbor sets the radius.
    pub k: usize,
    /// 1 counts within a cube, and 2 within the box that holds the neighbors.
    pub algorithm: usize,
    /// How each column is scaled first.
    pub scale: Scale,
    /// Rows at most this far apart in the series are neither neighbors nor counted.
    pub theiler: usize,
}

impl Default for Ksg {
    fn default() -> Self {
        Self {
            k: 4,
            algorithm: 1,
            scale: Scale::Robust,
            theiler: 0,
        }
    }
}

impl Ksg {
    pub(crate) fn formula(&self, sides: &Sides) -> Formula {
        Formula::new(sides, self.algorithm == 2, self.theiler as u64)
    }

    fn validate(&self) -> Result<()> {
        let Self {
            k,
            algorithm,
            theiler,
            ..
        } = *self;
        ensure!(
            (1..=MAX_NEIGHBOR).contains(&k),
            "k is {k}; it must be from 1 to {MAX_NEIGHBOR}"
        );
        ensure!(
            (1..=2).contains(&algorithm),
            "algorithm is {algorithm}; it must be 1 or 2"
        );
        ensure!(
            theiler <= MAX_THEILER,
            "theiler is {theiler}; it must be from 0 to {MAX_THEILER}"
        );
        Ok(())
    }
}

/// How KSG scales a column.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Scale {
    /// To normal scores, linearly between about 30 quantiles.
    Robust,
    /// To unit standard deviation.
    Std,
    /// Not at all.
    None,
}

impl Estimator {
    /// Checks the options that do not depend on the data.
    pub fn validate(&self) -> Result<()> {
        match self {
            Self::Tree(size) | Self::Gessaman(size) => size.validate(),
            Self::NeighborGraph(graph) => graph.validate(),
            Self::Ksg(ksg) => ksg.validate(),
            Self::Grid { bins } => {
                let bins = bins.unwrap_or(2);
                let most = MAX_GRID_CELLS.isqrt();
                ensure!(
                    (2..=most).contains(&bins),
                    "bins is {bins}; it must be from 2 to {most}"
                );
                Ok(())
            }
            Self::Kernel { bandwidth } => positive("bandwidth", *bandwidth),
        }
    }

    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Tree(_) => "Tree",
            Self::Gessaman(_) => "Gessaman",
            Self::NeighborGraph(_) => "NeighborGraph",
            Self::Ksg(_) => "KSG",
            Self::Grid { .. } => "Grid",
            Self::Kernel { .. } => "Kernel",
        }
    }

    /// Checks the options against the Rényi order.
    pub(crate) fn validate_order(&self, alpha: f64) -> Result<()> {
        if let Self::NeighborGraph(graph) = self {
            let limit = 1.0 + graph.ascending()[0] as f64 / 2.0;
            ensure!(
                alpha < limit,
                "alpha is {alpha}; with these neighbors it must be above 0 and below {limit}, \
                 where the variance becomes infinite; raise the least neighbor"
            );
        }
        Ok(())
    }

    /// Checks the options against the number of columns in one estimate.
    pub(crate) fn validate_width(&self, width: usize) -> Result<()> {
        match *self {
            Self::Grid { bins } => {
                let bins = bins.unwrap_or(2);
                let cells = bins.checked_pow(width as u32);
                ensure!(
                    cells.is_some_and(|cells| cells <= MAX_GRID_CELLS),
                    "{bins} bins on {width} columns pass the limit of {MAX_GRID_CELLS} cells; \
                     use fewer, or Tree"
                );
            }
            Self::Tree(size) | Self::Gessaman(size) if size.corrected && width > 2 => ensure!(
                size.min_cell.is_none_or(|min_cell| min_cell >= width),
                "min_cell must be at least the number of columns, {width}, \
                 unless corrected is false"
            ),
            _ => {}
        }
        Ok(())
    }

    /// The least and the most rows that it can use.
    pub(crate) fn row_limits(&self, width: usize) -> (usize, usize) {
        match self {
            Self::Tree(size) | Self::Gessaman(size) if size.corrected => (4 * width, MAX_ROWS),
            Self::NeighborGraph(graph) => (graph.least_rows(width), MAX_ROWS),
            Self::Ksg(ksg) => (ksg.k + 2 * ksg.theiler + 1, MAX_ROWS),
            Self::Kernel { .. } => (2, MAX_KERNEL_ROWS),
            _ => (2, MAX_ROWS),
        }
    }

    /// The partition that it makes of so many rows, if it makes one.
    pub(crate) fn scheme(&self, rows: usize, width: usize) -> Option<Scheme> {
        match *self {
            Self::Tree(size) => Some(size.tree(rows, width)),
            Self::Gessaman(size) => Some(Scheme::Gessaman {
                min_cell: size.min_cell(rows, width),
                corrected: size.corrected,
            }),
            Self::Grid { bins } => {
                let root = slabs(rows, width + 1).min(slabs(MAX_GRID_CELLS, width));
                Some(Scheme::Grid {
                    bins: bins.unwrap_or(root.max(2)),
                })
            }
            Self::NeighborGraph(_) | Self::Ksg(_) | Self::Kernel { .. } => None,
        }
    }
}

/// Fails unless an option, if it is given, is finite and above 0.
pub(crate) fn positive(name: &str, value: Option<f64>) -> Result<()> {
    let value = value.unwrap_or(1.0);
    ensure!(
        value > 0.0 && value.is_finite(),
        "{name} is {value}; it must be a finite number above 0"
    );
    Ok(())
}
