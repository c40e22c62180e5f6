//! Every threshold of the monitor, with its unit and its reason.
//!
//! An *sd* is a standard deviation on healthy rows. A *block* is half a window. The thresholds
//! marked *strict* hold at the default false-alarm rate, and grow with its logarithm.

// What a reference must hold.

/// Readings. Fewer say nothing of a spread, be it a channel's, a mode's or a gauge's.
pub const MIN_READINGS: usize = 20;
/// Windows. A shorter reference has not shown the slow moods of a machine, so its limits widen.
pub const ENOUGH_WINDOWS: usize = 16;
/// Rows in alarm. A reference supports a false-alarm rate that would mean this many.
pub const ENOUGH_ALARMS: f64 = 10.0;
/// Consecutive folds, each scored by a model of the rest. More would leave each too short to drift.
pub const FOLDS: usize = 5;
/// Times the rate asked. A held-out rate above this is more than one reference's luck.
pub const EXCESS_RATE: f64 = 5.0;

// Glitches and stops in the reference.

/// Consecutive parts of a series, over which trends and recurrence are judged.
pub const PARTS: usize = 10;
/// Parts. What happens in this many is a habit of the plant. One stop can straddle two.
pub const RECURRING_PARTS: usize = 3;
/// Ranges of the other readings. Even a heavy tail seldom leaves a wider empty gap.
pub const GLITCH_GAP: f64 = 2.0;
/// Share of the readings. Outliers that are rarer than this are glitches even if they recur.
pub const GLITCH_SHARE: f64 = 0.005;
/// Ranges of the other readings. One value this far out is a code for "no reading".
pub const SENTINEL_GAP: f64 = 30.0;
/// Times the longest recurring run of equal readings. A longer run is a stop.
pub const STOP_RUNS: f64 = 10.0;
/// Times the largest recurring value. A limit makes no room for a one-off beyond this.
pub const ONE_OFF: f64 = 3.0;

// Channels.

/// Effective rows. With fewer a level wanders. A short reference flatters: a straight line has 3.
pub const SETTLED_ROWS: f64 = 40.0;
/// Spread of a line over the scatter about it. Chance gives more to 1 settled channel in 1,000.
pub const STEADY_TREND: f64 = 2.0;
/// Swings. Fewer may be chance, and do not show a cycle, a daily one included.
pub const LEAST_CYCLES: usize = 4;
/// Minus the autocorrelation of a cycle at half its period. A control loop that rings has less.
pub const REBOUND: f64 = 0.65;
/// Share of a value or an sd. Smaller differences are rounding error.
pub const ROUNDING: f64 = 1e-6;
/// Share of a column's steps. A time column may have this many that are odd.
pub const ODD_STEPS: f64 = 0.05;
/// Seconds since 1970. A rising column within these years (2001 to 2096) is a time column.
pub const DATES: std::ops::Range<f64> = 1e9..4e9;
/// Times its longest healthy silence. A slow sensor's reading stands for this long.
pub const CARRY_SILENCES: f64 = 1.5;
/// Times its longest healthy run, or silence. Beyond this a sensor is stuck, or dead. *Strict*.
pub const OVERDUE: f64 = 3.0;
/// Rows. Fewer equal readings are common in rounded data, whatever the reference showed.
pub const STUCK_ROWS: f64 = 10.0;

// What explains a channel.

/// Ratio of residuals. Context and seasons are used only where they leave less than this.
pub const WORTH_EXPLAINING: f64 = 0.9;
/// Distinct whole numbers. A context column with no more holds the codes of modes.
pub const MOST_CODES: usize = 12;
/// Knots of the curve in a load: enough for a power curve.
pub const LOAD_KNOTS: usize = 24;
/// Knots of the curve over a day or a week: five minutes of a day, as scheduled jobs need.
pub const SEASON_KNOTS: usize = 288;
/// Rounds of refitting curves, or of filling missing values. Later ones change little.
pub const ROUNDS: usize = 4;
/// Share of the rows. If no more have missing values, a covariance does without them.
pub const FEW_GAPS: f64 = 0.1;
/// Share of its detrended variance. The others must leave less of a channel that wanders or cycles.
pub const UNEXPLAINED: f64 = 0.5;
/// Ratio of mean squares (two standard errors). Cycles whose relation worsens more are parting.
pub const PARTING: f64 = 1.25;
/// Rows for each channel, below which a covariance is mostly noise.
pub const ROWS_PER_MEMBER: usize = 3;

// Links.

/// Rows to each cell of a link's grid. Fewer make the counts noisy.
pub const CELL_ROWS: usize = 8;
/// Pseudo-rows that every cell is given, so that none is impossible.
pub const PRIOR_ROWS: f64 = 0.25;
/// Share of a cell's rows. The outermost are too sparse to say what the source predicts there.
pub const SPARSE_TAIL: f64 = 0.25;
/// Nats that a source must tell on every fold, beyond what simpler gauges watch.
pub const LEAST_GAIN: f64 = 0.1;
/// Share of a link's gain. If the pair keeps more when far out of step, they are only two cycles.
pub const OUT_OF_STEP: f64 = 0.5;
/// Rows. The search for delays costs in proportion.
pub const LONGEST_DELAY: usize = 32;
/// Rows on which delays are sought: enough to see the correlation of 0.4 that a link needs.
pub const DELAY_ROWS: usize = 2000;

// Limits.

/// Share of the false-alarm rate for each kind of gauge. Half is left for tails that are heavy.
pub const RATE_SHARE: f64 = 1.0 / 16.0;
/// Sds that a level must move, however long the reference. *Strict*.
pub const LEAST_SHIFT: f64 = 1.0;
/// Share by which residuals must grow or shrink, however long the reference. *Strict*.
pub const LEAST_CHANGE: f64 = 0.5;
/// Sds of the evidence. No limit is tighter, or noiseless channels would alarm on rounding.
pub const LEAST_LIMIT: f64 = 0.01;
/// Sds that a wandering level may move. *Strict*.
pub const WANDER: f64 = 6.0;
/// Rows. A shorter reference has shown less of a trend, so a level may go further in proportion.
pub const WANDER_ROWS: f64 = 2000.0;
/// Sds. Readings beyond this show a heavy tail, and one burst of them must not raise an alarm.
pub const LIGHT_TAIL: f64 = 3.0;
/// Windows over which drift is averaged. It halves the noise of the level.
pub const DRIFT_WINDOWS: f64 = 4.0;
/// Share of the innovations to which the tail of jumps is fitted.
pub const TAIL_SHARE: f64 = 0.01;
/// Times the largest healthy innovation that a jump must reach. *Strict*.
pub const JUMP_MARGIN: f64 = 1.25;
/// Factor by which a limit clears the held-out scores, since new rows are never quite the same.
pub const HELD_OUT_MARGIN: f64 = 1.3;
/// Factor. The most that a seasonal channel's limits widen for days that differ.
pub const SEASON_LEEWAY: f64 = 3.0;
/// Factor by which held-out alarms may widen a limit. More would let one fault blind it. *Strict*.
pub const MOST_WIDENING: f64 = 2.0;

// Spikes.

/// Blocks whose median is the recent level. A short fault cannot move it, and a step does in four.
pub const RECENT_BLOCKS: usize = 7;
/// Rows that the two spike detectors average over: a single reading, and a short burst.
pub const SPIKE_SPANS: [f64; 2] = [1.0, 8.0];
/// Variance added to each channel. Single rows break tight relations by chance, and bursts do not.
pub const SPIKE_RIDGES: [f64; 2] = [0.3, 0.05];
/// Share of the readings at each end. A channel that spikes by habit is scaled by the range within.
pub const SPIKE_TAIL: f64 = 0.001;
/// Units of scale in that range. A normal channel's unit is then 1.5 sds.
pub const SPIKE_RANGE: f64 = 4.0;
/// Share of healthy windows, as a multiple of the false-alarm rate, that each detector may flag.
pub const SPIKE_SHARES: [f64; 2] = [10.0, 1.0];
/// Sds of a distance by which a spike must pass the median, as 1 normal row in 100,000 does.
pub const SPIKE_MARGIN: f64 = 5.0;
/// Sds that the burst average may lag a reading, so that it forgets a huge one within a block.
pub const SPIKE_LAG: f64 = 20.0;

// Alarms, events and standing changes.

/// Windows by which an alarm outlasts its cause.
pub const RELEASE: f64 = 0.2;
/// Score. Slow gauges add no more to a row's, since a constant channel's can be in the millions.
pub const SLOW_CEILING: f64 = 3.0;
/// Share of the highest score. If only joint gauges passed, channels with this much are named.
pub const NEAREST_LEADS: f64 = 0.8;
/// Share of the strongest symptom's scores. A plainer symptom with this much names the finding.
pub const PLAIN_SYMPTOM: f64 = 1.0 / 3.0;
/// Nanoseconds that a steady departure stays in alarm by default: a shift, so that someone sees it.
pub const SETTLE_NANOS: u64 = 8 * 3600 * 1_000_000_000;
/// Windows within which that default is kept. It is the longest for rows without times.
pub const SETTLE_WINDOWS: [usize; 2] = [2, 16];
/// Sds of the scatter about a line. Evidence whose line moves by less is steady.
pub const STEADY_SCATTER: f64 = 4.0;
/// Share of its limit. Evidence whose line moves by less is steady too.
pub const STEADY_LIMIT: f64 = 0.5;
/// Score. A gauge that came this near its limit in an event is anchored too, or it would flicker.
pub const STRAINED: f64 = 0.25;
/// Sds of its average that an anchored gauge may move.
pub const ANCHOR_SDS: f64 = 5.0;
/// Share of the departure that it may move as well, since noise often grows with a level.
pub const ANCHOR_SHARE: f64 = 0.1;
/// Windows for which a change counts as recent, and the quiet that ends the smallest one.
pub const MEMORY_WINDOWS: usize = 32;
/// Row score. An event that peaks lower has no sharp onset, and may be the drift of a plant.
pub const MILD: f64 = 2.5;

// Times.

/// Times the usual step. A longer one is a gap, unless the caller says otherwise.
pub const GAP_STEPS: u64 = 5;
/// Steps whose median is the usual one: enough to outvote a few gaps.
pub const REMEMBERED_STEPS: usize = 9;
