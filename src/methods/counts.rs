//! Every measure for data with few distinct rows, from how often each occurs.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use super::Fit;
use super::fit::mean;
use crate::estimate::Method;
use crate::numeric::special::digamma;
use crate::plan::Problem;
use crate::prepare::stride::subsamples;
use crate::prepare::ties::has_ties;
use crate::runtime::parallel;
use crate::sample::{Sample, Sides};

/// Counts serve while at most this share of the rows are the only ones of their kind. That share is
/// also the chance of a kind that has not been seen (Good and Turing).
const LONE_SHARE: f64 = 0.03;

/// The keys are hashes already.
#[derive(Default)]
struct Unchanged(u64);

impl Hasher for Unchanged {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, _: &[u8]) {
        unreachable!("the keys are integers");
    }

    fn write_u64(&mut self, key: u64) {
        self.0 = key;
    }
}

type ByKey<T> = HashMap<u64, T, BuildHasherDefault<Unchanged>>;

/// The dependence among several sides, or minus the entropy of one, if the default may count and
/// the rows are few enough in kind.
pub(super) fn fit(problem: &Problem, sample: &Sample, sides: &Sides, stride: usize) -> Option<Fit> {
    let parts = subsamples(sample, stride);
    let first = problem
        .query
        .estimator
        .is_none()
        .then(|| Kinds::if_few(&parts[0]))??;
    let summarize = |kinds: Kinds| {
        (
            kinds.mean(&kinds.log_ratios(sides, problem.alpha()), problem.alpha()),
            kinds.lone_share(),
        )
    };
    let others = parallel::map(&parts[1..], |part| summarize(Kinds::new(part)));
    let (values, lone_shares): (Vec<f64>, Vec<f64>) =
        others.into_iter().chain([summarize(first)]).unzip();
    (mean(&lone_shares) <= LONE_SHARE)
        .then(|| Fit::new(mean(&values), Method::Counts).at_stride(stride))
}

/// The distinct rows of a sample.
pub(crate) struct Kinds {
    /// One row of each kind.
    examples: Sample<'static>,
    counts: Vec<usize>,
    rows: usize,
}

impl Kinds {
    pub fn new(sample: &Sample) -> Self {
        Self::with_keys(sample, sample.keys())
    }

    fn with_keys(sample: &Sample, keys: Vec<u64>) -> Self {
        let (mut places, mut firsts, mut counts) = (ByKey::default(), Vec::new(), Vec::new());
        for (row, key) in keys.into_iter().enumerate() {
            let place = *places.entry(key).or_insert_with(|| {
                firsts.push(row);
                counts.push(0);
                counts.len() - 1
            });
            counts[place] += 1;
        }
        Self {
            examples: sample.select(&firsts),
            counts,
            rows: sample.len(),
        }
    }

    /// The kinds, if they are few enough for their counts to serve.
    pub fn if_few(sample: &Sample) -> Option<Self> {
        let keys = sample
            .columns
            .iter()
            .all(|column| has_ties(column))
            .then(|| sample.keys())?;
        let kinds = (!has_many_lone_rows(&keys)).then(|| Self::with_keys(sample, keys))?;
        (kinds.lone_share() <= LONE_SHARE).then_some(kinds)
    }

    pub fn lone_share(&self) -> f64 {
        self.counts.iter().filter(|&&count| count == 1).count() as f64 / self.rows as f64
    }

    /// For each kind, the log of the share of the rows that match it on some axes.
    fn log_shares(&self, axes: &[usize], alpha: f64) -> Vec<f64> {
        let (keys, mut totals) = (self.examples.row_keys(axes), ByKey::<usize>::default());
        keys.iter()
            .zip(&self.counts)
            .for_each(|(&key, count)| *totals.entry(key).or_default() += count);
        let log = |count: usize| {
            if alpha == 1.0 {
                unbiased_log(count)
            } else {
                (count as f64).ln()
            }
        };
        keys.iter()
            .map(|key| log(totals[key]) - log(self.rows))
            .collect()
    }

    /// For each kind, the log of its probability, less that under independence if there are several
    /// sides.
    pub fn log_ratios(&self, sides: &Sides, alpha: f64) -> Vec<f64> {
        let mut ratios = self.log_shares(&(0..sides.width()).collect::<Vec<_>>(), alpha);
        for margin in sides.margins().iter().filter(|_| sides.widths.len() > 1) {
            let shares = self.log_shares(&margin.axes, alpha);
            ratios
                .iter_mut()
                .zip(shares)
                .for_each(|(ratio, share)| *ratio -= margin.weight as f64 * share);
        }
        ratios
    }

    /// For each kind, the log of its probability over that in a reference, and the share of rows
    /// that it lacks.
    pub fn log_ratios_to(&self, reference: &Kinds, alpha: f64) -> (Vec<f64>, f64) {
        let known: ByKey<usize> = reference
            .examples
            .keys()
            .into_iter()
            .zip(reference.counts.iter().copied())
            .collect();
        let matches: Vec<usize> = self
            .examples
            .keys()
            .iter()
            .map(|key| known.get(key).copied().unwrap_or(0))
            .collect();
        // ψ(count + 1) is unbiased for the log of the expected count, and stays finite where none
        // was seen.
        let own = self.log_shares(&(0..self.examples.width()).collect::<Vec<_>>(), alpha);
        let ratios = own
            .iter()
            .zip(&matches)
            .map(|(own, &count)| own - digamma(count + 1) + digamma(reference.rows + 1));
        let unmatched: usize = self
            .counts
            .iter()
            .zip(&matches)
            .filter(|(_, matches)| **matches == 0)
            .map(|(count, _)| count)
            .sum();
        (ratios.collect(), unmatched as f64 / self.rows as f64)
    }

    /// Whether these rows were taken from the reference's own, to judge by how seldom they are new
    /// to it.
    pub fn are_drawn_from(&self, reference: &Kinds) -> bool {
        let (expected, found) = (reference.lone_share(), self.log_ratios_to(reference, 1.0).1);
        expected * self.rows as f64 >= 6.0 && found <= expected / 8.0
    }

    /// The Rényi mean over the rows of one value for each kind: at order 1, the plain mean.
    pub fn mean(&self, values: &[f64], alpha: f64) -> f64 {
        let weighted = |term: &dyn Fn(f64) -> f64| {
            values
                .iter()
                .zip(&self.counts)
                .map(|(&value, &count)| count as f64 * term(value))
                .sum::<f64>()
                / self.rows as f64
        };
        if alpha == 1.0 {
            return weighted(&|value| value);
        }
        let peak = values
            .iter()
            .map(|value| (alpha - 1.0) * value)
            .fold(f64::MIN, f64::max);
        (peak + weighted(&|value| ((alpha - 1.0) * value - peak).exp()).ln()) / (alpha - 1.0)
    }

    /// One value for each kind, as one for each row of the sample.
    pub fn by_row(&self, sample: &Sample, values: &[f64]) -> Vec<f64> {
        let known: ByKey<f64> = self
            .examples
            .keys()
            .into_iter()
            .zip(values.iter().copied())
            .collect();
        sample.keys().iter().map(|key| known[key]).collect()
    }
}

/// Whether a few of the kinds already show far more lone rows than counts allow. That spares a
/// large table.
fn has_many_lone_rows(keys: &[u64]) -> bool {
    const EXAMINED_ROWS: usize = 1 << 10;
    if keys.len() < 4 * EXAMINED_ROWS {
        return false;
    }
    // Rows are picked by their hash, so that all of a kind are picked together.
    let limit = u64::MAX / keys.len() as u64 * EXAMINED_ROWS as u64;
    let mut picked: Vec<u64> = keys.iter().copied().filter(|&key| key <= limit).collect();
    picked.sort_unstable();
    picked
        .chunk_by(|a, b| a == b)
        .filter(|kind| kind.len() == 1)
        .count() as f64
        > 2.0 * LONE_SHARE * EXAMINED_ROWS as f64
}

/// A hash of each row and, for those that `may_repeat`, of how often it has occurred so far.
pub(super) fn occurrence_keys(sample: &Sample, may_repeat: impl Fn(usize) -> bool) -> Vec<u64> {
    let (mut keys, mut seen) = (sample.keys(), ByKey::<u64>::default());
    for (_, key) in keys
        .iter_mut()
        .enumerate()
        .filter(|&(row, _)| may_repeat(row))
    {
        *key = key.wrapping_add(
            *seen
                .entry(*key)
                .and_modify(|count| *count += 1)
                .or_default(),
        );
    }
    keys
}

/// Grassberger's stand-in for the log of a count, which makes count × log nearly unbiased even for
/// rare kinds.
fn unbiased_log(count: usize) -> f64 {
    std::f64::consts::LN_2 + statrs::function::gamma::digamma((count / 2) as f64 + 0.5)
}
