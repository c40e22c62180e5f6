//! Clusters of rows, by Lloyd's algorithm.

use crate::linalg::{Columns, Matrix, eigenvectors};
use crate::stats::DistinctRows;
use crate::stats::groups::group_means;

const LLOYD_STEPS: usize = 8;

/// Cuts each of some clusters across its long axis, and lets the rows settle. Clusters are numbered
/// from 0, and none is empty.
pub(crate) fn split(columns: &Columns, clusters: &[u32]) -> DistinctRows {
    let mut keys = vec![0; clusters.len()];
    for cluster in 0..=clusters.iter().copied().max().unwrap_or(0) {
        let rows = Vec::from_iter((0..clusters.len()).filter(|&row| clusters[row] == cluster));
        let own = columns.select(&rows).centered();
        let (_, axes) = eigenvectors(&own.cross(&own));
        for (&row, &place) in rows.iter().zip(own.combined(axes.subcols(0, 1)).column(0)) {
            keys[row] = 2 * u64::from(cluster) + u64::from(place > 0.0);
        }
    }

    for _ in 0..LLOYD_STEPS {
        keys = nearest_means(columns, &DistinctRows::of_codes(keys).sets);
    }
    DistinctRows::of_codes(keys)
}

fn nearest_means(columns: &Columns, clusters: &[u32]) -> Vec<u64> {
    let means = Vec::from_iter(columns.iter().map(|column| group_means(column, clusters)));
    let means = Matrix::from_fn(means.len(), means[0].len(), |axis, set| {
        means[axis][set].mean
    });

    let mut nearest = vec![(f64::MIN, 0); clusters.len()];
    for (cluster, products) in columns.combined(means.as_ref()).iter().enumerate() {
        let offset = 0.5 * means.col(cluster).squared_norm_l2();
        for (nearest, product) in nearest.iter_mut().zip(products) {
            if product - offset > nearest.0 {
                *nearest = (product - offset, cluster as u64);
            }
        }
    }
    nearest.into_iter().map(|(_, cluster)| cluster).collect()
}
