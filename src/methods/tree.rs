//! The default for many rows of two scalars: the corrected tree.
//!
//! Its value errs low where the relation bends within a cell. So if halving the cells still gains
//! much, KSG is run on some of the rows, and stands if it shows more.

use super::fit::mean;
use super::greatest::beats;
use super::{Computation, ExtrapolatedKsg, Fit, PartitionInformation};
use crate::estimator::CellSize;
use crate::numeric::random::Random;
use crate::plan::tuning::{TREE_ROWS, tolerated_remainder};
use crate::prepare::{Leveled, Scores, Thinning, probes, strata};
use crate::sample::{Sample, Sides};

/// KSG takes one row in so many, and no fewer than it had before the tree took over.
const KSG_SPACING: usize = 16;

pub(crate) struct DefaultTree<'a> {
    pub leveled: Leveled<'a>,
    pub thinning: Thinning,
    pub random: Random,
}

impl DefaultTree<'_> {
    fn on<'r>(&self, rows: &'r Sample) -> PartitionInformation<'r> {
        PartitionInformation {
            scheme: CellSize::default().tree(self.thinning.rows_each(), 2),
            sample: rows.slice(0..rows.len()),
            sides: Sides::scalars(2),
        }
    }

    /// KSG's fit, if it shows more than the `tree`'s.
    fn sharper(&self, tree: Fit) -> Option<Fit> {
        let thinned = self.thinning.first(&self.leveled.sample);
        let count = TREE_ROWS.max(thinned.len() / KSG_SPACING);
        let few = thinned.select(&probes::rows(thinned.len(), count));

        let sides = Sides::scalars(2);
        let leveled = Leveled::new(few, &self.leveled.labels);
        let strata = strata::choose(&leveled, &leveled.sample, &sides);
        let ksg = ExtrapolatedKsg {
            scores: Scores::new(&leveled, &sides, &strata, count, self.random),
            thinning: Thinning::none(count),
        };
        Some(ksg.fit()).filter(|fit| beats(fit.value, tree.value, count))
    }
}

impl Computation for DefaultTree<'_> {
    fn fit(&self) -> Fit {
        let fit_tree = |rows: &Sample| self.on(rows).fit_and_remainder();
        let parts = self.thinning.map(&self.leveled.sample, fit_tree);
        let (fits, remainders): (Vec<Fit>, Vec<f64>) = parts.into_iter().unzip();
        let values: Vec<f64> = fits.iter().map(|fit| fit.value).collect();
        let fit = Fit {
            value: mean(&values),
            ..fits[0]
        };

        if fit.is_saturated() || mean(&remainders) > tolerated_remainder(fit.value) {
            return self.sharper(fit).unwrap_or(fit);
        }
        fit
    }

    fn local(&self) -> Vec<f64> {
        self.thinning
            .map_rows(&self.leveled.sample, |rows| self.on(rows).local())
    }
}
