//! Mutual information and total correlation from the cells of a partition.

use super::cuts::Cuts;
use super::grid::Histogram;
use super::grow::{Grown, Hulls, Survey};
use super::masses::masses;
use super::rules::Scheme;
use crate::numeric::special::{LOG, digamma};
use crate::runtime::parallel;
use crate::sample::Sides;

/// A partition, with each cell's share of the estimate.
pub(crate) struct CellEstimate {
    pub cuts: Cuts,
    pub counts: Vec<usize>,
    /// These sum to the estimate.
    pub contributions: Vec<f64>,
    /// The part of it that is extrapolated, for what the cells are too large to resolve.
    pub remainder: f64,
}

impl CellEstimate {
    pub fn value(&self) -> f64 {
        self.contributions.iter().sum()
    }
}

/// The dependence among `sides`, which have no conditions.
pub(crate) fn information(columns: &[&[f64]], sides: &Sides, scheme: Scheme) -> CellEstimate {
    match scheme.coarser(columns[0].len(), columns.len()) {
        Some((coarser, side_ratio)) => corrected(columns, sides, scheme, coarser, side_ratio),
        None => plain(columns, sides, scheme),
    }
}

/// Equation 12 of the paper: the sum over the cells of p ln(p / (p_1 p_2 ...)), where p is a cell's
/// share of the rows, and p_i that of its shadow on side i.
fn plain(columns: &[&[f64]], sides: &Sides, scheme: Scheme) -> CellEstimate {
    let rows = columns[0].len();
    let margins = sides.margins();

    if let Scheme::Grid { bins } = scheme {
        let histogram = Histogram::new(columns, bins);
        let pruned = histogram.pruned();
        let mass = |margin| histogram.masses(&pruned, margin);
        let masses: Vec<Vec<usize>> = margins.iter().map(mass).collect();
        return plug_in(pruned.cuts, pruned.counts, &masses, rows);
    }

    let grown = scheme.grow(columns, sides, None);
    let bounds = grown.cuts.bounds(columns.len());
    let masses = parallel::map(&margins, |margin| masses(columns, &margin.axes, &bounds));
    plug_in(grown.cuts, grown.fine.counts, &masses, rows)
}

/// The terms of that sum. `masses` has, for each margin, the rows in each cell's shadow.
fn plug_in(cuts: Cuts, counts: Vec<usize>, masses: &[Vec<usize>], rows: usize) -> CellEstimate {
    let log = &*LOG;
    let log_rows = log.at(rows);
    let log_share = |count: usize| log.at(count) - log_rows;

    let mut contributions = Vec::with_capacity(counts.len());
    for (cell, &count) in counts.iter().enumerate() {
        let log_product: f64 = masses.iter().map(|masses| log_share(masses[cell])).sum();
        let share = count as f64 / rows as f64;
        contributions.push(share * (log_share(count) - log_product));
    }

    CellEstimate {
        cuts,
        counts,
        contributions,
        remainder: 0.0,
    }
}

/// Shrinks each cell to its rows, and extrapolates to cells of no size from a `coarser` partition,
/// whose cells have `side_ratio` times the side.
fn corrected(
    columns: &[&[f64]],
    sides: &Sides,
    scheme: Scheme,
    coarser: Scheme,
    side_ratio: f64,
) -> CellEstimate {
    let rows = columns[0].len();
    let width = columns.len();
    let margins = sides.margins();

    let grow = |scheme: Scheme, coarse_below: usize| {
        let survey = Survey {
            margins: &margins,
            coarse_below,
        };
        scheme.grow(columns, sides, Some(&survey))
    };
    let Grown { cuts, fine, coarse } = match coarser {
        // The coarser tree is the top of the finer one.
        Scheme::Tree { min_cell, .. } => grow(scheme, 2 * min_cell),
        _ => Grown {
            coarse: grow(coarser, 0).fine,
            ..grow(scheme, 0)
        },
    };

    // One count serves the hulls of both partitions, the fine ones first.
    let bounds = [&fine.bounds[..], &coarse.bounds].concat();
    let masses = parallel::map(&margins, |margin| masses(columns, &margin.axes, &bounds));
    let mut contributions = shrunk(&fine, &masses, 0, rows);
    let coarse_contributions = shrunk(&coarse, &masses, fine.counts.len(), rows);

    // Richardson's extrapolation, for an error that falls as the side to this power.
    let order = convergence_order(rows / scheme.resolution(rows, width), width);
    let gain = contributions.iter().sum::<f64>() - coarse_contributions.iter().sum::<f64>();
    let remainder = gain / (side_ratio.powf(order) - 1.0);

    for (cell, hull) in fine.bounds.chunks(width).enumerate() {
        // A cell that is a single point has nothing left to resolve.
        if hull.iter().any(|[low, high]| low < high) {
            contributions[cell] += remainder * fine.counts[cell] as f64 / rows as f64;
        }
    }

    CellEstimate {
        cuts,
        counts: fine.counts,
        contributions,
        remainder,
    }
}

/// The power of a cell's side with which the shrunk sum's error falls. It is near 2 for cells of
/// few rows, whose hulls trim their thin corners, and falls as cells fill up. The constants are
/// fitted to simulations.
fn convergence_order(cell_rows: usize, width: usize) -> f64 {
    let remainder_per_gain = 0.75 - 0.48 * ((6 * width) as f64 / cell_rows as f64).sqrt();
    (1.0 + 1.0 / remainder_per_gain.max(0.25)).log2()
}

/// Each hull's share of the estimate. In each margin's `masses`, theirs start at `first`.
fn shrunk(hulls: &Hulls, masses: &[Vec<usize>], first: usize, rows: usize) -> Vec<f64> {
    // The expected log of the mass of a region that holds `count` rows is ψ(count + 1) where rows
    // place its edges, as with continuous values, and ψ(count) where the edges are fixed, as
    // between tied values. The two differ by 1 / count.
    let cuts = (hulls.counts.len() - 1).max(1);
    let tied_share = 1.0 - hulls.sharp_cuts / cuts as f64;
    let log_mass = |count: usize| digamma(count + 1) - tied_share / count as f64;

    // Given the rows that pin a hull, the others are a fair sample of it, so leaving those out of
    // both counts undoes the shrinkage that chance alone causes.
    let log_shadow_share = |count: usize, mass: usize, pins: usize| {
        let of_pins = |count: usize| digamma(count + 1) - digamma(count + 1 - pins);
        log_mass(mass) - of_pins(mass) + of_pins(count) - log_mass(rows)
    };

    let mut contributions = Vec::with_capacity(hulls.counts.len());
    let pins = hulls.pins.chunks(masses.len());
    for (cell, (&count, pins)) in hulls.counts.iter().zip(pins).enumerate() {
        let margins = masses.iter().zip(pins);
        let log_product: f64 = margins
            .map(|(masses, &pins)| log_shadow_share(count, masses[first + cell], pins))
            .sum();
        let share = count as f64 / rows as f64;
        contributions.push(share * (log_mass(count) - log_mass(rows) - log_product));
    }
    contributions
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;
    use crate::numeric::special::normal_quantile;

    fn mutual_information(x: &[f64], y: &[f64], scheme: Scheme) -> f64 {
        information(&[x, y], &Sides::scalars(2), scheme).value()
    }

    #[test]
    fn a_grid_gives_the_information_of_a_contingency_table() {
        const ROWS: usize = 1000;
        let draw = |table: u64, row: usize| Random::new(table).bits(row as u64) as usize % 3;
        let x = Vec::from_iter((0..ROWS).map(|row| (draw(0, row) + draw(1, row)) as f64));
        let y = Vec::from_iter((0..ROWS).map(|row| (draw(0, row) + draw(2, row)) as f64));

        // Each of the five values has its own bin.
        let mut shares = [[0.0; 5]; 5];
        for (&x, &y) in x.iter().zip(&y) {
            shares[x as usize][y as usize] += 1.0 / ROWS as f64;
        }
        let mut expected = 0.0;
        for row in &shares {
            for (column, &share) in row.iter().enumerate() {
                let x_share: f64 = row.iter().sum();
                let y_share: f64 = shares.iter().map(|row| row[column]).sum();
                if share > 0.0 {
                    expected += share * (share / (x_share * y_share)).ln();
                }
            }
        }

        let value = mutual_information(&x, &y, Scheme::Grid { bins: 5 });
        assert!((value - expected).abs() < 1e-12);
    }

    #[test]
    fn the_corrected_schemes_find_the_information_of_a_normal_pair() {
        let normal = |table: u64, row: u64| normal_quantile(Random::new(table).uniform(row));
        let x = Vec::from_iter((0..20_000).map(|row| normal(0, row)));
        let y = Vec::from_iter((0..20_000).map(|row| 0.8 * normal(0, row) + 0.6 * normal(1, row)));
        let expected = -0.5 * (1.0 - 0.8f64.powi(2)).ln();

        let min_cell = 16;
        let corrected = true;
        for scheme in [
            Scheme::Tree {
                min_cell,
                corrected,
            },
            Scheme::Gessaman {
                min_cell,
                corrected,
            },
        ] {
            let value = mutual_information(&x, &y, scheme);
            assert!((value - expected).abs() < 0.03, "{scheme:?} gives {value}");
        }
    }
}
