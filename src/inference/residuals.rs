//! The default test: the two sides' residuals, compared in several views.

use super::conditions::Conditions;
use super::features::Features;
use super::prewhiten::{Order, Whitened, whiten};
use super::tuning::{
    FITTED_WAVES, LINEAR_WEIGHT, MODULATED_WEIGHT, MONOTONE_WEIGHT, PLAIN_VIEW, SIDE_FEATURES,
};
use crate::linalg::Columns;
use crate::prepare::Profiled;
use crate::regression::statistic::{Noise, RowDependence, neg_log_p};
use crate::regression::tuning::{ROWS_PER_WAVE, WAVE_VIEWS};
use crate::regression::{Predictor, orthonormal};
use crate::runtime::parallel;
use crate::sample::{RowOrder, Sides};

/// Two sides, with the regressions that take out the conditions and each one's past.
pub(super) struct Residualized<'a> {
    conditions: Conditions<'a>,
    sides: [Features; 2],
    whitened: Whitened<'a>,
}

impl<'a> Residualized<'a> {
    /// `groups` holds each row's group, and `given` the conditions that vary.
    pub fn new(
        profiled: &Profiled,
        sides: &Sides,
        given: &'a [Predictor<'a>],
        groups: &[u32],
        order: RowOrder,
    ) -> Self {
        let columns = parallel::map(0..sides.given_range().start, |axis| {
            (
                Predictor::new(&profiled.sample.columns[axis], profiled.labels[axis]),
                profiled.level_count(axis),
            )
        });
        let mut conditions = Conditions::new(profiled, sides.given_range(), given);
        for (column, _) in &columns {
            conditions.explain(&column.linear());
        }

        let sides = [0, 1].map(|side| {
            let axes = sides.ranges().swap_remove(side);
            let is_key = axes.clone().all(|axis| profiled.is_sorted_by(axis));
            Features::new(&columns[axes], conditions.span(), is_key)
        });
        for side in sides
            .iter()
            .filter(|side| side.curved() > 0 && !given.is_empty())
        {
            conditions.explain(&side.waves(FITTED_WAVES));
        }
        let mut whitened = whiten(&sides, conditions.span(), groups, order);

        // Slow noise hides faint effects of the conditions, which stand out in the innovations.
        if whitened.order == Order::Series && !conditions.is_empty() {
            let free = conditions.span().free();
            for (side, own) in sides.iter().zip(&whitened.spans) {
                let innovations = own.orthogonalized(side.plain().select(&whitened.rows));
                conditions.explain(&innovations.scatter(&whitened.rows, groups.len()));
            }
            if conditions.span().free() < free {
                whitened = whiten(&sides, conditions.span(), groups, order);
            }
        }
        Self {
            conditions,
            sides,
            whitened,
        }
    }

    /// The rows that have residuals.
    pub fn rows(&self) -> &[usize] {
        &self.whitened.rows
    }

    pub fn order(&self) -> Order {
        self.whitened.order
    }

    /// The residual of one column of numbers, unless the conditions settle it.
    pub fn of(&self, side: usize, column: usize) -> Option<Vec<f64>> {
        let residual = self.whitened(side, self.sides[side].plain_of(column));
        (!residual.is_empty()).then(|| residual.into_values())
    }

    /// The least over the views of each one's p-value over its weight.
    pub fn pvalue(&self) -> f64 {
        let [x_span, y_span] = &self.whitened.spans;
        let rows = match self.order() {
            Order::Independent if self.conditions.is_empty() => RowDependence::Exchangeable,
            Order::Independent | Order::Sorted => RowDependence::Independent,
            Order::Series => RowDependence::Whitened,
        };
        let free = x_span.free().min(y_span.free());
        let noise = Noise { free, rows };
        let view = |x: &Columns, y: &Columns, weight: f64, best: f64| {
            neg_log_p(x, y, noise, best - weight.ln()) + weight.ln()
        };

        let [x, y] = [0, 1].map(|side| self.whitened(side, &self.sides[side].plain()));
        let mut best = view(&x, &y, LINEAR_WEIGHT, 0.0).max(0.0);

        let room = noise.free / ROWS_PER_WAVE;
        let modulators = self.conditions.modulators();
        let modulators = modulators.first(room.min(SIDE_FEATURES) / x.width().max(1));
        let modulated = orthonormal(x.products(&modulators.select(self.rows())));
        best = best.max(view(&modulated, &y, MODULATED_WEIGHT, best));

        // The ranks of a slow series show a curve best, but heavy tails are in its innovations.
        let innovations = (rows == RowDependence::Whitened).then(|| {
            [0, 1].map(|side| self.sides[side].beyond(&self.whitened.spans[side], self.rows()))
        });
        let waves = |side: usize, count: usize, of_innovations: bool| {
            let count = count.min(room / self.sides[side].curved().max(1));
            match innovations.as_ref().filter(|_| of_innovations) {
                Some(innovations) => {
                    self.whitened.spans[side].orthogonalized(innovations[side].waves(count))
                }
                None => self.whitened(side, &self.sides[side].waves(count)),
            }
        };
        best = best.max(view(
            &waves(0, 1, true),
            &waves(1, 1, true),
            MONOTONE_WEIGHT,
            best,
        ));

        // A series' ranks may keep a trace of the conditions, and its innovations' ranks a trace of
        // a shared clock. With conditions, a relation must show in both.
        let needs_both = innovations.is_some() && !self.conditions.is_empty();
        let plain_view = (rows == RowDependence::Exchangeable).then_some(PLAIN_VIEW);
        for (x_waves, y_waves, weight) in WAVE_VIEWS.into_iter().chain(plain_view) {
            let evidence = |of_innovations: bool| {
                let x = waves(0, x_waves, of_innovations);
                view(&x, &waves(1, y_waves, of_innovations), weight, best)
            };
            let mut found = evidence(false);
            if needs_both && found > best {
                found = found.min(evidence(true));
            }
            best = best.max(found);
        }
        (-best).exp()
    }

    /// Orthonormal residuals of some features of a side.
    fn whitened(&self, side: usize, features: &Columns) -> Columns<'static> {
        let span = &self.whitened.spans[side];
        match features.rows() == span.rows() {
            true => span.orthogonalized(features.clone()),
            false => span.orthogonalized(features.select(self.rows())),
        }
    }
}
