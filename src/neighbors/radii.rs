//! The mean log distance to a neighbor, as in Kozachenko and Leonenko's entropy.

use super::metric::MaxNorm;
use super::search::Search;
use super::tree::BoxTree;
use crate::numeric::lanes::LANES;

/// Keeps the product of a leaf's radii above zero when rows coincide.
const LEAST_RADIUS: f64 = 1e-30;

/// For each of the ascending `ks`, the mean log of the max-norm distance to the k-th neighbor. An
/// entropy is the number of columns times this, plus a constant.
pub(crate) fn mean_log_radii(columns: &[&[f64]], ks: &[usize]) -> Vec<f64> {
    let tree = BoxTree::new(columns);
    let largest_k = ks[ks.len() - 1];

    let parts = tree.map_leaves(|leaves| {
        let queries = tree.queries(leaves.clone());
        let distances = Search::own(&queries, leaves.start).nearest::<MaxNorm>(&tree, largest_k);

        let mut sums = vec![0.0; ks.len()];
        let rows = tree.rows(leaves).chunks(LANES);
        for (distances, rows) in distances.chunks(largest_k).zip(rows) {
            for (sum, &k) in sums.iter_mut().zip(ks) {
                // The columns are of order 1, so one logarithm can serve the whole leaf.
                let radii = &distances[k - 1][..rows.len()];
                let product: f64 = radii
                    .iter()
                    .map(|radius| radius.max(LEAST_RADIUS))
                    .product();
                *sum += product.ln();
            }
        }
        sums
    });

    let mean = |step: usize| parts.iter().map(|sums| sums[step]).sum::<f64>() / tree.len() as f64;
    (0..ks.len()).map(mean).collect()
}
