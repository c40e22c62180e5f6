//! The kernel plug-in estimate, the paper's second classical baseline.

use crate::runtime::parallel;
use crate::sample::Groups;

/// For each row, the log of the joint density over the product of the two marginal ones. Each density is a
/// Gaussian kernel estimate from all the rows, the row itself included. `columns` are in units of the bandwidth.
pub(crate) fn local_information(columns: &[&[f64]], groups: &Groups) -> Vec<f64> {
    let rows = columns[0].len();
    let (x, y) = columns.split_at(groups.widths[0]);
    let chunks = parallel::map_ranges(rows, 16, |chunk| {
        let local = |row| {
            let (x, y) = (weights(x, row), weights(y, row));
            let joint: f64 = x.iter().zip(&y).map(|(x, y)| x * y).sum();
            (rows as f64 * joint / (x.iter().sum::<f64>() * y.iter().sum::<f64>())).ln()
        };
        chunk.map(local).collect::<Vec<_>>()
    });
    chunks.concat()
}

fn weights(columns: &[&[f64]], row: usize) -> Vec<f64> {
    let mut squares = vec![0.0; columns[0].len()];
    for column in columns {
        squares.iter_mut().zip(*column).for_each(|(square, value)| *square += (value - column[row]).powi(2));
    }
    squares.into_iter().map(|square| (-0.5 * square).exp()).collect()
}
