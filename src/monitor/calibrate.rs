//! Each gauge's limits, from its evidence on held-out rows.
//!
//! A reference holds far too few windows to show a quantile of one in ten thousand. So a limit is a
//! Student prediction bound, with as many degrees of freedom as the averaged evidence has effective
//! rows, and widened on the side that it is skewed to.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::channel::{Channel, MIN_READINGS, Nature, SETTLED_ROWS};
use super::events::Symptom;
use super::fit::MonitorOptions;
use super::gauges::Limit;
use super::memory::{effective_rows_by_steps, mean, variation};
use super::model::{Model, PER_CHANNEL};
use crate::numeric::lanes::extent;
use crate::numeric::sort::sorted;

/// A reference of fewer windows has not shown the slow moods of a real machine, so its limits are
/// widened.
pub(super) const ENOUGH_WINDOWS: usize = 16;
/// The share of the false-alarm rate for each kind of gauge. Together they take about half of it,
/// which leaves room for tails that are heavier than Student's.
const SHARE: f64 = 1.0 / 16.0;
/// The least changes that raise an alarm, however long the reference: in a level, in standard
/// deviations, and in the size of a channel's misses, as a ratio.
const LEAST_SHIFT: f64 = 1.0;
const LEAST_RISE: f64 = 1.5;
const LEAST_FALL: f64 = 2.0;
/// Misses this small, in their own standard deviations, are rounding error.
const LEAST_MISS: f64 = 0.01;
/// A wandering level may go this many standard deviations, and further in proportion if the
/// reference is shorter than `WANDER_ROWS` or it drifts, since a trend grows with time. Any level
/// may also go twice as far as it has been.
const WANDER: f64 = 6.0;
const WANDER_ROWS: f64 = 2000.0;
/// Readings beyond this many standard deviations show a heavy tail. One burst from it must not
/// carry the average past its limit, so a level may move by half of the farthest one's excess.
const LIGHT_TAIL: f64 = 3.0;
/// The span of the drift gauge, in windows.
const DRIFT_WINDOWS: f64 = 4.0;
/// A channel is stuck after this many times its longest healthy run, and this many rows at least.
const STUCK_RUNS: f64 = 3.0;
const STUCK_ROWS: f64 = 10.0;

pub(super) struct Calibration<'a> {
    pub options: &'a MonitorOptions,
    pub channels: &'a [Channel],
    pub model: &'a Model,
}

impl Calibration<'_> {
    /// The limit of one gauge, from the held-out evidence that is present.
    pub fn limit(&self, gauge: usize, evidence: &[f64]) -> Limit {
        if evidence.len() < MIN_READINGS {
            return Limit::UNWATCHED;
        }
        let (width, surprises) = (self.channels.len(), self.model.surprises());
        let window = self.options.window as f64;
        let plain = Limit {
            center: mean(evidence.iter().copied()),
            span: window,
            ..Limit::UNWATCHED
        };
        let budget = SHARE * self.options.false_alarm_rate;
        if let Some(&symptom) = PER_CHANNEL.get(gauge / width) {
            self.of_channel(
                symptom,
                &self.channels[gauge % width],
                evidence,
                plain,
                budget / width as f64,
            )
        } else if gauge < surprises.start {
            Limit {
                above: plain.center * self.reach(evidence, plain, budget, f64::ln)[1].exp_m1(),
                ..plain
            }
        } else if let Some(link) = self.model.links.links.get(gauge - surprises.start) {
            // Surprise is skewed, so its limit is also at least half way to a broken link.
            let [_, reach] = self.reach(
                evidence,
                plain,
                budget / surprises.len() as f64,
                |average| average,
            );
            Limit {
                above: reach.max(link.broken / 2.0).max(LEAST_MISS),
                ..plain
            }
        } else {
            plain
        }
    }

    fn of_channel(
        &self,
        symptom: Symptom,
        channel: &Channel,
        evidence: &[f64],
        plain: Limit,
        rate: f64,
    ) -> Limit {
        let level = |span: f64| {
            let plain = Limit {
                center: 0.0,
                span,
                ..plain
            };
            let (low, high) = extent(evidence);
            let steadiness = if channel.drifts() {
                channel.trend.sqrt()
            } else {
                1.0
            };
            let wander = WANDER * (WANDER_ROWS / evidence.len() as f64).max(1.0) * steadiness;
            // A channel that barely settles may by chance look as if it had, so its limit nears a
            // wandering one's.
            let nearness = (SETTLED_ROWS / 2.0 / effective_rows_by_steps(evidence)).min(1.0);
            let least =
                LEAST_SHIFT.max(WANDER * nearness * (self.options.window as f64 / span).sqrt());
            let reach = self.reach(evidence, plain, rate / 2.0, |average| average);
            let [below, above] = [(reach[0], -low), (reach[1], high)].map(|(reach, farthest)| {
                let widest = wander.max(2.0 * farthest);
                if channel.wanders() {
                    widest
                } else {
                    reach
                        .max(least)
                        .max((farthest - LIGHT_TAIL) / 2.0)
                        .min(widest)
                }
            });
            Limit {
                below,
                above,
                ..plain
            }
        };
        match (channel.nature, symptom) {
            (Nature::Constant, Symptom::Level) => Limit {
                below: 1.0,
                above: 1.0,
                ..Limit::UNWATCHED
            },
            (Nature::Varying, Symptom::Level) => level(plain.span),
            (Nature::Varying, Symptom::Drift)
                if channel
                    .effective_rows
                    .min(effective_rows_by_steps(evidence))
                    >= SETTLED_ROWS =>
            {
                level(DRIFT_WINDOWS * plain.span)
            }
            (Nature::Varying, Symptom::Noise | Symptom::Relation | Symptom::Coupling) => {
                let [fall, rise] = self.reach(evidence, plain, rate, f64::ln).map(f64::exp);
                // Readings that repeat are often quiet for a while, and the stuck gauge knows for
                // how long.
                let may_fall = symptom == Symptom::Noise
                    && channel.longest_run <= 2
                    && plain.center > LEAST_MISS;
                Limit {
                    above: (plain.center * (rise.max(LEAST_RISE) - 1.0)).max(LEAST_MISS),
                    below: if may_fall {
                        plain.center * (1.0 - fall.max(LEAST_FALL).recip())
                    } else {
                        f64::INFINITY
                    },
                    ..plain
                }
            }
            (Nature::Varying, Symptom::Jump) => Limit {
                above: (largest_step(evidence, rate) - plain.center).max(1.0),
                span: 1.0,
                ..plain
            },
            (Nature::Varying, Symptom::Stuck) => {
                let center = channel.longest_run as f64;
                Limit {
                    center,
                    above: (STUCK_RUNS * center).max(STUCK_ROWS) - center,
                    ..Limit::UNWATCHED
                }
            }
            _ => Limit::UNWATCHED,
        }
    }

    /// How far the average falls and rises, on the given scale, on a share `rate` of healthy rows.
    fn reach(
        &self,
        evidence: &[f64],
        Limit { center, span, .. }: Limit,
        rate: f64,
        scale: fn(f64) -> f64,
    ) -> [f64; 2] {
        let (weight, mut average) = (Limit::rate(span), center);
        let advance = |value: &f64| {
            average += weight * (value - average);
            // The log of an average that has decayed to nothing must stay finite.
            scale(average).max(-700.0)
        };
        let averages: Vec<f64> = evidence.iter().map(advance).collect();
        let ((spread, memory), middle) = (variation(&averages), mean(averages.iter().copied()));
        let skew = mean(
            averages
                .iter()
                .map(|average| ((average - middle) / spread).powi(3)),
        );
        // The averaging alone gives this much memory, though a short series often shows less.
        let rows = evidence.len() as f64;
        let independent = (rows / memory.of_mean.max(span)).max(2.0);
        let freedom = (rows / memory.of_variance.max(span / 2.0) - 1.0).max(1.0);
        let quantile = StudentsT::new(0.0, 1.0, freedom)
            .map_or(f64::INFINITY, |student| -student.inverse_cdf(rate));
        let caution = ((ENOUGH_WINDOWS * self.options.window) as f64 / rows)
            .sqrt()
            .max(1.0);
        let unit = caution * spread * ((independent + 1.0) / (independent - 1.0)).sqrt();
        // The Cornish-Fisher term, for the skew beyond what chance gives so few rows.
        let lean = (Normal::standard().inverse_cdf(rate).powi(2) - 1.0) / 6.0;
        let chance = (3.0 / freedom).sqrt();
        [-skew, skew]
            .map(|skew| (unit * (quantile + lean * (skew - chance).max(0.0))).max(LEAST_MISS))
    }
}

/// The size that a share `rate` of steps exceed, under a generalized Pareto tail.
fn largest_step(steps: &[f64], rate: f64) -> f64 {
    let (steps, count) = (sorted(steps), (steps.len() / 100).max(10));
    let (base, tail) = (
        steps[steps.len() - count - 1],
        &steps[steps.len() - count..],
    );
    let index = mean(tail.iter().map(|step| (step / base).ln()));
    // Hill's estimate of the shape is about this even for Gaussian steps, where a power tail would
    // hide real jumps.
    let share = count as f64 / steps.len() as f64;
    let gaussian = (Normal::standard().inverse_cdf(share / 2.0).powi(2) + 2.0).recip();
    let shape = (index - gaussian).max(f64::EPSILON);
    (base * (1.0 + index * (shape * (share / rate).ln()).exp_m1() / shape))
        .max(1.25 * tail[count - 1])
}
