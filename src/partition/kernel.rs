//! The kernel plug-in estimate, the paper's second classical baseline.

use std::f64::consts::LOG2_E;

use crate::numeric::lanes::*;
use crate::numeric::powers::decay;
use crate::runtime::parallel;
use crate::sample::Sides;

/// For each row, the log of the joint density over the product of the two marginal ones. Each
/// density is a Gaussian kernel estimate from all the rows, the row itself included. `columns` are
/// in units of the bandwidth.
pub(crate) fn local_information(columns: &[&[f64]], sides: &Sides) -> Vec<f64> {
    let rows = columns[0].len();
    let x_width = sides.widths[0];

    let parts = parallel::map_ranges(rows, LANES, |part| {
        let ratios = vectorized!(simd => {
            let mut centers = Vec::with_capacity(columns.len());
            for column in columns {
                centers.push(load(simd, &column[part.clone()], 0.0));
            }
            let (x_centers, y_centers) = centers.split_at(x_width);
            let (x_columns, y_columns) = columns.split_at(x_width);

            let mut joint_total = f64x8::splat(simd, 0.0);
            let mut x_total = f64x8::splat(simd, 0.0);
            let mut y_total = f64x8::splat(simd, 0.0);
            for row in 0..rows {
                let x = weight(simd, x_centers, x_columns, row);
                let y = weight(simd, y_centers, y_columns, row);
                joint_total += x * y;
                x_total += x;
                y_total += y;
            }

            // The kernels' constant factors cancel, and all but one of the factors 1 / n.
            (joint_total * rows as f64 / (x_total * y_total)).to_array()
        });
        ratios.into_iter().take(part.len()).map(f64::ln)
    });
    parts.into_iter().flatten().collect()
}

/// The kernel's weight exp(-d^2 / 2) on one row, at its distance d from each of eight centers.
#[inline(always)]
fn weight<S: Simd>(simd: S, centers: &[f64x8<S>], columns: &[&[f64]], row: usize) -> f64x8<S> {
    let mut square = f64x8::splat(simd, 0.0);
    for (&center, column) in centers.iter().zip(columns) {
        let difference = center - column[row];
        square += difference * difference;
    }
    decay(simd, square * (-0.5 * LOG2_E))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;

    #[test]
    fn local_values_match_brute_force() {
        const ROWS: usize = 37;
        let random = Random::new(1);
        let column = |axis| {
            Vec::from_iter((0..ROWS as u64).map(|row| 5.0 * random.branch(axis).uniform(row)))
        };
        let columns = [0, 1, 2].map(column);
        let sides = Sides {
            widths: vec![2, 1],
            given: 0,
        };

        let density = |row: usize, columns: &[Vec<f64>]| {
            let mut total = 0.0;
            for other in 0..ROWS {
                let differences = columns.iter().map(|column| column[row] - column[other]);
                let square: f64 = differences.map(|difference| difference.powi(2)).sum();
                total += (-square / 2.0).exp();
            }
            total / ROWS as f64
        };

        let values = local_information(&crate::sample::views(&columns), &sides);
        assert_eq!(values.len(), ROWS);
        for (row, value) in values.into_iter().enumerate() {
            let independent = density(row, &columns[..2]) * density(row, &columns[2..]);
            assert!((value - (density(row, &columns) / independent).ln()).abs() < 1e-12);
        }
    }
}
