//! The default for many rows of two scalars: the corrected tree.
//!
//! Its value errs low where the relation bends within a cell. So if halving the cells still gains
//! much, KSG is tried on a few of the rows. If that shows more, KSG on more of them stands.

use super::fit::mean;
use super::{Computation, ExtrapolatedKsg, Fit, PartitionInformation};
use crate::estimator::CellSize;
use crate::numeric::random::Random;
use crate::plan::tuning::{RIVAL_ERRORS, TREE_ROWS, UNRESOLVED_NATS};
use crate::prepare::{Leveled, Scores, Thinning, probes, strata};
use crate::sample::{Sample, Sides};

/// KSG is tried on one row in so many, and on at least so many rows. It is then run on one in so
/// many, and on at least as many as it would have had before the tree took over.
const TRIAL_SPACING: usize = 64;
const TRIAL_ROWS: usize = 1 << 12;
const KSG_SPACING: usize = 8;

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
        let trial_rows = TRIAL_ROWS.max(thinned.len() / TRIAL_SPACING);
        let margin = RIVAL_ERRORS / (trial_rows as f64).sqrt();

        let is_promising = self.ksg(&thinned, trial_rows).value > tree.value + margin;
        let rows = TREE_ROWS.max(thinned.len() / KSG_SPACING);
        let fit = is_promising.then(|| self.ksg(&thinned, rows));
        fit.filter(|fit| fit.value > tree.value)
    }

    fn ksg(&self, thinned: &Sample, count: usize) -> Fit {
        let few = thinned.select(&probes::rows(thinned.len(), count));

        let sides = Sides::scalars(2);
        let leveled = Leveled::new(few, &self.leveled.labels);
        let strata = strata::choose(&leveled, &leveled.sample, &sides);
        let ksg = ExtrapolatedKsg {
            scores: Scores::new(&leveled, &sides, &strata, count, self.random),
            thinning: Thinning::none(count),
        };
        ksg.fit()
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

        if fit.is_saturated() || mean(&remainders) > UNRESOLVED_NATS {
            return self.sharper(fit).unwrap_or(fit);
        }
        fit
    }

    fn local(&self) -> Vec<f64> {
        self.thinning
            .map_rows(&self.leveled.sample, |rows| self.on(rows).local())
    }
}
