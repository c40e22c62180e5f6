//! Mutual information and total correlation from the cells of a partition.

use super::cuts::Cuts;
use super::grid::Histogram;
use super::grow::{Grown, Hulls, Survey};
use super::masses::masses;
use super::rules::Scheme;
use crate::numeric::special::{LOG, digamma};
use crate::runtime::parallel;
use crate::sample::{Margin, Sides};

/// A partition, with each cell's share of the estimate.
pub(crate) struct Cells {
    pub cuts: Cuts,
    pub counts: Vec<usize>,
    /// These sum to the estimate.
    pub contributions: Vec<f64>,
}

impl Cells {
    pub fn value(&self) -> f64 {
        self.contributions.iter().sum()
    }
}

/// The dependence among `sides`, which have no conditions.
pub(crate) fn information(columns: &[&[f64]], sides: &Sides, scheme: Scheme) -> Cells {
    match scheme.coarser(columns[0].len(), columns.len()) {
        Some(coarser) => corrected(columns, sides, scheme, coarser),
        None => plain(columns, sides, scheme),
    }
}

/// Equation 12 of the paper.
fn plain(columns: &[&[f64]], sides: &Sides, scheme: Scheme) -> Cells {
    let (cuts, counts, masses) = if let Scheme::Grid { bins } = scheme {
        let histogram = Histogram::new(columns, bins);
        let pruned = histogram.pruned();
        let masses = sides
            .margins()
            .iter()
            .map(|margin| histogram.masses(&pruned, margin))
            .collect();
        (pruned.cuts, pruned.counts, masses)
    } else {
        let grown = scheme.grow(columns, sides, None);
        let bounds = grown.cuts.bounds(columns.len());
        (
            grown.cuts,
            grown.fine.counts,
            parallel::map(sides.margins(), |margin| {
                masses(columns, &margin.axes, &bounds)
            }),
        )
    };
    let (rows, log) = (columns[0].len(), &*LOG);
    let log_rows = log.at(rows);
    let contribution = |(cell, &count): (usize, &usize)| {
        let margins: f64 = masses
            .iter()
            .map(|masses| log.at(masses[cell]) - log_rows)
            .sum();
        count as f64 / rows as f64 * (log.at(count) - log_rows - margins)
    };
    Cells {
        contributions: counts.iter().enumerate().map(contribution).collect(),
        cuts,
        counts,
    }
}

/// Shrinks each cell to its rows, and extrapolates from a coarser partition to cells of no size.
fn corrected(
    columns: &[&[f64]],
    sides: &Sides,
    scheme: Scheme,
    (coarser, refinement): (Scheme, f64),
) -> Cells {
    let (rows, width, margins) = (columns[0].len(), columns.len(), sides.margins());
    let survey = |coarse_below| Survey {
        margins: &margins,
        coarse_below,
    };
    let grown = match coarser {
        // The coarser tree is the top of the finer one.
        Scheme::Tree { min_cell, .. } => scheme.grow(columns, sides, Some(&survey(2 * min_cell))),
        _ => Grown {
            coarse: coarser.grow(columns, sides, Some(&survey(0))).fine,
            ..scheme.grow(columns, sides, Some(&survey(0)))
        },
    };
    let (fine, coarse) = (grown.fine, grown.coarse);
    let bounds = [&fine.bounds[..], &coarse.bounds].concat();
    let masses = parallel::map(&margins, |margin| masses(columns, &margin.axes, &bounds));
    let mut contributions = shrunk(&fine, &margins, &masses, 0, rows);
    let coarse_value: f64 = shrunk(&coarse, &margins, &masses, fine.counts.len(), rows)
        .iter()
        .sum();
    let gain = contributions.iter().sum::<f64>() - coarse_value;
    let remainder = gain
        / (refinement.powf(convergence_order(
            rows / scheme.resolution(rows, width),
            width,
        )) - 1.0);
    for ((contribution, &count), hull) in contributions
        .iter_mut()
        .zip(&fine.counts)
        .zip(fine.bounds.chunks(width))
    {
        // A cell that is a single point has nothing left to resolve.
        if hull.iter().any(|[low, high]| low < high) {
            *contribution += remainder * count as f64 / rows as f64;
        }
    }
    Cells {
        cuts: grown.cuts,
        counts: fine.counts,
        contributions,
    }
}

/// The power of a cell's side with which the shrunk sum's error falls. It is near 2 for cells of
/// few rows, whose hulls trim their thin corners, and falls as cells fill up. The constants are
/// fitted to simulations.
fn convergence_order(cell_rows: usize, width: usize) -> f64 {
    let remainder_per_gain = 0.75 - 0.48 * ((6 * width) as f64 / cell_rows as f64).sqrt();
    (1.0 + 1.0 / remainder_per_gain.max(0.25)).log2()
}

/// Each hull's share of the estimate. Their marginal masses start at `first` in `masses`.
fn shrunk(
    hulls: &Hulls,
    margins: &[Margin],
    masses: &[Vec<usize>],
    first: usize,
    rows: usize,
) -> Vec<f64> {
    // The expected log of the mass of a region that holds `count` rows is ψ(count + 1) where rows
    // place its edges, as with continuous values, and ψ(count) where the edges are fixed, as
    // between tied values.
    let tied = 1.0 - hulls.sharp_cuts / (hulls.counts.len() - 1).max(1) as f64;
    let log_mass = |count: usize| digamma(count + 1) - tied / count as f64;
    let contribution = |(cell, (&count, pins)): (usize, (&usize, &[usize]))| {
        // Given the rows that pin a hull, the others are a fair sample of it, so leaving those out
        // of both counts undoes the shrinkage that chance alone causes.
        let log_share = |(masses, &pins): (&Vec<usize>, &usize)| {
            let mass = masses[first + cell];
            let unpinned = |count: usize| digamma(count + 1) - digamma(count + 1 - pins);
            log_mass(mass) - unpinned(mass) + unpinned(count) - log_mass(rows)
        };
        let margins: f64 = masses.iter().zip(pins).map(log_share).sum();
        count as f64 / rows as f64 * (log_mass(count) - log_mass(rows) - margins)
    };
    hulls
        .counts
        .iter()
        .zip(hulls.pins.chunks(margins.len()))
        .enumerate()
        .map(contribution)
        .collect()
}
