//! A monitor in format 1.
//!
//! A *gauge* averages one kind of evidence. There are seven for each channel (level, drift, noise,
//! jump, stuck, relation and coupling), two joint ones, and two for each link.

use serde::Deserialize;

use super::sample::Schema;

const LAGS: usize = 3;
const CELLS: usize = 16;

#[derive(Deserialize)]
pub struct Monitor {
    pub schema: Schema,
    pub reference_rows: u64,
    pub held_out_rate: f64,
    pub baseline: Baseline,
    pub clock: Clock,
    pub past: Past,
    pub judge: Judge,
}

/// What the fit learned.
#[derive(Deserialize)]
pub struct Baseline {
    pub window: usize,
    pub false_alarm_rate: f64,
    /// In nanoseconds.
    pub max_gap: Option<u64>,
    pub channels: Vec<Channel>,
    pub dynamics: Dynamics,
    /// One for each channel.
    pub edges: Vec<Edges>,
    pub links: Vec<Link>,
    /// One for each gauge.
    pub limits: Vec<Limit>,
}

#[derive(Deserialize)]
pub struct Channel {
    pub nature: Nature,
    /// Subtracted first, so that large integers keep their last digits.
    pub origin: f64,
    pub mean: f64,
    pub scale: f64,
    pub readings: u64,
    pub distinct: u64,
    pub effective_rows: f64,
    pub trend: f64,
    /// The median run of equal readings.
    pub hold: u64,
    pub longest_run: u64,
}

#[derive(Deserialize)]
pub enum Nature {
    Varying,
    Constant,
    Labels,
    Empty,
}

/// In standard scores. A *step* is the part of a reading that the channel's past does not predict.
#[derive(Deserialize)]
pub struct Dynamics {
    pub means: Vec<f64>,
    /// For each lag, each channel's coefficient.
    pub coefficients: [Vec<f64>; LAGS],
    pub step_sizes: Vec<f64>,
    pub levels: Precision,
    pub steps: Precision,
}

/// The inverse of a covariance matrix.
#[derive(Deserialize)]
pub struct Precision {
    /// Strips of eight rows, each by columns. Both sides are padded to a multiple of eight.
    pub strips: Vec<[f64; 8]>,
    /// Each channel's standard deviation given the others, or NaN if it is left out.
    pub spreads: Vec<f64>,
}

/// A channel's cells.
#[derive(Deserialize)]
pub struct Edges {
    /// Padded with infinity.
    pub cuts: [[f64; 8]; 2],
    /// The range in which the channel predicts others.
    pub known: [f64; 2],
}

#[derive(Deserialize)]
pub struct Link {
    pub source: usize,
    pub target: usize,
    /// What the source tells about the target, in nats.
    pub gain: f64,
    /// The mean evidence if the two were independent.
    pub broken: f64,
    pub surprise: [[f32; CELLS]; CELLS],
    /// The target's mean in each of the source's cells.
    pub expected: [f64; CELLS],
}

#[derive(Deserialize)]
pub struct Limit {
    pub center: f64,
    /// The distances from the center that score 1. Infinite on a side that is not watched.
    pub below: f64,
    pub above: f64,
    /// The rows that the gauge averages over.
    pub span: f64,
}

#[derive(Deserialize)]
pub struct Clock {
    pub latest: Option<i64>,
    /// Newest first, and zero where there has been none.
    pub steps: [u64; 9],
}

#[derive(Deserialize)]
pub struct Past {
    /// Newest first.
    pub rows: [Vec<f64>; LAGS],
    /// Each channel's latest reading, and how many times running it has come.
    pub latest: Vec<f64>,
    pub runs: Vec<f64>,
}

#[derive(Deserialize)]
pub struct Judge {
    pub seen: u64,
    /// The rows so far in each [`State`].
    pub rows: [u64; 4],
    pub events: u64,
    pub gaps: u64,
    /// The rows of warming up that are left.
    pub warming: usize,
    pub state: State,
    pub score: f64,
    pub readings: Readings,
    /// The open event.
    pub episode: Option<Episode>,
}

#[derive(Deserialize)]
pub enum State {
    Ok,
    WarmingUp,
    NoData,
    Alarm,
}

/// For each gauge, padded to a multiple of eight. Averages are distances from its center.
#[derive(Deserialize)]
pub struct Readings {
    /// The average that is held just past the limit, and the one that is not.
    pub tethered: Vec<f64>,
    pub free: Vec<f64>,
    pub scores: Vec<f64>,
}

/// A row's number and its time.
pub type Moment = (u64, Option<i64>);

#[derive(Deserialize)]
pub struct Episode {
    pub number: u64,
    pub start: Moment,
    pub peak: Moment,
    pub latest: Moment,
    pub score: f64,
    /// The rows in alarm.
    pub alarms: f64,
    /// For each gauge over those rows: the sum of its scores, the highest, and its average then.
    pub sums: Vec<f64>,
    pub peaks: Vec<f64>,
    pub averages: Vec<f64>,
}
