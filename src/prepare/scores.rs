//! The coordinates in which the default measures dependence. No step changes the dependence.

use std::borrow::Cow;

use super::distinct::DistinctRows;
use super::gaussian::{Whitening, covariance, mix, whitening};
use super::regression::{center_within_all, features};
use super::strata::{Strata, apart};
use super::{Leveled, MarginalMap, Untied};
use crate::numeric::random::Random;
use crate::numeric::sort::sorted;
use crate::plan::tuning::{ROWS_PER_FEATURE, SCORE_GAIN};
use crate::runtime::parallel;
use crate::sample::{Sample, Sides, views};

/// Columns with no ties, less what the conditions explain of them, and whitened side by side.
pub(crate) struct Scores {
    pub sample: Sample<'static>,
    /// Every side as smooth columns, even one that holds strata.
    pub smooth: ScoreLayout,
    /// The same with the sides' strata kept apart, if they have any.
    pub exact: Option<ScoreLayout>,
    /// The column that holds the strata of the conditions, if they have any.
    pub given_strata: Option<usize>,
    /// The share of the degrees of freedom that the means of those strata took.
    pub absorbed: f64,
    /// The columns from this one on hold strata, far apart.
    pub first_strata: usize,
}

/// Some columns of [`Scores`], as the sides of a dependence and their smooth conditions.
pub(crate) struct ScoreLayout {
    pub axes: Vec<usize>,
    pub sides: Sides,
}

impl ScoreLayout {
    fn new(mut sides: Vec<Vec<usize>>, given: &[usize]) -> Self {
        sides.retain(|axes| !axes.is_empty());
        Self {
            axes: [&sides.concat(), given].concat(),
            sides: Sides {
                widths: sides.iter().map(Vec::len).collect(),
                given: given.len(),
            },
        }
    }
}

impl Scores {
    /// For subsamples of so many `rows`.
    pub fn new(
        leveled: &Leveled,
        sides: &Sides,
        strata: &Strata,
        rows: usize,
        random: Random,
    ) -> Self {
        let is_exact = |axis: &usize| strata.is_exact[*axis];
        let sets_of = |axes: &[usize]| DistinctRows::new(&leveled.sample.row_keys(axes));
        let (given_strata, given): (Vec<usize>, Vec<usize>) =
            sides.given_range().partition(is_exact);
        let mut members: Vec<Vec<usize>> = sides.ranges().into_iter().map(Vec::from_iter).collect();
        // Whitening mixes earlier columns into later ones, and a stratum's jitter is only noise.
        for axes in &mut members {
            axes.sort_by_key(is_exact);
        }

        // The joint strata come last, so that the rows end up exactly centered within them.
        let mut groupings: Vec<DistinctRows> = strata
            .additive
            .iter()
            .map(|&axis| sets_of(&[axis]))
            .collect();
        groupings.extend((!given_strata.is_empty()).then(|| sets_of(&given_strata)));
        let absorbed: usize = groupings.iter().map(|groups| groups.counts.len() - 1).sum();
        let mut whitened =
            Scaled::new(leveled, &members, &given, random).conditioned(&groupings, rows);

        let mut columns = Vec::new();
        let mut push = |column: Vec<f64>| {
            columns.push(Cow::Owned(column));
            columns.len() - 1
        };
        let conditions = whitened.pop().unwrap_or_default();
        let given: Vec<usize> = conditions.into_iter().flatten().map(&mut push).collect();
        let mut smooth = Vec::new();
        let mut exact = Vec::new();
        for (axes, side) in members.iter().zip(whitened) {
            let places: Vec<Option<usize>> = side
                .into_iter()
                .map(|column| column.map(&mut push))
                .collect();
            let others = axes.partition_point(|axis| !is_exact(axis));
            exact.push(
                places[..others]
                    .iter()
                    .flatten()
                    .copied()
                    .collect::<Vec<_>>(),
            );
            smooth.push(places.into_iter().flatten().collect());
        }
        let smooth = ScoreLayout::new(smooth, &given);

        let mut has_strata = false;
        for (axes, exact) in members.iter().zip(&mut exact) {
            let own_strata: Vec<usize> = axes.iter().copied().filter(is_exact).collect();
            if !own_strata.is_empty() {
                exact.push(push(apart(&sets_of(&own_strata))));
                has_strata = true;
            }
        }
        let given_strata = groupings.last().filter(|_| !given_strata.is_empty());

        Self {
            first_strata: smooth.axes.len(),
            smooth,
            exact: has_strata.then(|| ScoreLayout::new(exact, &given)),
            given_strata: given_strata.map(|groups| push(apart(groups))),
            absorbed: absorbed as f64 / leveled.sample.len() as f64,
            sample: Sample::new(columns, leveled.sample.numbers.to_vec().into()),
        }
    }

    /// Some rows in a layout, with the strata of the conditions as its last condition.
    pub fn arranged<'a>(&self, rows: &'a Sample, layout: &ScoreLayout) -> (Sample<'a>, Sides) {
        let axes = [&layout.axes, self.given_strata.as_slice()].concat();
        let sides = Sides {
            widths: layout.sides.widths.clone(),
            given: layout.sides.given + usize::from(self.given_strata.is_some()),
        };
        (rows.project(&axes), sides)
    }
}

/// Columns on one scale, with their ties broken.
pub(crate) struct Scaled {
    /// The columns of each side, and then the conditions.
    sets: Vec<Vec<Vec<f64>>>,
    /// The conditions with their ties, since a side depends on the level and not on its jitter.
    regressors: Vec<Vec<f64>>,
}

impl Scaled {
    /// Every column, with its ties.
    pub fn tied(leveled: &Leveled, random: Random) -> Vec<Vec<f64>> {
        let axes = Vec::from_iter(0..leveled.sample.width());
        Self::new(leveled, &[], &axes, random).regressors
    }

    /// Every column, with its ties broken.
    pub fn untied(leveled: &Leveled, sides: &Sides, random: Random) -> Sample<'static> {
        let members: Vec<Vec<usize>> = sides.ranges().into_iter().map(Vec::from_iter).collect();
        let given = Vec::from_iter(sides.given_range());
        let sets = Self::new(leveled, &members, &given, random).sets;
        let columns = sets.into_iter().flatten().map(Cow::Owned).collect();
        Sample::new(columns, leveled.sample.numbers.to_vec().into())
    }

    fn new(leveled: &Leveled, members: &[Vec<usize>], given: &[usize], random: Random) -> Self {
        let sets: Vec<&[usize]> = members.iter().map(Vec::as_slice).chain([given]).collect();
        let numbered = sets.iter().zip(0..);
        let jobs = numbered.flat_map(|(axes, set)| axes.iter().map(move |&axis| (axis, set)));
        let scored = parallel::map(jobs, |(axis, set)| {
            let untied = Untied::new(leveled, axis, random.branch(set));
            let scores = match untied.tied {
                Some(_) => MarginalMap::normal_scores(&sorted(&untied.values)),
                None => MarginalMap::normal_scores(&leveled.distinct(axis)),
            };
            (untied, scores)
        });
        let (untied, mut maps): (Vec<Untied>, Vec<MarginalMap>) = scored.into_iter().unzip();

        // Scores bend sharp edges and linear relations, so tame columns stay as they are unless
        // scores reveal more.
        let apply = |maps: &[MarginalMap]| {
            let pairs = maps.iter().zip(&untied);
            parallel::map(pairs, |(map, column)| {
                map.apply(&column.values).into_owned()
            })
        };
        let mut columns = apply(&maps);
        let linear = untied
            .iter()
            .map(|column| MarginalMap::standard_if_tame(&column.values));
        if let Some(linear) = linear.collect::<Option<Vec<_>>>() {
            let linear_columns = apply(&linear);
            if correlation_volume(&linear_columns) < correlation_volume(&columns) + SCORE_GAIN {
                maps = linear;
                columns = linear_columns;
            }
        }

        let conditions = maps.iter().zip(&untied).skip(maps.len() - given.len());
        let regressors = conditions.map(|(map, column)| {
            map.apply(column.tied.as_deref().unwrap_or(&column.values))
                .into_owned()
        });
        let mut columns = columns.into_iter();
        Self {
            sets: sets
                .iter()
                .map(|axes| columns.by_ref().take(axes.len()).collect())
                .collect(),
            regressors: regressors.collect(),
        }
    }

    /// Each side less its regression on the conditions, and whitened; then the conditions whitened.
    /// A column that the others determine is `None`.
    ///
    /// The dependence is the same, since the conditions fix what was taken away, but a common cause
    /// no longer bends the rows onto a thin curve.
    fn conditioned(
        mut self,
        groupings: &[DistinctRows],
        rows: usize,
    ) -> Vec<Vec<Option<Vec<f64>>>> {
        let center = |column: &mut Vec<f64>| center_within_all(column, groupings);
        self.sets.iter_mut().flatten().for_each(center);

        let conditions = self.sets.pop().unwrap_or_default();
        let targets: Vec<&[f64]> = self.sets.iter().flat_map(|side| views(side)).collect();
        let mut features = features(&views(&self.regressors), &targets, rows / ROWS_PER_FEATURE);
        features.iter_mut().for_each(center);

        let mut sets = parallel::map(self.sets, |side| whiten(side, &views(&features)));
        sets.push(whiten(conditions, &[]));
        sets
    }
}

/// Half the log determinant of the correlation matrix, which is minus the Gaussian dependence.
fn correlation_volume(columns: &[Vec<f64>]) -> f64 {
    let covariance = covariance(&views(columns));
    Whitening::new(&covariance).log_volume(0) - 0.5 * covariance.diagonal().map(f64::ln).sum()
}

/// The residuals of some columns on `known` ones and on each other, or `None` where there are none.
fn whiten(columns: Vec<Vec<f64>>, known: &[&[f64]]) -> Vec<Option<Vec<f64>>> {
    if columns.is_empty() {
        return Vec::new();
    }
    let all = [known, &views(&columns)].concat();
    let axes: Vec<usize> = (0..all.len()).collect();
    let factor = whitening(&covariance(&all), &[], &axes);

    let residuals = mix(&all, &factor.matrix(known.len()));
    let determined = &factor.determined[known.len()..];
    let unless_determined =
        |(column, &is_determined): (Vec<f64>, &bool)| (!is_determined).then_some(column);
    residuals
        .into_iter()
        .zip(determined)
        .map(unless_determined)
        .collect()
}
