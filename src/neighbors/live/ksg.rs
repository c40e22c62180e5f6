//! KSG's sum, kept up to date.

use std::collections::VecDeque;

use super::buckets::Buckets;
use super::{Joint, Live};
use crate::neighbors::ksg::{Formula, KsgIndex};
use crate::neighbors::metric::MaxNorm;
use crate::runtime::parallel;
use crate::sample::Sample;

#[derive(Clone)]
pub(crate) struct LiveKsg {
    formula: Formula,
    k: usize,
    joint: Joint<MaxNorm>,
    /// In each margin a row reaches as far as it counts, and keeps its count.
    margins: Vec<Buckets<MaxNorm>>,
    /// Row after row, its reach on each axis; kept only where those differ within a margin.
    reaches: VecDeque<f64>,
    terms: i128,
    /// Room to work in: a point on a margin's axes, and a repair's point, reaches and distances.
    shadow: Vec<f64>,
    scratch: [Vec<f64>; 3],
}

impl LiveKsg {
    pub fn new(formula: &Formula, k: usize, sample: &Sample) -> Self {
        let (columns, rows, width) = (sample.views(), sample.len(), sample.width());
        let parts = KsgIndex::new(formula, sample).scan(&[k], Vec::new, |part, found| {
            for (lane, &row) in found.rows.iter().enumerate() {
                part.extend([row.into(), found.radius[lane]]);
                part.extend(
                    found
                        .reach
                        .iter()
                        .map(|reach| reach[lane])
                        .chain(found.others.iter().map(|others| others[lane] as f64)),
                );
            }
        });
        // For each row: its number in the sample, radius, reach on each axis, and count in each
        // margin.
        let mut records: Vec<&[f64]> = vec![&[]; rows];
        parts
            .iter()
            .flat_map(|part| part.chunks(2 + width + formula.margins.len()))
            .for_each(|record| records[record[0] as usize] = record);
        let index = |(place, margin): (usize, &crate::sample::Margin)| {
            let start = |row: usize| {
                (
                    longest(&records[row][2..], &margin.axes),
                    records[row][2 + width + place] as u32,
                )
            };
            Buckets::new(&sample.project(&margin.axes).views(), start)
        };
        let (joint, margins) = parallel::join(
            true,
            || {
                Joint::new(
                    &columns,
                    &sample.numbers,
                    &records.iter().map(|record| record[1]).collect::<Vec<_>>(),
                    formula.theiler,
                )
            },
            || parallel::map(formula.margins.iter().enumerate(), index),
        );
        let terms = records
            .iter()
            .flat_map(|record| formula.margins.iter().zip(&record[2 + width..]));
        let terms = terms
            .map(|(margin, &others)| i128::from(formula.term(margin.weight, others as usize)))
            .sum();
        let kept = if Self::is_uneven(formula) { width } else { 0 };
        let reaches = records
            .iter()
            .flat_map(|record| &record[2..2 + kept])
            .copied()
            .collect();
        Self {
            formula: formula.clone(),
            k,
            joint,
            margins,
            reaches,
            terms,
            shadow: Vec::new(),
            scratch: [width, width, k].map(|len| vec![0.0; len]),
        }
    }

    fn is_uneven(formula: &Formula) -> bool {
        formula.boxes && formula.sides.given > 0
    }

    /// Adds `step` to the count of every other row that reaches row `id` in a margin.
    fn recount_around(&mut self, id: usize, point: &[f64], step: i32) {
        let (formula, window, first) = (
            &self.formula,
            self.joint.window(id),
            self.joint.buckets.ids().start,
        );
        for (margin, buckets) in formula.margins.iter().zip(&mut self.margins) {
            project(point, &margin.axes, &mut self.shadow);
            let mut change = 0;
            if Self::is_uneven(formula) {
                buckets.visit(&self.shadow, None, window.clone(), |other, count| {
                    let reach = |axis: usize| self.reaches[(other - first) * point.len() + axis];
                    if is_within(self.joint.buckets.point(other), point, &margin.axes, reach) {
                        let before = std::mem::replace(count, count.wrapping_add_signed(step));
                        change += formula.term(margin.weight, *count as usize)
                            - formula.term(margin.weight, before as usize);
                    }
                });
            } else {
                buckets.visit(
                    &self.shadow,
                    None,
                    window.clone(),
                    #[inline(always)]
                    |_, count| {
                        let before = std::mem::replace(count, count.wrapping_add_signed(step));
                        change +=
                            formula.log_count(*count as usize) - formula.log_count(before as usize);
                    },
                );
                change *= margin.weight;
            }
            self.terms += i128::from(change);
        }
    }

    fn repair(&mut self, id: usize, [point, reach, distances]: &mut [Vec<f64>; 3]) {
        let window = self.joint.window(id);
        point.clear();
        point.extend(self.joint.buckets.point(id));
        self.joint.search(id, point, distances);
        let radius = distances[self.k - 1];
        reach.fill(if self.formula.boxes { 0.0 } else { radius });
        if self.formula.boxes {
            let mut neighbors = Vec::new();
            self.joint
                .buckets
                .visit(point, Some(radius.next_up()), window.clone(), |other, _| {
                    neighbors.push(other)
                });
            for other in neighbors {
                let differences = self
                    .joint
                    .buckets
                    .point(other)
                    .zip(&*point)
                    .map(|(other, own)| (other - own).abs());
                reach
                    .iter_mut()
                    .zip(differences)
                    .for_each(|(extent, difference)| *extent = extent.max(difference));
            }
            self.formula.widen_to_sides(reach.as_chunks_mut::<1>().0);
        }
        let is_uneven = Self::is_uneven(&self.formula);
        if is_uneven {
            let start = (id - self.joint.buckets.ids().start) * point.len();
            self.reaches
                .range_mut(start..)
                .zip(&*reach)
                .for_each(|(kept, &reach)| *kept = reach);
        }
        for (margin, buckets) in self.formula.margins.iter().zip(&mut self.margins) {
            let shadow = &mut self.shadow;
            project(point, &margin.axes, shadow);
            let (radius, mut count) = (longest(reach, &margin.axes), 0);
            if is_uneven {
                buckets.visit(shadow, Some(radius), window.clone(), |other, _| {
                    count += usize::from(is_within(
                        self.joint.buckets.point(other),
                        point,
                        &margin.axes,
                        |axis| reach[axis],
                    ));
                });
            } else {
                count = buckets.count(shadow, radius, window.clone());
            }
            let term = |count: usize| i128::from(self.formula.term(margin.weight, count));
            self.terms += term(count) - term(buckets.count_of(id) as usize);
            buckets.set(id, radius, count as u32);
        }
    }
}

impl Live for LiveKsg {
    fn insert(&mut self, point: &[f64], number: u64) {
        let id = self.joint.insert(point, number);
        if Self::is_uneven(&self.formula) {
            self.reaches.extend(point.iter().map(|_| 0.0));
        }
        self.recount_around(id, point, 1);
        for (margin, buckets) in self.formula.margins.iter().zip(&mut self.margins) {
            project(point, &margin.axes, &mut self.shadow);
            buckets.insert(&self.shadow);
            self.terms += i128::from(self.formula.term(margin.weight, 0));
        }
    }

    fn remove_oldest(&mut self) {
        let id = self.joint.buckets.ids().start;
        let point: Vec<f64> = self.joint.buckets.point(id).collect();
        self.recount_around(id, &point, -1);
        for (margin, buckets) in self.formula.margins.iter().zip(&mut self.margins) {
            self.terms -= i128::from(
                self.formula
                    .term(margin.weight, buckets.count_of(id) as usize),
            );
            buckets.remove_oldest();
        }
        self.joint.remove_oldest(&point);
        self.reaches.drain(..point.len().min(self.reaches.len()));
    }

    fn numbers(&self) -> &VecDeque<u64> {
        &self.joint.numbers
    }

    fn value(&mut self) -> Option<f64> {
        let (touched, mut scratch) = (
            self.joint.take_touched()?,
            std::mem::take(&mut self.scratch),
        );
        touched
            .into_iter()
            .for_each(|id| self.repair(id, &mut scratch));
        self.scratch = scratch;
        let rows = self.joint.numbers.len();
        Some(self.formula.value(self.k, rows, self.terms, rows))
    }

    fn nbytes(&self) -> usize {
        self.joint.nbytes()
            + self.margins.iter().map(Buckets::nbytes).sum::<usize>()
            + self.reaches.capacity() * size_of::<f64>()
    }

    fn duplicate(&self) -> Box<dyn Live> {
        Box::new(self.clone())
    }
}

fn project(point: &[f64], axes: &[usize], shadow: &mut Vec<f64>) {
    shadow.clear();
    shadow.extend(axes.iter().map(|&axis| point[axis]));
}

fn longest(reach: &[f64], axes: &[usize]) -> f64 {
    axes.iter().map(|&axis| reach[axis]).fold(0.0, f64::max)
}

fn is_within(
    other: impl Iterator<Item = f64>,
    point: &[f64],
    axes: &[usize],
    reach: impl Fn(usize) -> f64,
) -> bool {
    other
        .zip(point)
        .enumerate()
        .all(|(axis, (other, own))| !axes.contains(&axis) || (other - own).abs() < reach(axis))
}
