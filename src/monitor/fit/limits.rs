//! Each gauge's limits, from its evidence on held-out rows.
//!
//! A reference holds far too few windows to show a quantile of one in ten thousand. So a limit is a
//! Student prediction bound, with as many degrees of freedom as the averaged evidence has effective
//! rows. Floors keep it from changes too small to matter.

use std::convert::identity;

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::monitor::gauge::{Gauge, Kind, Limit, smoothing};
use crate::monitor::model::{Channel, Model, Nature, Profile};
use crate::monitor::options::{FixedLimit, MonitorOptions};
use crate::monitor::series::*;
use crate::monitor::tuning::*;
use crate::numeric::sort::sorted;
use crate::numeric::special::normal_quantile;
use crate::runtime::parallel;

pub(super) struct Calibration<'a> {
    pub options: &'a MonitorOptions,
    pub channels: &'a [Channel],
    pub profile: &'a Profile,
    pub model: &'a Model,
    /// For each channel.
    pub fixed: &'a [Option<&'a FixedLimit>],
}

impl Calibration<'_> {
    /// From each fold's evidence for each gauge.
    pub fn limits(&self, folds: &[Vec<Vec<f32>>]) -> Vec<Limit> {
        let layout = self.model.layout();
        parallel::map(0..layout.len(), |place| {
            let gauge = layout.gauge(place);
            let evidence = folds.iter().flat_map(|fold| &fold[place]);
            let evidence: Vec<f64> = evidence.map(|&value| value.into()).collect();
            let limit = self.limit(gauge, &evidence);
            if matches!(
                gauge,
                Gauge::Channel(Kind::Stuck | Kind::Spike | Kind::Limit, _)
            ) {
                return limit;
            }
            let factor = self.widening(limit, &evidence) * self.leeway(gauge);
            Limit {
                below: factor * limit.below,
                above: factor * limit.above,
                ..limit
            }
        })
    }

    fn limit(&self, gauge: Gauge, evidence: &[f64]) -> Limit {
        let plain = Limit {
            center: mean(evidence.iter().copied()),
            span: self.options.window as f64,
            ..Limit::UNWATCHED
        };
        let rate = RATE_SHARE * self.options.false_alarm_rate;
        match gauge {
            Gauge::Channel(kind, channel) => self.of_channel(
                kind,
                channel,
                evidence,
                plain,
                rate / self.channels.len() as f64,
            ),
            _ if evidence.len() < MIN_READINGS => Limit::UNWATCHED,
            Gauge::JointLevels | Gauge::JointInnovations => {
                let [_, rise] = self.reach(evidence, plain, rate, f64::ln);
                Limit {
                    above: (plain.center * rise.exp_m1()).max(LEAST_LIMIT),
                    ..plain
                }
            }
            Gauge::Surprise(link) => {
                let links = &self.model.links;
                let [_, rise] = self.reach(evidence, plain, rate / links.len() as f64, identity);
                // Surprise is skewed, so its limit is also at least half way to a broken link.
                Limit {
                    above: rise.max(links[link].broken / 2.0),
                    ..plain
                }
            }
            Gauge::LinkResidual(_) => plain,
        }
    }

    fn of_channel(
        &self,
        kind: Kind,
        place: usize,
        evidence: &[f64],
        plain: Limit,
        rate: f64,
    ) -> Limit {
        let channel = &self.channels[place];
        let unit = Limit {
            above: 1.0,
            ..Limit::UNWATCHED
        };
        match kind {
            Kind::Limit => {
                self.fixed[place].map_or(Limit::UNWATCHED, |given| fixed(channel, given))
            }
            Kind::Spike => match &self.model.spikes {
                Some(spikes) if !spikes.weights[place].is_nan() => unit,
                _ => Limit::UNWATCHED,
            },
            Kind::Level if channel.nature == Nature::Constant => Limit { below: 1.0, ..unit },
            _ if !channel.varies() || evidence.len() < MIN_READINGS => Limit::UNWATCHED,
            Kind::Level => self.of_level(place, evidence, plain.span, rate),
            Kind::Drift
                if channel.wanders() || effective_rows_by_steps(evidence) < SETTLED_ROWS =>
            {
                Limit::UNWATCHED
            }
            Kind::Drift => self.of_level(place, evidence, DRIFT_WINDOWS * plain.span, rate),
            // Readings that repeat are often quiet for a while, and `Stuck` knows for how long.
            Kind::Noise => self.of_size(evidence, plain, rate, channel.longest_run <= 2),
            Kind::Relation | Kind::Coupling => self.of_size(evidence, plain, rate, false),
            Kind::Jump => {
                let above = (self.largest_jump(evidence, rate) - plain.center).max(1.0);
                Limit {
                    above,
                    span: 1.0,
                    ..plain
                }
            }
            Kind::Stuck => {
                let center = channel.longest_run as f64;
                let longest = (self.options.strict_ratio(OVERDUE) * center).max(STUCK_ROWS);
                Limit {
                    center,
                    above: longest - center,
                    ..unit
                }
            }
        }
    }

    fn of_level(&self, place: usize, levels: &[f64], span: f64, rate: f64) -> Limit {
        let plain = Limit {
            span,
            ..Limit::UNWATCHED
        };
        let channel = &self.channels[place];
        let strictness = self.options.strictness();

        // A trend grows with time, so a level that drifts, or was seen briefly, may go further.
        let steadiness = if channel.drifts() {
            channel.trend.sqrt()
        } else {
            1.0
        };
        let brevity = (WANDER_ROWS / levels.len() as f64).max(1.0);
        let wander = WANDER * strictness * brevity * steadiness;

        // A channel that barely settles may by chance look as if it had, so its floor nears the
        // limit of a wandering one.
        let nearness = (SETTLED_ROWS / 2.0 / effective_rows_by_steps(levels)).min(1.0);
        let averaging = (self.options.window as f64 / span).sqrt();
        let floor = strictness * LEAST_SHIFT.max(WANDER * nearness * averaging);

        let side = |sign: f64, reach: f64| {
            let farthest =
                credible_peak(&levels.iter().map(|level| sign * level).collect::<Vec<_>>());
            let widest = wander.max(2.0 * farthest);
            let burst = strictness * (farthest - LIGHT_TAIL) / 2.0;
            if channel.wanders() {
                widest
            } else {
                reach.max(floor).max(burst).min(widest)
            }
        };
        let [fall, rise] = self.reach(levels, plain, rate / 2.0, identity);
        Limit {
            below: side(-1.0, fall),
            above: side(1.0, rise),
            ..plain
        }
    }

    /// For the size of a residual, which changes by ratios.
    fn of_size(&self, sizes: &[f64], plain: Limit, rate: f64, may_fall: bool) -> Limit {
        let [fall, rise] = self.reach(sizes, plain, rate, f64::ln);
        let strictness = self.options.strictness();
        let growth = rise.exp_m1().max(LEAST_CHANGE * strictness);
        let remainder = (-fall).exp().min((1.0 - LEAST_CHANGE).powf(strictness));

        let mut limit = Limit {
            above: (plain.center * growth).max(LEAST_LIMIT),
            ..plain
        };
        if may_fall && plain.center > LEAST_LIMIT {
            limit.below = plain.center * (1.0 - remainder);
        }
        limit
    }

    /// How far the average falls and rises, on the given scale, on a share `rate` of healthy rows.
    fn reach(&self, evidence: &[f64], limit: Limit, rate: f64, scale: fn(f64) -> f64) -> [f64; 2] {
        // The log of an average that has decayed to nothing must stay finite.
        let scaled = |average: f64| scale(average).max(f64::MIN_POSITIVE.ln());
        let averages: Vec<f64> = averages(evidence, limit).map(scaled).collect();
        let center = mean(averages.iter().copied());
        let spread = standard_deviation(&averages);
        let skew = mean(
            averages
                .iter()
                .map(|average| ((average - center) / spread).powi(3)),
        );

        // The averaging alone gives this much memory, though a short series often shows less.
        let memory = memory(&averages);
        let rows = evidence.len() as f64;
        let independent = (rows / memory.of_mean.max(limit.span)).max(2.0);
        let freedom = (rows / memory.of_variance.max(limit.span / 2.0) - 1.0).max(1.0);

        let student = StudentsT::new(0.0, 1.0, freedom);
        let quantile = student.map_or(f64::INFINITY, |student| -student.inverse_cdf(rate));
        let prediction = ((independent + 1.0) / (independent - 1.0)).sqrt();
        let unit = spread * prediction * self.options.caution(evidence.len());

        // The Cornish-Fisher term, for the skew beyond what chance gives so few rows.
        let lean = (normal_quantile(rate).powi(2) - 1.0) / 6.0;
        let chance = (3.0 / freedom).sqrt();
        let reach = |skew: f64| unit * (quantile + lean * (skew - chance).max(0.0));
        [reach(-skew), reach(skew)].map(|reach| reach.max(LEAST_LIMIT))
    }

    /// The size that a share `rate` of innovations exceed, under a generalized Pareto tail.
    fn largest_jump(&self, sizes: &[f64], rate: f64) -> f64 {
        let largest = credible_peak(sizes);
        let sizes = sorted(sizes);
        let count = ((TAIL_SHARE * sizes.len() as f64) as usize).max(MIN_READINGS / 2);
        let (rest, tail) = sizes.split_at(sizes.len() - count);
        let base = rest[rest.len() - 1];
        let share = count as f64 / sizes.len() as f64;

        // Hill's estimate of the shape is not zero even for Gaussian innovations, where a power
        // tail would hide real jumps.
        let hill = mean(tail.iter().map(|size| (size.min(largest) / base).ln()));
        let gaussian = (normal_quantile(share / 2.0).powi(2) + 2.0).recip();
        let shape = (hill - gaussian).max(f64::EPSILON);
        let bound = base * (1.0 + hill * (shape * (share / rate).ln()).exp_m1() / shape);
        bound.max(self.options.strict_ratio(JUMP_MARGIN) * largest)
    }

    /// The factor that keeps a gauge's held-out alarms within one channel's part of the rate.
    fn widening(&self, limit: Limit, evidence: &[f64]) -> f64 {
        let score = |average: f64| limit.score(average - limit.center);
        let scores: Vec<f64> = averages(evidence, limit).map(score).collect();
        let share = self.options.false_alarm_rate / self.channels.len() as f64;
        let needed = HELD_OUT_MARGIN * quantile(&scores, 1.0 - share);
        needed.clamp(1.0, self.options.strict_ratio(MOST_WIDENING))
    }

    /// Days differ more than a few weeks show. So a seasonal channel gets back some of the spread
    /// that its seasons took away.
    fn leeway(&self, gauge: Gauge) -> f64 {
        let Gauge::Channel(_, channel) = gauge else {
            return 1.0;
        };
        if !self.profile.follows_time(channel) {
            return 1.0;
        }
        self.profile.modes[0].spreads[channel]
            .recip()
            .clamp(1.0, SEASON_LEEWAY)
    }
}

/// The running exponential average of some evidence.
fn averages(evidence: &[f64], limit: Limit) -> impl Iterator<Item = f64> {
    let weight = smoothing(limit.span);
    evidence.iter().scan(limit.center, move |average, value| {
        *average += weight * (value - *average);
        Some(*average)
    })
}

/// The largest value, unless that is a one-off.
fn credible_peak(series: &[f64]) -> f64 {
    series
        .iter()
        .copied()
        .fold(0.0, f64::max)
        .min(ONE_OFF * recurring_peak(series))
}

/// A gauge that scores 1 at each of the caller's limits.
fn fixed(channel: &Channel, given: &FixedLimit) -> Limit {
    let reading = |value: f64| (value - channel.origin - channel.mean) / channel.scale;
    let low = reading(given.low);
    let high = reading(given.high);
    // The score is 0 at the healthy mean, unless that is near a limit or beyond one.
    let margin = ((high - low) / 2.0).min(1.0);
    let center = 0f64
        .max(low + margin)
        .min(high - margin)
        .clamp(f64::MIN, f64::MAX);
    let reach = |distance: f64| distance.max(f64::MIN_POSITIVE);
    Limit {
        center,
        below: reach(center - low),
        above: reach(high - center),
        span: 1.0,
    }
}
