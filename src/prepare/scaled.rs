//! Every column of a dependence as numbers of order 1. No step changes the dependence.

use std::borrow::Cow;

use super::tuning::SCORE_GAIN;
use super::{Profiled, Untied};
use crate::linalg::{Cholesky, covariance};
use crate::numeric::random::Random;
use crate::numeric::sort::sorted;
use crate::runtime::{is_on, parallel};
use crate::sample::Sides;
use crate::stats::MarginalMap;

pub(crate) struct Scaled {
    /// With their ties broken.
    pub untied: Vec<Vec<f64>>,
    /// Each column's map, and its values before that map and without jitter, if it has any.
    tied: Vec<(MarginalMap, Option<Vec<f64>>)>,
}

impl Scaled {
    pub fn new(profiled: &Profiled, sides: &Sides, random: Random) -> Self {
        let sets = sides
            .ranges()
            .into_iter()
            .chain([sides.given_range()])
            .zip(0..);
        let jobs = sets.flat_map(|(axes, set)| axes.map(move |axis| (axis, set)));
        let scored = parallel::map(jobs, |(axis, set)| {
            let untied = Untied::new(profiled, axis, random.branch(set));
            let scores = match untied.tied {
                Some(_) => MarginalMap::normal_scores(&sorted(&untied.values)),
                None => MarginalMap::normal_scores(&profiled.distinct(axis)),
            };
            (untied, scores)
        });
        let (untied, mut maps): (Vec<Untied>, Vec<MarginalMap>) = scored.into_iter().unzip();

        // Scores bend sharp edges and linear relations, so light-tailed columns stay as they are
        // unless scores reveal more.
        let apply = |maps: &[MarginalMap]| {
            parallel::map(maps.iter().zip(&untied), |(map, column)| {
                map.apply(&column.values).into_owned()
            })
        };
        let mut columns = apply(&maps);
        let linear = untied
            .iter()
            .map(|column| MarginalMap::standard_if_light_tailed(&column.values));
        if let Some(linear) = linear
            .collect::<Option<Vec<_>>>()
            .filter(|_| is_on("linear scales"))
        {
            let linear_columns = apply(&linear);
            if correlation_volume(&linear_columns) < correlation_volume(&columns) + SCORE_GAIN {
                maps = linear;
                columns = linear_columns;
            }
        }

        Self {
            untied: columns,
            tied: maps
                .into_iter()
                .zip(untied.into_iter().map(|column| column.tied))
                .collect(),
        }
    }

    /// A column with its ties. Others depend on its level, and its jitter is only noise to them.
    pub fn tied(&self, axis: usize) -> Cow<'_, [f64]> {
        match &self.tied[axis] {
            (map, Some(values)) => map.apply(values),
            (_, None) => Cow::Borrowed(&self.untied[axis]),
        }
    }
}

/// Half the log determinant of the correlation matrix, which is minus the Gaussian dependence.
fn correlation_volume(columns: &[Vec<f64>]) -> f64 {
    let covariance = covariance(columns[0].len(), columns);
    let log_variances: f64 = (0..columns.len())
        .map(|axis| covariance[(axis, axis)].ln())
        .sum();
    Cholesky::new(&covariance).log_volume(0) - 0.5 * log_variances
}
