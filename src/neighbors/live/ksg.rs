//! KSG's sum, kept up to date.
//!
//! The sum has a term for each row in each margin, which depends on how many other rows are within
//! the row's reach there. A row that arrives or leaves changes it in two ways:
//!
//! 1. In each margin, the rows that reach it count one more or one fewer. This is done at once.
//! 2. In the joint space, the rows that reach it have other neighbors, and so another reach. These
//!    are repaired when the value is next asked for.

use std::collections::VecDeque;

use super::Live;
use super::buckets::{Buckets, Entry};
use super::joint::JointSpace;
use crate::neighbors::ksg::{Formula, KsgIndex};
use crate::neighbors::metric::MaxNorm;
use crate::runtime::parallel;
use crate::sample::{Margin, Sample};

#[derive(Clone)]
pub(crate) struct LiveKsg {
    formula: Formula,
    k: usize,
    joint: JointSpace<MaxNorm>,
    /// For each margin, the rows with their longest reach on its axes, and their counts.
    margins: Vec<Buckets<MaxNorm>>,
    /// Row after row, its reach on each axis. Empty unless [`has_uneven_reach`].
    reaches: VecDeque<f64>,
    /// The sum of the terms, in fixed point.
    terms: i128,
    /// A buffer for a point on one margin's axes.
    projected: Vec<f64>,
    scratch: Scratch,
}

/// Buffers for the row under repair.
#[derive(Clone, Default)]
struct Scratch {
    point: Vec<f64>,
    /// On each axis, the open radius that it counts within.
    reach: Vec<f64>,
    /// To its k nearest neighbors.
    distances: Vec<f64>,
}

impl LiveKsg {
    pub fn new(formula: &Formula, k: usize, sample: &Sample) -> Self {
        let width = sample.width();
        let packed = Record::search(formula, k, sample);
        let records = Record::unpack(&packed, formula, sample);

        let index_joint = || {
            let radii: Vec<f64> = records.iter().map(|record| record.radius).collect();
            JointSpace::new(&sample.views(), &sample.numbers, &radii, formula.theiler)
        };
        let index_margin = |(place, margin): (usize, &Margin)| {
            let entry = |row: usize| Entry {
                reach: longest(records[row].reach, &margin.axes),
                count: records[row].counts[place] as u32,
            };
            Buckets::new(&sample.project(&margin.axes).views(), entry)
        };
        let index_margins = || parallel::map(formula.margins.iter().enumerate(), index_margin);
        let (joint, margins) = parallel::join(true, index_joint, index_margins);

        let mut terms = 0;
        for record in &records {
            for (margin, &count) in formula.margins.iter().zip(record.counts) {
                terms += i128::from(formula.term(margin.weight, count as usize));
            }
        }

        let reaches = if has_uneven_reach(formula) {
            let each = records.iter().flat_map(|record| record.reach);
            each.copied().collect()
        } else {
            VecDeque::new()
        };

        Self {
            formula: formula.clone(),
            k,
            joint,
            margins,
            reaches,
            terms,
            projected: Vec::new(),
            scratch: Scratch {
                point: vec![0.0; width],
                reach: vec![0.0; width],
                distances: vec![0.0; k],
            },
        }
    }

    /// Adds `step` to the count of every other row that reaches row `id` in a margin.
    fn recount_around(&mut self, id: usize, point: &[f64], step: i32) {
        let formula = &self.formula;
        let window = self.joint.window(id);
        let oldest = self.joint.oldest();

        for (margin, buckets) in formula.margins.iter().zip(&mut self.margins) {
            project(point, &margin.axes, &mut self.projected);

            let mut change = 0;
            if has_uneven_reach(formula) {
                // The index knows only a row's longest reach, so each axis is tested again.
                buckets.visit(&self.projected, None, window.clone(), |other, count| {
                    let reach = |axis: usize| self.reaches[(other - oldest) * point.len() + axis];
                    if is_within(self.joint.buckets.point(other), point, &margin.axes, reach) {
                        let before = *count as usize;
                        *count = count.wrapping_add_signed(step);
                        let after = *count as usize;
                        change += formula.term(margin.weight, after)
                            - formula.term(margin.weight, before);
                    }
                });
            } else {
                // A count that falls takes back the rise from the one below it.
                let rises = formula.log_count_rises();
                let below = usize::from(step < 0);
                let rise = |count: usize| match rises.get(count - below) {
                    Some(&rise) => rise,
                    None => formula.log_count(count - below + 1) - formula.log_count(count - below),
                };
                let sum = buckets.recount(&self.projected, window.clone(), step, rise);
                change = margin.weight * i64::from(step) * sum;
            }
            self.terms += i128::from(change);
        }
    }

    /// Finds a row's neighbors again, and from those its reach and its counts.
    fn repair(&mut self, id: usize, scratch: &mut Scratch) {
        let Scratch {
            point,
            reach,
            distances,
        } = scratch;
        point.clear();
        point.extend(self.joint.buckets.point(id));

        self.joint.search(id, point, distances);
        let radius = distances[self.k - 1];
        if self.formula.boxes {
            self.find_box(id, point, radius, reach);
        } else {
            reach.fill(radius);
        }

        if has_uneven_reach(&self.formula) {
            let start = (id - self.joint.oldest()) * point.len();
            for (stored, &reach) in self.reaches.range_mut(start..).zip(&*reach) {
                *stored = reach;
            }
        }
        self.recount(id, point, reach);
    }

    /// Algorithm 2's reach: on each side, just past the farthest of the neighbors within `radius`.
    fn find_box(&mut self, id: usize, point: &[f64], radius: f64, reach: &mut [f64]) {
        let window = self.joint.window(id);
        let buckets = &mut self.joint.buckets;
        let mut neighbors = Vec::new();
        buckets.visit(point, Some(radius.next_up()), window, |other, _| {
            neighbors.push(other);
        });

        reach.fill(0.0);
        for neighbor in neighbors {
            for ((extent, other), own) in reach.iter_mut().zip(buckets.point(neighbor)).zip(point) {
                *extent = extent.max((other - own).abs());
            }
        }
        self.formula.widen_to_sides(reach.as_chunks_mut::<1>().0);
    }

    /// Counts the rows within a row's new reach in each margin, and replaces its terms.
    fn recount(&mut self, id: usize, point: &[f64], reach: &[f64]) {
        let formula = &self.formula;
        let window = self.joint.window(id);

        for (margin, buckets) in formula.margins.iter().zip(&mut self.margins) {
            project(point, &margin.axes, &mut self.projected);
            let radius = longest(reach, &margin.axes);

            let mut count = 0;
            if has_uneven_reach(formula) {
                buckets.visit(&self.projected, Some(radius), window.clone(), |other, _| {
                    let other = self.joint.buckets.point(other);
                    count += usize::from(is_within(other, point, &margin.axes, |axis| reach[axis]));
                });
            } else {
                count = buckets.count(&self.projected, radius, window.clone());
            }

            let term = |count: usize| i128::from(formula.term(margin.weight, count));
            self.terms += term(count) - term(buckets.count_of(id) as usize);
            let entry = Entry {
                reach: radius,
                count: count as u32,
            };
            buckets.set(id, entry);
        }
    }
}

impl Live for LiveKsg {
    fn insert(&mut self, point: &[f64], number: u64) {
        let id = self.joint.insert(point, number);
        if has_uneven_reach(&self.formula) {
            self.reaches.extend(std::iter::repeat_n(0.0, point.len()));
        }
        self.recount_around(id, point, 1);

        // Until it is repaired, the new row has no reach and counts nothing.
        for (margin, buckets) in self.formula.margins.iter().zip(&mut self.margins) {
            project(point, &margin.axes, &mut self.projected);
            buckets.insert(&self.projected);
            self.terms += i128::from(self.formula.term(margin.weight, 0));
        }
    }

    fn remove_oldest(&mut self) {
        let id = self.joint.oldest();
        let point: Vec<f64> = self.joint.buckets.point(id).collect();
        self.recount_around(id, &point, -1);

        for (margin, buckets) in self.formula.margins.iter().zip(&mut self.margins) {
            let count = buckets.count_of(id) as usize;
            self.terms -= i128::from(self.formula.term(margin.weight, count));
            buckets.remove_oldest();
        }

        self.joint.remove_oldest(&point);
        self.reaches.drain(..point.len().min(self.reaches.len()));
    }

    fn numbers(&self) -> &VecDeque<u64> {
        &self.joint.numbers
    }

    fn value(&mut self) -> Option<f64> {
        let touched = self.joint.take_touched()?;
        let mut scratch = std::mem::take(&mut self.scratch);
        for id in touched {
            self.repair(id, &mut scratch);
        }
        self.scratch = scratch;

        let rows = self.joint.numbers.len();
        Some(self.formula.value(self.k, rows, self.terms, rows))
    }

    fn nbytes(&self) -> usize {
        let margins: usize = self.margins.iter().map(Buckets::nbytes).sum();
        self.joint.nbytes() + margins + self.reaches.capacity() * size_of::<f64>()
    }

    fn duplicate(&self) -> Box<dyn Live> {
        Box::new(self.clone())
    }
}

/// What the one-shot search finds for a row.
#[derive(Clone, Copy, Default)]
struct Record<'a> {
    /// The distance to the k-th neighbor.
    radius: f64,
    /// On each axis, the open radius that it counts within.
    reach: &'a [f64],
    /// In each margin, the other rows within reach.
    counts: &'a [f64],
}

impl<'a> Record<'a> {
    /// Searches every row. Each task packs its rows end to end, as the row's place in the sample
    /// and then the fields of its record, so that no row needs an allocation.
    fn search(formula: &Formula, k: usize, sample: &Sample) -> Vec<Vec<f64>> {
        KsgIndex::new(formula, sample).scan(&[k], Vec::new, |packed, found| {
            for (lane, &row) in found.rows.iter().enumerate() {
                packed.extend([f64::from(row), found.radius[lane]]);
                packed.extend(found.reach.iter().map(|reach| reach[lane]));
                packed.extend(found.others.iter().map(|others| others[lane] as f64));
            }
        })
    }

    /// The records that [`Record::search`] packed, in the order of the rows.
    fn unpack(packed: &'a [Vec<f64>], formula: &Formula, sample: &Sample) -> Vec<Self> {
        let width = sample.width();
        let stride = 2 + width + formula.margins.len();

        let mut records = vec![Self::default(); sample.len()];
        for fields in packed.iter().flat_map(|part| part.chunks(stride)) {
            let row = fields[0] as usize;
            let (reach, counts) = fields[2..].split_at(width);
            records[row] = Self {
                radius: fields[1],
                reach,
                counts,
            };
        }
        records
    }
}

/// Whether a row's reach can differ between the axes of one margin. Algorithm 2 has a reach for
/// each side and one for the conditions, and a margin then holds both.
fn has_uneven_reach(formula: &Formula) -> bool {
    formula.boxes && formula.sides.given > 0
}

fn project(point: &[f64], axes: &[usize], projected: &mut Vec<f64>) {
    projected.clear();
    projected.extend(axes.iter().map(|&axis| point[axis]));
}

/// The longest reach on any of `axes`.
fn longest(reach: &[f64], axes: &[usize]) -> f64 {
    axes.iter().map(|&axis| reach[axis]).fold(0.0, f64::max)
}

/// Whether two points of the joint space are less than `reach` apart on each of `axes`.
fn is_within(
    other: impl Iterator<Item = f64>,
    point: &[f64],
    axes: &[usize],
    reach: impl Fn(usize) -> f64,
) -> bool {
    let mut differences = other.zip(point).map(|(other, own)| other - own).enumerate();
    differences.all(|(axis, difference)| !axes.contains(&axis) || difference.abs() < reach(axis))
}
