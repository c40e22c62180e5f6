//! The few functions of each of two sides that carry their dependence.
//!
//! Each side is expanded against the other in turn, as in alternating conditional expectations
//! (Breiman and Friedman, 1985). The canonical pairs of the two expansions are the variates. Powers
//! of a pair are pairs too, but add nothing, so a variate that earlier ones predict is dropped.

use super::expansion::{
    COLLINEAR, Expansion, best_first, chance_correlation, normal_scores, radii, spread,
};
use super::novelty::Novelty;
use super::terms::{Score, bins};
use crate::numeric::columns::{Columns, singular_vectors, unit_columns};
use crate::numeric::lanes::dot;
use crate::plan::tuning::TERM_SURPRISE;
use crate::runtime::parallel;

/// The times that each side is expanded.
const ROUNDS: usize = 4;
/// The most variates, or linked columns, that the other side is expanded against.
const MOST_TARGETS: usize = 4;
/// Hidden bends are sought for as many targets as keep their number times the columns within this.
const SEARCHED_COLUMNS: usize = 256;
/// The bins of each column in a table of two.
const TABLE_BINS: usize = 6;

/// The columns of one side.
pub(crate) struct Side {
    pub columns: Columns<'static>,
    pub white: Columns<'static>,
    pub radii: Columns<'static>,
}

impl Side {
    /// The columns must be of order 1.
    pub fn new(columns: Columns<'static>) -> Self {
        let columns = columns.centered();
        let white = columns.orthonormal(COLLINEAR);
        Self {
            radii: radii(&columns, &white),
            columns,
            white,
        }
    }

    pub fn expansion(&self) -> Expansion<'_> {
        Expansion::new(&self.columns, &self.white).with_sources(self.radii.iter())
    }

    /// The number of targets for which to seek hidden bends.
    pub fn searched(&self) -> usize {
        (SEARCHED_COLUMNS / self.columns.width().max(1)).max(2)
    }
}

/// The canonical pairs of some functions of each side.
pub(crate) struct Pairs {
    /// Each side's variates that pass chance, the strongest first.
    pub variates: [Columns<'static>; 2],
    /// The parameters that were fitted for each variate.
    pub parameters: [usize; 2],
    /// The canonical correlations that did not pass.
    pub weak: Vec<f64>,
    /// The factor by which rows that are far out on both sides raise a squared chance correlation.
    pub inflation: f64,
    /// Whether an expansion ran out of room.
    pub is_cut_short: bool,
}

impl Pairs {
    pub fn linear(sides: &[Side; 2]) -> Self {
        let bases = sides.each_ref().map(|side| &side.white);
        Self::new(bases, bases.map(Columns::width))
    }

    /// The pairs of the two sides' expansions, which start from the `linear` ones.
    pub fn curved(sides: &[Side; 2], linear: &Self) -> Self {
        let linked = linked_columns(sides);
        let mut targets = [1, 0].map(|other| {
            let side = &sides[other];
            let mut targets = Columns::new(side.columns.rows(), linear.leading(other));
            for &axis in &linked[other] {
                let column = side.columns.column(axis);
                targets.extend([column, &spread(column)]);
            }
            targets.extend(side.radii.iter().take(1));
            distinct(&targets)
        });
        let mut expansions = sides.each_ref().map(Side::expansion);
        if linear.variates[0].width() > MOST_TARGETS {
            expansions.iter_mut().for_each(Expansion::take_linear);
        }

        let mut round = 0;
        loop {
            let jobs = expansions.iter_mut().zip(sides).zip(&targets);
            let grew = parallel::map(jobs, |((expansion, side), targets)| {
                expansion.grow(targets, side.searched())
            });
            let mut pairs = Self::new(
                expansions.each_ref().map(|expansion| &expansion.basis),
                expansions.each_ref().map(Expansion::parameters),
            );
            round += 1;
            if round == ROUNDS || !grew.contains(&true) {
                pairs.is_cut_short = expansions.iter().any(Expansion::is_full);
                return pairs;
            }

            targets = [1, 0].map(|other| {
                let mut next = Columns::new(targets[other].rows(), pairs.leading(other));
                // What the other side has found may not be in a pair until this side answers it.
                next.extend(
                    expansions[other]
                        .fitted(&targets[other])
                        .iter()
                        .take(MOST_TARGETS),
                );
                next.extend(pairs.spreads(other));
                distinct(&next)
            });
        }
    }

    /// Each side's variates that are not functions of its earlier ones.
    pub fn novel(&self) -> [Columns<'static>; 2] {
        let [first, second] = &self.variates;
        let novel = |variates: &Columns| {
            let mut novelty = Novelty::new(variates.rows());
            let is_novel = |variate: &&[f64]| novelty.admit(&normal_scores(variate));
            Columns::new(variates.rows(), variates.iter().filter(is_novel))
        };
        parallel::join(true, || novel(first), || novel(second)).into()
    }

    fn new(bases: [&Columns; 2], parameters: [usize; 2]) -> Self {
        let rows = bases[0].rows();
        let inflation = inflation(bases);
        let chance = |found: usize| {
            let left = parameters.map(|count| count.saturating_sub(found));
            let chance = chance_correlation(left, rows);
            // The inflation applies to the ratio of explained to unexplained variance.
            chance * (inflation / (1.0 + (inflation - 1.0) * chance * chance)).sqrt()
        };

        let cross = bases[0].cross(bases[1]);
        let (correlations, first) = singular_vectors(&cross, chance_correlation([1, 1], rows));
        let passes = |&pair: &usize| correlations[pair] > chance(pair);
        let count = (0..first.ncols()).take_while(passes).count();
        let first = first.columns(0, count).into_owned();
        let second = unit_columns(cross.transpose() * &first);
        Self {
            variates: [bases[0].combined(&first), bases[1].combined(&second)],
            weak: correlations[count..].to_vec(),
            is_cut_short: false,
            parameters,
            inflation,
        }
    }

    fn leading(&self, side: usize) -> impl Iterator<Item = &[f64]> {
        self.variates[side].iter().take(MOST_TARGETS)
    }

    /// The spread of each leading variate about its partner.
    fn spreads(&self, side: usize) -> impl Iterator<Item = Vec<f64>> {
        let pairs = self.leading(side).zip(self.leading(1 - side)).take(2);
        pairs.map(|(own, other)| {
            let slope = dot(own, other) / own.len() as f64;
            let residuals = own
                .iter()
                .zip(other)
                .map(|(own, other)| own - slope * other);
            spread(&residuals.collect::<Vec<_>>())
        })
    }
}

/// The mean product of the two sides' leverages, over what it would be if they were independent.
fn inflation(bases: [&Columns; 2]) -> f64 {
    let [first, second] = bases.map(|basis| {
        // A single row cannot make a pair that lasts, however far out it is.
        let limit = 8.0 * basis.width() as f64;
        let leverages = basis.squared_norms().into_iter();
        Vec::from_iter(leverages.map(|leverage| leverage.min(limit)))
    });
    let sums = first.iter().sum::<f64>() * second.iter().sum::<f64>();
    (dot(&first, &second) * first.len() as f64 / sums).max(1.0)
}

/// Each target in turn less the earlier ones, if much of it is left.
pub(super) fn distinct(targets: &Columns) -> Columns<'static> {
    let mut kept = Columns::empty(targets.rows());
    for target in targets.iter() {
        let mut target = Columns::new(kept.rows(), [target]).centered();
        let variance = target.cross(&target)[0];
        target.remove(&kept);
        kept.extend(target.orthonormal(0.1 * variance + COLLINEAR).iter());
    }
    kept
}

/// The columns of each side that a table shows to depend most on some column of the other.
/// A narrow side gives all its columns.
fn linked_columns(sides: &[Side; 2]) -> [Vec<usize>; 2] {
    let [first, second] = sides
        .each_ref()
        .map(|side| Vec::from_iter(side.columns.iter().map(|column| bins(column, TABLE_BINS))));
    let surprise = TERM_SURPRISE + ((first.len() * second.len()) as f64).ln();
    let margins = parallel::map(&first, |own| {
        Vec::from_iter(
            second
                .iter()
                .map(|other| table_score(own, other).margin(surprise)),
        )
    });

    let greatest = |side: usize, axis: usize| match side {
        0 => margins[axis].iter().copied().fold(0.0, f64::max),
        _ => margins.iter().map(|row| row[axis]).fold(0.0, f64::max),
    };
    [0, 1].map(|side| {
        let width = sides[side].columns.width();
        if width <= MOST_TARGETS {
            return (0..width).collect();
        }
        let mut linked = best_first(0..width, |axis| greatest(side, axis));
        linked.truncate(MOST_TARGETS / 2);
        linked
    })
}

/// The G statistic of a table.
fn table_score(first: &[u8], second: &[u8]) -> Score {
    let mut counts = [[0u32; TABLE_BINS]; TABLE_BINS];
    for (&row, &column) in first.iter().zip(second) {
        counts[usize::from(row)][usize::from(column)] += 1;
    }

    let weigh = |count: u32| f64::from(count) * f64::from(count.max(1)).ln();
    let joint: f64 = counts.iter().flatten().map(|&count| weigh(count)).sum();
    let margins = (0..TABLE_BINS).map(|bin| {
        weigh(counts[bin].iter().sum()) + weigh(counts.iter().map(|row| row[bin]).sum())
    });
    Score {
        squares: 2.0 * (joint - margins.sum::<f64>() + weigh(first.len() as u32)),
        freedom: ((TABLE_BINS - 1) * (TABLE_BINS - 1)) as f64,
    }
}
