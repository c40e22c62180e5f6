//! Following a named estimator by its own sum over neighbors, in frozen coordinates.
//!
//! The sum depends only on those and on the retained rows, so updates do nothing here. A read
//! catches up: by repairs after a few rows, and by the one-shot code after many.

use std::ops::Range;
use std::sync::Arc;

use super::retained::Retained;
use crate::methods::NeighborPlan;
use crate::neighbors::graph::IndexedReference;
use crate::neighbors::ksg::KsgIndex;
use crate::neighbors::live::{Live, LiveGraph, LiveKsg};
use crate::plan::{Problem, Statistic};
use crate::runtime::parallel;
use crate::sample::Sample;

/// What a refresh froze.
pub(crate) struct NeighborSum {
    pub plan: NeighborPlan,
    /// What is subtracted from each column.
    pub origins: Vec<f64>,
    /// The sum over the rows of the refresh. An exact plan needs none.
    pub base: f64,
}

/// Saves time, and never changes a value.
#[derive(Clone, Default)]
pub(crate) struct NeighborCache {
    /// The sum that it serves.
    sum: Option<Arc<NeighborSum>>,
    /// The rows at the last read, and the sum then.
    last: Option<(Held, f64)>,
    live: Option<Box<dyn Live>>,
    /// Whether repairs have proved dearer than starting again, or too large for the memory.
    gave_up: bool,
    reference: Option<Arc<IndexedReference>>,
}

/// Identifies a set of retained rows.
#[derive(Clone, Copy, PartialEq)]
struct Held {
    edits: u64,
    first: u64,
    last: u64,
    len: usize,
}

/// What a cache reads its rows with.
pub(super) struct Source<'a> {
    pub problem: &'a Problem,
    pub retained: &'a Retained,
    pub sum: &'a Arc<NeighborSum>,
    /// The memory that the cache may hold for repairs.
    pub allowance: usize,
}

impl NeighborSum {
    /// For the complete rows of a refresh. `None` if their transform has overflowed.
    pub fn new(
        problem: &Problem,
        plan: NeighborPlan,
        origins: Vec<f64>,
        sample: &Sample,
    ) -> Option<Self> {
        if !plan.transform.is_intact(problem.width()) {
            return None;
        }
        let base = if plan.exact {
            0.0
        } else {
            let reference = problem.indexed_reference(&plan.transform);
            sum_once(
                problem,
                &plan.transform.apply(sample, problem.random()),
                reference.as_ref(),
            )
        };
        Some(Self {
            plan,
            origins,
            base,
        })
    }
}

impl NeighborCache {
    /// The current value, given that of the refresh. `None` if the sum cannot tell it.
    pub(super) fn value(&mut self, source: &Source, refreshed: f64) -> Option<f64> {
        self.serve(source);
        let sum = self.current_sum(source);
        if source.sum.plan.exact {
            return (!sum.is_nan()).then_some(sum);
        }

        // A graph's dependence is minus the entropy of the copula.
        let is_negated = source.problem.is_dependence()
            && matches!(statistic(source.problem), Statistic::Graph(_));
        let change = if is_negated {
            source.sum.base - sum
        } else {
            sum - source.sum.base
        };
        Some(if change.is_finite() {
            refreshed + change
        } else {
            refreshed
        })
    }

    /// Turns to the source's sum. Work for an earlier one stays if both are exact, and if its
    /// buckets have not grown sparse.
    fn serve(&mut self, source: &Source) {
        let sum = source.sum;
        if self
            .sum
            .as_ref()
            .is_some_and(|served| Arc::ptr_eq(served, sum))
        {
            return;
        }

        let is_alike = |served: &Arc<NeighborSum>| {
            served.plan.exact && sum.plan.exact && served.origins == sum.origins
        };
        let per_row = statistic(source.problem).repair_bytes_per_row();
        let is_compact = self
            .live
            .as_ref()
            .is_none_or(|live| live.nbytes() <= per_row * live.numbers().len());
        if !(self.sum.as_ref().is_some_and(is_alike) && is_compact) {
            *self = Self::default();
        }
        self.sum = Some(sum.clone());
        self.gave_up = false;
    }

    /// NaN if there are too few rows.
    fn current_sum(&mut self, source: &Source) -> f64 {
        let held = Held::of(source.retained);
        if let Some((_, sum)) = self.last.filter(|&(last, _)| last == held) {
            return sum;
        }
        // With no reads to go by, expect small steps.
        let are_steps_small = self.last.is_none() || self.changes(source.retained).is_some();

        // Taken out while they change, so that an interrupt leaves no half-made state.
        let earlier = self.live.take().zip(self.last.take());
        let repaired = earlier
            .filter(|_| are_steps_small && !self.gave_up)
            .and_then(|(live, (last, _))| self.repair(source, live, last));
        let sum =
            repaired.unwrap_or_else(|| self.start_again(source, are_steps_small && !self.gave_up));

        self.last = Some((held, sum));
        sum
    }

    /// The rows that have come or gone since the last read, if they are few enough to repair.
    fn changes(&self, retained: &Retained) -> Option<usize> {
        let now = Held::of(retained);
        let (last, _) = self.last?;
        let arrived = last.arrived_since(retained);
        let changes = arrived + (last.len + arrived).saturating_sub(now.len);

        // Repairing for one row costs about as much as this many rows do in the one-shot code.
        let repair_rows = 24 + now.len.isqrt() / 4;
        (now.edits == last.edits && changes * repair_rows <= now.len).then_some(changes)
    }

    /// About how long a read takes after so many more rows, given how long the one-shot code does.
    pub(super) fn read_nanos(&self, retained: &Retained, rows: usize, one_shot: f64) -> f64 {
        match self.changes(retained) {
            Some(0) if rows == 0 => 0.0,
            Some(changes) if self.live.is_some() => {
                let share = 64.0 * (changes + 2 * rows) as f64 / retained.len() as f64;
                one_shot * share.min(1.0)
            }
            _ => 2.0 * one_shot,
        }
    }

    fn repair(&mut self, source: &Source, mut live: Box<dyn Live>, last: Held) -> Option<f64> {
        let now = Held::of(source.retained);
        let end = source.retained.rows().end;
        source.with_rows(end - last.arrived_since(source.retained)..end, |arrived| {
            let mut point = Vec::with_capacity(arrived.width());
            for (row, &number) in arrived.numbers.iter().enumerate() {
                point.clear();
                point.extend(arrived.columns.iter().map(|column| column[row]));
                live.insert(&point, number);
            }
        });

        let expired = live.numbers().partition_point(|&number| number < now.first);
        if live.numbers().len() - expired < source.problem.row_limits().0 {
            return None;
        }
        for _ in 0..expired {
            live.remove_oldest();
        }

        let sum = live.value();
        self.gave_up = sum.is_none();
        // Buckets grow slowly, and weighing them all costs more than a repair.
        let is_weighed = last.last / 16 != now.last / 16;
        let has_outgrown = is_weighed && live.nbytes() > source.allowance;
        self.live = (sum.is_some() && !has_outgrown).then_some(live);
        sum
    }

    /// The sum by the one-shot code, which also prepares for repairs if they are `expected`.
    fn start_again(&mut self, source: &Source, expected: bool) -> f64 {
        let problem = source.problem;
        parallel::run(problem.nanos(source.retained.len()), || {
            if self.reference.is_none() {
                self.reference = problem
                    .indexed_reference(&source.sum.plan.transform)
                    .map(Arc::new);
            }

            source.with_rows(source.retained.rows(), |sample| {
                if !expected || sample.len() < problem.row_limits().0 {
                    return sum_once(problem, sample, self.reference.as_deref());
                }
                let mut live: Box<dyn Live> = match statistic(problem) {
                    Statistic::Ksg { formula, k } => Box::new(LiveKsg::new(&formula, k, sample)),
                    Statistic::Graph(graph) => {
                        Box::new(LiveGraph::new(&graph, sample, self.reference.clone()))
                    }
                };
                let sum = live.value().expect("nothing has been touched yet");
                self.gave_up = live.nbytes() > source.allowance;
                self.live = (!self.gave_up).then_some(live);
                sum
            })
        })
    }

    pub(super) fn nbytes(&self) -> usize {
        self.live.as_ref().map_or(0, |live| live.nbytes())
            + self
                .reference
                .as_ref()
                .map_or(0, |reference| reference.points.nbytes())
    }
}

impl Source<'_> {
    /// Hands `use_rows` those of some retained rows that are complete, in the frozen coordinates.
    fn with_rows<T>(&self, rows: Range<usize>, use_rows: impl FnOnce(&Sample) -> T) -> T {
        let sample = self
            .retained
            .table
            .view(rows, &self.problem.axes, &self.sum.origins)
            .complete();
        use_rows(
            &self
                .sum
                .plan
                .transform
                .apply(&sample, self.problem.random()),
        )
    }
}

impl Held {
    fn of(retained: &Retained) -> Self {
        let numbers = retained.numbers();
        Self {
            edits: retained.edits,
            first: numbers.first().copied().unwrap_or(0),
            last: numbers.last().copied().unwrap_or(0),
            len: numbers.len(),
        }
    }

    /// How many of the rows are later than these.
    fn arrived_since(self, retained: &Retained) -> usize {
        retained.len() - retained.count_before(self.last + 1)
    }
}

fn statistic(problem: &Problem) -> Statistic {
    problem
        .tracked_statistic()
        .expect("only such problems have a sum over neighbors")
}

/// The sum over some transformed rows, or NaN if they are too few.
fn sum_once(problem: &Problem, sample: &Sample, reference: Option<&IndexedReference>) -> f64 {
    if sample.len() < problem.row_limits().0 {
        return f64::NAN;
    }
    match statistic(problem) {
        Statistic::Ksg { formula, k } => KsgIndex::new(&formula, sample).values(&[k])[0],
        Statistic::Graph(graph) => {
            let sum = graph.sum(&sample.views(), reference);
            graph.value(
                &sum,
                sample.len(),
                reference.map(|reference| reference.points.len()),
            )
        }
    }
}
