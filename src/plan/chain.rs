//! Dependence among many columns by the chain rule.
//!
//! A total correlation is the sum of the links I(Xⱼ; X₁ ... Xⱼ₋₁). For sides X and Y given Z, it is
//! the links of Y's columns after Z and X, less those after Z alone. A link is a regression.
//! Neighbors in the few columns that it used are its rival, unless a link is taken away from it,
//! whose error must cancel its own.

use std::ops::Range;

use super::neighbors;
use super::rivals::Fitted;
use super::tuning::NEIGHBOR_COLUMNS;
use crate::estimate::Method;
use crate::linalg::Columns;
use crate::methods::{Computation, Link, Sum};
use crate::numeric::random::Random;
use crate::prepare::{Profiled, Scaled};
use crate::regression::screen::Screen;
use crate::regression::{Predictor, Span, radii};
use crate::runtime::{is_on, parallel};
use crate::sample::{Sample, Sides};
use crate::stats::{SIGNIFICANT, subsample};

struct Chain<'a> {
    profiled: &'a Profiled<'a>,
    scaled: Scaled,
    predictors: Vec<Predictor<'static>>,
    random: Random,
}

/// For independent rows.
pub(super) fn of_rows(
    rows: Sample,
    labels: &[bool],
    sides: &Sides,
    random: Random,
) -> Fitted<'static> {
    let profiled = Profiled::new(rows, labels);
    let scaled = Scaled::new(&profiled, sides, random);
    let chain = Chain {
        predictors: parallel::map(0..labels.len(), |axis| {
            Predictor::new(&scaled.tied(axis), labels[axis])
        }),
        profiled: &profiled,
        scaled,
        random,
    };

    let (added, taken) = match &sides.ranges()[..] {
        [first, second] => {
            let order = |known: &[Range<usize>]| {
                Vec::from_iter(known.iter().chain([second]).cloned().flatten())
            };
            let given = sides.given_range();
            let after_given = order(std::slice::from_ref(&given));
            let taken = chain.links(&after_given, second.len(), |_| false);
            let chance = (profiled.sample.len() as f64).sqrt().recip();
            let is_alone = |link: usize| taken[link].fit.value < chance;
            (
                chain.links(&order(&[given, first.clone()]), second.len(), is_alone),
                taken,
            )
        }
        _ => (
            chain.links(&chain.causes_first(), sides.width(), |_| true),
            Vec::new(),
        ),
    };
    let weighted = |weight: f64, links: Vec<Fitted<'static>>| {
        links
            .into_iter()
            .map(move |link| (weight, Box::new(link) as Box<dyn Computation>))
    };

    let mut sum = Fitted::of(Sum {
        method: Method::Chain,
        terms: weighted(1.0, added).chain(weighted(-1.0, taken)).collect(),
    });
    sum.fit = sum.fit.bounded_by_zero(profiled.sample.len());
    sum
}

impl Chain<'_> {
    /// The links of the columns in an `order`, for the last `count` of them.
    fn links(
        &self,
        order: &[usize],
        count: usize,
        has_rival: impl Fn(usize) -> bool + Sync,
    ) -> Vec<Fitted<'static>> {
        let rows = self.profiled.sample.len();
        let known = Vec::from_iter(
            order
                .iter()
                .map(|&axis| self.predictors[axis].slice(0..rows)),
        );
        let columns =
            Columns::new(rows, order.iter().map(|&axis| self.scaled.tied(axis))).centered();
        let mut span = Span::new(rows);
        let kept = span.extend(columns.clone());

        parallel::map(0..count, |number| {
            let place = order.len() - count + number;
            let white = span
                .columns()
                .first(kept.partition_point(|&earlier| earlier < place));
            let radii = radii(&columns.first(place), &white);
            let axis = order[place];
            let link = Link::new(&known[..place], &white, &radii, &self.scaled.untied[axis]);
            let rival = has_rival(number)
                .then(|| self.by_neighbors(&link, axis))
                .flatten();
            Fitted::of(link.bound).or(rival, rows)
        })
    }

    /// A link's rival, where a mean and a scale cannot be the whole story: the relation is curved,
    /// or the column has ties.
    fn by_neighbors(&self, link: &Link, axis: usize) -> Option<Fitted<'static>> {
        let sample = &self.profiled.sample;
        let has_arguments = (1..NEIGHBOR_COLUMNS).contains(&link.arguments.width());
        let known = if has_arguments {
            &link.arguments
        } else {
            &link.prediction
        };
        let is_tied = self.profiled.level_count(axis) < sample.len() / 2;

        let is_worthwhile =
            (has_arguments || is_tied) && !known.is_empty() && is_on("neighbors in links");
        is_worthwhile.then(|| {
            let columns = known
                .iter()
                .chain([&*sample.columns[axis]])
                .map(|column| column.to_vec().into());
            let mut labels = vec![false; known.width()];
            labels.push(self.profiled.labels[axis]);
            let sides = Sides {
                widths: vec![known.width(), 1],
                given: 0,
            };

            let rows = Sample::new(columns.collect(), sample.numbers.to_vec().into());
            let mut found = neighbors::of_rows(rows, &labels, sides, self.random);
            found.fit.value -= link.optimism;
            found
        })
    }

    /// The columns in an order that lets more of them be curves in earlier ones. A square is a
    /// function of its root, but not the reverse.
    fn causes_first(&self) -> Vec<usize> {
        let mut order = Vec::from_iter(0..self.predictors.len());
        if !is_on("causes first") {
            return order;
        }
        let few = |axis: usize| {
            Predictor::new(&subsample::values(&self.scaled.tied(axis), 1 << 10), false)
        };
        let columns = parallel::map(0..order.len(), few);

        // A line explains either column as well as the other, and so cancels.
        let explained = parallel::map(&columns, |effect| {
            let screen = Screen::new(&Columns::single(effect.line()));
            Vec::from_iter(
                columns
                    .iter()
                    .map(|cause| screen.of_cells(&[cause]).0.max(SIGNIFICANT)),
            )
        });
        let lateness = |axis: usize| -> f64 {
            let others = explained[axis].iter().zip(&explained);
            others
                .map(|(by_other, of_other)| by_other - of_other[axis])
                .sum()
        };
        order.sort_by(|&a, &b| lateness(a).total_cmp(&lateness(b)));
        order
    }
}
