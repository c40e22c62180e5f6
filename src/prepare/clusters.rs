//! Clusters of rows, by Lloyd's algorithm.

use nalgebra::DMatrix;

use super::distinct::DistinctRows;
use super::regression::group_means;
use crate::numeric::columns::Columns;
use crate::numeric::lanes::dot;
use crate::numeric::random::mix;

const LLOYD_STEPS: usize = 8;
/// The steps of power iteration that find the long axis of a cluster.
const POWER_STEPS: usize = 4;

/// Cuts each of some clusters across its long axis, and lets the rows settle. Clusters are numbered
/// from 0, and none is empty.
pub(crate) fn split(columns: &Columns, clusters: &[u32]) -> DistinctRows {
    let mut keys = vec![0; clusters.len()];
    for cluster in 0..=clusters.iter().copied().max().unwrap_or(0) {
        let rows = Vec::from_iter((0..clusters.len()).filter(|&row| clusters[row] == cluster));
        let own = columns.select(&rows).centered();
        let covariance = own.cross(&own);
        let mut axis = covariance
            .columns(covariance.diagonal().imax(), 1)
            .into_owned();
        for _ in 0..POWER_STEPS {
            axis = &covariance * axis;
        }
        for (&row, &place) in rows.iter().zip(own.combined(&axis).column(0)) {
            keys[row] = 2 * u64::from(cluster) + u64::from(place > 0.0);
        }
    }

    for _ in 0..LLOYD_STEPS {
        keys = nearest_means(columns, &numbered(&keys).sets);
    }
    numbered(&keys)
}

fn numbered(keys: &[u64]) -> DistinctRows {
    DistinctRows::new(&Vec::from_iter(keys.iter().map(|&key| mix(key))))
}

fn nearest_means(columns: &Columns, clusters: &[u32]) -> Vec<u64> {
    let means = Vec::from_iter(columns.iter().map(|column| group_means(column, clusters)));
    let means = DMatrix::from_fn(means.len(), means[0].len(), |axis, set| {
        means[axis][set].mean
    });

    let mut nearest = vec![(f64::MIN, 0); clusters.len()];
    for (cluster, products) in columns.combined(&means).iter().enumerate() {
        let mean = means.column(cluster);
        let offset = 0.5 * dot(mean.as_slice(), mean.as_slice());
        for (nearest, product) in nearest.iter_mut().zip(products) {
            if product - offset > nearest.0 {
                *nearest = (product - offset, cluster as u64);
            }
        }
    }
    nearest.into_iter().map(|(_, cluster)| cluster).collect()
}
