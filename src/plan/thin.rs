//! Thinning the rows until neither copies nor time decide which are neighbors.

use std::borrow::Cow;

use super::Problem;
use crate::numeric::random::mix;
use crate::prepare::distinct::DistinctRows;
use crate::prepare::levels::is_heavy;
use crate::prepare::memory::{autocorrelation_time, has_memory, is_sorted_by};
use crate::prepare::strata::STRATUM_GAP;
use crate::prepare::twins::{self, Trust};
use crate::prepare::{Leveled, MarginalMap, Thinning, stride};
use crate::sample::{RowOrder, Sample, Sides};

/// The subsamples to estimate from.
#[derive(Clone)]
pub(super) struct Thinned {
    pub thinning: Thinning,
    /// So many rows of one hand are worth about one independent row, by their memory alone.
    autocorrelation_time: usize,
}

/// What [`Thinned`] needs to know of the problem.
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

impl Thinned {
    /// Parts the twins, and then the rows that are near in time.
    pub fn new(leveled: &Leveled, sides: &Sides, trust: Trust, needs: Needs) -> Self {
        let sample = &leveled.sample;
        let hands = twins::spacing(
            leveled,
            0..sample.len(),
            trust,
            needs.order,
            needs.least_rows,
        );
        let mut thinned = Self {
            thinning: Thinning::dealt(sample, hands),
            autocorrelation_time: 1,
        };

        let hand = thinned.thinning.first(sample);
        let is_series = |axis: usize| could_be_series(leveled, axis, needs.order);
        if thinned.remembers(&hand, sides, is_series) {
            thinned.lengthen_stride(&coordinates(leveled, &hand), sides, needs);
        }
        thinned
    }

    /// Looks again in other coordinates, where a memory that the conditions hid can show.
    pub fn review(&mut self, coordinates: &Sample, sides: &Sides, needs: Needs) {
        let hand = self.thinning.clone().with_stride(1).first(coordinates);
        if self.remembers(&hand, sides, |_| true) {
            self.lengthen_stride(&hand, sides, needs);
        }
    }

    /// So many rows are worth about one independent row.
    pub fn redundancy(&self) -> usize {
        self.thinning.hands() * self.thinning.stride().max(self.autocorrelation_time)
    }

    /// Notes how long the sides' memory is, and says whether it could pass for dependence. That
    /// takes two sides, since one with no memory breaks up the other's runs.
    fn remembers(
        &mut self,
        hand: &Sample,
        sides: &Sides,
        is_series: impl Fn(usize) -> bool,
    ) -> bool {
        let remembers = |&axis: &usize| has_memory(&hand.columns[axis]) && is_series(axis);
        let time = |axis: usize| autocorrelation_time(&hand.columns[axis]);
        let side_times = sides
            .ranges()
            .into_iter()
            .filter_map(|axes| axes.filter(remembers).map(time).max());
        let mut times: Vec<usize> = side_times.collect();
        times.sort_unstable_by(|a, b| b.cmp(a));

        let deciding = sides.widths.len().min(2) - 1;
        self.autocorrelation_time = times.get(deciding).copied().unwrap_or(1);
        times.len() >= 2
    }

    fn lengthen_stride(&mut self, hand: &Sample, sides: &Sides, needs: Needs) {
        let found = stride::choose(hand, sides, needs.order, needs.least_rows, needs.resolution);
        self.thinning = self
            .thinning
            .clone()
            .with_stride(found.max(self.thinning.stride()));
    }
}

/// Whether a column's order could be that of time, and not of sorting.
pub(super) fn could_be_series(leveled: &Leveled, axis: usize, order: RowOrder) -> bool {
    match order {
        RowOrder::Auto => !is_sorted_by(leveled, axis),
        RowOrder::Series => true,
        RowOrder::Independent => false,
    }
}

/// Some rows as normal scores, with their ties, and with labels apart.
fn coordinates<'a>(leveled: &Leveled, rows: &'a Sample) -> Sample<'a> {
    let scale = |(axis, column): (usize, &'a Cow<[f64]>)| match leveled.labels[axis] {
        true => leveled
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
        let leveled = Leveled::probed(sample.view(), &self.labels);
        let needs = Needs::of(self);
        let trust = Trust::of(&leveled);
        let has_copies = twins::spacing(
            &leveled,
            0..sample.len(),
            trust,
            needs.order,
            needs.least_rows,
        ) > 1;
        let is_ordered = sample.columns.iter().any(|column| has_memory(column));
        let is_series =
            (0..sample.width()).all(|axis| could_be_series(&leveled, axis, needs.order));
        let is_exchangeable = if is_ordered { is_series } else { !has_copies };
        if is_exchangeable {
            return None;
        }

        let distinct = DistinctRows::new(&leveled.sample.keys());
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
