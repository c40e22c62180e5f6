//! The rivals to neighbors in more than two columns.
//!
//! Each idle column widens a ball, so even a third can hide a fine relation. Two sides are therefore
//! projected. A total correlation follows the chain rule, and tries whole densities too.

use std::ops::Range;

use super::chain;
use super::projection::Projection;
use super::rivals::{Fitted, PerFold};
use super::tuning::{
    KSG_COLUMNS, MOST_UNMIXED, NEIGHBOR_COLUMNS, PROJECTED_CONDITIONS, PROJECTED_ROWS,
    REGRESSED_ROWS, tolerated_blur,
};
use crate::linalg::Columns;
use crate::methods::{Fit, Unmixing, shared_scale};
use crate::numeric::random::Random;
use crate::prepare::strata::Strata;
use crate::prepare::{Folds, Profiled, Scaled, Untied};
use crate::regression::screen::sees_fine_curve;
use crate::runtime::{is_on, parallel};
use crate::sample::{Sample, Sides};
use crate::stats::MarginalMap;

fn smooth_count(axes: Range<usize>, strata: &Strata) -> usize {
    axes.filter(|&axis| strata.is_smooth(axis)).count()
}

fn can_regress(sides: &Sides, folds: &Folds) -> bool {
    sides.widths.len() > 1 && folds.rows_each() >= PROJECTED_ROWS.max(2 * sides.width())
}

/// Whether neighbors in all the columns serve. With many conditions they err high as well as low.
pub(super) fn suits_neighbors(sides: &Sides, strata: &Strata, folds: &Folds) -> bool {
    let own = 0..sides.given_range().start;
    let is_rival = smooth_count(0..sides.width(), strata) <= KSG_COLUMNS
        && is_on("KSG in five or six columns");
    let is_narrow = own.len() <= 3 * NEIGHBOR_COLUMNS
        && (smooth_count(own, strata) <= NEIGHBOR_COLUMNS || is_rival)
        && smooth_count(sides.given_range(), strata) < PROJECTED_CONDITIONS;
    is_narrow || !can_regress(sides, folds)
}

/// Whether fitted functions may show more than a `plain` fit to all the columns. In few columns that
/// takes a relation that its balls blur, or a curve so fine that they miss it.
pub(super) fn may_beat(
    plain: Fit,
    profiled: &Profiled,
    sides: &Sides,
    strata: &Strata,
    folds: &Folds,
) -> bool {
    let has_two_smooth = |axes| smooth_count(axes, strata) > 1;
    let is_reducible = || sides.widths.len() > 2 || sides.ranges().into_iter().any(has_two_smooth);
    let is_sharp = || {
        plain.remainder > tolerated_blur(plain.value)
            || sees_fine_curve(&folds.first(&profiled.sample).subsample(1 << 11).views())
    };
    can_regress(sides, folds)
        && (sides.given_range().start > NEIGHBOR_COLUMNS
            || (is_reducible() && is_on("narrow projections") && is_sharp()))
}

/// The greatest of them. `has_rival` says whether all the columns are measured at once too.
pub(super) fn fitted<'a>(
    profiled: &Profiled<'a>,
    sides: &Sides,
    strata: &Strata,
    folds: &Folds,
    has_rival: bool,
    random: Random,
) -> Fitted<'a> {
    let folds = folds.clone().with_rows_at_most(REGRESSED_ROWS);
    let labels = profiled.labels.clone();
    if sides.widths.len() > 2 {
        let sides = sides.clone();
        return Fitted::of(PerFold {
            sample: profiled.sample.clone(),
            winner: move |rows: &Sample| total_correlation(rows, &labels, &sides, random),
            folds,
        });
    }

    // Jitter is only noise to a regression. But a side whose residuals are taken needs it, or the
    // rows of an atom would trace the curve that was taken away.
    let scaled = Scaled::new(profiled, sides, random);
    let column = |axis: usize| {
        let is_residual = sides.given > 0 && axis < sides.given_range().start;
        match is_residual && strata.is_smooth(axis) && !labels[axis] {
            true => scaled.untied[axis].clone().into(),
            false => scaled.tied(axis).into_owned().into(),
        }
    };
    let sample = Sample::new(
        (0..sides.width()).map(column).collect(),
        profiled.sample.numbers.clone(),
    );
    drop(scaled);

    let projection = Projection {
        sides: sides.clone(),
        strata: strata.clone(),
        labels,
        has_rival,
        random,
    };
    Fitted::of(PerFold {
        winner: move |rows: &Sample| projection.winner(rows),
        sample,
        folds,
    })
}

/// Each column at unit variance, with its ties broken.
pub(super) fn untied(rows: Sample, labels: &[bool], random: Random) -> Columns<'static> {
    let profiled = Profiled::new(rows, labels);
    let standardized = parallel::map(0..labels.len(), |axis| {
        let values = Untied::new(&profiled, axis, random.branch(axis as u64)).values;
        MarginalMap::standard(&values).apply(&values).into_owned()
    });
    Columns::new(profiled.sample.len(), standardized)
}

fn total_correlation(
    rows: &Sample,
    labels: &[bool],
    sides: &Sides,
    random: Random,
) -> Fitted<'static> {
    let models = || {
        let columns = untied(rows.view(), labels, random);
        let scale = is_on("shared scale")
            .then(|| shared_scale(&columns, sides, random))
            .flatten();
        let unmixing = (rows.width() <= MOST_UNMIXED)
            .then(|| Unmixing::new(columns))
            .flatten();
        let (sources, clusters) = parallel::join(
            true,
            || unmixing.as_ref().filter(|_| is_on("sources"))?.by_sources(),
            || {
                unmixing
                    .as_ref()
                    .filter(|_| is_on("clusters"))?
                    .by_clusters()
            },
        );
        [scale, sources, clusters]
            .into_iter()
            .flatten()
            .map(Fitted::of)
    };

    let (chain, models) = parallel::join(
        true,
        || chain::of_rows(rows.view(), labels, sides, random),
        models,
    );
    chain.or(models, rows.len())
}
