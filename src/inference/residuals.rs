//! The default test: the two sides' residuals, compared in several views.

use super::conditions::Conditions;
use super::features::{Features, linear};
use super::prewhiten::{Order, Whitened, whiten};
use super::statistic::{Noise, RowDependence, surprise};
use super::tuning::{
    FITTED_WAVES, LINEAR_WEIGHT, MODULATED_WEIGHT, MONOTONE_WEIGHT, PLAIN_VIEW, ROWS_PER_FEATURE,
    SIDE_FEATURES, WAVE_VIEWS,
};
use crate::prepare::basis::Ranked;
use crate::prepare::least_squares::{ColumnList, Span, products, scatter, select};
use crate::sample::RowOrder;

/// Two sides, with the regressions that take out the conditions and each one's past.
pub(super) struct Residuals<'a> {
    conditions: Conditions<'a>,
    sides: [Features; 2],
    whitened: Whitened,
}

impl<'a> Residuals<'a> {
    /// `groups` holds each row's group.
    pub fn new(
        sides: [&[Ranked]; 2],
        given: &'a [Ranked],
        groups: &[u32],
        order: RowOrder,
    ) -> Self {
        let mut conditions = Conditions::new(given, groups.len());
        let mut span = conditions.start();
        for column in sides.into_iter().flatten() {
            conditions.explain(&mut span, &linear(column));
        }

        let sides = sides.map(|columns| Features::new(columns, &span));
        for side in sides.iter().filter(|side| side.curved() > 0) {
            conditions.explain(&mut span, &side.waves(FITTED_WAVES));
        }
        let mut whitened = whiten(&sides, &span, groups, order);

        // Slow noise hides faint effects of the conditions, which stand out in the innovations.
        if whitened.order == Order::Series && !conditions.is_empty() {
            let free = span.free();
            for (side, own) in sides.iter().zip(&whitened.spans) {
                let innovations = own.novel(select(&side.plain(), &whitened.rows));
                conditions.explain(
                    &mut span,
                    &scatter(&innovations, &whitened.rows, groups.len()),
                );
            }
            if span.free() < free {
                whitened = whiten(&sides, &span, groups, order);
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
        let plain = select(&self.sides[side].plain_of(column), self.rows());
        self.whitened.spans[side].novel(plain).pop()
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
        let view = |x: &ColumnList, y: &ColumnList, weight: f64, best: f64| {
            surprise(x, y, noise, best - weight.ln()) + weight.ln()
        };

        let [x, y] = [0, 1].map(|side| self.whitened(side, &self.sides[side].plain()));
        let mut best = view(&x, &y, LINEAR_WEIGHT, 0.0).max(0.0);

        let room = noise.free / ROWS_PER_FEATURE;
        let mut modulators = select(&self.conditions.modulators(), self.rows());
        modulators.truncate(room.min(SIDE_FEATURES) / x.len().max(1));
        let modulated = Span::new(self.rows().len()).novel(products(&x, &modulators));
        best = best.max(view(&modulated, &y, MODULATED_WEIGHT, best));

        // The ranks of a slow series show a curve best, but heavy tails are in its innovations.
        let innovations = (rows == RowDependence::Whitened).then(|| {
            [0, 1].map(|side| self.sides[side].beyond(&self.whitened.spans[side], self.rows()))
        });
        let waves = |side: usize, count: usize, of_innovations: bool| {
            let count = count.min(room / self.sides[side].curved().max(1));
            match innovations.as_ref().filter(|_| of_innovations) {
                Some(innovations) => {
                    self.whitened.spans[side].novel(innovations[side].waves(count))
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
    fn whitened(&self, side: usize, features: &ColumnList) -> ColumnList {
        self.whitened.spans[side].novel(select(features, self.rows()))
    }
}
