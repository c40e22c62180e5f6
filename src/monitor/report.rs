//! What a fit found, and what it watches.

use serde::Serialize;

use super::baseline::Baseline;
use super::gauge::{Gauge, Kind};
use super::model::Nature;
use super::options::MonitorOptions;
use super::results::Symptom;
use super::tuning::{ENOUGH_ALARMS, ENOUGH_WINDOWS, EXCESS_RATE, FOLDS};

/// What the reference showed.
#[derive(Clone, Debug, Serialize)]
pub struct FitReport {
    /// The options of the fit.
    pub options: MonitorOptions,
    /// The rows for which a steady departure stays in alarm, or `None` for as long as it lasts.
    pub settle: Option<u64>,
    /// The rows of the reference.
    pub rows: u64,
    /// The rows that the window and the false-alarm rate call for.
    pub rows_needed: u64,
    /// The share of the last fifth of the reference in alarm, for a monitor fitted to the rest. NaN
    /// if it has no reading.
    pub held_out_rate: f64,
    /// Whether that is far above the rate asked, and more than one brief event.
    pub is_unsteady: bool,
    /// Each channel.
    pub channels: Vec<ChannelReport>,
    /// The pairs that are watched.
    pub links: Vec<LinkReport>,
}

/// What the reference showed of one channel.
#[derive(Clone, Debug, Serialize)]
pub struct ChannelReport {
    /// The readings that the fit used.
    pub readings: u64,
    /// The glitches, sentinels and rows of stops that it did not.
    pub set_aside: u64,
    /// The independent readings that would fix its mean as well.
    pub effective_rows: f64,
    /// The most times running that it gave one reading.
    pub longest_run: u64,
    /// In its own units, the level below which it is in alarm in any context and at any time.
    pub low: f64,
    /// The level above which it is. Both are infinite if it is not watched.
    pub high: f64,
    /// Those that apply.
    pub traits: Vec<Trait>,
    /// What it is watched for.
    pub watched: Vec<Symptom>,
}

/// Something about a channel that changes how it is watched.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Trait {
    /// It holds text or categories, and is not watched.
    Labels,
    /// It has too few readings to be watched.
    Empty,
    /// It holds times or row numbers, and is not watched.
    Time,
    /// It explains the others, and is not watched.
    Context,
    /// It has one value.
    Constant,
    /// It usually repeats each reading.
    Held,
    /// It is read less often than rows come.
    Slow,
    /// It takes few values.
    Tied,
    /// Its level never settled.
    Wandering,
    /// It is judged against what the context implies.
    Explained,
    /// It is judged against the time of day or of the week.
    Seasonal,
}

/// A watched pair.
#[derive(Clone, Debug, Serialize)]
pub struct LinkReport {
    /// The position of the channel that predicts.
    pub source: usize,
    /// The position of the channel that is predicted.
    pub target: usize,
    /// The rows by which the target follows the source.
    pub delay: usize,
    /// What one told about the other on held-out rows, in nats.
    pub information: f64,
}

impl FitReport {
    pub(super) fn new(baseline: &Baseline, rows: u64, held_out_rate: f64) -> Self {
        let options = &baseline.options;
        let layout = baseline.model.layout();
        let is_watched =
            |link: usize| baseline.limits[layout.place(Gauge::Surprise(link))].is_watched();
        let links: Vec<LinkReport> = (baseline.model.links.iter().enumerate())
            .filter(|&(place, _)| is_watched(place))
            .map(|(_, link)| LinkReport {
                source: link.source,
                target: link.target,
                delay: link.delay,
                information: link.gain,
            })
            .collect();

        let for_rate = (ENOUGH_ALARMS / options.false_alarm_rate).round() as u64;
        let held_out_alarms = held_out_rate * rows as f64 / FOLDS as f64;
        Self {
            options: options.clone(),
            settle: baseline.settle_rows,
            rows,
            rows_needed: for_rate.max((ENOUGH_WINDOWS * options.window) as u64),
            held_out_rate,
            is_unsteady: held_out_rate > EXCESS_RATE * options.false_alarm_rate
                && held_out_alarms > options.window as f64,
            channels: (0..layout.width)
                .map(|place| ChannelReport::new(baseline, place, &links))
                .collect(),
            links,
        }
    }
}

impl ChannelReport {
    fn new(baseline: &Baseline, place: usize, links: &[LinkReport]) -> Self {
        let channel = &baseline.channels[place];
        let gauges = baseline.model.layout().of_channel(place);
        let own = gauges.filter(|&(_, gauge)| baseline.limits[gauge].is_watched());
        let is_linked = links
            .iter()
            .any(|link| [link.source, link.target].contains(&place));
        let [low, high] = range(baseline, place);
        Self {
            readings: channel.readings,
            set_aside: channel.set_aside,
            effective_rows: channel.effective_rows,
            longest_run: channel.longest_run,
            low,
            high,
            traits: traits(baseline, place),
            watched: own
                .map(|(kind, _)| kind.symptom())
                .chain(is_linked.then_some(Symptom::Link))
                .collect(),
        }
    }
}

/// The limits of a channel's level, within any fixed ones.
fn range(baseline: &Baseline, place: usize) -> [f64; 2] {
    let layout = baseline.model.layout();
    let ends = |kind: Kind| {
        let limit = baseline.limits[layout.place(Gauge::Channel(kind, place))];
        [limit.center - limit.below, limit.center + limit.above]
    };
    let [mut low, mut high] = baseline.profile.extent(place, ends(Kind::Level));
    if layout.has_limits {
        let [least, most] = ends(Kind::Limit);
        low = low.max(least);
        high = high.min(most);
    }
    [low, high].map(|reading| baseline.channels[place].value(reading))
}

fn traits(baseline: &Baseline, place: usize) -> Vec<Trait> {
    let channel = &baseline.channels[place];
    let only = match channel.nature {
        Nature::Labels => Trait::Labels,
        Nature::Empty => Trait::Empty,
        Nature::Time => Trait::Time,
        Nature::Context => Trait::Context,
        Nature::Constant => Trait::Constant,
        Nature::Varying => {
            let is_slow = channel.carry > 0;
            let changes = channel.readings / if is_slow { 1 } else { channel.hold.max(1) };
            let traits = [
                (Trait::Held, channel.hold > 1 && !is_slow),
                (Trait::Slow, is_slow),
                (Trait::Tied, channel.distinct < changes / 2),
                (Trait::Wandering, channel.wanders()),
                (Trait::Explained, baseline.profile.follows_context(place)),
                (Trait::Seasonal, baseline.profile.follows_time(place)),
            ];
            return traits
                .into_iter()
                .filter_map(|(name, applies)| applies.then_some(name))
                .collect();
        }
    };
    vec![only]
}
