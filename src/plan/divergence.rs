//! The default for divergence.
//!
//! 1. Find the levels of the pooled rows, and thin each sample.
//! 2. If the reference's rows nearly all have a twin, count them.
//! 3. Otherwise give each row that is in both samples to one of them, and rank the neighbors.
//! 4. In many columns, rank them by a fitted score too.

use super::thin::{Needs, Thinned};
use super::tuning::{NEIGHBOR_COLUMNS, PROJECTED_ROWS, SINGLETON_SHARE, SPARSE_SINGLETON_SHARE};
use super::{Plan, Problem};
use crate::estimate::Method;
use crate::methods::{CountedDivergence, Fit, NeighborRanks, Pair, Pooled, ProjectedDivergence};
use crate::numeric::random::mix;
use crate::prepare::distinct::{DistinctRows, share_occurring, singleton_share};
use crate::prepare::inputs::Inputs;
use crate::prepare::twins::{self, Trust};
use crate::prepare::{Leveled, Thinning, Untied, probes, strata};
use crate::runtime::parallel;
use crate::sample::{RowOrder, Sample, Sides, is_constant};

/// Each subsample is compared at most so many times.
const MOST_COMPARISONS: usize = 4;

pub(super) fn plan<'a>(problem: &Problem, sample: &Sample) -> Plan<'a> {
    let reference = problem.reference().expect("a divergence has a reference");
    let mut pooled = Pooled::new(sample, &reference);
    if pooled.is_copy() {
        return Plan::constant(Fit::new(0.0, Method::NeighborRanks), sample.len());
    }

    let leveled = Leveled::new(std::mem::take(&mut pooled.sample), &problem.labels);
    let halves = pooled.halves(&leveled.sample);
    let is_tied = leveled.all_levels().is_some();
    // Values that recur in both samples are real ones, however sparse.
    let share_levels = is_tied
        && singleton_share(&halves[1]) <= SINGLETON_SHARE
        && share_occurring(&halves[0], &halves[1], 0) < 0.5;
    let thin = |half: &Sample| {
        let leveled = Leveled::probed(half.view(), &problem.labels);
        let trust = if share_levels {
            Trust::Recurring
        } else {
            Trust::of(&leveled)
        };
        Thinned::new(
            &leveled,
            &Sides::scalars(half.width()),
            trust,
            Needs::of(problem),
        )
    };
    let thinned = parallel::map(&halves, thin);
    let firsts = [0, 1].map(|half| thinned[half].thinning.first(&halves[half]));
    pooled.pairs = pairs(&thinned[0].thinning, &thinned[1].thinning, pooled.own);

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
        pooled.sample = leveled.sample;
        return Plan::new(Method::Counts, CountedDivergence { pooled, alpha }).thinned(&thinned[0]);
    }

    if is_tied && shares_rows(problem, &firsts[0], &firsts[1]) {
        part_shared_rows(&mut pooled, &leveled.sample, problem.row_limits().0);
    }
    let strata = strata(&leveled, &firsts[0], &firsts[1]);
    let random = problem.random();
    let varying = (0..sample.width()).filter(|&axis| !is_constant(&leveled.sample.columns[axis]));
    let untie = |axis| Untied::new(&leveled, axis, random).values;
    let untied = Sample::new(
        parallel::map(varying, untie),
        (&*leveled.sample.numbers).into(),
    );

    let ranks = NeighborRanks::new(
        pooled,
        &untied,
        strata,
        problem.graph().farthest(),
        alpha,
        random,
    );
    let rows = firsts[0].len().min(firsts[1].len());
    let is_wide = alpha == 1.0 && untied.width() > NEIGHBOR_COLUMNS && rows >= PROJECTED_ROWS;
    let numbers = is_wide.then(|| Inputs::numbers(&leveled, rows, random));
    drop((firsts, untied));

    let ranks = ranks.with_rows(leveled.sample);
    let plan = match numbers {
        Some(numbers) => Plan::new(Method::Projection, ProjectedDivergence { ranks, numbers }),
        None => Plan::new(Method::NeighborRanks, ranks),
    };
    plan.thinned(&thinned[0])
}

/// The subsamples to compare, as rows of the pool, whose first `own` are the sample's.
fn pairs(sample: &Thinning, reference: &Thinning, own: usize) -> Vec<Pair> {
    if sample.spacing() == 1 && reference.spacing() == 1 {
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

/// Whether the sample's rows have more twins in the reference than rounding explains.
fn shares_rows(problem: &Problem, sample: &Sample, reference: &Sample) -> bool {
    let both = Leveled::new(Pooled::new(sample, reference).sample, &problem.labels);
    twins::spacing(
        &both,
        0..sample.len(),
        Trust::of(&both),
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

    // Twins get one coin for each time that they have occurred, which is the same in both samples.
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
fn strata(leveled: &Leveled, sample: &Sample, reference: &Sample) -> Option<DistinctRows> {
    let width = sample.width();
    if width == 1 || (0..width).all(|axis| leveled.levels(axis).is_none()) {
        return None;
    }
    let rows = sample.len().min(reference.len());
    let [sample, reference] =
        [sample, reference].map(|half| half.select(&probes::rows(half.len(), rows)));
    let mut balanced = Pooled::new(&sample, &reference).sample;
    balanced
        .columns
        .push((0..2 * rows).map(|row| f64::from(row < rows)).collect());

    let sides = Sides {
        widths: vec![width, 1],
        given: 0,
    };
    let is_stratum = strata::choose(leveled, &balanced, &sides).is_exact;
    let axes: Vec<usize> = (0..width).filter(|&axis| is_stratum[axis]).collect();
    (!axes.is_empty()).then(|| DistinctRows::new(&leveled.sample.row_keys(&axes)))
}
