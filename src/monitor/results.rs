//! What a monitor says of the rows that it sees.

use std::collections::BTreeMap;

use serde::Serialize;

/// The verdict on one row. Where several apply, it is the last of them here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum State {
    /// Every watched channel has a reading, and nothing is wrong.
    Ok,
    /// The averages are still filling after the start, or the lags after a gap.
    WarmingUp,
    /// A departure has become steady, and nothing new is wrong.
    Changed,
    /// A watched channel has no reading, or its context is unknown. The others are still scored.
    NoData,
    /// The score is above 1.
    Alarm,
}

impl State {
    /// Every state, at the place of its discriminant.
    pub const ALL: [Self; 5] = [
        Self::Ok,
        Self::WarmingUp,
        Self::Changed,
        Self::NoData,
        Self::Alarm,
    ];
}

/// The way in which a channel or a pair departs from the reference.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Symptom {
    /// Its mean over the window has moved. The values are means.
    Level,
    /// Its mean over four windows has moved. The values are means.
    Drift,
    /// Its own past predicts it worse, or better. The values are mean absolute residuals.
    Noise,
    /// One reading is far from what its past predicts. The values are absolute residuals.
    Jump,
    /// It repeats one reading. The values are the longest healthy run and this one, in rows.
    Stuck,
    /// It disagrees with the other channels. The values are mean absolute residuals.
    Relation,
    /// Its steps disagree with those of the other channels. The values are mean absolute residuals.
    Coupling,
    /// It no longer follows its partner. The values are mean absolute residuals.
    Link,
    /// A few readings are far from both its recent and its healthy level. The values are readings.
    Spike,
    /// It is outside its fixed limits. The values are the limit and the reading.
    Limit,
    /// It gives no readings. The values are the longest healthy silence and this one, in rows.
    Missing,
}

/// One thing that was wrong during an event, as it stood at its worst.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// The channel's position.
    pub channel: usize,
    /// For a link, the position of the channel that predicts it.
    pub source: Option<usize>,
    /// What was wrong.
    pub symptom: Symptom,
    /// The highest score; 1 is the threshold.
    pub score: f64,
    /// The healthy value, in the channel's units.
    pub expected: f64,
    /// The value at the highest score.
    pub observed: f64,
}

/// One fault, from its first alarm until it has passed. Rows count from 0 as the monitor sees them,
/// and times are in nanoseconds.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Event {
    /// Counts from 0.
    pub number: u64,
    /// The first row.
    pub start: u64,
    /// The row after the last, or `None` while the event is open.
    pub end: Option<u64>,
    /// The row with the highest score.
    pub peak: u64,
    /// That score.
    pub score: f64,
    /// The row from which it was a standing change, if it became one.
    pub settled: Option<u64>,
    /// The time of the first row.
    pub start_time: Option<i64>,
    /// The time of the peak.
    pub peak_time: Option<i64>,
    /// The time of the last row, or `None` while the event is open.
    pub end_time: Option<i64>,
    /// The channels to blame, likeliest first.
    pub channels: Vec<Finding>,
    /// The links that broke, worst first.
    pub pairs: Vec<Finding>,
}

/// What a monitor made of one batch.
#[derive(Clone, Debug, Default)]
pub struct Scan {
    /// The number of the first row.
    pub start: u64,
    /// Each row's score: 1 is the threshold, and NaN means that no watched channel had a reading.
    pub scores: Vec<f64>,
    /// Each row's state.
    pub states: Vec<State>,
    /// Row after row, each channel's score. NaN if it has no reading or is not watched.
    pub channel_scores: Vec<f32>,
    /// Row after row, the reading that each channel's context and the other channels imply.
    pub expected: Vec<f64>,
    /// The events that closed since the last scan and those still open, by number.
    pub events: Vec<Event>,
}

/// How things stand after the latest row.
#[derive(Clone, Debug, Serialize)]
pub struct Status {
    /// That row's state.
    pub state: State,
    /// Its score.
    pub score: f64,
    /// The latest time given, in nanoseconds.
    pub time: Option<i64>,
    /// Each channel's score on that row. NaN if it had no reading or is not watched.
    pub channel_scores: Vec<f32>,
    /// The rows so far in each state.
    pub rows: BTreeMap<State, u64>,
    /// The events so far, open ones included.
    pub events: u64,
    /// The gaps in time so far.
    pub gaps: u64,
    /// The open events, by number.
    pub open_events: Vec<Event>,
    /// The positions of the muted channels.
    pub muted: Vec<usize>,
}
