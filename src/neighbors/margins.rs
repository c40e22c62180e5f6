//! Counting the rows in a ball on each margin of a sample, each by the quickest index for its
//! number of axes.

use std::borrow::Cow;

use super::plane::Plane;
use super::space::Space;
use super::spans::{RANGES, Spans};
use crate::numeric::lanes::*;
use crate::numeric::search::Sorted;
use crate::runtime::parallel;
use crate::sample::{Margin, Sample};

pub(super) struct MarginCounter<'a> {
    /// One for each axis.
    sorted: Vec<Cow<'a, Sorted>>,
    /// One for each margin.
    indexes: Vec<Index<'a>>,
}

/// A margin's axes, with what counts on them. On one axis, a span's length is its count.
enum Index<'a> {
    Line(usize),
    Plane([usize; 2], Plane),
    Space(&'a [usize], Space),
}

impl<'a> MarginCounter<'a> {
    pub fn new(sample: &Sample<'a>, margins: &'a [Margin]) -> Self {
        let rank = |axis: usize| {
            let sorted = sample.sorted(axis);
            let is_in_plane = margins
                .iter()
                .any(|margin| margin.axes.len() == 2 && margin.axes.contains(&axis));
            let ranks = if is_in_plane {
                sorted.distinct_ranks(&sample.columns[axis])
            } else {
                Vec::new()
            };
            (ranks, sorted)
        };
        let ranked = parallel::map(0..sample.width(), rank);
        let (ranks, sorted): (Vec<_>, Vec<_>) = ranked.into_iter().unzip();

        let index = |margin: &'a Margin| match margin.axes[..] {
            [axis] => Index::Line(axis),
            [across, up] => Index::Plane([across, up], Plane::new(&ranks[across], &ranks[up])),
            _ => {
                let scales: Vec<&Sorted> = margin.axes.iter().map(|&axis| &*sorted[axis]).collect();
                let space = Space::new(&sample.project(&margin.axes).views(), &scales);
                Index::Space(&margin.axes, space)
            }
        };
        Self {
            indexes: parallel::map(margins, index),
            sorted,
        }
    }

    /// Finds the spans of some open balls, given each one's center and radius axis by axis. Margins
    /// that share an axis share this search.
    pub fn locate(&self, intervals: &[[[f64; 2]; RANGES]], packets: usize, spans: &mut [Spans]) {
        let axes = self.sorted.iter().zip(intervals);
        vectorized!(simd => for (spans, (sorted, intervals)) in spans.iter_mut().zip(axes) {
            spans.set_around(simd, sorted, &intervals[..packets * LANES]);
        });
    }

    /// For each margin, the rows in each ball of the first `packets`.
    pub fn count(&self, spans: &[Spans], packets: usize, counts: &mut [[u32; RANGES]]) {
        for (index, counts) in self.indexes.iter().zip(counts) {
            match index {
                &Index::Line(axis) => {
                    let Spans { starts, ends } = &spans[axis];
                    *counts = std::array::from_fn(|ball| ends[ball] - starts[ball]);
                }
                &Index::Plane([across, up], ref plane) => vectorized!(simd => {
                    let counts = &mut counts.as_chunks_mut().0[..packets];
                    for (packet, counts) in counts.iter_mut().enumerate() {
                        let across = spans[across].packet(packet);
                        let up = spans[up].packet(packet);
                        *counts = plane.count(simd, &across, &up);
                    }
                }),
                Index::Space(axes, space) => {
                    let spans: Vec<&Spans> = axes.iter().map(|&axis| &spans[axis]).collect();
                    *counts = space.count(&spans, packets * LANES);
                }
            }
        }
    }
}
