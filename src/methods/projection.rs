//! Dependence between wide sides, or given many conditions, from a few functions of each.
//!
//! I(X;Y) ≥ I(f(X); g(Y)) for any f and g. So the canonical variates of the two sides, linear and
//! then curved, are measured in few columns, and the greatest value stands. A variate with p
//! parameters gains p / 2n nats from the n rows that it was fitted to, and that is taken back.

use super::classifier::Classifier;
use super::fit::shrink;
use super::{Chain, Computation, Constant, Counts, ExtrapolatedKsg, Fit, Greatest, StudentCopula};
use crate::estimate::{Flag, Method};
use crate::numeric::columns::Columns;
use crate::numeric::random::Random;
use crate::plan::tuning::{
    CLASSIFIED_VARIATES, KSG_COLUMNS, MOST_INDICATORS, NEIGHBOR_COLUMNS, OPTIMISM_SHARE,
    SIGNIFICANT, SUMMARY_COLUMNS,
};
use crate::prepare::canonical::{Pairs, Side, gaussian_information};
use crate::prepare::distinct::DistinctRows;
use crate::prepare::gaussian::chance_log_volume;
use crate::prepare::inputs::{InputPart, Inputs};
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

impl<'a> Reduced<'a> {
    fn of(variates: &'a Columns, count: usize) -> Self {
        Self {
            smooth: variates.iter().take(count).collect(),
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
    /// unless it is only strata, or most rows have a twin.
    fn ceiling(&self) -> f64 {
        let counts = self.distinct_rows().counts;
        let rows: usize = counts.iter().sum();
        if !self.smooth.is_empty() && 2 * counts.len() > rows {
            return f64::INFINITY;
        }
        let shares = counts.iter().map(|&count| count as f64 / rows as f64);
        -shares.map(|share| share * share.ln()).sum::<f64>()
    }

    /// Whether so many variates would be no simpler than these columns, or these strata.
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

impl Projection {
    fn rivals(&self, rows: &Sample) -> Greatest<'static> {
        let (sides, conditions, absorbed) = self.conditioned(rows);
        let strata = |part: &InputPart| {
            part.strata
                .iter()
                .map(|&axis| &*rows.columns[axis])
                .collect()
        };
        let subsample = ProjectedSubsample {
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
            ([first, second], [own, other]) if width > NEIGHBOR_COLUMNS => {
                let side = |columns: &Columns<'static>| Side {
                    absorbed,
                    ..Side::new(columns.clone())
                };
                let sides = parallel::join(true, || side(own), || side(other)).into();
                subsample.rivals(&sides, [first, second])
            }
            _ => subsample.estimates(&whole, false),
        };
        Greatest {
            rivals,
            rows: rows.len(),
        }
    }

    /// The sides less what the conditions explain, a few smooth conditions, and the degrees of
    /// freedom that were taken.
    fn conditioned(&self, rows: &Sample) -> (Vec<Columns<'static>>, Columns<'static>, usize) {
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
        let levels: usize = groupings.iter().map(|groups| groups.counts.len() - 1).sum();
        if given.smooth == 0 {
            return (sides, Columns::empty(rows.len()), levels);
        }
        let is_exact = Vec::from_iter(parts.iter().map(|part| !part.strata.is_empty()));
        let conditions = Side::new(columns(&given.numbers));
        let (summary, functions) = summarize(&conditions, &mut sides, &is_exact);
        match given.smooth <= SUMMARY_COLUMNS {
            true => (
                sides,
                columns(&given.numbers[..given.smooth]),
                levels + functions,
            ),
            false => (sides, summary, levels + functions),
        }
    }
}

/// What the estimates on one subsample share.
struct ProjectedSubsample<'a> {
    numbers: &'a [u64],
    given: Reduced<'a>,
    random: Random,
}

type Rivals = Vec<Box<dyn Computation>>;

impl ProjectedSubsample<'_> {
    fn rivals(&self, sides: &[Side; 2], whole: [&Reduced; 2]) -> Rivals {
        let linear = Pairs::linear(sides);
        let weak = if linear.is_flat() {
            self.weak_information(&linear)
        } else {
            0.0
        };
        let rows = self.numbers.len();
        let least = Constant {
            fit: Fit::new(weak, Method::Projection),
            rows,
        };
        let of_linear = || {
            let mut rivals = self.of_pairs(&linear, whole, true);
            if rivals.is_empty() {
                rivals.push(Box::new(least));
            }
            Greatest { rivals, rows }.settled()
        };

        // A chain is slow, so it is spared where it has no hope.
        let curve = || Pairs::curved(sides, &linear);
        // A classifier does not mind variates that bend into each other.
        let is_labeled = whole.iter().any(|side| side.smooth.is_empty());
        if linear.is_flat() || is_labeled {
            let (settled, curved) = parallel::join(true, of_linear, curve);
            let is_chained = 2 * linear.found[0].width() > NEIGHBOR_COLUMNS;
            let mark = if is_chained {
                settled.fit().value
            } else {
                linear.promise
            };
            let mut rivals = vec![settled];
            if curved.improves_on(mark) {
                rivals.extend(self.of_pairs(&curved, whole, false));
            }
            return rivals;
        }
        let curved = curve();
        match curved.improves_on(linear.promise) {
            true => self.of_pairs(&curved, whole, false),
            false => vec![of_linear()],
        }
    }

    /// Estimates from the leading variates, and from them all.
    fn of_pairs(&self, pairs: &Pairs, whole: [&Reduced; 2], is_linear: bool) -> Rivals {
        let is_plain = is_linear && pairs.is_flat();
        let weak = if is_plain {
            self.weak_information(pairs)
        } else {
            0.0
        };
        let ceiling = whole[0].ceiling().min(whole[1].ceiling());
        let corrected = |estimate, optimism, is_tangled| -> Box<dyn Computation> {
            Box::new(Corrected {
                is_partial: pairs.is_cut_short || is_tangled,
                estimate,
                optimism,
                weak,
                ceiling,
            })
        };
        let optimism = |side: usize, count: usize| {
            let spare = pairs.parameters[side].saturating_sub(count) as f64;
            -0.5 * count as f64 * (1.0 - (spare / self.numbers.len() as f64).min(0.9)).ln()
        };

        let of_rung = |(variates, counts): (&[Columns; 2], [usize; 2])| {
            let is_whole = [0, 1].map(|side| whole[side].is_no_more_than(counts[side], is_linear));
            let sides = [0, 1].map(|side| match is_whole[side] {
                true => whole[side].clone(),
                false => Reduced::of(&variates[side], counts[side]),
            });
            let projected = (0..2).filter(|&side| !is_whole[side]);
            let optimism = projected.map(|side| optimism(side, counts[side])).sum();
            // Many variates that bend into each other are resolved only in part.
            let is_tangled = !pairs.is_flat() && counts[0].min(counts[1]) > NEIGHBOR_COLUMNS;
            let estimates = self.estimates(&sides, is_plain).into_iter();
            Vec::from_iter(estimates.map(|estimate| corrected(estimate, optimism, is_tangled)))
        };
        let counts = |variates: &[Columns; 2]| variates.each_ref().map(Columns::width);
        let all = counts(&pairs.variates);
        let leading = |most: usize| (&pairs.variates, all.map(|count| count.min(most)));
        let mut ladder = vec![leading(1), leading(2), (&pairs.free, counts(&pairs.free))];
        ladder.dedup_by(|later, earlier| later.1 == earlier.1 && later.1 == all);
        // A curve that was fitted loses a little, and few enough arguments need none.
        let arguments = [0, 1].map(|side| counts(&pairs.arguments)[side].min(whole[side].width()));
        if arguments[0] + arguments[1] <= NEIGHBOR_COLUMNS {
            ladder.push((&pairs.arguments, arguments));
        }
        ladder.retain(|(_, counts)| !counts.contains(&0));
        let mut rivals: Rivals = parallel::map(ladder, of_rung)
            .into_iter()
            .flatten()
            .collect();

        for side in 0..2 {
            let found = pairs.found[side].first(CLASSIFIED_VARIATES);
            if let Some(classifier) = self.classifier(&found, whole[1 - side]) {
                rivals.push(corrected(classifier, optimism(side, found.width()), false));
            }
        }
        rivals
    }

    /// The estimates that suit sides of these widths. Only if they are `plain`, with no column a
    /// function of others, can a model of a shared scale be trusted.
    fn estimates(&self, sides: &[Reduced], is_plain: bool) -> Rivals {
        if sides.iter().map(Reduced::width).sum::<usize>() <= NEIGHBOR_COLUMNS {
            return vec![self.by_neighbors(sides)];
        }
        // The chain has a link for each column of the later sides.
        let mut sides = sides.to_vec();
        sides.sort_by_key(|side| std::cmp::Reverse(side.smooth.len()));
        if sides.len() == 2 && sides[1].smooth.is_empty() {
            sides[0].smooth.truncate(KSG_COLUMNS);
            return vec![self.by_neighbors(&sides)];
        }

        let (leveled, sides) = self.leveled(&sides);
        let chain = Chain {
            sample: Scaled::untied(&leveled, &sides, self.random),
            thinning: Thinning::none(self.numbers.len()),
            sides,
        };
        let student = is_plain.then(|| Box::new(StudentCopula::beside(&chain)) as _);
        [Box::new(chain) as _].into_iter().chain(student).collect()
    }

    /// For a side that is only `labels`, and more variates than neighbors resolve well.
    fn classifier(&self, variates: &Columns, labels: &Reduced) -> Option<Box<dyn Computation>> {
        let classes = labels.classes()?;
        let suits = self.given.width() == 0
            && variates.width() > 1
            && classes.counts.len() <= MOST_INDICATORS;
        let columns = Columns::new(variates.rows(), variates.iter());
        suits.then(|| Box::new(Classifier { columns, classes }) as _)
    }

    /// The Gaussian information of the linear pairs that are too weak to be told from chance alone.
    fn weak_information(&self, linear: &Pairs) -> f64 {
        let found = linear.found[0].width();
        let [first, second] = linear.parameters.map(|count| count - found);
        let rows = self.numbers.len() - found;
        let chance =
            chance_log_volume(rows, 0..second) - chance_log_volume(rows, first..first + second);

        let terms = linear.weak.iter().map(|&weak| gaussian_information(weak));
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
        if !strata.is_exact.contains(&false) {
            return Box::new(Counts {
                sample: leveled.sample,
                thinning: Thinning::none(rows),
                sides,
                alpha: 1.0,
                log_volume: 0.0,
            });
        }
        Box::new(ExtrapolatedKsg {
            scores: Scores::new(&leveled, &sides, &strata, rows, self.random),
            thinning: Thinning::none(rows),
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
    /// The most that the value can be.
    ceiling: f64,
    /// Whether the variates are likely to miss much.
    is_partial: bool,
}

impl Computation for Corrected {
    fn fit(&self) -> Fit {
        let mut fit = self.estimate.fit();
        // Labels that are nearly certain leave little for fitting to gain, or for anything to add.
        let open = (1.0 - fit.value / self.ceiling).max(0.0);
        let optimism = self.optimism * open.sqrt();
        fit.value = (fit.value + self.weak - optimism).min(self.ceiling);

        let lacks_rows = optimism > OPTIMISM_SHARE * fit.value;
        let is_low = fit.is_saturated() || self.is_partial || lacks_rows;
        Fit::new(fit.value, fit.method).flagged(Flag::Saturated, is_low && open > OPTIMISM_SHARE)
    }

    fn local(&self) -> Vec<f64> {
        self.estimate.local()
    }
}
