//! A monitor of format 1 as a working one, with its model, its counts and any open event.
//!
//! It has no profile and no spike detectors, since those need the reference. `refit` adds them.

use std::sync::Arc;

use crate::error::{Result, intact};
use crate::monitor::baseline::Baseline;
use crate::monitor::gauge::{Kind, Layout, Limit};
use crate::monitor::model::*;
use crate::monitor::timeline::Timeline;
use crate::monitor::watch::*;
use crate::monitor::{Monitor, MonitorOptions, State};
use crate::snapshot::v1::monitor as v1;
use crate::stream::clock::Clock;

pub(super) fn upgrade(stored: v1::Monitor) -> Result<Monitor> {
    let timeline = Timeline {
        clock: Clock {
            now: stored.clock.latest,
            ..Clock::default()
        },
        steps: stored.clock.steps,
    };
    let baseline = baseline(stored.baseline, timeline.usual_step())?;

    let mut intake = Intake {
        timeline,
        ..Intake::new(&baseline)
    };
    intake.past.rows = stored.past.rows;
    intake.past.latest = stored.past.latest;
    intake.past.runs = stored.past.runs;

    Ok(Monitor {
        schema: stored.schema.into(),
        reference_rows: stored.reference_rows,
        held_out_rate: stored.held_out_rate,
        watch: Watch {
            intake,
            judge: judge(stored.judge, &baseline),
        },
        baseline: Arc::new(baseline),
    })
}

fn baseline(stored: v1::Baseline, step: Option<u64>) -> Result<Baseline> {
    let options = MonitorOptions {
        window: stored.window,
        false_alarm_rate: stored.false_alarm_rate,
        max_gap: stored.max_gap,
        ..MonitorOptions::default()
    };
    options.validate()?;

    let width = stored.channels.len();
    let model = Model {
        dynamics: dynamics(stored.dynamics),
        edges: stored
            .edges
            .iter()
            .map(|e| Edges {
                cuts: e.cuts,
                known: e.known,
            })
            .collect(),
        links: stored.links.iter().map(link).collect(),
        spikes: None,
        has_limits: false,
    };
    let layout = model.layout();
    intact(
        model.is_intact(width) && stored.limits.len() + width == layout.len(),
        "model",
    )?;

    let limit = |&v1::Limit {
                     center,
                     below,
                     above,
                     span,
                 }| Limit {
        center,
        below,
        above,
        span,
    };
    let limits = stored.limits.iter().map(limit).collect();
    Ok(Baseline {
        settle_rows: options.settle_rows(step)?,
        options,
        channels: stored.channels.iter().map(channel).collect(),
        profile: Profile::plain(width),
        limits: with_spikes(limits, layout, Limit::UNWATCHED),
        model,
    })
}

/// A value for each gauge of format 1, which had no spike gauges, as one for each of today's.
fn with_spikes<T: Clone>(mut values: Vec<T>, layout: Layout, blank: T) -> Vec<T> {
    let spikes = layout.places(Kind::Spike);
    values.resize(layout.len() - spikes.len(), blank.clone());
    values.splice(spikes.start..spikes.start, vec![blank; spikes.len()]);
    values
}

fn channel(stored: &v1::Channel) -> Channel {
    Channel {
        nature: match stored.nature {
            v1::Nature::Varying => Nature::Varying,
            v1::Nature::Constant => Nature::Constant,
            v1::Nature::Labels => Nature::Labels,
            v1::Nature::Empty => Nature::Empty,
        },
        is_muted: false,
        origin: stored.origin,
        mean: stored.mean,
        scale: stored.scale,
        sentinel: f64::NAN,
        readings: stored.readings,
        set_aside: 0,
        distinct: stored.distinct,
        effective_rows: stored.effective_rows,
        trend: stored.trend,
        hold: stored.hold,
        longest_run: stored.longest_run,
        longest_silence: 0,
        carry: 0,
    }
}

fn dynamics(stored: v1::Dynamics) -> Dynamics {
    let precision = |stored: v1::Precision| Precision {
        strips: stored.strips.into_iter().map(CacheLine).collect(),
        spreads: stored.spreads,
    };
    Dynamics {
        means: stored.means,
        coefficients: stored.coefficients,
        innovation_sizes: stored.step_sizes,
        levels: precision(stored.levels),
        innovations: precision(stored.steps),
    }
}

fn link(stored: &v1::Link) -> Link {
    let v1::Link {
        source,
        target,
        gain,
        broken,
        surprise,
        expected,
    } = *stored;
    Link {
        source,
        target,
        delay: 0,
        gain,
        broken,
        surprise,
        expected,
    }
}

fn judge(stored: v1::Judge, baseline: &Baseline) -> Judge {
    let layout = baseline.model.layout();
    let mut judge = Judge::new(baseline);

    let [ok, warming_up, no_data, alarm] = stored.rows;
    judge.rows = [ok, warming_up, 0, no_data, alarm];
    judge.seen = stored.seen;
    judge.gaps = stored.gaps;
    judge.warming = stored.warming;
    judge.score = stored.score;
    judge.state = match stored.state {
        v1::State::Ok => State::Ok,
        v1::State::WarmingUp => State::WarmingUp,
        v1::State::NoData => State::NoData,
        v1::State::Alarm => State::Alarm,
    };

    let averages = &mut judge.meters.averages;
    for (new, old) in [
        (&mut averages.tethered, stored.readings.tethered),
        (&mut averages.free, stored.readings.free),
        (&mut averages.scores, stored.readings.scores),
    ] {
        new[..layout.len()].copy_from_slice(&with_spikes(old, layout, 0.0));
    }

    judge.ledger.count = stored.events;
    if let Some(open) = stored.episode {
        let episode = episode(open, baseline);
        let quiet = stored
            .seen
            .saturating_sub(episode.latest.row)
            .saturating_sub(1);
        let patience = (baseline.options.block() as u64)
            .saturating_sub(quiet)
            .max(1);

        // It claims every gauge that has been in alarm during it.
        let claims = &mut judge.ledger.claims;
        for place in (0..layout.len()).filter(|&place| episode.tallies.peaks[place] > 1.0) {
            claims.owners[place] = episode.number;
            claims.patience[place] = patience as f64;
        }
        judge.ledger.episodes.push(episode);
    }
    judge
}

fn episode(stored: v1::Episode, baseline: &Baseline) -> Episode {
    let moment = |(row, time)| Moment { row, time };
    let placed = |values| with_spikes(values, baseline.model.layout(), 0.0);
    Episode {
        peak: moment(stored.peak),
        latest: moment(stored.latest),
        score: stored.score,
        tallies: Tallies {
            rows: stored.alarms as u64,
            sums: placed(stored.sums),
            peaks: placed(stored.peaks),
            averages: placed(stored.averages),
        },
        ..Episode::new(stored.number, moment(stored.start), baseline)
    }
}
