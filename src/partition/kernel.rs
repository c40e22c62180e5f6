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
    let (rows, first_side) = (columns[0].len(), sides.widths[0]);
    let parts = parallel::map_ranges(rows, LANES, |part| {
        let ratios = vectorized!(simd => {
            let mut centers = Vec::with_capacity(columns.len());
            for column in columns {
                centers.push(load(simd, &column[part.clone()], 0.0));
            }
            let (centers, columns) = (centers.split_at(first_side), columns.split_at(first_side));
            let [mut joint, mut x_total, mut y_total] = [f64x8::splat(simd, 0.0); 3];
            for row in 0..rows {
                let (x, y) = (weight(simd, centers.0, columns.0, row), weight(simd, centers.1, columns.1, row));
                (joint, x_total, y_total) = (joint + x * y, x_total + x, y_total + y);
            }
            (joint * rows as f64 / (x_total * y_total)).to_array()
        });
        ratios.into_iter().take(part.len()).map(f64::ln)
    });
    parts.into_iter().flatten().collect()
}

/// The kernel's weight on one row, from each of eight centers.
#[inline(always)]
fn weight<S: Simd>(simd: S, centers: &[f64x8<S>], columns: &[&[f64]], row: usize) -> f64x8<S> {
    let mut square = f64x8::splat(simd, 0.0);
    for (&center, column) in centers.iter().zip(columns) {
        square += (center - column[row]) * (center - column[row]);
    }
    decay(simd, square * (-0.5 * LOG2_E))
}
