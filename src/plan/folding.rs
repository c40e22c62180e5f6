//! Splitting the rows into folds until neither copies nor time decide which are neighbors.

use std::borrow::Cow;

use super::Problem;
use crate::numeric::random::mix;
use crate::prepare::duplicates::{self, Repeats};
use crate::prepare::strata::STRATUM_GAP;
use crate::prepare::{Folds, Profiled, stride};
use crate::runtime::is_on;
use crate::sample::{RowOrder, Sample, Sides};
use crate::stats::autocorrelation::{autocorrelation_time, is_autocorrelated};
use crate::stats::levels::is_heavy;
use crate::stats::{DistinctRows, MarginalMap};

/// The folds to estimate from.
#[derive(Clone)]
pub(super) struct Folding {
    pub folds: Folds,
    /// This many rows of one part are worth about one independent row, by their autocorrelation alone.
    autocorrelation_time: usize,
}

/// What [`Folding`] needs to know of the problem.
#[derive(Clone, Copy)]
pub(super) struct Needs {
    pub order: RowOrder,
    /// The rows that the method needs.
    pub least_rows: usize,
    /// The most rows among which the balls of the stride are measured.
    pub resolution: usize,
}

impl Needs {
    pub fn of(problem: &Problem) -> Self {
        Self {
            order: problem.query.rows,
            least_rows: problem.row_limits().0,
            resolution: usize::MAX,
        }
    }
}

impl Folding {
    /// Parts the duplicates, and then the rows that are near in time.
    pub fn new(profiled: &Profiled, sides: &Sides, repeats: Repeats, needs: Needs) -> Self {
        let sample = &profiled.sample;
        let parts = duplicates::folds_needed(
            profiled,
            0..sample.len(),
            repeats,
            needs.order,
            needs.least_rows,
        );
        let mut folding = Self {
            folds: Folds::split(sample, parts),
            autocorrelation_time: 1,
        };

        let part = folding.folds.first(sample);
        let is_series = |axis: usize| could_be_series(profiled, axis, needs.order);
        if folding.is_serial(&part, sides, is_series) {
            folding.lengthen_stride(&coordinates(profiled, &part), sides, needs);
        }
        folding
    }

    /// Looks again in other coordinates, where autocorrelation that the conditions hid can show.
    pub fn review(&mut self, coordinates: &Sample, sides: &Sides, needs: Needs) {
        let part = self.folds.clone().with_stride(1).first(coordinates);
        if self.is_serial(&part, sides, |_| true) {
            self.lengthen_stride(&part, sides, needs);
        }
    }

    /// This many rows are worth about one independent row.
    pub fn redundancy(&self) -> usize {
        self.folds.parts() * self.folds.stride().max(self.autocorrelation_time)
    }

    /// Notes the sides' autocorrelation time, and says whether it could pass for dependence. That
    /// takes two sides, since one with none breaks up the other's runs.
    fn is_serial(
        &mut self,
        part: &Sample,
        sides: &Sides,
        is_series: impl Fn(usize) -> bool,
    ) -> bool {
        let is_slow = |&axis: &usize| is_autocorrelated(&part.columns[axis]) && is_series(axis);
        let time = |axis: usize| autocorrelation_time(&part.columns[axis]);
        let side_times = sides
            .ranges()
            .into_iter()
            .filter_map(|axes| axes.filter(is_slow).map(time).max());
        let mut times: Vec<usize> = side_times.collect();
        times.sort_unstable_by(|a, b| b.cmp(a));

        let deciding = sides.widths.len().min(2) - 1;
        self.autocorrelation_time = times.get(deciding).copied().unwrap_or(1);
        times.len() >= 2 && is_on("stride")
    }

    fn lengthen_stride(&mut self, part: &Sample, sides: &Sides, needs: Needs) {
        let found = stride::choose(part, sides, needs.order, needs.least_rows, needs.resolution);
        self.folds = self
            .folds
            .clone()
            .with_stride(found.max(self.folds.stride()));
    }
}

/// Whether a column's order could be that of time, and not of sorting.
pub(super) fn could_be_series(profiled: &Profiled, axis: usize, order: RowOrder) -> bool {
    match order {
        RowOrder::Auto => !profiled.is_sorted_by(axis),
        RowOrder::Series => true,
        RowOrder::Independent => false,
    }
}

/// Some rows as normal scores, with their ties, and with labels apart.
fn coordinates<'a>(profiled: &Profiled, rows: &'a Sample) -> Sample<'a> {
    let scale = |(axis, column): (usize, &'a Cow<[f64]>)| match profiled.labels[axis] {
        true => profiled
            .numbers(axis, column)
            .iter()
            .map(|code| STRATUM_GAP * code)
            .collect(),
        false => MarginalMap::rough_scores(column).apply(column),
    };
    let columns = rows.columns.iter().enumerate().map(scale);
    Sample::new(columns.collect(), Cow::Borrowed(&rows.numbers))
}

impl Problem {
    /// An order of the rows in which consecutive stretches are like samples of their own, or `None`
    /// if the given order is one. A series must stay in order, a sorted table must be shuffled, and
    /// copies must stay together.
    pub fn exchangeable_order(&self, sample: &Sample) -> Option<Vec<usize>> {
        if self.query.estimator.is_some() {
            return None;
        }
        let profiled = Profiled::probed(sample.view(), &self.labels);
        let needs = Needs::of(self);
        let repeats = Repeats::of(&profiled);
        let has_copies = duplicates::folds_needed(
            &profiled,
            0..sample.len(),
            repeats,
            needs.order,
            needs.least_rows,
        ) > 1;
        let is_ordered = sample
            .columns
            .iter()
            .any(|column| is_autocorrelated(column));
        let is_series =
            (0..sample.width()).all(|axis| could_be_series(&profiled, axis, needs.order));
        let is_exchangeable = if is_ordered { is_series } else { !has_copies };
        if is_exchangeable {
            return None;
        }

        let distinct = DistinctRows::new(&profiled.sample.keys());
        let turn = |&row: &usize| {
            let set = distinct.sets[row] as usize;
            let is_copy = has_copies && !is_heavy(distinct.counts[set], sample.len());
            mix(if is_copy { distinct.firsts[set] } else { row } as u64)
        };
        let mut rows = Vec::from_iter(0..sample.len());
        rows.sort_by_cached_key(turn);
        Some(rows)
    }
}
