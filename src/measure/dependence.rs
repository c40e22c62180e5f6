//! Shannon mutual information by a named estimator.

use super::{Fit, Task};
use crate::estimate::Method;
use crate::estimator::{CellSize, Estimator};
use crate::partition::{self, kernel};
use crate::plan::scale::moments;
use crate::sample::{Groups, Sample, views};

pub(super) fn fit(task: &Task, sample: &Sample) -> Fit {
    match &task.query.estimator {
        None => {
            Fit { method: Method::Tree, ..by_partition(&Estimator::Tree(CellSize::default()), &task.groups, sample) }
        }
        Some(Estimator::Kernel { bandwidth }) => by_kernel(*bandwidth, &task.groups, sample),
        Some(estimator) => by_partition(estimator, &task.groups, sample),
    }
}

fn by_partition(estimator: &Estimator, groups: &Groups, sample: &Sample) -> Fit {
    let (rows, width) = (sample.len(), sample.width());
    let scheme = estimator.scheme(rows, width).expect("the estimator makes a partition");
    let cells = partition::information(&sample.views(), groups, scheme);
    Fit::new(cells.value(), Method::Named).limited_by(rows, rows.div_ceil(scheme.resolution(rows, width)))
}

fn by_kernel(bandwidth: Option<f64>, groups: &Groups, sample: &Sample) -> Fit {
    let (rows, width) = (sample.len() as f64, sample.width() as f64);
    let bandwidth = bandwidth.unwrap_or((4.0 / ((width + 2.0) * rows)).powf(1.0 / (width + 4.0)));
    let scaled = |column: &[f64]| {
        let (mean, deviation) = moments(column);
        let scale = if deviation > 0.0 { deviation } else { 1.0 };
        column.iter().map(|value| (value / scale - mean / scale) / bandwidth).collect()
    };
    let columns: Vec<Vec<f64>> = sample.views().into_iter().map(scaled).collect();
    Fit::new(kernel::local_information(&views(&columns), groups).iter().sum::<f64>() / rows, Method::Named)
}
