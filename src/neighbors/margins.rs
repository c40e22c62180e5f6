//! Counting the rows in a ball on each margin of a sample, each by the quickest index for its number of axes.

use std::borrow::Cow;

use super::count::{Balls, count};
use super::plane::{Plane, Spans};
use super::tree::BoxTree;
use crate::numeric::lanes::*;
use crate::numeric::search::Sorted;
use crate::runtime::parallel;
use crate::sample::{Margin, Sample};

pub(super) struct MarginCounter<'a> {
    /// The axes that are counted by their ranks. Margins that share one also share its searches.
    ranked: Vec<Option<Cow<'a, Sorted>>>,
    indexes: Vec<Index<'a>>,
}

enum Index<'a> {
    Line(usize),
    Plane([usize; 2], Plane),
    Space(&'a [usize], BoxTree),
}

/// The counts for eight balls, and the room to find them.
pub(super) struct Counts {
    pub by_margin: Vec<[usize; LANES]>,
    spans: Vec<Spans>,
}

/// Whether an axis is counted by its ranks, and so must be sorted.
pub(crate) fn is_ranked(margins: &[Margin], axis: usize) -> bool {
    margins.iter().any(|margin| margin.axes.len() <= 2 && margin.axes.contains(&axis))
}

impl<'a> MarginCounter<'a> {
    pub fn new(sample: &Sample<'a>, margins: &'a [Margin]) -> Self {
        let rank = |axis: usize| {
            let sorted = is_ranked(margins, axis).then(|| sample.sorted(axis));
            let is_in_plane = margins.iter().any(|margin| margin.axes.len() == 2 && margin.axes.contains(&axis));
            let ranks =
                sorted.as_ref().filter(|_| is_in_plane).map(|sorted| sorted.distinct_ranks(&sample.columns[axis]));
            (sorted, ranks.unwrap_or_default())
        };
        let (ranked, ranks): (Vec<_>, Vec<_>) = parallel::map(0..sample.width(), rank).into_iter().unzip();
        let index = |margin: &'a Margin| match margin.axes[..] {
            [axis] => Index::Line(axis),
            [across, up] => Index::Plane([across, up], Plane::new(&ranks[across], &ranks[up])),
            _ => Index::Space(&margin.axes, BoxTree::new(&sample.project(&margin.axes).views())),
        };
        Self { indexes: parallel::map(margins, index), ranked }
    }

    pub fn no_counts(&self) -> Counts {
        Counts { by_margin: vec![[0; LANES]; self.indexes.len()], spans: vec![[0; 2 * LANES]; self.ranked.len()] }
    }

    /// Counts the rows in eight open balls of the max norm, which have a radius on each axis.
    pub fn count(&self, centers: &[[f64; LANES]], radii: &[[f64; LANES]], Counts { by_margin, spans }: &mut Counts) {
        vectorized!(simd => for (axis, sorted) in self.ranked.iter().enumerate() {
            if let Some(sorted) = sorted {
                spans[axis] = spans_on(simd, sorted, &centers[axis], &radii[axis]);
            }
        });
        for (index, counts) in self.indexes.iter().zip(by_margin) {
            *counts = match index {
                &Index::Line(axis) => std::array::from_fn(|lane| spans[axis][LANES + lane] - spans[axis][lane]),
                Index::Plane([across, up], plane) => {
                    vectorized!(simd => plane.count(simd, &spans[*across], &spans[*up]))
                }
                Index::Space(axes, tree) => count(tree, &Balls { centers, radii, axes }),
            };
        }
    }
}

/// Tests by differences, as [`Balls`] do.
#[inline(always)]
fn spans_on<S: Simd>(simd: S, sorted: &Sorted, centers: &[f64; LANES], radii: &[f64; LANES]) -> Spans {
    // A start is past the values that are a whole radius below. A ball of no radius ends where it starts.
    let radius = f64x8::load_array_ref(simd, radii);
    let just_short: f64x8<S> = (radius.bitcast::<i64x8<S>>() - 1).max(0).bitcast();
    let limits = [(-just_short).to_array(), *radii];
    sorted.partition_points(
        simd,
        #[inline(always)]
        |search, values| (values - centers[search % LANES]).simd_lt(limits.as_flattened()[search]),
    )
}
