//! The default for divergence.
//!
//! 1. Find the levels of the pooled rows, and thin each sample.
//! 2. If the reference's rows nearly all have a duplicate, count them.
//! 3. Otherwise give each row that is in both samples to one of them, and rank the neighbors.
//! 4. In many columns, rank them by a fitted score too.

use super::folding::{Folding, Needs};
use super::rivals::{Fitted, PerFold};
use super::tuning::{
    LARGE_DIVERGENCE, NEIGHBOR_COLUMNS, PROJECTED_ROWS, RANKED_COLUMNS, RANKED_STRATUM_ROWS,
    REGRESSED_ROWS, SPARSE_SINGLETON_SHARE,
};
use super::{Plan, Problem};
use crate::estimate::Method;
use crate::methods::tuning::SINGLETON_SHARE;
use crate::methods::{
    Computation, CountedDivergence, Fit, NeighborRanks, Pair, Pooled, ScoreDivergence,
};
use crate::numeric::random::mix;
use crate::prepare::duplicates::{self, Repeats, share_occurring, singleton_share};
use crate::prepare::inputs::inputs;
use crate::prepare::{Folds, Profiled, Scaled, Untied, strata};
use crate::regression::Design;
use crate::runtime::{is_on, parallel};
use crate::sample::{RowOrder, Sample, Sides, is_constant};
use crate::stats::{DistinctRows, Width};

/// Each fold is compared at most this many times.
const MOST_COMPARISONS: usize = 4;

pub(super) fn plan<'a>(problem: &Problem, sample: &Sample) -> Plan<'a> {
    let reference = problem.reference().expect("a divergence has a reference");
    let mut pooled = Pooled::new(sample, &reference);
    if pooled.is_copy() {
        return Plan::constant(Fit::new(0.0, Method::NeighborRanks), sample.len());
    }

    let profiled = Profiled::new(std::mem::take(&mut pooled.sample), &problem.labels);
    let halves = pooled.halves(&profiled.sample);
    let is_tied = profiled.all_levels().is_some();
    // Values that recur in both samples are real ones, however sparse.
    let share_levels = is_tied
        && singleton_share(&halves[1]) <= SINGLETON_SHARE
        && share_occurring(&halves[0], &halves[1], 0) < 0.5;
    let thin = |half: &Sample| {
        let profiled = Profiled::probed(half.view(), &problem.labels);
        let repeats = if share_levels {
            Repeats::Natural
        } else {
            Repeats::of(&profiled)
        };
        Folding::new(
            &profiled,
            &Sides::scalars(half.width()),
            repeats,
            Needs::of(problem),
        )
    };
    let folding = parallel::map(&halves, thin);
    let firsts = [0, 1].map(|half| folding[half].folds.first(&halves[half]));
    pooled.pairs = pairs(&folding[0].folds, &folding[1].folds, pooled.own);

    let alpha = problem.alpha();
    let most_singletons = if alpha == 1.0 {
        SPARSE_SINGLETON_SHARE
    } else {
        SINGLETON_SHARE
    };
    let is_countable = !problem.labels.contains(&false)
        || (is_tied
            && singleton_share(&firsts[1]) <= SINGLETON_SHARE
            && share_occurring(&firsts[0], &firsts[1], 1) <= SINGLETON_SHARE / 2.0
            && singleton_share(&firsts[0]) <= most_singletons);
    if is_countable {
        drop(firsts);
        pooled.sample = profiled.sample;
        return Plan::new(Method::Counts, CountedDivergence { pooled, alpha }).folded(&folding[0]);
    }

    if is_tied && shares_rows(problem, &firsts[0], &firsts[1]) {
        part_shared_rows(&mut pooled, &profiled.sample, problem.row_limits().0);
    }
    let strata = strata(&profiled, &firsts[0], &firsts[1]);
    let random = problem.random();
    let varying = (0..sample.width()).filter(|&axis| !is_constant(&profiled.sample.columns[axis]));
    let untie = |axis| Untied::spread(&profiled, axis, Width::AllGaps, random).values;
    let untied = Sample::new(
        parallel::map(varying, untie),
        (&*profiled.sample.numbers).into(),
    );

    let rows = firsts[0].len().min(firsts[1].len());
    drop(firsts);

    // Small strata blur the ranks, so the rows are then ranked without them too.
    let by_ranks = || {
        let k = problem.graph().farthest();
        let ranks = |strata| {
            Fitted::of(NeighborRanks::new(
                pooled.clone(),
                &untied,
                strata,
                k,
                alpha,
                random,
            ))
        };
        let are_small = strata
            .as_ref()
            .is_some_and(|strata| rows < RANKED_STRATUM_ROWS * strata.counts.len());
        ranks(strata.as_ref()).or(
            (are_small && is_on("ranks without strata")).then(|| ranks(None)),
            rows,
        )
    };
    if alpha != 1.0 || untied.width() <= NEIGHBOR_COLUMNS || rows < PROJECTED_ROWS {
        return Plan::of(by_ranks()).folded(&folding[0]);
    }

    let scaled = Scaled::new(
        &profiled,
        &Sides {
            widths: vec![sample.width()],
            given: 0,
        },
        random,
    );
    let columns = (0..sample.width()).map(|axis| scaled.tied(axis).into_owned().into());
    let by_scores = Fitted::of(Scored {
        numbers: Sample::numbered(columns.collect()),
        labels: Vec::from_iter((0..sample.width()).filter(|&axis| problem.labels[axis])),
        pooled: pooled.clone(),
    });

    // Neighbors in many columns are slow and noisy, but they can tell a large divergence.
    let is_large = by_scores.fit.value > LARGE_DIVERGENCE * (pooled.sizes()[1] as f64).ln();
    let winner = match untied.width() <= RANKED_COLUMNS && is_on("ranks in five to eight columns") {
        true => by_ranks().or([by_scores], rows),
        false => by_scores.or(
            (is_large && is_on("ranks for a large divergence")).then(by_ranks),
            rows,
        ),
    };
    Plan::of(winner).folded(&folding[0])
}

/// The mean over comparisons of the divergence along the better of two scores.
struct Scored {
    pooled: Pooled,
    /// The pooled rows, as numbers of order 1.
    numbers: Sample<'static>,
    /// The columns that hold labels.
    labels: Vec<usize>,
}

impl Scored {
    fn of_pair<'s>(&'s self, sample: &'s Sample, reference: &'s Sample) -> impl Computation + 's {
        let reference = reference.subsample(2 * REGRESSED_ROWS);
        let winner = move |rows: &Sample| {
            let both = Pooled::new(rows, &reference).sample;
            let scores = ScoreDivergence {
                design: Design::new(&inputs(
                    &both,
                    &Vec::from_iter(0..both.width()),
                    &self.labels,
                    None,
                )),
                own: rows.len(),
            };
            let has_normals = !scores.design.white.is_empty() && is_on("normal densities");
            let (regression, normals) = parallel::join(
                true,
                || scores.by_regression(),
                || has_normals.then(|| scores.by_normals()),
            );
            Fitted::of(regression).or(normals.map(Fitted::of), rows.len().min(reference.len()))
        };
        PerFold {
            folds: Folds::none(sample.len()).with_one_of_at_least(REGRESSED_ROWS),
            sample: sample.view(),
            winner,
        }
    }
}

impl Computation for Scored {
    fn fit(&self) -> Fit {
        Fit::average(&self.pooled.map(&self.numbers, |sample, reference| {
            self.of_pair(sample, reference).fit()
        }))
    }

    fn local(&self) -> Vec<f64> {
        self.pooled.map_rows(&self.numbers, |sample, reference| {
            self.of_pair(sample, reference).local()
        })
    }
}

/// The folds to compare, as rows of the pool, whose first `own` are the sample's.
fn pairs(sample: &Folds, reference: &Folds, own: usize) -> Vec<Pair> {
    if sample.count() == 1 && reference.count() == 1 {
        return Vec::new();
    }
    let ours = sample.averaged();
    let theirs = reference.averaged();
    let count = ours
        .len()
        .max(theirs.len())
        .min(MOST_COMPARISONS * ours.len().min(theirs.len()));

    let pair = |place: usize| Pair {
        sample: sample.rows(ours[place * ours.len() / count]),
        reference: reference
            .rows(theirs[place % theirs.len()])
            .iter()
            .map(|row| own + row)
            .collect(),
    };
    (0..count).map(pair).collect()
}

/// Whether the sample's rows have more duplicates in the reference than rounding explains.
fn shares_rows(problem: &Problem, sample: &Sample, reference: &Sample) -> bool {
    let both = Profiled::new(Pooled::new(sample, reference).sample, &problem.labels);
    duplicates::folds_needed(
        &both,
        0..sample.len(),
        Repeats::of(&both),
        RowOrder::Independent,
        1,
    ) > 1
}

/// Splits each comparison in two, so that a row which is in both samples is in only one of them at
/// a time. Both keep their distributions, and they become independent.
fn part_shared_rows(pooled: &mut Pooled, rows: &Sample, least_rows: usize) {
    let whole = || Pair {
        sample: (0..pooled.own).collect(),
        reference: (pooled.own..rows.len()).collect(),
    };
    let mut pairs = std::mem::take(&mut pooled.pairs);
    if pairs.is_empty() {
        pairs.push(whole());
    }

    // Duplicates get one coin for each time that they have occurred, which is the same in both samples.
    let sets = DistinctRows::new(&rows.keys()).sets;
    let toss = |rows: &[usize]| -> (Vec<usize>, Vec<usize>) {
        let keys: Vec<u64> = rows.iter().map(|&row| mix(sets[row].into())).collect();
        let mut coins = keys.iter().zip(DistinctRows::new(&keys).occurrences());
        rows.iter().partition(|_| {
            coins
                .next()
                .is_some_and(|(key, earlier)| (key >> 63) as usize == earlier % 2)
        })
    };
    for pair in pairs {
        let (own_heads, own_tails) = toss(&pair.sample);
        let (heads, tails) = toss(&pair.reference);
        if [&own_heads, &own_tails, &heads, &tails]
            .iter()
            .any(|rows| rows.len() < least_rows)
        {
            pooled.pairs.push(pair);
            continue;
        }
        pooled.pairs.push(Pair {
            sample: own_heads,
            reference: tails,
        });
        pooled.pairs.push(Pair {
            sample: own_tails,
            reference: heads,
        });
    }
}

/// The pooled rows' strata, if they have any. They are those of the dependence between a row and
/// which sample it is from.
fn strata(profiled: &Profiled, sample: &Sample, reference: &Sample) -> Option<DistinctRows> {
    let width = sample.width();
    if width == 1 || (0..width).all(|axis| profiled.levels(axis).is_none()) {
        return None;
    }
    let rows = sample.len().min(reference.len());
    let [sample, reference] = [sample, reference].map(|half| half.subsample(rows));
    let mut balanced = Pooled::new(&sample, &reference).sample;
    balanced
        .columns
        .push((0..2 * rows).map(|row| f64::from(row < rows)).collect());

    let sides = Sides {
        widths: vec![width, 1],
        given: 0,
    };
    let is_stratum = strata::choose(profiled, &balanced, &sides).is_exact;
    let axes: Vec<usize> = (0..width).filter(|&axis| is_stratum[axis]).collect();
    (!axes.is_empty()).then(|| profiled.sample.distinct_rows(&axes))
}
