//! The default for many rows of two scalars: the corrected tree.
//!
//! Its value is a lower bound. Where its cells cannot resolve the relation, KSG on a few of the
//! rows can show more, and the greater value stands.

use super::fit::mean;
use super::{Computation, ExtrapolatedKsg, Fit, PartitionInformation};
use crate::estimator::CellSize;
use crate::numeric::random::Random;
use crate::prepare::{Leveled, Scores, Thinning, probes, strata};
use crate::sample::{Sample, Sides};

/// KSG is tried on one row in so many, and on at least so many rows.
const SHARP_SPACING: usize = 32;
const SHARP_ROWS: usize = 1 << 12;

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

    fn sharper(&self) -> Fit {
        let thinned = self.thinning.first(&self.leveled.sample);
        let count = SHARP_ROWS.max(thinned.len() / SHARP_SPACING);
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
        let fits = self
            .thinning
            .map(&self.leveled.sample, |rows| self.on(rows).fit());
        let values: Vec<f64> = fits.iter().map(|fit| fit.value).collect();
        let fit = Fit {
            value: mean(&values),
            ..fits[0]
        };

        let sharper = fit.is_saturated().then(|| self.sharper());
        sharper
            .filter(|sharper| sharper.value > fit.value)
            .unwrap_or(fit)
    }

    fn local(&self) -> Vec<f64> {
        self.thinning
            .map_rows(&self.leveled.sample, |rows| self.on(rows).local())
    }
}
