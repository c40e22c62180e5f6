//! The default for many rows of two scalars: the corrected tree.

use super::{Computation, Fit, PartitionInformation};
use crate::estimator::CellSize;
use crate::prepare::Folds;
use crate::sample::{Sample, Sides};

pub(crate) struct DefaultTree<'a> {
    pub sample: Sample<'a>,
    pub folds: Folds,
}

impl DefaultTree<'_> {
    fn on<'r>(&self, rows: &'r Sample) -> PartitionInformation<'r> {
        PartitionInformation {
            scheme: CellSize::default().tree(self.folds.rows_each(), 2),
            sample: rows.slice(0..rows.len()),
            sides: Sides::scalars(2),
        }
    }
}

impl Computation for DefaultTree<'_> {
    fn fit(&self) -> Fit {
        Fit::average(&self.folds.map(&self.sample, |rows| self.on(rows).fit()))
    }

    fn local(&self) -> Vec<f64> {
        self.folds
            .map_rows(&self.sample, |rows| self.on(rows).local())
    }
}
