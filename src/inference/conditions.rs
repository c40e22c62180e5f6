//! A regression on the conditions of a test, which grows until it leaves only noise.

use std::cmp::Reverse;
use std::ops::Range;

use super::tuning::{CONDITION_CURVES, CONDITION_RATE, MODULATING_PRODUCTS, ROWS_PER_MEAN};
use crate::linalg::Columns;
use crate::prepare::Profiled;
use crate::regression::tuning::ROUNDS;
use crate::regression::{Expansion, Predictor, Rule, Span, orthonormal};

pub(super) struct Conditions<'a> {
    /// The conditions that vary.
    predictors: &'a [Predictor<'a>],
    expansion: Expansion<'a>,
    /// Codes that may divide the rows: each discrete condition, and all of them together.
    strata: Vec<Vec<u32>>,
}

/// A predictor for each of some columns that varies.
pub(super) fn predictors(profiled: &Profiled, axes: Range<usize>) -> Vec<Predictor<'static>> {
    let varying = axes.filter(|&axis| profiled.level_count(axis) > 1);
    varying
        .map(|axis| Predictor::new(&profiled.sample.columns[axis], profiled.labels[axis]))
        .collect()
}

impl<'a> Conditions<'a> {
    /// It starts from a mean for each combination of labels, and a slope for each number. Labels for
    /// whose combinations there is no room get indicators.
    pub fn new(profiled: &Profiled, axes: Range<usize>, predictors: &'a [Predictor<'a>]) -> Self {
        let rows = profiled.sample.len();
        let has_room = |means: usize| means * ROWS_PER_MEAN <= rows;
        let axes = Vec::from_iter(axes.filter(|&axis| profiled.level_count(axis) > 1));
        let (mut labels, numbers): (Vec<_>, Vec<_>) = axes
            .iter()
            .copied()
            .zip(predictors)
            .partition(|(_, predictor)| predictor.is_label());
        labels.sort_by_key(|&(axis, _)| Reverse(profiled.level_count(axis)));

        let values = Columns::new(rows, numbers.iter().map(|(_, number)| number.values()));
        let mut linear = values.clone();
        let mut span = Span::new(rows);
        for (place, (axis, label)) in labels.into_iter().enumerate() {
            let finer = span.stratified(&profiled.places(axis));
            if place == 0 || has_room(rows - finer.free()) {
                span = finer;
            } else {
                linear.extend(label.linear().iter());
            }
        }
        span.extend(linear);

        let discrete = Vec::from_iter(
            axes.into_iter()
                .filter(|&axis| has_room(profiled.level_count(axis))),
        );
        let mut strata = Vec::from_iter(discrete.iter().map(|&axis| profiled.places(axis)));
        if discrete.len() > 1 {
            let joint = profiled.sample.distinct_rows(&discrete);
            strata.extend(has_room(joint.counts.len()).then_some(joint.sets));
        }

        let rule = Rule {
            most_curves: CONDITION_CURVES,
            least_gain: 0.0,
            ..Rule::at(CONDITION_RATE / predictors.len().max(1) as f64)
        };
        Self {
            expansion: Expansion::new(predictors, orthonormal(values), rule).with_span(span),
            predictors,
            strata,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.predictors.is_empty()
    }

    pub fn span(&self) -> &Span<'a> {
        self.expansion.span()
    }

    /// Adds terms for as long as one explains the responses, and there is room.
    pub fn explain(&mut self, responses: &Columns) {
        if self.is_empty() {
            return;
        }
        self.expansion.fit_finely(responses, 2 * ROUNDS);

        // Numbers that are codes jump from level to level, where no curve follows them.
        for codes in &self.strata {
            if self.expansion.selection.take_strata(codes) {
                self.expansion.fit_finely(responses, 2 * ROUNDS);
            }
        }
    }

    /// The functions of the conditions with which the slope of one side on the other may change.
    pub fn modulators(&self) -> Columns<'static> {
        let linear = Vec::from_iter(
            self.predictors
                .iter()
                .map(|condition| orthonormal(condition.linear())),
        );
        let products: f64 = linear.iter().map(|own| own.width() as f64 + 1.0).product();

        let mut modulators = Columns::empty(self.span().rows());
        for own in &linear {
            let mixed = (products <= MODULATING_PRODUCTS as f64).then(|| modulators.products(own));
            modulators.extend(own.iter().chain(mixed.iter().flat_map(Columns::iter)));
        }
        modulators
    }
}
