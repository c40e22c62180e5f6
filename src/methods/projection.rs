//! Dependence between wide sides, or given many conditions, from a few functions of each.
//!
//! I(X;Y) ≥ I(f(X); g(Y)) for any f and g. So the canonical variates of the two sides, linear and
//! then curved, are measured in few columns, and the greatest value stands. A variate with p
//! parameters gains p / 2n nats from the n rows that it was fitted to, and that is taken back.

use super::fit::shrink;
use super::{Chain, Computation, Constant, ExtrapolatedKsg, Fit, Greatest};
use crate::estimate::{Flag, Method};
use crate::numeric::columns::Columns;
use crate::numeric::random::Random;
use crate::plan::tuning::{
    LABELED_VARIATES, NEIGHBOR_COLUMNS, OPTIMISM_SHARE, SIGNIFICANT, SUMMARY_COLUMNS,
};
use crate::prepare::canonical::{Pairs, Side};
use crate::prepare::distinct::DistinctRows;
use crate::prepare::gaussian::chance_log_volume;
use crate::prepare::inputs::{Inputs, Part};
use crate::prepare::regression::center_within_all;
use crate::prepare::summary::summarize;
use crate::prepare::{Leveled, Scaled, Scores, Thinning, strata};
use crate::runtime::parallel;
use crate::sample::{Sample, Sides};

pub(crate) struct Projection {
    pub inputs: Inputs,
    pub thinning: Thinning,
    pub random: Random,
}

impl Computation for Projection {
    fn fit(&self) -> Fit {
        let fits = self
            .thinning
            .map(&self.inputs.sample, |rows| self.rivals(rows).fit());
        Fit {
            method: Method::Projection,
            ..Fit::average(&fits)
        }
    }

    fn local(&self) -> Vec<f64> {
        self.thinning
            .map_rows(&self.inputs.sample, |rows| self.rivals(rows).local())
    }
}

/// The few columns that stand for a side, or for the conditions.
#[derive(Clone, Default)]
struct Reduced<'a> {
    smooth: Vec<&'a [f64]>,
    strata: Vec<&'a [f64]>,
}

impl Reduced<'_> {
    fn width(&self) -> usize {
        self.smooth.len() + self.strata.len()
    }
}

impl Projection {
    fn rivals(&self, rows: &Sample) -> Greatest<'static> {
        let (sides, conditions) = self.conditioned(rows);
        let strata = |part: &Part| {
            part.strata
                .iter()
                .map(|&axis| &*rows.columns[axis])
                .collect()
        };
        let subsample = Subsample {
            numbers: &rows.numbers,
            given: Reduced {
                smooth: conditions.iter().collect(),
                strata: strata(&self.inputs.given),
            },
            random: self.random,
        };
        let whole = sides
            .iter()
            .zip(&self.inputs.sides)
            .map(|(side, part)| Reduced {
                smooth: side.iter().take(part.smooth).collect(),
                strata: strata(part),
            });
        let whole: Vec<Reduced> = whole.collect();

        let width: usize = whole.iter().map(Reduced::width).sum();
        let rivals = match (&whole[..], &sides[..]) {
            _ if width <= NEIGHBOR_COLUMNS => vec![subsample.by_neighbors(&whole)],
            ([first, second], [own, other]) => {
                let side = |columns: &Columns<'static>| Side::new(columns.clone());
                let sides = parallel::join(true, || side(own), || side(other)).into();
                subsample.rivals(&sides, [first, second])
            }
            _ => vec![subsample.by_chain(&whole)],
        };
        Greatest {
            rivals,
            rows: rows.len(),
        }
    }

    /// The sides less what the conditions explain, and a few smooth conditions.
    fn conditioned(&self, rows: &Sample) -> (Vec<Columns<'static>>, Columns<'static>) {
        let given = &self.inputs.given;
        let groupings = given.additive.chunks(1).chain([&given.strata[..]]);
        let groupings: Vec<DistinctRows> = groupings
            .filter(|axes| !axes.is_empty())
            .map(|axes| DistinctRows::new(&rows.row_keys(axes)))
            .collect();
        let centered = |&axis: &usize| {
            let mut column = rows.columns[axis].to_vec();
            center_within_all(&mut column, &groupings);
            column
        };
        let columns = |axes: &[usize]| Columns::new(rows.len(), axes.iter().map(centered));

        let parts = &self.inputs.sides;
        let mut sides = Vec::from_iter(parts.iter().map(|part| columns(&part.numbers)));
        if given.smooth == 0 {
            return (sides, Columns::empty(rows.len()));
        }
        let is_exact = Vec::from_iter(parts.iter().map(|part| !part.strata.is_empty()));
        let conditions = Side::new(columns(&given.numbers));
        let summary = summarize(&conditions, &mut sides, &is_exact);
        match given.smooth <= SUMMARY_COLUMNS {
            true => (sides, columns(&given.numbers[..given.smooth])),
            false => (sides, summary),
        }
    }
}

/// What the estimates on one subsample share.
struct Subsample<'a> {
    numbers: &'a [u64],
    given: Reduced<'a>,
    random: Random,
}

impl Subsample<'_> {
    fn rivals(&self, sides: &[Side; 2], whole: [&Reduced; 2]) -> Vec<Box<dyn Computation>> {
        let linear = Pairs::linear(sides);
        let (mut rivals, curved) = parallel::join(
            true,
            || self.of_pairs(&linear, whole, true),
            || self.of_pairs(&Pairs::curved(sides, &linear), whole, false),
        );
        if rivals.is_empty() {
            rivals.push(Box::new(Constant {
                fit: Fit::new(self.weak_information(&linear), Method::Projection),
                rows: self.numbers.len(),
            }));
        }
        rivals.extend(curved);
        rivals
    }

    /// Estimates from the leading variates, and from them all.
    fn of_pairs(
        &self,
        pairs: &Pairs,
        whole: [&Reduced; 2],
        is_linear: bool,
    ) -> Vec<Box<dyn Computation>> {
        let novel = pairs.novel();
        let found = pairs.variates[0].width();
        let is_flat = is_linear && novel.iter().all(|variates| variates.width() == found);
        let weak = if is_flat {
            self.weak_information(pairs)
        } else {
            0.0
        };

        // A side needs no variates if it has no more columns, or if it is only strata.
        let is_whole = |side: usize, count: usize| {
            let whole = whole[side];
            whole.width() == 1
                || (whole.smooth.is_empty() && whole.width() <= NEIGHBOR_COLUMNS)
                || (is_linear && whole.strata.is_empty() && whole.width() <= count)
        };
        let rival = |counts: [usize; 2]| -> Box<dyn Computation> {
            let mut optimism = 0.0;
            let sides = [0, 1].map(|side| {
                if is_whole(side, counts[side]) {
                    return whole[side].clone();
                }
                let spare = pairs.parameters[side].saturating_sub(counts[side]) as f64;
                let share = (spare / self.numbers.len() as f64).min(0.9);
                optimism -= 0.5 * counts[side] as f64 * (1.0 - share).ln();
                Reduced {
                    smooth: novel[side].iter().take(counts[side]).collect(),
                    strata: Vec::new(),
                }
            });

            let is_labeled = sides.iter().any(|side| !side.strata.is_empty());
            let is_narrow = sides[0].width() + sides[1].width() <= NEIGHBOR_COLUMNS;
            Box::new(Corrected {
                estimate: match is_labeled || is_narrow {
                    true => self.by_neighbors(&sides),
                    false => self.by_chain(&sides),
                },
                is_cut_short: pairs.is_cut_short,
                optimism,
                weak,
            })
        };

        let is_labeled = (0..2).any(|side| is_whole(side, 0) && !whole[side].strata.is_empty());
        let most = if is_labeled {
            LABELED_VARIATES
        } else {
            usize::MAX
        };
        let counts = |limit: usize| novel.each_ref().map(|variates| variates.width().min(limit));
        let mut ladder = vec![counts(1), counts(2), counts(most)];
        ladder.dedup();
        ladder.retain(|counts| !counts.contains(&0));
        parallel::map(ladder, rival)
    }

    /// The Gaussian information of the linear pairs that are too weak to be told from chance alone.
    fn weak_information(&self, linear: &Pairs) -> f64 {
        let found = linear.variates[0].width();
        let [first, second] = linear.parameters.map(|count| count - found);
        let rows = self.numbers.len() - found;
        let chance =
            chance_log_volume(rows, 0..second) - chance_log_volume(rows, first..first + second);

        let terms = linear
            .weak
            .iter()
            .map(|weak| -0.5 * (1.0 - weak * weak).max(1e-13).ln());
        let excess = terms.sum::<f64>() - linear.inflation * chance;
        let noise = linear.inflation * chance * (2.0 / (first * second).max(1) as f64).sqrt();
        shrink(excess.max(0.0), SIGNIFICANT * noise, 4)
    }

    fn leveled(&self, sides: &[Reduced]) -> (Leveled<'static>, Sides) {
        let mut columns = Vec::new();
        let mut labels = Vec::new();
        for part in sides.iter().chain([&self.given]) {
            columns.extend(
                part.smooth
                    .iter()
                    .chain(&part.strata)
                    .map(|c| c.to_vec().into()),
            );
            labels.extend((0..part.width()).map(|axis| axis >= part.smooth.len()));
        }

        let sides = Sides {
            widths: sides.iter().map(Reduced::width).collect(),
            given: self.given.width(),
        };
        let sample = Sample::new(columns, self.numbers.to_vec().into());
        (Leveled::new(sample, &labels), sides)
    }

    fn by_neighbors(&self, sides: &[Reduced]) -> Box<dyn Computation> {
        let (leveled, sides) = self.leveled(sides);
        let rows = self.numbers.len();
        let strata = strata::choose(&leveled, &leveled.sample, &sides);
        Box::new(ExtrapolatedKsg {
            scores: Scores::new(&leveled, &sides, &strata, rows, self.random),
            thinning: Thinning::none(rows),
        })
    }

    fn by_chain(&self, sides: &[Reduced]) -> Box<dyn Computation> {
        // The chain has a link for each column of the later sides.
        let mut sides = sides.to_vec();
        sides.sort_by_key(|side| std::cmp::Reverse(side.width()));
        let (leveled, sides) = self.leveled(&sides);
        Box::new(Chain {
            sample: Scaled::untied(&leveled, &sides, self.random),
            thinning: Thinning::none(self.numbers.len()),
            sides,
        })
    }
}

/// An estimate from variates, as one for the sides that they stand for.
struct Corrected {
    estimate: Box<dyn Computation>,
    /// What fitting the variates to these rows added.
    optimism: f64,
    /// What the pairs that were left out carry.
    weak: f64,
    is_cut_short: bool,
}

impl Computation for Corrected {
    fn fit(&self) -> Fit {
        let mut fit = self.estimate.fit();
        fit.value += self.weak - self.optimism;
        let lacks_rows = self.optimism > OPTIMISM_SHARE * fit.value;
        fit.flagged(Flag::Saturated, self.is_cut_short || lacks_rows)
    }

    fn local(&self) -> Vec<f64> {
        self.estimate.local()
    }
}
