//! The default for Shannon mutual information, conditional or not, and total correlation.
//!
//! 1. Drop constant columns, and order the sides by their content.
//! 2. Thin a time series by a stride, and average over the interleaved subsamples.
//! 3. With few distinct rows, count them.
//! 4. With two scalars and many rows, use the corrected tree.
//! 5. Otherwise use the ladder of KSG estimates, on normal scores.

use super::dependence::by_partition;
use super::fit::mean;
use super::{Fit, counts, ladder};
use crate::estimate::{Flag, Method};
use crate::estimator::{CellSize, Estimator};
use crate::numeric::random::mix;
use crate::plan::Problem;
use crate::prepare::Scores;
use crate::prepare::scale::probes;
use crate::prepare::stride::{is_held, subsample, subsamples};
use crate::prepare::ties::distinct;
use crate::runtime::parallel;
use crate::sample::{Sample, Sides, is_constant};

/// From this many rows of two scalars, the tree is as accurate as KSG and far quicker.
const TREE_ROWS: usize = 20_000;
/// A tree takes its axes in turn, so it would not get round to separating more labels than this.
const TREE_LABELS: usize = 16;
/// A relation too sharp for the tree is tried on one row in so many, and on at least so many rows.
const SHARP_ROWS: (usize, usize) = (32, 1 << 12);

pub(crate) fn suits_tree(sides: &Sides, rows: usize) -> bool {
    sides.width() == 2 && rows >= TREE_ROWS
}

pub(crate) fn fit(problem: &Problem, sample: &Sample) -> Fit {
    let (axes, sides) = arrange(&problem.sides, sample);
    let (sample, labels) = (
        sample.project(&axes),
        axes.iter()
            .map(|&axis| problem.labels[axis])
            .collect::<Vec<_>>(),
    );
    let scores = |sample: &Sample| Scores::new(sample, &sides, &labels, problem.random());
    let stride = problem.stride(&sample, &sides);
    if let Some(fit) = counts::fit(problem, &sample, &sides, stride) {
        return fit;
    }
    let thinned = subsample(&sample, stride, 0);
    let has_many_labels =
        |axis: usize| labels[axis] && distinct(&probes(&sample.columns[axis], 1024)) > TREE_LABELS;
    if !suits_tree(&sides, thinned.len()) || (0..2).any(has_many_labels) {
        let scores = scores(&sample);
        // Conditions on the past take most of the memory out of a series, unless its rows are held.
        let may_forget = stride > 1
            && sides.given > 0
            && scores.sides.widths.len() > 1
            && !is_held(&sample.views(), 1);
        return ladder::fit(
            &scores,
            if may_forget {
                problem.stride(&scores.conditioned(&scores.sample), &scores.sides)
            } else {
                stride
            },
        );
    }
    let scheme = Estimator::Tree(CellSize::default())
        .scheme(thinned.len(), 2)
        .expect("a tree makes a partition");
    let fits = parallel::map(subsamples(&sample, stride), |part| {
        by_partition(scheme, &sides, &part)
    });
    let value = mean(&fits.iter().map(|fit| fit.value).collect::<Vec<_>>());
    let saturated = fits[0].flags.contains(Flag::Saturated);
    if saturated {
        let sharper = ladder::fit(
            &scores(&subsample(
                &thinned,
                (thinned.len() / SHARP_ROWS.1).min(SHARP_ROWS.0),
                0,
            )),
            1,
        );
        if sharper.value > value {
            return sharper.at_stride(stride);
        }
    }
    Fit::new(value, Method::Tree)
        .flagged(Flag::Saturated, saturated)
        .at_stride(stride)
}

/// The columns that vary, with the sides in an order that swapping the arguments does not change.
fn arrange(sides: &Sides, sample: &Sample) -> (Vec<usize>, Sides) {
    let varying = |axes: std::ops::Range<usize>| {
        axes.filter(|&axis| !is_constant(&sample.columns[axis]))
            .collect::<Vec<_>>()
    };
    let mut members: Vec<Vec<usize>> = sides
        .ranges()
        .into_iter()
        .map(varying)
        .filter(|axes| !axes.is_empty())
        .collect();
    // By the ups and downs of the values, which a change of units leaves alone.
    let pattern = |axis: usize| {
        sample.columns[axis]
            .windows(2)
            .take(4096)
            .fold(0, |hash, pair| {
                mix(hash + 1 + u64::from(pair[0] < pair[1])) >> 1
            })
    };
    members.sort_by_cached_key(|axes| {
        (
            std::cmp::Reverse(axes.len()),
            pattern(axes[0]),
            sample.columns[axes[0]]
                .iter()
                .take(64)
                .map(|value| value.to_bits())
                .collect::<Vec<_>>(),
        )
    });
    let given = varying(sides.given_range());
    let sides = Sides {
        widths: members.iter().map(Vec::len).collect(),
        given: given.len(),
    };
    (members.into_iter().flatten().chain(given).collect(), sides)
}
