//! A monitor in format 2. Times and durations are in nanoseconds.
//!
//! A *gauge* averages one kind of evidence. Where there is a value for each gauge, the order is:
//! every channel's level, then drift, noise, jump, stuck, relation, coupling, spike and any fixed
//! limits; the two joint gauges; each link's surprise; each link's residual.

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Monitor {
    /// Empty if the columns have no names.
    pub names: Vec<String>,
    /// Whether each column holds labels, if it has held a value.
    pub labels: Vec<Option<bool>>,
    pub reference_rows: u64,
    pub held_out_rate: f64,
    pub baseline: Baseline,
    pub watch: Watch,
}

/// What the fit learned.
#[derive(Serialize, Deserialize)]
pub struct Baseline {
    pub options: MonitorOptions,
    pub settle_rows: Option<u64>,
    pub channels: Vec<Channel>,
    pub profile: Profile,
    pub model: Model,
    /// For each gauge.
    pub limits: Vec<Limit>,
}

#[derive(Serialize, Deserialize)]
pub struct MonitorOptions {
    pub window: usize,
    pub false_alarm_rate: f64,
    pub max_gap: Option<u64>,
    pub context: Vec<String>,
    pub limits: Vec<FixedLimit>,
    pub settle: Settle,
}

#[derive(Serialize, Deserialize)]
pub struct FixedLimit {
    pub channel: String,
    pub low: f64,
    pub high: f64,
}

#[derive(Serialize, Deserialize)]
pub enum Settle {
    Auto,
    Rows(u64),
    Nanos(u64),
    Never,
}

#[derive(Serialize, Deserialize)]
pub struct Channel {
    pub nature: Nature,
    pub is_muted: bool,
    /// Subtracted first, so that large integers keep their last digits.
    pub origin: f64,
    pub mean: f64,
    pub scale: f64,
    /// The value that stands for no reading, or NaN.
    pub sentinel: f64,
    pub readings: u64,
    pub set_aside: u64,
    pub distinct: u64,
    pub effective_rows: f64,
    pub trend: f64,
    /// The median run of equal readings.
    pub hold: u64,
    pub longest_run: u64,
    pub longest_silence: u64,
    /// The rows for which a reading stands in for missing ones.
    pub carry: u64,
}

#[derive(Serialize, Deserialize)]
pub enum Nature {
    Varying,
    Constant,
    Labels,
    Empty,
    Time,
    Context,
}

/// What context and the time explain, in standard scores.
#[derive(Serialize, Deserialize)]
pub struct Profile {
    /// The positions of the context columns that name a mode, and of the others.
    pub labels: Vec<usize>,
    pub loads: Vec<usize>,
    pub modes: Vec<Mode>,
    pub seasons: Vec<Season>,
    pub accepted: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Mode {
    pub key: Vec<f64>,
    pub offsets: Vec<f64>,
    pub spreads: Vec<f64>,
    /// For each load.
    pub curves: Vec<Curve>,
}

#[derive(Serialize, Deserialize)]
pub struct Season {
    pub period: i64,
    pub curve: Curve,
}

#[derive(Serialize, Deserialize)]
pub struct Curve {
    pub knots: Vec<f64>,
    /// For each knot, each channel's value.
    pub values: Vec<Vec<f64>>,
}

#[derive(Serialize, Deserialize)]
pub struct Model {
    pub dynamics: Dynamics,
    /// For each channel.
    pub edges: Vec<Edges>,
    pub links: Vec<Link>,
    pub spikes: Option<Spikes>,
    /// Whether the channels have gauges for fixed limits.
    pub has_limits: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Dynamics {
    pub means: Vec<f64>,
    /// For each lag, each channel's coefficient.
    pub coefficients: [Vec<f64>; 3],
    pub innovation_sizes: Vec<f64>,
    pub levels: Precision,
    pub innovations: Precision,
}

/// The inverse of a covariance matrix.
#[derive(Serialize, Deserialize)]
pub struct Precision {
    /// Strips of eight rows, each by columns. Both sides are padded to a multiple of eight.
    pub strips: Vec<[f64; 8]>,
    /// Each channel's standard deviation given the others, or NaN if it is left out.
    pub spreads: Vec<f64>,
}

/// A channel's cells.
#[derive(Serialize, Deserialize)]
pub struct Edges {
    /// Padded with infinity.
    pub cuts: [[f64; 8]; 2],
    pub known: [f64; 2],
}

#[derive(Serialize, Deserialize)]
pub struct Link {
    pub source: usize,
    pub target: usize,
    pub delay: usize,
    pub gain: f64,
    pub broken: f64,
    pub surprise: [[f32; 16]; 16],
    pub expected: [f64; 16],
}

#[derive(Serialize, Deserialize)]
pub struct Spikes {
    pub block: usize,
    pub weights: Vec<f64>,
    /// For a single row, and for a burst of eight.
    pub detectors: [Detector; 2],
}

#[derive(Serialize, Deserialize)]
pub struct Detector {
    pub precision: Precision,
    pub limit: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Limit {
    pub center: f64,
    /// The distances from the center that score 1. Infinite on a side that is not watched.
    pub below: f64,
    pub above: f64,
    pub span: f64,
}

/// The running state.
#[derive(Serialize, Deserialize)]
pub struct Watch {
    pub intake: Intake,
    pub judge: Judge,
}

#[derive(Serialize, Deserialize)]
pub struct Intake {
    pub timeline: Timeline,
    pub past: Past,
    /// The latest value of each label, and then of each load.
    pub context: Vec<f64>,
    pub carried: Vec<f64>,
    pub rows_left: Vec<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct Timeline {
    pub clock: Clock,
    /// Newest first, and zero where there has been none.
    pub steps: [u64; 9],
}

#[derive(Serialize, Deserialize)]
pub struct Clock {
    pub now: Option<i64>,
    pub support: f64,
    pub votes: i64,
}

#[derive(Serialize, Deserialize)]
pub struct Past {
    /// Newest first.
    pub rows: [Vec<f64>; 3],
    pub latest: Vec<f64>,
    pub runs: Vec<f64>,
    /// For each link, the delayed levels of its source, oldest first.
    pub sources: Vec<Vec<f64>>,
}

#[derive(Serialize, Deserialize)]
pub struct Recent {
    pub rows: usize,
    pub sums: Vec<f64>,
    pub counts: Vec<f64>,
    /// For each channel, the means of its latest blocks, newest first.
    pub means: Vec<[f64; 7]>,
    pub levels: Vec<f64>,
    pub averages: [Vec<f64>; 2],
}

#[derive(Serialize, Deserialize)]
pub struct Judge {
    pub seen: u64,
    /// The rows so far in each [`State`].
    pub rows: [u64; 5],
    pub gaps: u64,
    pub warming: usize,
    pub state: State,
    pub score: f64,
    pub recent: Recent,
    pub meters: Averages,
    pub ledger: Ledger,
    pub acceptance: Acceptance,
}

#[derive(Serialize, Deserialize)]
pub enum State {
    Ok,
    WarmingUp,
    Changed,
    NoData,
    Alarm,
}

/// For each gauge, padded to a multiple of eight. Averages are distances from its center.
#[derive(Serialize, Deserialize)]
pub struct Averages {
    pub tethered: Vec<f64>,
    pub free: Vec<f64>,
    pub scores: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Ledger {
    pub count: u64,
    /// The open events that began with an alarm, oldest first.
    pub episodes: Vec<Episode>,
    pub claims: Claims,
    pub outages: Outages,
    /// The closed events that no scan has shown yet.
    pub closed: Vec<Event>,
    pub age: u64,
    pub unrest: u64,
    pub stretch: Stretch,
}

#[derive(Serialize, Deserialize)]
pub struct Episode {
    pub number: u64,
    pub start: Moment,
    pub peak: Moment,
    pub latest: Moment,
    pub score: f64,
    pub is_active: bool,
    pub tallies: Tallies,
    /// For each channel.
    pub worst: Vec<Worst>,
    pub change: Option<Change>,
}

#[derive(Serialize, Deserialize)]
pub struct Moment {
    pub row: u64,
    pub time: Option<i64>,
}

/// For each gauge over the rows in alarm: the sum of its scores, the highest, and its average then.
#[derive(Serialize, Deserialize)]
pub struct Tallies {
    pub rows: u64,
    pub sums: Vec<f64>,
    pub peaks: Vec<f64>,
    pub averages: Vec<f64>,
}

/// A channel on the row of its highest score.
#[derive(Serialize, Deserialize)]
pub struct Worst {
    pub score: f64,
    pub reading: f64,
    pub typical: f64,
    pub spread: f64,
    pub expected: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Change {
    pub since: u64,
    pub anchors: Vec<Anchor>,
    pub quiet: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Anchor {
    /// The gauge's position.
    pub place: usize,
    pub departure: f64,
    pub width: f64,
    pub is_cause: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Acceptance {
    pub anchors: Vec<Anchor>,
    pub on_trial: Option<Change>,
    pub trial_rows_left: u64,
}

/// For each gauge, the event that claims it, and the quiet rows that would end the claim.
#[derive(Serialize, Deserialize)]
pub struct Claims {
    pub owners: Vec<u64>,
    pub patience: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Outages {
    pub silences: Vec<u64>,
    pub open: Vec<Outage>,
}

#[derive(Serialize, Deserialize)]
pub struct Outage {
    pub number: u64,
    pub start: Moment,
    pub latest: Moment,
    pub sensors: Vec<DeadSensor>,
}

#[derive(Serialize, Deserialize)]
pub struct DeadSensor {
    pub channel: usize,
    pub silence: u64,
    pub is_back: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Stretch {
    /// Oldest first.
    pub parts: Vec<Part>,
}

/// The moments of each gauge's evidence over some rows.
#[derive(Serialize, Deserialize)]
pub struct Part {
    pub rows: u64,
    pub counts: Vec<f64>,
    pub sums: Vec<f64>,
    pub squares: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Event {
    pub number: u64,
    pub start: u64,
    pub end: Option<u64>,
    pub peak: u64,
    pub score: f64,
    pub settled: Option<u64>,
    pub start_time: Option<i64>,
    pub peak_time: Option<i64>,
    pub end_time: Option<i64>,
    pub channels: Vec<Finding>,
    pub pairs: Vec<Finding>,
}

#[derive(Serialize, Deserialize)]
pub struct Finding {
    pub channel: usize,
    pub source: Option<usize>,
    pub symptom: Symptom,
    pub score: f64,
    pub expected: f64,
    pub observed: f64,
}

#[derive(Serialize, Deserialize)]
pub enum Symptom {
    Level,
    Drift,
    Noise,
    Jump,
    Stuck,
    Relation,
    Coupling,
    Link,
    Spike,
    Limit,
    Missing,
}
