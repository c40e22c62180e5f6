//! Finding each row's neighborhood in the joint space, and counting the rows in it on each margin.

use std::ops::Range;

use super::Formula;
use crate::neighbors::extents::extents;
use crate::neighbors::margins::MarginCounter;
use crate::neighbors::metric::MaxNorm;
use crate::neighbors::search::{Search, Theiler};
use crate::neighbors::spans::{PACKETS, RANGES, Spans};
use crate::neighbors::tree::BoxTree;
use crate::numeric::lanes::*;
use crate::runtime::parallel;
use crate::sample::{Margin, Sample};

/// What one k gives for up to eight rows.
pub(crate) struct Neighborhoods<'a> {
    /// The place of this k among those that were asked for.
    pub step: usize,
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
    pub(super) formula: &'a Formula,
    columns: Vec<&'a [f64]>,
    numbers: &'a [u64],
    joint: BoxTree,
    counter: MarginCounter<'a>,
    theiler: Option<Theiler>,
}

impl<'a> KsgIndex<'a> {
    pub fn new(formula: &'a Formula, sample: &'a Sample<'a>) -> Self {
        let columns = sample.views();
        let numbers = &*sample.numbers;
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

    pub(super) fn rows(&self) -> usize {
        self.joint.len()
    }

    /// Visits every row's neighborhood at each of the ascending `ks`. Returns each task's state.
    pub fn scan<T: Send>(
        &self,
        ks: &[usize],
        start: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, Neighborhoods) + Sync,
    ) -> Vec<T> {
        self.joint.map_leaves(|leaves| {
            let mut state = start();
            self.scan_leaves(leaves, ks, |found| visit(&mut state, found));
            state
        })
    }

    /// One task of a scan: the rows of some consecutive leaves of the joint tree.
    fn scan_leaves(
        &self,
        leaves: Range<usize>,
        ks: &[usize],
        mut visit: impl FnMut(Neighborhoods),
    ) {
        let width = self.columns.len();
        let margins = &self.formula.margins;

        // One search, for the largest k, serves them all.
        let largest_k = ks[ks.len() - 1];
        let queries = self.joint.queries(leaves.clone());
        let search = Search {
            theiler: self.theiler.as_ref(),
            ..Search::own(&queries, leaves.start)
        };
        let distances = search.nearest::<MaxNorm>(&self.joint, largest_k);

        let mut packets = Vec::with_capacity(leaves.len() * ks.len());
        for leaf in 0..leaves.len() {
            for (step, &k) in ks.iter().enumerate() {
                let radius = &distances[leaf * largest_k + k - 1];
                packets.push(Packet { leaf, step, radius });
            }
        }

        let mut balls = Balls::new(width, margins.len());
        let mut others = vec![[0; LANES]; margins.len()];
        for packets in packets.chunks(PACKETS) {
            self.count_packets(search, packets, &mut balls);

            let reaches = balls.reaches.chunks(width);
            for (place, (packet, reach)) in packets.iter().zip(reaches).enumerate() {
                let leaf = leaves.start + packet.leaf;
                let rows = self.joint.rows(leaf..leaf + 1);
                for ((margin, counts), others) in margins.iter().zip(&balls.counts).zip(&mut others)
                {
                    *others = counts.as_chunks().0[place].map(|count| count as usize);
                    self.leave_out_own(margin, rows, reach, others);
                }

                visit(Neighborhoods {
                    step: packet.step,
                    rows,
                    radius: packet.radius,
                    reach,
                    others: &others,
                });
            }
        }
    }

    /// Fills `balls` with the reaches and the counts of up to [`PACKETS`] packets.
    #[inline]
    fn count_packets(&self, search: Search, packets: &[Packet], balls: &mut Balls) {
        let width = self.columns.len();
        let reaches = balls.reaches.chunks_mut(width);
        for (place, (packet, reach)) in packets.iter().zip(reaches).enumerate() {
            let search = search.packet(packet.leaf, width);
            self.find_reach(search, packet.radius, reach);

            let axes = search.queries.iter().zip(&*reach);
            for (intervals, (centers, radii)) in balls.intervals.iter_mut().zip(axes) {
                let interval = |lane: usize| [centers[lane], radii[lane]];
                intervals.as_chunks_mut::<LANES>().0[place] = std::array::from_fn(interval);
            }
        }

        self.counter
            .locate(&balls.intervals, packets.len(), &mut balls.spans);
        self.counter
            .count(&balls.spans, packets.len(), &mut balls.counts);
    }

    /// Fills `reach` with the open radius on each axis, for one packet.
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
            for count in counts {
                *count = count.saturating_sub(1);
            }
            return;
        }

        vectorized!(simd => for (lane, &row) in rows.iter().enumerate() {
            let window = self.window_around(row as usize);
            for first in window.clone().step_by(LANES) {
                let filled = LANES.min(window.end - first);
                let mut within = mask64x8::from_bitmask(simd, (1 << filled) - 1);
                for &axis in &margin.axes {
                    let column = self.columns[axis];
                    let differences = load(simd, &column[first..], 0.0) - column[row as usize];
                    within &= differences.abs().simd_lt(reach[axis][lane]);
                }
                counts[lane] -= within.to_bitmask().count_ones() as usize;
            }
        });
    }

    /// The rows whose numbers are within the Theiler window of this row's.
    #[inline(always)]
    fn window_around(&self, row: usize) -> Range<usize> {
        let theiler = self.formula.theiler;
        let numbers = self.numbers;
        let start = row.saturating_sub(theiler as usize);
        let end = numbers.len().min(row + theiler as usize + 1);

        let are_consecutive = numbers[numbers.len() - 1] - numbers[0] < numbers.len() as u64;
        if are_consecutive {
            return start..end;
        }

        // Some rows were dropped, so the window may hold fewer.
        let place = |limit| start + numbers[start..end].partition_point(|&other| other < limit);
        place(numbers[row].saturating_sub(theiler))..place(numbers[row] + theiler + 1)
    }
}

/// The balls around the rows of one leaf, at one k.
struct Packet<'a> {
    /// Counted from the task's first leaf.
    leaf: usize,
    step: usize,
    radius: &'a [f64; LANES],
}

/// Buffers for the packets that are counted together.
struct Balls {
    /// Packet after packet, the open radius on each axis.
    reaches: Vec<[f64; LANES]>,
    /// For each axis, each ball's center and radius.
    intervals: Vec<[[f64; 2]; RANGES]>,
    /// The same as ranks.
    spans: Vec<Spans>,
    /// For each margin, the rows in each ball.
    counts: Vec<[u32; RANGES]>,
}

impl Balls {
    fn new(width: usize, margins: usize) -> Self {
        Self {
            reaches: vec![[0.0; LANES]; PACKETS * width],
            intervals: vec![[[0.0; 2]; RANGES]; width],
            spans: vec![Spans::default(); width],
            counts: vec![[0; RANGES]; margins],
        }
    }
}
