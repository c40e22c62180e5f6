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
    sorted: Vec<Cow<'a, Sorted>>,
    indexes: Vec<Index<'a>>,
}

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
            (
                if is_in_plane {
                    sorted.distinct_ranks(&sample.columns[axis])
                } else {
                    Vec::new()
                },
                sorted,
            )
        };
        let (ranks, sorted): (Vec<_>, Vec<_>) =
            parallel::map(0..sample.width(), rank).into_iter().unzip();
        let index = |margin: &'a Margin| match margin.axes[..] {
            [axis] => Index::Line(axis),
            [across, up] => Index::Plane([across, up], Plane::new(&ranks[across], &ranks[up])),
            _ => {
                let scales: Vec<&Sorted> = margin.axes.iter().map(|&axis| &*sorted[axis]).collect();
                Index::Space(
                    &margin.axes,
                    Space::new(&sample.project(&margin.axes).views(), &scales),
                )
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
        vectorized!(simd => for ((spans, sorted), intervals) in spans.iter_mut().zip(&self.sorted).zip(intervals) {
            spans.set_around(simd, sorted, &intervals[..packets * LANES]);
        });
    }

    /// For each margin, the rows in each ball of the first `packets`.
    pub fn count(&self, spans: &[Spans], packets: usize, counts: &mut [[u32; RANGES]]) {
        for (index, counts) in self.indexes.iter().zip(counts) {
            match index {
                &Index::Line(axis) => {
                    *counts = std::array::from_fn(|ball| {
                        spans[axis].ends[ball] - spans[axis].starts[ball]
                    })
                }
                &Index::Plane([across, up], ref plane) => vectorized!(simd => {
                    for (packet, counts) in counts.as_chunks_mut().0[..packets].iter_mut().enumerate() {
                        *counts = plane.count(simd, &spans[across].packet(packet), &spans[up].packet(packet));
                    }
                }),
                Index::Space(axes, space) => {
                    *counts = space.count(
                        &axes.iter().map(|&axis| &spans[axis]).collect::<Vec<_>>(),
                        packets * LANES,
                    );
                }
            }
        }
    }
}
