//! The few functions of each of two sides that carry their dependence.
//!
//! Each side is expanded against the other in turn, as in alternating conditional expectations
//! (Breiman and Friedman, 1985). The canonical pairs of the two expansions are the variates. Powers
//! of a pair are pairs too, but add nothing, so a variate that earlier ones predict is dropped.

use super::expansion::{COLLINEAR, Expansion, best_first, chance_correlation};
use super::novelty::{Novelty, Verdict};
use super::spread::{normal_scores, radii, spread};
use super::terms::{Score, bins};
use crate::numeric::columns::{Columns, singular_vectors, unit_columns};
use crate::numeric::lanes::dot;
use crate::plan::tuning::{MOST_CURVES, SETTLED_GAIN, TERM_SURPRISE};
use crate::runtime::parallel;

/// The times that each side is expanded.
const ROUNDS: usize = 4;
/// The steps that draw the leading pair of curves from the tails to the bulk of the rows.
const EVENING_STEPS: usize = 3;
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
    /// The degrees of freedom that a regression has already taken from the columns.
    pub absorbed: usize,
}

impl Side {
    /// The columns must be of order 1.
    pub fn new(columns: Columns<'static>) -> Self {
        let columns = columns.centered();
        let white = columns.orthonormal(COLLINEAR);
        Self {
            radii: radii(&columns, &white),
            absorbed: 0,
            columns,
            white,
        }
    }

    pub fn expansion(&self) -> Expansion<'_> {
        Expansion::new(&self.columns, &self.white, MOST_CURVES).with_sources(self.radii.iter())
    }

    /// The number of targets for which to seek hidden bends.
    pub fn searched(&self) -> usize {
        (SEARCHED_COLUMNS / self.columns.width().max(1)).max(2)
    }
}

/// The canonical pairs of some functions of each side.
pub(crate) struct Pairs {
    /// Each side's variates that pass chance and add to its earlier ones, the strongest first.
    pub variates: [Columns<'static>; 2],
    /// Those of them that add a dimension.
    pub free: [Columns<'static>; 2],
    /// All that pass chance, whether or not they add anything.
    pub found: [Columns<'static>; 2],
    /// The columns and directions that curved variates are mostly functions of.
    pub arguments: [Columns<'static>; 2],
    /// The Gaussian information of the free ones, less what fitting them gained.
    pub promise: f64,
    /// The parameters that were fitted for each variate.
    pub parameters: [usize; 2],
    /// The canonical correlations that did not pass.
    pub weak: Vec<f64>,
    /// The factor by which a squared chance correlation is raised, by rows that are far out on both
    /// sides and by lost degrees of freedom.
    pub inflation: f64,
    /// Whether an expansion ran out of room.
    pub is_cut_short: bool,
}

impl Pairs {
    pub fn linear(sides: &[Side; 2]) -> Self {
        let bases = sides.each_ref().map(|side| &side.white);
        Self::new(bases, bases.map(Columns::width), sides[0].absorbed, 0)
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

        let mut best: Option<Self> = None;
        for round in 1..=ROUNDS {
            let jobs = expansions.iter_mut().zip(sides).zip(&targets);
            let grew = parallel::map(jobs, |((expansion, side), targets)| {
                expansion.grow(targets, side.searched())
            });
            let mut pairs = Self::new(
                expansions.each_ref().map(|expansion| &expansion.basis),
                expansions.each_ref().map(Expansion::parameters),
                sides[0].absorbed,
                EVENING_STEPS,
            );
            pairs.arguments = expansions.each_ref().map(Expansion::arguments);
            pairs.is_cut_short = expansions.iter().any(Expansion::is_full);
            let promise = best.as_ref().map_or(f64::MIN, |best| best.promise);
            let is_last = round == ROUNDS || !grew.contains(&true) || !pairs.improves_on(promise);

            if !is_last {
                targets =
                    [1, 0].map(|other| pairs.targets(other, &expansions[other], &targets[other]));
            }
            if pairs.promise >= promise {
                best = Some(pairs);
            }
            if is_last {
                break;
            }
        }
        best.expect("the first round is kept")
    }

    pub fn improves_on(&self, promise: f64) -> bool {
        self.promise - promise > SETTLED_GAIN * self.promise
    }

    /// Whether no pair is a function of earlier ones.
    pub fn is_flat(&self) -> bool {
        self.free
            .iter()
            .all(|side| side.width() == self.found[0].width())
    }

    fn new(
        bases: [&Columns; 2],
        parameters: [usize; 2],
        absorbed: usize,
        evening_steps: usize,
    ) -> Self {
        let rows = bases[0].rows();
        let inflation =
            inflation(bases) * rows as f64 / rows.saturating_sub(absorbed).max(1) as f64;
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
        let variates = [bases[0].combined(&first), bases[1].combined(&second)];

        // A pair that rests on a few rows has a high correlation, but its normal scores do not.
        let mut pairs = parallel::map(0..count, |pair| {
            VariatePair::new(variates.each_ref().map(|side| side.column(pair).to_vec()))
        });
        let order = best_first(0..count, |pair| pairs[pair].strength - 0.5 * chance(pair));
        if let Some(&leading) = order.first() {
            pairs[leading].even_out(bases, evening_steps);
        }
        let verdicts = parallel::map(0..2, |side| {
            let mut novelty = Novelty::new(rows);
            Vec::from_iter(
                order
                    .iter()
                    .map(|&pair| (pair, novelty.admit(&pairs[pair].scores[side]))),
            )
        });
        let select = |is_kept: fn(Verdict) -> bool| {
            [0, 1].map(|side| {
                let kept = verdicts[side]
                    .iter()
                    .filter(|(_, verdict)| is_kept(*verdict));
                Columns::new(rows, kept.map(|&(pair, _)| &pairs[pair].variates[side]))
            })
        };

        let optimism = 0.5 * (parameters[0] + parameters[1]) as f64 / rows as f64;
        let free = verdicts
            .iter()
            .flatten()
            .filter(|(_, verdict)| *verdict == Verdict::Free);
        let promises = free.map(|&(pair, _)| {
            0.5 * (gaussian_information(pairs[pair].strength) - optimism).max(0.0)
        });
        Self {
            variates: select(|verdict| verdict != Verdict::Predicted),
            free: select(|verdict| verdict == Verdict::Free),
            found: variates,
            arguments: [Columns::empty(rows), Columns::empty(rows)],
            promise: promises.sum(),
            weak: correlations[count..].to_vec(),
            is_cut_short: false,
            parameters,
            inflation,
        }
    }

    fn leading(&self, side: usize) -> impl Iterator<Item = &[f64]> {
        self.variates[side].iter().take(MOST_TARGETS)
    }

    /// What the other side should explain next of this one, which was expanded against `earlier`.
    fn targets(&self, side: usize, expansion: &Expansion, earlier: &Columns) -> Columns<'static> {
        let rows = earlier.rows();
        let mut targets = Columns::new(rows, self.leading(side));
        // What this side has found may not be in a pair until the other side answers it.
        targets.extend(expansion.fitted(earlier).iter().take(MOST_TARGETS));

        let mut residuals = Columns::new(rows, self.leading(side).take(2));
        residuals.remove(&self.variates[1 - side]);
        targets.extend(residuals.iter().map(spread));
        distinct(&targets)
    }
}

/// A variate of each side.
struct VariatePair {
    variates: [Vec<f64>; 2],
    scores: [Vec<f64>; 2],
    /// The correlation of the scores.
    strength: f64,
}

impl VariatePair {
    fn new(variates: [Vec<f64>; 2]) -> Self {
        let scores = variates.each_ref().map(|variate| normal_scores(variate));
        let [first, second] = &scores;
        Self {
            strength: dot(first, second) / (dot(first, first) * dot(second, second)).sqrt(),
            variates,
            scores,
        }
    }

    /// Fits each variate to the other's scores, for as long as that strengthens the pair.
    fn even_out(&mut self, bases: [&Columns; 2], steps: usize) {
        let fit = |basis: &Columns, scores: &[f64]| {
            let weights = basis.cross(&Columns::new(scores.len(), [scores]));
            basis
                .combined(&(&weights / weights.norm().max(COLLINEAR)))
                .column(0)
                .to_vec()
        };
        for _ in 0..steps {
            let first = fit(bases[0], &self.scores[1]);
            let second = fit(bases[1], &normal_scores(&first));
            let next = Self::new([first, second]);
            if next.strength > self.strength {
                *self = next;
            } else {
                break;
            }
        }
    }
}

pub(crate) fn gaussian_information(correlation: f64) -> f64 {
    -0.5 * (1.0 - correlation * correlation).max(1e-13).ln()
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
