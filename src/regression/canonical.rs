//! The few functions of each of two sides that carry their dependence.
//!
//! Each side is expanded against the other in turn, as in alternating conditional expectations
//! (Breiman and Friedman, 1985). The canonical pairs of the two expansions are the variates. Powers
//! of a pair are pairs too, but add nothing, so a variate that earlier ones predict is dropped.

use super::expansion::chance_correlation;
use super::redundancy::{Redundancy, Verdict};
use super::screen::Screen;
use super::tuning::{MOST_TARGETS, ROUNDS, SETTLED_GAIN, SIDE_CURVES};
use super::{Design, Expansion, Predictor, Span};
use crate::linalg::{Columns, product, singular_vectors, unit_columns};
use crate::numeric::lanes::dot;
use crate::runtime::{is_on, parallel};
use crate::stats::ranks::{normal_scores, spread_scores};
use crate::stats::{SIGNIFICANT, best_first, gaussian, shrink};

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
    pub score: f64,
    /// The parameters that were fitted for each variate.
    pub parameters: [usize; 2],
    /// The canonical correlations that did not pass.
    weak: Vec<f64>,
    /// The factor by which a squared chance correlation is raised, by rows that are far out on both
    /// sides and by lost degrees of freedom.
    inflation: f64,
    /// Whether an expansion ran out of room.
    pub is_cut_short: bool,
}

impl Pairs {
    /// A regression has already taken `absorbed` degrees of freedom from the sides.
    pub fn linear(sides: &[Design; 2], absorbed: usize) -> Self {
        let bases = sides.each_ref().map(|side| &side.white);
        Self::new(bases, bases.map(Columns::width), absorbed, false)
    }

    /// The pairs of the two sides' expansions, which start from the `linear` ones.
    pub fn curved(sides: &[Design; 2], linear: &Self, absorbed: usize) -> Self {
        let linked = linked_columns(sides);
        let mut targets = [1, 0].map(|other| {
            let side = &sides[other];
            let mut targets = Columns::new(side.rows(), linear.leading(other));
            for &axis in &linked[other] {
                let column = side.predictors[axis].values();
                targets.extend([column, &spread_scores(column)]);
            }
            targets.extend(side.radii.iter().take(1));
            distinct(targets)
        });
        let mut expansions = sides.each_ref().map(|side| {
            let expansion = side.expansion(SIDE_CURVES);
            match linear.variates[0].width() > MOST_TARGETS {
                true => expansion.with_lines(),
                false => expansion,
            }
        });

        let mut best: Option<Self> = None;
        for round in 1..=ROUNDS {
            let jobs = expansions.iter_mut().zip(&targets);
            let grew = parallel::map(jobs, |(expansion, targets)| expansion.grow(targets));
            let mut pairs = Self::new(
                expansions.each_ref().map(Expansion::basis),
                expansions.each_ref().map(Expansion::parameters),
                absorbed,
                is_on("evening out"),
            );
            pairs.arguments = expansions.each_ref().map(Expansion::arguments);
            pairs.is_cut_short = expansions.iter().any(|side| side.selection.is_full());
            let score = best.as_ref().map_or(f64::MIN, |best| best.score);
            let is_last = round == ROUNDS || !grew.contains(&true) || !pairs.improves_on(score);

            if !is_last {
                targets =
                    [1, 0].map(|other| pairs.targets(other, &expansions[other], &targets[other]));
            }
            if pairs.score >= score {
                best = Some(pairs);
            }
            if is_last {
                break;
            }
        }
        best.expect("the first round is kept")
    }

    pub fn improves_on(&self, score: f64) -> bool {
        self.score - score > SETTLED_GAIN * self.score
    }

    /// Whether no pair is a function of earlier ones.
    pub fn is_flat(&self) -> bool {
        self.free
            .iter()
            .all(|side| side.width() == self.found[0].width())
    }

    /// The Gaussian information of the linear pairs that are too weak to be told from chance alone.
    pub fn weak_information(&self) -> f64 {
        let found = self.found[0].width();
        let [first, second] = self.parameters.map(|count| count - found);
        let rows = self.found[0].rows() - found;
        let log_volume = |axes| gaussian::chance_log_volume(rows, axes);
        let chance = self.inflation * (log_volume(0..second) - log_volume(first..first + second));

        let excess = self
            .weak
            .iter()
            .map(|&weak| gaussian::information(weak))
            .sum::<f64>()
            - chance;
        let noise = chance * (2.0 / (first * second).max(1) as f64).sqrt();
        shrink(excess.max(0.0), SIGNIFICANT * noise, 4)
    }

    fn new(bases: [&Columns; 2], parameters: [usize; 2], absorbed: usize, evens_out: bool) -> Self {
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
        let first = first.subcols(0, count);
        let second = unit_columns(product(cross.transpose(), first));
        let variates = [bases[0].combined(first), bases[1].combined(second.as_ref())];

        // A pair that rests on a few rows has a high correlation, but its normal scores do not.
        let mut pairs = parallel::map(0..count, |pair| {
            VariatePair::new(variates.each_ref().map(|side| side.column(pair).to_vec()))
        });
        let order =
            best_first((0..count).map(|pair| (pairs[pair].strength - 0.5 * chance(pair), pair)));
        if let Some(&leading) = order.first().filter(|_| evens_out) {
            pairs[leading].even_out(bases);
        }
        let verdicts = parallel::map(0..2, |side| {
            let mut redundancy = Redundancy::new(rows);
            Vec::from_iter(
                order
                    .iter()
                    .map(|&pair| (pair, redundancy.admit(&pairs[pair].scores[side]))),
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
        let scores = free.map(|&(pair, _)| {
            0.5 * (gaussian::information(pairs[pair].strength) - optimism).max(0.0)
        });
        Self {
            variates: select(|verdict| verdict != Verdict::Predicted),
            free: select(|verdict| verdict == Verdict::Free),
            found: variates,
            arguments: [Columns::empty(rows), Columns::empty(rows)],
            score: scores.sum(),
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
        targets.extend(residuals.iter().map(spread_scores));
        distinct(targets)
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

    /// Fits each variate to the other's scores while that strengthens the pair, which draws it from
    /// the tails to the bulk of the rows.
    fn even_out(&mut self, bases: [&Columns; 2]) {
        let fit = |basis: &Columns, scores: &[f64]| {
            let weights = unit_columns(basis.cross(&Columns::single(scores)));
            basis.combined(weights.as_ref()).into_values()
        };
        for _ in 1..ROUNDS {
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

/// Each column in turn less the earlier ones, if a tenth of its variance is left.
pub(super) fn distinct(columns: Columns) -> Columns<'static> {
    Span::new(columns.rows())
        .orthogonalized_above(columns.centered(), 0.1)
        .0
}

/// The columns of each side that are most clearly part of a curve with a column of the other.
/// A narrow side gives all its columns.
fn linked_columns(sides: &[Design; 2]) -> [Vec<usize>; 2] {
    let widths = sides.each_ref().map(|side| side.predictors.len());
    let threshold = SIGNIFICANT + ((widths[0] * widths[1]) as f64).ln();
    [0, 1].map(|side| {
        if widths[side] <= MOST_TARGETS {
            return (0..widths[side]).collect();
        }
        let score = |column: &Predictor| {
            let sizes = Vec::from_iter(column.line().iter().map(|value| value.abs()));
            let screen =
                Screen::new(&Columns::new(sizes.len(), [column.line(), &sizes]).centered());
            let others = sides[1 - side]
                .predictors
                .iter()
                .filter(|_| is_on("linked columns"));
            others
                .map(|other| screen.of_cells(&[other]).0)
                .fold(0.0, f64::max)
                - threshold
        };
        let scores = parallel::map(&sides[side].predictors, score);
        best_first(scores.into_iter().zip(0..))
            .into_iter()
            .take(MOST_TARGETS / 2)
            .collect()
    })
}
