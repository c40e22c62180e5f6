//! Learning a baseline from healthy rows.

mod bins;
mod channels;
mod context;
mod delays;
mod dynamics;
mod limits;
mod links;
mod members;
mod reference;
mod screen;
mod seasons;
mod spikes;

use std::ops::Range;

use self::context::Context;
use self::limits::Calibration;
use self::links::LinkSurvey;
use self::members::Members;
use self::reference::Reference;
use super::baseline::Baseline;
use super::model::Model;
use super::options::{MonitorOptions, position};
use super::series::{effective_rows, present, quantile, trend};
use super::timeline::{Timeline, time_of};
use super::tuning::MIN_READINGS;
use crate::error::{Result, ensure};
use crate::runtime::parallel;
use crate::sample::Column;

/// Validated rows with no fault in them.
#[derive(Clone, Copy)]
pub(super) struct Healthy<'a> {
    pub names: &'a [String],
    pub columns: &'a [Column],
    pub are_labels: &'a [bool],
    /// May be empty.
    pub times: &'a [i64],
    /// How many of the first rows to use.
    pub rows: usize,
}

pub(super) fn fit(healthy: Healthy, options: &MonitorOptions) -> Result<Baseline> {
    let width = healthy.columns.len();
    let times: Vec<_> = (0..healthy.rows)
        .map(|row| time_of(healthy.times, row))
        .collect();
    let settle_rows = options.settle_rows(usual_step(&times))?;
    let find = |name: &String| position(healthy.names, name, "context");
    let explaining: Vec<usize> = options.context.iter().map(find).collect::<Result<_>>()?;
    let context = Context::new(
        healthy.columns,
        healthy.are_labels,
        &explaining,
        healthy.rows,
    )?;

    // From values to readings.
    let (mut channels, mut series): (Vec<_>, Vec<_>) = parallel::map(0..width, |place| {
        let role = channels::role(explaining.contains(&place), healthy.are_labels[place]);
        channels::describe(
            &healthy.columns[place],
            healthy.rows,
            role,
            &context,
            options.window,
        )
    })
    .into_iter()
    .unzip();
    ensure!(
        channels.iter().any(|channel| channel.is_sensor()),
        "healthy has no sensor with {MIN_READINGS} numeric readings, so there is nothing to watch"
    );
    let mut fixed = vec![None; width];
    for limit in &options.limits {
        let place = position(healthy.names, &limit.channel, "limits")?;
        ensure!(
            channels[place].is_sensor(),
            "limits names {:?}, which is not watched as a sensor",
            limit.channel
        );
        fixed[place] = Some(limit);
    }

    // From readings to levels.
    let mut profile = context.explain(&channels, &mut series);
    profile.seasons = seasons::explain(&times, &channels, &mut series);
    context.rescale(&channels, &mut profile, &mut series);
    for (channel, levels) in channels.iter_mut().zip(&series).filter(|(c, _)| c.varies()) {
        let levels = present(levels.iter().copied());
        channel.effective_rows = effective_rows(&levels);
        channel.trend = trend(&levels);
    }

    // The model, and its limits from the evidence of held-out rows.
    let reference = Reference::new(series, gaps(&times, options.max_gap));
    let members = Members::choose(&reference, &channels);
    let survey = LinkSurvey::new(&reference, &channels);
    let without = |held_out: Range<usize>| Model {
        dynamics: dynamics::fit(&reference, &channels, &members, held_out.clone()),
        edges: survey.edges.clone(),
        links: survey.links(held_out),
        spikes: None,
        has_limits: !options.limits.is_empty(),
    };
    let model = Model {
        spikes: spikes::fit(&reference, &channels, &members.levels, options),
        ..without(0..0)
    };
    let evidence = parallel::map(reference.folds(), |fold| {
        reference.evidence(&without(fold.clone()), fold)
    });
    let calibration = Calibration {
        options,
        channels: &channels,
        profile: &profile,
        model: &model,
        fixed: &fixed,
    };
    let limits = calibration.limits(&evidence);

    Ok(Baseline {
        options: options.clone(),
        settle_rows,
        channels,
        profile,
        model,
        limits,
    })
}

/// The median step forward in time.
fn usual_step(times: &[Option<i64>]) -> Option<u64> {
    let known: Vec<i64> = times.iter().flatten().copied().collect();
    let forward = known.windows(2).filter(|pair| pair[1] > pair[0]);
    let steps: Vec<f64> = forward
        .map(|pair| pair[1].abs_diff(pair[0]) as f64)
        .collect();
    (!steps.is_empty()).then(|| quantile(&steps, 0.5) as u64)
}

/// Whether each row follows a gap in time.
fn gaps(times: &[Option<i64>], max_gap: Option<u64>) -> Vec<bool> {
    let mut timeline = Timeline::default();
    let is_gap = |time: &Option<i64>| time.is_some_and(|time| timeline.is_gap(time, max_gap));
    times.iter().map(is_gap).collect()
}
