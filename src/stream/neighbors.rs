//! Following an estimate between refreshes by a neighbor sum in frozen coordinates.
//!
//! The sum depends only on the plan and the retained rows, so updates do nothing here. A read
//! catches up: by repairs after a few rows, and by the one-shot code after many.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::retained::Retained;
use crate::methods::NeighborPlan;
use crate::neighbors::graph::Reference;
use crate::neighbors::ksg::KsgIndex;
use crate::neighbors::live::{Live, LiveGraph, LiveKsg};
use crate::plan::{Problem, Statistic};
use crate::runtime::parallel;
use crate::sample::Sample;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct NeighborTracker {
    pub plan: NeighborPlan,
    #[serde(skip)]
    cache: Cache,
}

/// Saves time, and never changes a value.
#[derive(Clone, Default)]
struct Cache {
    /// The rows at the last read, and the statistic then.
    last: Option<(Held, f64)>,
    live: Option<Box<dyn Live>>,
    /// Whether repairs have proved dearer than starting again, or too large for the memory.
    gave_up: bool,
    reference: Option<Arc<Reference>>,
}

/// Identifies a set of retained rows.
#[derive(Clone, Copy, PartialEq)]
struct Held {
    thinnings: u64,
    first: u64,
    last: u64,
    len: usize,
}

/// What a tracker reads its rows with.
pub(super) struct Source<'a> {
    pub problem: &'a Problem,
    pub retained: &'a Retained,
    pub origins: &'a [f64],
    pub stride: u64,
    /// The memory that the tracker may hold for repairs.
    pub allowance: usize,
}

impl NeighborTracker {
    pub fn new(plan: NeighborPlan) -> Self {
        Self {
            plan,
            cache: Cache::default(),
        }
    }

    /// Takes over the work of the tracker before it, if both are exact and its buckets have not
    /// grown sparse.
    pub fn succeed(&mut self, earlier: NeighborTracker, problem: &Problem) {
        let per_row = problem
            .statistic()
            .map_or(0, |statistic| statistic.repair_bytes_per_row());
        let is_compact = earlier
            .cache
            .live
            .as_ref()
            .is_none_or(|live| live.nbytes() <= per_row * live.numbers().len());
        if self.plan.exact && earlier.plan.exact && is_compact {
            self.cache = Cache {
                gave_up: false,
                ..earlier.cache
            };
        }
    }

    /// The statistic, for a refresh: nothing is prepared for later reads.
    pub fn base(&mut self, source: &Source) -> f64 {
        self.with_rows(source, source.retained.rows(), |tracker, sample| {
            tracker.evaluate(source, sample, false)
        })
    }

    /// NaN if too few rows are left at this stride.
    pub fn statistic(&mut self, source: &Source) -> f64 {
        let (held, changes) = (held(source.retained), self.changes(source.retained));
        if let Some((_, value)) = self.cache.last.filter(|&(last, _)| last == held) {
            return value;
        }
        // With no reads to go by, expect small steps.
        let worth_repairs = !self.cache.gave_up && (self.cache.last.is_none() || changes.is_some());
        // Taken out while it changes, so that an interrupt leaves no half-made state.
        let (live, last) = (self.cache.live.take(), self.cache.last.take());
        let repaired = live
            .zip(last)
            .filter(|_| worth_repairs)
            .and_then(|(live, (last, _))| self.repair(source, live, last));
        let value = repaired.unwrap_or_else(|| {
            let keep = worth_repairs && !self.cache.gave_up;
            self.with_rows(source, source.retained.rows(), |tracker, sample| {
                tracker.evaluate(source, sample, keep)
            })
        });
        self.cache.last = Some((held, value));
        value
    }

    /// The rows that have come or gone since the last read, if they are few enough to repair.
    fn changes(&self, retained: &Retained) -> Option<usize> {
        let (now, (last, _)) = (held(retained), self.cache.last?);
        let arrived = arrived_since(retained, last);
        let changes = arrived + (last.len + arrived).saturating_sub(now.len);
        (now.thinnings == last.thinnings && changes * (24 + now.len.isqrt() / 4) <= now.len)
            .then_some(changes)
    }

    /// About how long a read takes after so many more rows, given how long the one-shot code does.
    pub fn read_nanos(&self, retained: &Retained, rows: usize, one_shot: f64) -> f64 {
        match self.changes(retained) {
            Some(0) if rows == 0 => 0.0,
            Some(changes) if self.cache.live.is_some() => one_shot
                .min(one_shot * (changes + 2 * rows) as f64 * 64.0 / retained.rows().len() as f64),
            _ => 2.0 * one_shot,
        }
    }

    fn repair(&mut self, source: &Source, mut live: Box<dyn Live>, last: Held) -> Option<f64> {
        let (rows, numbers) = (source.retained.rows(), &source.retained.table.numbers);
        let arrived = arrived_since(source.retained, last);
        self.with_rows(source, rows.end - arrived..rows.end, |_, sample| {
            let mut point = Vec::with_capacity(sample.width());
            for (row, &number) in sample.numbers.iter().enumerate() {
                point.splice(.., sample.columns.iter().map(|column| column[row]));
                live.insert(&point, number);
            }
        });
        let expired = live
            .numbers()
            .partition_point(|&number| number < numbers[rows.start]);
        if live.numbers().len() - expired < source.problem.row_limits().0 {
            return None;
        }
        (0..expired).for_each(|_| live.remove_oldest());
        let value = live.value();
        self.cache.gave_up = value.is_none();
        // Buckets grow slowly, and weighing them all costs more than a repair.
        let outgrown = (last.last ^ numbers[rows.end - 1]) > 15 && live.nbytes() > source.allowance;
        self.cache.live = value.filter(|_| !outgrown).map(|_| live);
        value
    }

    /// Hands `use_rows` those of some retained rows that the statistic covers, in the plan's
    /// coordinates.
    fn with_rows<T>(
        &mut self,
        source: &Source,
        rows: Range<usize>,
        use_rows: impl FnOnce(&mut Self, &Sample) -> T,
    ) -> T {
        let mut sample = source
            .retained
            .table
            .view(rows, &source.problem.axes, source.origins)
            .complete();
        if source.stride > 1 {
            sample = sample.select(
                &(0..sample.len())
                    .filter(|&row| sample.numbers[row].is_multiple_of(source.stride))
                    .collect::<Vec<_>>(),
            );
        }
        let transformed = self.plan.transform.apply(&sample, source.problem.random());
        use_rows(self, &transformed)
    }

    fn evaluate(&mut self, source: &Source, sample: &Sample, keep: bool) -> f64 {
        let problem = source.problem;
        if sample.len() < problem.row_limits().0 {
            return f64::NAN;
        }
        parallel::run(problem.nanos(sample.len()), || {
            let (statistic, reference) = (
                problem
                    .statistic()
                    .expect("the plan is for a neighbor statistic"),
                self.reference(problem),
            );
            let mut live: Box<dyn Live> = match (statistic, keep) {
                (Statistic::Ksg { formula, k }, true) => {
                    Box::new(LiveKsg::new(&formula, k, sample))
                }
                (Statistic::Graph(graph), true) => {
                    Box::new(LiveGraph::new(&graph, sample, reference))
                }
                (Statistic::Ksg { formula, k }, false) => {
                    return KsgIndex::new(&formula, sample).values(&[k])[0];
                }
                (Statistic::Graph(graph), false) => {
                    let sum = graph.sum(&sample.views(), reference.as_deref());
                    return graph.value(
                        &sum,
                        sample.len(),
                        reference.map(|reference| reference.points.len()),
                    );
                }
            };
            let value = live.value().expect("nothing has been touched yet");
            self.cache.gave_up = live.nbytes() > source.allowance;
            self.cache.live = (!self.cache.gave_up).then_some(live);
            value
        })
    }

    fn reference(&mut self, problem: &Problem) -> Option<Arc<Reference>> {
        if self.cache.reference.is_none() {
            self.cache.reference = problem
                .indexed_reference(&self.plan.transform)
                .map(Arc::new);
        }
        self.cache.reference.clone()
    }

    pub fn nbytes(&self) -> usize {
        let reference = self
            .cache
            .reference
            .as_ref()
            .map_or(0, |reference| reference.points.nbytes());
        self.plan.transform.nbytes()
            + self.cache.live.as_ref().map_or(0, |live| live.nbytes())
            + reference
    }
}

fn arrived_since(retained: &Retained, earlier: Held) -> usize {
    retained.table.numbers[retained.rows()]
        .iter()
        .rev()
        .take_while(|&&number| number > earlier.last)
        .count()
}

fn held(retained: &Retained) -> Held {
    let numbers = &retained.table.numbers[retained.rows()];
    let end = |number: Option<&u64>| number.copied().unwrap_or(0);
    Held {
        thinnings: retained.thinnings,
        first: end(numbers.first()),
        last: end(numbers.last()),
        len: numbers.len(),
    }
}
