//! The estimators of Kraskov, Stögbauer and Grassberger, with conditions (Frenzel and Pompe) and a
//! Theiler window.

use std::ops::Range;
use std::sync::LazyLock;

use super::extents::extents;
use super::margins::MarginCounter;
use super::metric::MaxNorm;
use super::search::{Search, Theiler};
use super::spans::{PACKETS, RANGES, Spans};
use super::tree::BoxTree;
use crate::numeric::exact::{from_fixed, to_fixed};
use crate::numeric::lanes::*;
use crate::numeric::special::{CountTable, DIGAMMA, TABULATED, digamma};
use crate::runtime::parallel;
use crate::sample::{Margin, Sample, Sides};

/// The formula: a constant, less a term for each row's count in each margin.
#[derive(Clone)]
pub(crate) struct Formula {
    pub sides: Sides,
    pub margins: Vec<Margin>,
    /// Algorithm 2, whose neighborhoods are boxes with a radius for each group.
    pub boxes: bool,
    pub theiler: u64,
    digamma: &'static CountTable,
}

impl Formula {
    pub fn new(sides: &Sides, boxes: bool, theiler: u64) -> Self {
        Self {
            sides: sides.clone(),
            margins: sides.margins(),
            boxes,
            theiler,
            digamma: &DIGAMMA,
        }
    }

    /// What a row with so many `others` in a margin of this weight subtracts, in fixed point.
    #[inline(always)]
    pub fn term(&self, weight: i64, others: usize) -> i64 {
        let inverse = if self.boxes && self.sides.given > 0 && weight > 0 {
            1.0 / others.max(1) as f64
        } else {
            0.0
        };
        weight * (self.log_count(others) - to_fixed(inverse))
    }

    /// The part of [`Formula::term`] that every form has.
    #[inline(always)]
    pub fn log_count(&self, others: usize) -> i64 {
        to_fixed(self.digamma.at(others + usize::from(!self.boxes)))
    }

    /// How much [`Formula::log_count`] rises with one more row, for each of the first counts.
    pub fn log_count_rises(&self) -> &'static [i64] {
        static RISES: LazyLock<Vec<i64>> = LazyLock::new(|| {
            let rise = |count| to_fixed(digamma(count + 1)) - to_fixed(digamma(count));
            (0..TABULATED).map(rise).collect()
        });
        &RISES[usize::from(!self.boxes)..]
    }

    /// The estimate from `rows` rows, given the sum of the terms of `summed` of them.
    pub fn value(&self, k: usize, rows: usize, terms: i128, summed: usize) -> f64 {
        let faces = if self.boxes {
            self.sides.widths.len() - usize::from(self.sides.given == 0)
        } else {
            0
        };
        digamma(k) - faces as f64 / k as f64 + self.sides.total_weight() * digamma(rows)
            - from_fixed(terms) / summed as f64
    }

    /// Turns each axis's extent into the open radius of its group, which then includes the farthest
    /// neighbor.
    pub fn widen_to_sides<const N: usize>(&self, extents: &mut [[f64; N]]) {
        let mut rest = extents;
        for &width in self.sides.widths.iter().chain([&self.sides.given]) {
            let group = rest
                .split_off_mut(..width)
                .expect("there is an extent for each axis");
            let radii = std::array::from_fn(|lane| {
                group
                    .iter()
                    .map(|axis| axis[lane])
                    .fold(0.0, f64::max)
                    .next_up()
            });
            group.fill(radii);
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
pub(crate) struct KsgIndex<'a> {
    formula: &'a Formula,
    columns: Vec<&'a [f64]>,
    numbers: &'a [u64],
    joint: BoxTree,
    counter: MarginCounter<'a>,
    theiler: Option<Theiler>,
}

impl<'a> KsgIndex<'a> {
    pub fn new(formula: &'a Formula, sample: &'a Sample<'a>) -> Self {
        let (columns, numbers) = (sample.views(), &*sample.numbers);
        let (joint, counter) = parallel::join(
            true,
            || BoxTree::new(&columns),
            || MarginCounter::new(sample, &formula.margins),
        );
        let numbered = |leaf| std::array::from_fn(|lane| numbers[joint.row(leaf, lane)] as f64);
        let theiler = (formula.theiler > 0).then(|| Theiler {
            numbers: (0..joint.leaves()).map(numbered).collect(),
            window: formula.theiler as f64,
        });
        Self {
            formula,
            columns,
            numbers,
            joint,
            counter,
            theiler,
        }
    }

    /// The estimate for each of the ascending `ks`.
    pub fn values(&self, ks: &[usize]) -> Vec<f64> {
        let sums = self.scan(
            ks,
            || vec![0i128; ks.len()],
            |sums, found| {
                for (margin, others) in self.formula.margins.iter().zip(found.others) {
                    let terms = others[..found.rows.len()]
                        .iter()
                        .map(|&others| self.formula.term(margin.weight, others));
                    sums[found.rung] += i128::from(terms.sum::<i64>());
                }
            },
        );
        let rows = self.joint.len();
        let value = |(rung, &k): (usize, &usize)| {
            self.formula
                .value(k, rows, sums.iter().map(|sums| sums[rung]).sum(), rows)
        };
        ks.iter().enumerate().map(value).collect()
    }

    /// Each row's value, whose mean is the estimate.
    pub fn local(&self, k: usize) -> Vec<f64> {
        let parts = self.scan(&[k], Vec::new, |part, found| {
            for (lane, &row) in found.rows.iter().enumerate() {
                part.push((row, self.row_value(k, &found, lane)));
            }
        });
        super::in_row_order(parts)
    }

    /// The same as [`KsgIndex::values`] for rows in strata, which are more than `limit` apart. A row
    /// in a small stratum keeps the largest k that fits, and one that is alone is left out.
    pub fn values_within(&self, ks: &[usize], limit: f64) -> Vec<f64> {
        let start = || vec![(0.0, 0.0); ks.len()];
        let parts = self.scan_within(ks, limit, start, |sums, step, _, value| {
            sums[step].0 += value;
            sums[step].1 += 1.0;
        });

        let value = |step: usize| {
            let rows: f64 = parts.iter().map(|sums| sums[step].1).sum();
            parts.iter().map(|sums| sums[step].0).sum::<f64>() / rows.max(1.0)
        };
        (0..ks.len()).map(value).collect()
    }

    /// Each row's share of the last of [`KsgIndex::values_within`], or NaN if it has none.
    pub fn local_within(&self, ks: &[usize], limit: f64) -> Vec<f64> {
        let parts = self.scan_within(ks, limit, Vec::new, |part, step, row, value| {
            if step + 1 == ks.len() {
                part.push((row, value));
            }
        });

        let mut values = vec![f64::NAN; self.joint.len()];
        for (row, value) in parts.into_iter().flatten() {
            values[row as usize] = value;
        }
        values
    }

    /// Visits the place of each k, with each row that has a value there, and that value.
    fn scan_within<T: Send>(
        &self,
        ks: &[usize],
        limit: f64,
        start: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, usize, u32, f64) + Sync,
    ) -> Vec<T> {
        let start = || (start(), [f64::NAN; LANES]);
        let parts = self.scan(ks, start, |(state, values), found| {
            for (lane, &row) in found.rows.iter().enumerate() {
                if found.radius[lane] < limit {
                    values[lane] = self.row_value(ks[found.rung], &found, lane);
                } else if found.rung == 0 {
                    values[lane] = f64::NAN;
                }
                if !values[lane].is_nan() {
                    visit(state, found.rung, row, values[lane]);
                }
            }
        });
        parts.into_iter().map(|(state, _)| state).collect()
    }

    #[inline]
    fn row_value(&self, k: usize, found: &Neighborhoods, lane: usize) -> f64 {
        let margins = self.formula.margins.iter().zip(found.others);
        let terms = margins.map(|(margin, others)| self.formula.term(margin.weight, others[lane]));
        self.formula
            .value(k, self.joint.len(), terms.sum::<i64>().into(), 1)
    }

    /// Visits every row's neighborhood at each of the ascending `ks`, and returns the state of each
    /// task.
    pub fn scan<T: Send>(
        &self,
        ks: &[usize],
        start: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, Neighborhoods) + Sync,
    ) -> Vec<T> {
        let (width, margins) = (self.columns.len(), &self.formula.margins);
        self.joint.map_leaves(|leaves| {
            let (queries, ranks) = (self.joint.queries(leaves.clone()), ks[ks.len() - 1]);
            let search = Search {
                theiler: self.theiler.as_ref(),
                ..Search::own(&queries, leaves.start)
            };
            let (distances, mut state) = (search.nearest::<MaxNorm>(&self.joint, ranks), start());
            let (mut reaches, mut spans) = (
                vec![[0.0; LANES]; PACKETS * width],
                vec![Spans::default(); width],
            );
            let mut intervals = vec![[[0.0; 2]; RANGES]; width];
            let (mut counts, mut others) = (
                vec![[0; RANGES]; margins.len()],
                vec![[0; LANES]; margins.len()],
            );
            // A packet is one leaf's balls at one k. As many as fit are counted together.
            let packets: Vec<_> = (0..leaves.len())
                .flat_map(|leaf| (0..ks.len()).map(move |rung| (leaf, rung)))
                .collect();
            let radius = |leaf: usize, rung: usize| &distances[leaf * ranks + ks[rung] - 1];
            for packets in packets.chunks(PACKETS) {
                for (packet, (&(leaf, rung), reach)) in
                    packets.iter().zip(reaches.chunks_mut(width)).enumerate()
                {
                    let search = search.packet(leaf, width);
                    self.find_reach(search, radius(leaf, rung), reach);
                    for ((intervals, centers), radii) in
                        intervals.iter_mut().zip(search.queries).zip(&*reach)
                    {
                        intervals.as_chunks_mut::<LANES>().0[packet] =
                            std::array::from_fn(|lane| [centers[lane], radii[lane]]);
                    }
                }
                self.counter.locate(&intervals, packets.len(), &mut spans);
                self.counter.count(&spans, packets.len(), &mut counts);
                for (packet, (&(leaf, rung), reach)) in
                    packets.iter().zip(reaches.chunks(width)).enumerate()
                {
                    let rows = self
                        .joint
                        .rows(leaves.start + leaf..leaves.start + leaf + 1);
                    for ((margin, counts), others) in margins.iter().zip(&counts).zip(&mut others) {
                        *others = counts.as_chunks().0[packet].map(|count| count as usize);
                        self.leave_out_own(margin, rows, reach, others);
                    }
                    visit(
                        &mut state,
                        Neighborhoods {
                            rung,
                            rows,
                            radius: radius(leaf, rung),
                            reach,
                            others: &others,
                        },
                    );
                }
            }
            state
        })
    }

    fn find_reach(&self, search: Search, radius: &[f64; LANES], reach: &mut [[f64; LANES]]) {
        if !self.formula.boxes {
            return reach.fill(*radius);
        }
        extents(&self.joint, search, radius, reach);
        self.formula.widen_to_sides(reach);
    }

    /// Takes from each count the row itself, and the rows in its Theiler window.
    fn leave_out_own(
        &self,
        margin: &Margin,
        rows: &[u32],
        reach: &[[f64; LANES]],
        counts: &mut [usize; LANES],
    ) {
        if self.formula.theiler == 0 {
            // A ball of no radius is empty, and any other holds its center.
            return counts
                .iter_mut()
                .for_each(|count| *count = count.saturating_sub(1));
        }
        vectorized!(simd => for (lane, &row) in rows.iter().enumerate() {
            let window = self.window_around(row as usize);
            for first in window.clone().step_by(LANES) {
                let mut within = mask64x8::from_bitmask(simd, (1 << LANES.min(window.end - first)) - 1);
                for &axis in &margin.axes {
                    let column = self.columns[axis];
                    within &= (load(simd, &column[first..], 0.0) - column[row as usize]).abs().simd_lt(reach[axis][lane]);
                }
                counts[lane] -= within.to_bitmask().count_ones() as usize;
            }
        });
    }

    #[inline(always)]
    fn window_around(&self, row: usize) -> Range<usize> {
        let (theiler, numbers) = (self.formula.theiler, self.numbers);
        let near =
            row.saturating_sub(theiler as usize)..numbers.len().min(row + theiler as usize + 1);
        if numbers[numbers.len() - 1] - numbers[0] < numbers.len() as u64 {
            // No row was dropped.
            return near;
        }
        let place =
            |limit: u64| near.start + numbers[near.clone()].partition_point(|&other| other < limit);
        place(numbers[row].saturating_sub(theiler))..place(numbers[row] + theiler + 1)
    }
}

/// For each of the ascending `ks`, the mean log of the max-norm distance to the k-th neighbor. An
/// entropy is the number of columns times this, plus a constant.
pub(crate) fn mean_log_radii(columns: &[&[f64]], ks: &[usize]) -> Vec<f64> {
    let tree = BoxTree::new(columns);
    let parts = tree.map_leaves(|leaves| {
        let (queries, ranks, mut sums) = (
            tree.queries(leaves.clone()),
            ks[ks.len() - 1],
            vec![0.0; ks.len()],
        );
        let distances = Search::own(&queries, leaves.start).nearest::<MaxNorm>(&tree, ranks);
        for (distances, rows) in distances.chunks(ranks).zip(tree.rows(leaves).chunks(LANES)) {
            for (sum, &k) in sums.iter_mut().zip(ks) {
                // The columns are of order 1, so one logarithm can serve the whole leaf.
                *sum += distances[k - 1][..rows.len()]
                    .iter()
                    .map(|radius| radius.max(1e-30))
                    .product::<f64>()
                    .ln();
            }
        }
        sums
    });
    (0..ks.len())
        .map(|rung| parts.iter().map(|sums| sums[rung]).sum::<f64>() / tree.len() as f64)
        .collect()
}
