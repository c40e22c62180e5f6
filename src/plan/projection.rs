//! Dependence between wide sides, or given many conditions, from a few functions of each.
//!
//! I(X;Y) ≥ I(f(X); g(Y)) for any f and g. So the canonical variates of the two sides, linear and
//! then curved, are measured in few columns, and the greatest value stands. A variate with p
//! parameters gains p / 2n nats from the n rows that it was fitted to, and that is taken back.

use std::ops::Range;

use super::rivals::Fitted;
use super::tuning::{CLASSIFIED_VARIATES, LABELED_VARIATES, NEIGHBOR_COLUMNS};
use super::{chain, neighbors, wide};
use crate::estimate::{Flag, Method};
use crate::linalg::Columns;
use crate::methods::tuning::OPTIMISM_SHARE;
use crate::methods::{Fit, Known, classify, shared_scale};
use crate::numeric::random::Random;
use crate::prepare::inputs::inputs;
use crate::prepare::strata::Strata;
use crate::regression::Design;
use crate::regression::canonical::Pairs;
use crate::regression::conditions::summarize;
use crate::regression::tuning::{MOST_INDICATORS, SUMMARY_COLUMNS};
use crate::runtime::{is_on, parallel};
use crate::sample::{Sample, Sides};
use crate::stats::DistinctRows;
use crate::stats::groups::center_within_all;

/// What is known of the columns of two sides and their conditions.
pub(super) struct Projection {
    pub sides: Sides,
    pub strata: Strata,
    pub labels: Vec<bool>,
    /// Whether neighbors in all the columns are a rival already.
    pub has_rival: bool,
    pub random: Random,
}

/// The few columns that stand for a side, or for the conditions.
#[derive(Clone)]
struct Reduced<'a> {
    smooth: Vec<&'a [f64]>,
    strata: Vec<&'a [f64]>,
}

/// What the estimates on one fold share.
struct Fold<'a> {
    whole: [Reduced<'a>; 2],
    given: Reduced<'a>,
    numbers: &'a [u64],
    /// The most that the value can be.
    ceiling: f64,
    random: Random,
}

impl Projection {
    /// The greatest estimate on one fold of scaled rows.
    pub fn winner(&self, rows: &Sample) -> Fitted<'static> {
        let (sides, conditions, absorbed) = self.conditioned(rows);
        let reduced = |columns, axes: Range<usize>, count: usize| Reduced {
            smooth: Columns::iter(columns).take(count).collect(),
            strata: axes
                .filter(|&axis| self.strata.is_exact[axis])
                .map(|axis| &*rows.columns[axis])
                .collect(),
        };
        let ranges = self.sides.ranges();
        let whole = [0, 1].map(|side| {
            reduced(
                &sides[side],
                ranges[side].clone(),
                self.smooth(ranges[side].clone()).len(),
            )
        });
        let fold = Fold {
            ceiling: whole[0].ceiling().min(whole[1].ceiling()),
            given: reduced(&conditions, self.sides.given_range(), usize::MAX),
            numbers: &rows.numbers,
            random: self.random,
            whole,
        };

        let width = fold.whole[0].width() + fold.whole[1].width();
        let unprojected = (width <= NEIGHBOR_COLUMNS && !self.has_rival)
            .then(|| fold.corrected(fold.estimate(fold.whole.clone()), 0.0, None, false));
        let projected = (width > 2).then(|| {
            let designs =
                parallel::join(true, || Design::new(&sides[0]), || Design::new(&sides[1]));
            fold.by_pairs(&designs.into(), absorbed, width <= NEIGHBOR_COLUMNS)
        });

        let rivals = unprojected.into_iter().chain(projected);
        Fitted::greatest(rivals, rows.len()).unwrap_or_else(|| fold.constant(0.0))
    }

    /// Those of some columns that are neither strata nor taken away level by level.
    fn smooth(&self, axes: Range<usize>) -> Vec<usize> {
        axes.filter(|&axis| self.strata.is_smooth(axis)).collect()
    }

    /// The sides less what the conditions explain, a few smooth conditions, and the degrees of
    /// freedom that were taken.
    fn conditioned(&self, rows: &Sample) -> (Vec<Columns<'static>>, Columns<'static>, usize) {
        let groupings = self.strata.groupings(rows, &self.sides);
        let levels: usize = groupings.iter().map(|groups| groups.counts.len() - 1).sum();
        let columns = |axes: Range<usize>, noise: Option<Random>| {
            let is_unordered = |&axis: &usize| {
                self.strata.is_exact[axis] || (self.labels[axis] && self.strata.is_smooth(axis))
            };
            let unordered = Vec::from_iter(axes.clone().filter(is_unordered));
            let mut columns = inputs(rows, &self.smooth(axes), &unordered, noise);
            columns
                .iter_mut()
                .for_each(|column| center_within_all(column, &groupings));
            columns
        };

        // Without noise, the rows of one level would trace the curve that is taken away.
        let noise = (self.sides.given > 0).then_some(self.random);
        let ranges = self.sides.ranges();
        let mut sides = Vec::from_iter(ranges.iter().map(|axes| columns(axes.clone(), noise)));
        let smooth = self.smooth(self.sides.given_range()).len();
        if smooth == 0 {
            return (sides, Columns::empty(rows.len()), levels);
        }

        let given = columns(self.sides.given_range(), None);
        let is_exact = Vec::from_iter(
            ranges
                .into_iter()
                .map(|axes| self.strata.is_exact[axes].contains(&true)),
        );
        let (summary, functions) = summarize(&Design::new(&given), &mut sides, &is_exact);
        let conditions = if smooth <= SUMMARY_COLUMNS {
            given.first(smooth).copied()
        } else {
            summary
        };
        (sides, conditions, levels + functions)
    }
}

impl Fold<'_> {
    /// The estimate from the linear pairs, or from curved ones if they promise more. For sides that
    /// `are_narrow`, only variates that are fewer than their columns are worth measuring.
    fn by_pairs(&self, sides: &[Design; 2], absorbed: usize, are_narrow: bool) -> Fitted<'static> {
        let rows = self.numbers.len();
        let linear = Pairs::linear(sides, absorbed);
        let weak = if linear.is_flat() && is_on("weak pairs") {
            linear.weak_information()
        } else {
            0.0
        };
        let by_linear = || {
            let rivals = self.of_pairs(&linear, Some(weak), are_narrow);
            Fitted::greatest(rivals, rows).unwrap_or_else(|| self.constant(weak))
        };
        if !is_on("curved pairs") {
            return by_linear();
        }

        // Linear variates that bend into each other mislead a chain, but not a classifier.
        let is_labeled = self.whole.iter().any(|side| side.smooth.is_empty());
        let (plain, curved) = parallel::join(
            true,
            || (linear.is_flat() || is_labeled).then(by_linear),
            || Pairs::curved(sides, &linear, absorbed),
        );

        // A chain is slow, so the curved pairs must promise more than a linear one has shown.
        let is_chained = 2 * linear.found[0].width() > NEIGHBOR_COLUMNS;
        let baseline = plain
            .as_ref()
            .filter(|_| is_chained)
            .map_or(linear.score, |plain| plain.fit.value);
        let by_curved = curved
            .improves_on(baseline)
            .then(|| self.of_pairs(&curved, None, are_narrow));
        let rivals = plain.into_iter().chain(by_curved.into_iter().flatten());
        let winner = Fitted::greatest(rivals, rows).unwrap_or_else(by_linear);
        winner.or(
            linear.is_flat().then(|| self.by_shared_scale()).flatten(),
            rows,
        )
    }

    /// It is a model, and no bound. It errs high where a side is far from elliptical in a way that
    /// the other shares, and the linear variates then bend into each other.
    fn by_shared_scale(&self) -> Option<Fitted<'static>> {
        let is_smooth = self
            .whole
            .iter()
            .all(|side| side.strata.is_empty() && side.smooth.len() > 1);
        if !is_smooth || self.given.width() > 0 || !is_on("shared scale") {
            return None;
        }
        let (rows, labels, sides) = self.sample(&self.whole);
        shared_scale(
            &wide::untied(rows, &labels, self.random),
            &sides,
            self.random,
        )
        .map(Fitted::of)
    }

    /// Estimates from the leading variates, and from them all. Linear ones leave out some `weak`
    /// pairs, which carry that many nats.
    fn of_pairs(&self, pairs: &Pairs, weak: Option<f64>, are_narrow: bool) -> Vec<Fitted<'static>> {
        // By chance, p parameters explain R² = p / n, which is -½ ln(1 - R²) nats.
        let optimism = |side: usize, count: usize| {
            let spare = pairs.parameters[side].saturating_sub(count) as f64;
            let chance_r2 = (spare / self.numbers.len() as f64).min(0.9);
            count as f64 * -0.5 * (1.0 - chance_r2).ln()
        };

        let of_variates = |variates: [Columns; 2]| {
            let counts = variates.each_ref().map(Columns::width);
            let is_whole =
                [0, 1].map(|side| self.whole[side].is_no_more_than(counts[side], weak.is_some()));
            if counts.contains(&0) || (are_narrow && is_whole == [true; 2]) {
                return None;
            }
            let sides = [0, 1].map(|side| match is_whole[side] {
                true => self.whole[side].clone(),
                false => Reduced::of(&variates[side]),
            });

            let projected = (0..2).filter(|&side| !is_whole[side]);
            let optimism = projected.map(|side| optimism(side, counts[side])).sum();
            // Many variates that bend into each other are resolved only in part.
            let is_tangled = !pairs.is_flat() && counts[0].min(counts[1]) > NEIGHBOR_COLUMNS;
            Some(self.corrected(
                self.estimate(sides),
                optimism,
                weak,
                pairs.is_cut_short || is_tangled,
            ))
        };

        let widths = |variates: &[Columns; 2]| variates.each_ref().map(Columns::width);
        let all = widths(&pairs.variates);
        let mut choices = vec![pairs.variates.each_ref().map(|side| side.first(1))];
        if all[0].max(all[1]) > 1 && is_on("two leading pairs") {
            choices.push(pairs.variates.each_ref().map(|side| side.first(2)));
        }
        if (all[0].max(all[1]) > 2 || widths(&pairs.free) != all) && is_on("free pairs") {
            choices.push(pairs.free.each_ref().map(|side| side.first(usize::MAX)));
        }
        // A curve that was fitted loses a little, and few enough arguments need none.
        let arguments = [0, 1].map(|side| pairs.arguments[side].first(self.whole[side].width()));
        if widths(&arguments).iter().sum::<usize>() <= NEIGHBOR_COLUMNS && is_on("arguments") {
            choices.push(arguments);
        }
        let mut rivals = Vec::from_iter(parallel::map(choices, of_variates).into_iter().flatten());

        for side in 0..2 {
            let found = pairs.found[side].first(CLASSIFIED_VARIATES);
            let classes = self.whole[1 - side]
                .classes()
                .filter(|classes| classes.counts.len() <= MOST_INDICATORS);
            if let Some(classes) = classes
                && self.given.width() == 0
                && found.width() > 1
                && is_on("classifier")
            {
                let classifier = Fitted::of(classify(&found, &classes));
                rivals.push(self.corrected(
                    classifier,
                    optimism(side, found.width()),
                    weak,
                    pairs.is_cut_short,
                ));
            }
        }
        rivals
    }

    /// An estimate from variates, as one for the sides that they stand for. It `is_partial` if they
    /// are likely to miss much.
    fn corrected(
        &self,
        mut found: Fitted<'static>,
        optimism: f64,
        weak: Option<f64>,
        is_partial: bool,
    ) -> Fitted<'static> {
        // Labels that are nearly certain leave little for fitting to gain, or for anything to add.
        let open = (1.0 - found.fit.value / self.ceiling).max(0.0);
        let optimism = optimism * open.sqrt();
        let value = (found.fit.value + weak.unwrap_or(0.0) - optimism).min(self.ceiling);

        let is_low = found.fit.is_saturated() || is_partial || optimism > OPTIMISM_SHARE * value;
        found.fit = Fit {
            shrunk: found.fit.shrunk,
            error: found.fit.error,
            ..Fit::new(value, Method::Projection)
                .flagged(Flag::Saturated, is_low && open > OPTIMISM_SHARE)
        };
        found
    }

    /// By neighbors or by a chain, as suits sides of these widths.
    fn estimate(&self, mut sides: [Reduced; 2]) -> Fitted<'static> {
        // The chain has a link for each column of the second side.
        sides.sort_by_key(|side| std::cmp::Reverse(side.smooth.len()));
        let is_chained =
            sides[0].width() + sides[1].width() > NEIGHBOR_COLUMNS && !sides[1].smooth.is_empty();
        if !is_chained {
            sides[0].smooth.truncate(LABELED_VARIATES);
        }

        let (rows, labels, sides) = self.sample(&sides);
        match is_chained {
            true => chain::of_rows(rows, &labels, &sides, self.random),
            false => neighbors::of_rows(rows, &labels, sides, self.random),
        }
    }

    /// Two sides with the conditions, and whether each column holds labels.
    fn sample(&self, sides: &[Reduced; 2]) -> (Sample<'static>, Vec<bool>, Sides) {
        let mut columns = Vec::new();
        let mut labels = Vec::new();
        for part in sides.iter().chain([&self.given]) {
            columns.extend(
                part.smooth
                    .iter()
                    .chain(&part.strata)
                    .map(|column| column.to_vec().into()),
            );
            labels.extend((0..part.width()).map(|axis| axis >= part.smooth.len()));
        }
        let rows = Sample::new(columns, self.numbers.to_vec().into());
        let sides = Sides {
            widths: sides.iter().map(Reduced::width).collect(),
            given: self.given.width(),
        };
        (rows, labels, sides)
    }

    fn constant(&self, value: f64) -> Fitted<'static> {
        Fitted::of(Known::constant(
            Fit::new(value, Method::Projection),
            self.numbers.len(),
        ))
    }
}

impl<'a> Reduced<'a> {
    fn of(variates: &'a Columns) -> Self {
        Self {
            smooth: variates.iter().collect(),
            strata: Vec::new(),
        }
    }

    fn distinct_rows(&self) -> DistinctRows {
        let columns = self.smooth.iter().chain(&self.strata);
        let sample = Sample::numbered(columns.map(|&column| column.into()).collect());
        DistinctRows::new(&sample.keys())
    }

    /// The classes of a side that is only strata.
    fn classes(&self) -> Option<DistinctRows> {
        self.smooth.is_empty().then(|| self.distinct_rows())
    }

    /// The entropy of its distinct rows, which no information about it can pass. It is infinite
    /// unless it is only strata, or most rows have a duplicate.
    fn ceiling(&self) -> f64 {
        let counts = self.distinct_rows().counts;
        let rows: usize = counts.iter().sum();
        if !self.smooth.is_empty() && 2 * counts.len() > rows {
            return f64::INFINITY;
        }
        let shares = counts.iter().map(|&count| count as f64 / rows as f64);
        -shares.map(|share| share * share.ln()).sum::<f64>()
    }

    /// Whether `count` variates would be no simpler than these columns, or these strata.
    fn is_no_more_than(&self, count: usize, are_linear: bool) -> bool {
        match (self.smooth.len(), self.strata.len()) {
            (0, _) | (1, 0) => self.width() <= NEIGHBOR_COLUMNS,
            (smooth, 0) => are_linear && smooth <= count,
            _ => false,
        }
    }

    fn width(&self) -> usize {
        self.smooth.len() + self.strata.len()
    }
}
