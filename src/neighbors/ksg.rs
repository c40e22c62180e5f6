//! The estimators of Kraskov, Stögbauer and Grassberger, with conditions (Frenzel and Pompe) and a Theiler window.

use std::ops::Range;

use super::margins::MarginCounter;
use super::search::{Exclusion, MaxNorm, extents, nearest_others};
use super::spans::{PACKETS, RANGES, Spans};
use super::tree::BoxTree;
use crate::numeric::exact::{from_fixed, to_fixed};
use crate::numeric::lanes::LANES;
use crate::numeric::special::{CountTable, DIGAMMA, digamma};
use crate::runtime::parallel;
use crate::sample::{Groups, Margin, Sample};

/// The formula: a constant, less a term for each row's count in each margin.
#[derive(Clone)]
pub(crate) struct Formula {
    pub groups: Groups,
    pub margins: Vec<Margin>,
    /// Algorithm 2, whose neighborhoods are boxes with a radius for each group.
    pub boxes: bool,
    pub theiler: u64,
    digamma: &'static CountTable,
}

impl Formula {
    pub fn new(groups: &Groups, boxes: bool, theiler: u64) -> Self {
        Self { groups: groups.clone(), margins: groups.margins(), boxes, theiler, digamma: &DIGAMMA }
    }

    /// What a row with so many `others` in a margin of this weight subtracts, in fixed point.
    #[inline(always)]
    pub fn term(&self, weight: i64, others: usize) -> i64 {
        let inverse = if self.boxes && self.groups.given > 0 && weight > 0 { 1.0 / others.max(1) as f64 } else { 0.0 };
        weight * (self.log_count(others) - to_fixed(inverse))
    }

    /// The part of [`Formula::term`] that every form has.
    #[inline(always)]
    pub fn log_count(&self, others: usize) -> i64 {
        to_fixed(self.digamma.at(others + usize::from(!self.boxes)))
    }

    /// The estimate from `rows` rows, given the sum of the terms of `summed` of them.
    pub fn value(&self, k: usize, rows: usize, terms: i128, summed: usize) -> f64 {
        let faces = if self.boxes { self.groups.widths.len() - usize::from(self.groups.given == 0) } else { 0 };
        digamma(k) - faces as f64 / k as f64 + self.groups.total_weight() * digamma(rows)
            - from_fixed(terms) / summed as f64
    }

    /// Turns each axis's extent into the open radius of its group, which then includes the farthest neighbor.
    pub fn widen_to_groups(&self, extents: &mut [f64]) {
        for range in self.groups.ranges().into_iter().chain([self.groups.given_range()]) {
            let radius = extents[range.clone()].iter().copied().fold(0.0, f64::max).next_up();
            extents[range].fill(radius);
        }
    }
}

/// What one k gives for up to eight rows.
pub(crate) struct Neighborhoods<'a> {
    /// Which of the values of k.
    pub rung: usize,
    pub rows: &'a [u32],
    /// The distance to the k-th neighbor.
    pub radius: &'a [f64; LANES],
    /// For each axis, the open radius that is counted within.
    pub reach: &'a [[f64; LANES]],
    /// For each margin, the other rows within reach.
    pub others: &'a [[usize; LANES]],
}

/// A sample, indexed for the formula.
pub(crate) struct Ksg<'a> {
    formula: &'a Formula,
    columns: Vec<&'a [f64]>,
    numbers: &'a [u64],
    joint: BoxTree,
    counter: MarginCounter<'a>,
    /// With a Theiler window, the numbers of the joint tree's points.
    ordered_numbers: Vec<[f64; LANES]>,
}

impl<'a> Ksg<'a> {
    pub fn new(formula: &'a Formula, sample: &'a Sample<'a>) -> Self {
        let (columns, numbers) = (sample.views(), &*sample.numbers);
        let (joint, counter) =
            parallel::join(true, || BoxTree::new(&columns), || MarginCounter::new(sample, &formula.margins));
        let numbered = |leaf| std::array::from_fn(|lane| numbers[joint.row(leaf, lane)] as f64);
        let ordered_numbers =
            if formula.theiler > 0 { (0..joint.leaves()).map(numbered).collect() } else { Vec::new() };
        Self { formula, columns, numbers, joint, counter, ordered_numbers }
    }

    /// The estimate for each of the ascending `ks`.
    pub fn values(&self, ks: &[usize]) -> Vec<f64> {
        let sums = self.scan(
            ks,
            || vec![0i128; ks.len()],
            |sums, found| {
                for (margin, others) in self.formula.margins.iter().zip(found.others) {
                    let terms =
                        others[..found.rows.len()].iter().map(|&others| self.formula.term(margin.weight, others));
                    sums[found.rung] += i128::from(terms.sum::<i64>());
                }
            },
        );
        let rows = self.joint.len();
        let value =
            |(rung, &k): (usize, &usize)| self.formula.value(k, rows, sums.iter().map(|sums| sums[rung]).sum(), rows);
        ks.iter().enumerate().map(value).collect()
    }

    /// Each row's value, whose mean is the estimate.
    pub fn local(&self, k: usize) -> Vec<f64> {
        let parts = self.scan(&[k], Vec::new, |part, found| {
            for (lane, &row) in found.rows.iter().enumerate() {
                let margins = self.formula.margins.iter().zip(found.others);
                let terms: i64 = margins.map(|(margin, others)| self.formula.term(margin.weight, others[lane])).sum();
                part.push((row, self.formula.value(k, self.joint.len(), terms.into(), 1)));
            }
        });
        super::in_row_order(parts)
    }

    /// Visits every row's neighborhood at each of up to eight ascending `ks`, and returns the state of each task.
    pub fn scan<T: Send>(
        &self,
        ks: &[usize],
        start: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, Neighborhoods) + Sync,
    ) -> Vec<T> {
        let (width, margins) = (self.columns.len(), &self.formula.margins);
        self.joint.map_leaves(|leaves| {
            // A packet is one leaf's balls at one k. As many as fit are counted together.
            let (mut state, together) = (start(), PACKETS / ks.len());
            let (mut distances, mut radii) = (vec![[0.0; LANES]; ks[ks.len() - 1]], [[0.0; LANES]; PACKETS]);
            let (mut reaches, mut spans) = (vec![[0.0; LANES]; PACKETS * width], vec![Spans::default(); width]);
            let (mut counts, mut others) = (vec![[0; RANGES]; margins.len()], vec![[0; LANES]; margins.len()]);
            for first in leaves.clone().step_by(together) {
                let mut packets = 0;
                for leaf in first..leaves.end.min(first + together) {
                    let (queries, exclusion) = (self.joint.queries(leaf), self.exclusion(leaf));
                    nearest_others::<MaxNorm>(&self.joint, leaf, exclusion.as_ref(), &mut distances);
                    for k in ks {
                        let reach = &mut reaches[packets * width..][..width];
                        radii[packets] = distances[k - 1];
                        self.find_reach(&queries, &radii[packets], exclusion.as_ref(), reach);
                        self.counter.locate(&queries, reach, packets, &mut spans);
                        packets += 1;
                    }
                }
                self.counter.count(&spans, packets, &mut counts);
                for (packet, (radius, reach)) in radii.iter().zip(reaches.chunks(width)).enumerate().take(packets) {
                    let (leaf, rung) = (first + packet / ks.len(), packet % ks.len());
                    let rows = self.joint.rows(leaf..leaf + 1);
                    for ((margin, counts), others) in margins.iter().zip(&counts).zip(&mut others) {
                        *others = counts.as_chunks().0[packet].map(|count| count as usize);
                        self.leave_out_own(margin, rows, reach, others);
                    }
                    visit(&mut state, Neighborhoods { rung, rows, radius, reach, others: &others });
                }
            }
            state
        })
    }

    fn exclusion(&self, leaf: usize) -> Option<Exclusion<'_>> {
        let queries = *self.ordered_numbers.get(leaf)?;
        Some(Exclusion { points: &self.ordered_numbers, queries, window: self.formula.theiler as f64 })
    }

    fn find_reach(
        &self,
        queries: &[[f64; LANES]],
        radius: &[f64; LANES],
        exclusion: Option<&Exclusion>,
        reach: &mut [[f64; LANES]],
    ) {
        if !self.formula.boxes {
            return reach.fill(*radius);
        }
        extents(&self.joint, queries, radius, exclusion, reach);
        let mut lane_reach = vec![0.0; reach.len()];
        for lane in 0..LANES {
            lane_reach.iter_mut().zip(&*reach).for_each(|(extent, axis)| *extent = axis[lane]);
            self.formula.widen_to_groups(&mut lane_reach);
            reach.iter_mut().zip(&lane_reach).for_each(|(axis, &radius)| axis[lane] = radius);
        }
    }

    /// Takes from each count the row itself, and the rows in its Theiler window.
    fn leave_out_own(&self, margin: &Margin, rows: &[u32], reach: &[[f64; LANES]], counts: &mut [usize; LANES]) {
        if self.formula.theiler == 0 {
            // A ball of no radius is empty, and any other holds its center.
            return counts.iter_mut().for_each(|count| *count = count.saturating_sub(1));
        }
        for (lane, &row) in rows.iter().enumerate() {
            let within = |&other: &usize| {
                let column = |&axis: &usize| (self.columns[axis], reach[axis][lane]);
                margin
                    .axes
                    .iter()
                    .map(column)
                    .all(|(column, reach)| (column[other] - column[row as usize]).abs() < reach)
            };
            counts[lane] -= self.window_around(row as usize).filter(within).count();
        }
    }

    fn window_around(&self, row: usize) -> Range<usize> {
        let (theiler, number) = (self.formula.theiler, self.numbers[row]);
        let near = row.saturating_sub(theiler as usize)..self.numbers.len().min(row + theiler as usize + 1);
        let place = |limit: u64| near.start + self.numbers[near.clone()].partition_point(|&other| other < limit);
        place(number.saturating_sub(theiler))..place(number + theiler + 1)
    }
}

/// For each of the ascending `ks`, the mean log of the max-norm distance to the k-th neighbor. An entropy is the
/// number of columns times this, plus a constant.
pub(crate) fn mean_log_radii(columns: &[&[f64]], ks: &[usize]) -> Vec<f64> {
    let tree = BoxTree::new(columns);
    let parts = tree.map_leaves(|leaves| {
        let (mut distances, mut sums) = (vec![[0.0; LANES]; ks[ks.len() - 1]], vec![0.0; ks.len()]);
        for leaf in leaves {
            nearest_others::<MaxNorm>(&tree, leaf, None, &mut distances);
            for (sum, &k) in sums.iter_mut().zip(ks) {
                // The columns are of order 1, so one logarithm can serve the whole leaf.
                let radii = distances[k - 1][..tree.rows(leaf..leaf + 1).len()].iter().map(|radius| radius.max(1e-30));
                *sum += radii.product::<f64>().ln();
            }
        }
        sums
    });
    (0..ks.len()).map(|rung| parts.iter().map(|sums| sums[rung]).sum::<f64>() / tree.len() as f64).collect()
}
