//! What a fit found, and what it watches.

use serde::Serialize;

use super::calibrate::ENOUGH_WINDOWS;
use super::channel::Nature;
use super::events::Symptom;
use super::fit::{Baseline, MonitorOptions};

/// A rate is supported by a reference in which it would mean this many rows.
const ENOUGH_ALARMS: f64 = 10.0;

/// What the reference showed.
#[derive(Clone, Debug, Serialize)]
pub struct FitReport {
    /// The options of the fit.
    pub options: MonitorOptions,
    /// The rows of the reference.
    pub rows: u64,
    /// The rows that the window and the false-alarm rate call for.
    pub rows_needed: u64,
    /// The share of the last fifth of the reference in alarm, for a monitor fitted to the rest. NaN
    /// if it has no reading.
    pub held_out_rate: f64,
    /// Each channel.
    pub channels: Vec<ChannelReport>,
    /// The pairs that are watched.
    pub links: Vec<LinkReport>,
}

/// What the reference showed of one channel.
#[derive(Clone, Debug, Serialize)]
pub struct ChannelReport {
    /// The readings present.
    pub readings: u64,
    /// The independent readings that would fix its mean as well.
    pub effective_rows: f64,
    /// The most times running that it gave one reading.
    pub longest_run: u64,
    /// Those that apply of `labels`, `empty`, `constant`, `held`, `tied` and `wandering`.
    pub traits: Vec<&'static str>,
    /// What it is watched for.
    pub watched: Vec<Symptom>,
}

/// A watched pair.
#[derive(Clone, Debug, Serialize)]
pub struct LinkReport {
    /// The position of the channel that predicts.
    pub source: usize,
    /// The position of the channel that is predicted.
    pub target: usize,
    /// What one told about the other on held-out rows, in nats.
    pub information: f64,
}

impl FitReport {
    pub(super) fn new(baseline: &Baseline, rows: u64, held_out_rate: f64) -> Self {
        let Baseline {
            options,
            channels,
            model,
            gauges,
        } = baseline;
        let watched_links = model
            .links
            .links
            .iter()
            .zip(model.surprises())
            .filter(|(_, gauge)| gauges.limits[*gauge].is_watched());
        let links: Vec<LinkReport> = watched_links
            .map(|(link, _)| LinkReport {
                source: link.source,
                target: link.target,
                information: link.gain,
            })
            .collect();
        let describe = |place: usize| {
            let channel = &channels[place];
            let traits = [
                ("labels", channel.nature == Nature::Labels),
                ("empty", channel.nature == Nature::Empty),
                ("constant", channel.nature == Nature::Constant),
                ("held", channel.varies() && channel.hold > 1),
                (
                    "tied",
                    channel.varies()
                        && channel.distinct < channel.readings / channel.hold.max(1) / 2,
                ),
                ("wandering", channel.wanders()),
            ];
            let own = model
                .gauges_of(place)
                .filter(|&(_, gauge)| gauges.limits[gauge].is_watched());
            let is_linked = links
                .iter()
                .any(|link| [link.source, link.target].contains(&place));
            ChannelReport {
                readings: channel.readings,
                effective_rows: channel.effective_rows,
                longest_run: channel.longest_run,
                traits: traits
                    .into_iter()
                    .filter_map(|(name, applies)| applies.then_some(name))
                    .collect(),
                watched: own
                    .map(|(symptom, _)| symptom)
                    .chain(is_linked.then_some(Symptom::Link))
                    .collect(),
            }
        };
        let rows_needed = ((ENOUGH_ALARMS / options.false_alarm_rate).round() as u64)
            .max((ENOUGH_WINDOWS * options.window) as u64);
        Self {
            options: *options,
            rows,
            rows_needed,
            held_out_rate,
            channels: (0..channels.len()).map(describe).collect(),
            links,
        }
    }
}
