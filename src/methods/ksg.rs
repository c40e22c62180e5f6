//! KSG at one k, as it is named. [`Formula`] has the formulas.

use std::borrow::Cow;

use super::{Computation, Fit, NeighborPlan};
use crate::estimate::Method;
use crate::estimator::{Ksg, Scale};
use crate::neighbors::ksg::{Formula, KsgIndex};
use crate::numeric::random::Random;
use crate::numeric::search::Sorted;
use crate::prepare::Transform;
use crate::runtime::parallel;
use crate::sample::{Sample, Sides};
use crate::stats::MarginalMap;

pub(crate) struct NamedKsg<'a> {
    options: Ksg,
    formula: Formula,
    sample: Sample<'a>,
    transform: Transform,
    /// Each scaled column in ascending order, where that is at hand.
    sorted: Vec<Option<Cow<'a, Sorted>>>,
}

impl<'a> NamedKsg<'a> {
    /// `series_scales` holds any standard scales that were taken before embedding.
    pub fn new(
        options: Ksg,
        sample: Sample<'a>,
        sides: &Sides,
        series_scales: &[MarginalMap],
    ) -> Self {
        let scale = |axis: usize| match options.scale {
            Scale::Robust => {
                // The map keeps the order, so the column need not be sorted again for counting.
                let ascending = sample.ascending(axis);
                let map = MarginalMap::normal_scores(&ascending);
                (Some(Cow::Owned(Sorted::new(&map.apply(&ascending)))), map)
            }
            Scale::Std => {
                let own = || MarginalMap::standard(&sample.columns[axis]);
                (None, series_scales.get(axis).cloned().unwrap_or_else(own))
            }
            Scale::None => {
                let presorted = sample.presorted.get(axis).copied().flatten();
                (presorted.map(Cow::Borrowed), MarginalMap::Identity)
            }
        };
        let (sorted, marginals) = parallel::map(0..sample.width(), scale).into_iter().unzip();

        Self {
            formula: options.formula(sides),
            transform: Transform::of(marginals),
            options,
            sample,
            sorted,
        }
    }

    fn with_index<T>(&self, use_index: impl FnOnce(KsgIndex) -> T) -> T {
        let scaled = Sample {
            presorted: self.sorted.iter().map(Option::as_deref).collect(),
            ..self.transform.apply(&self.sample, Random::new(0))
        };
        use_index(KsgIndex::new(&self.formula, &scaled))
    }
}

impl Computation for NamedKsg<'_> {
    fn fit(&self) -> Fit {
        let k = self.options.k;
        let value = self.with_index(|index| index.values(&[k])[0]);
        Fit::new(value, Method::Ksg).limited_by(self.sample.len(), k)
    }

    fn local(&self) -> Vec<f64> {
        self.with_index(|index| index.local(self.options.k))
    }

    fn tracking(&self) -> Option<NeighborPlan> {
        Some(NeighborPlan::new(
            self.transform.clone(),
            self.options.scale == Scale::None,
        ))
    }
}
