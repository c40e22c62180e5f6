//! A monitor's snapshot. One of format 1 keeps its model, its counts and any open event.

use std::sync::Arc;

use super::Snapshot;
use super::envelope::{self, Kind, Version};
use super::v1::monitor as v1;
use crate::error::Result;
use crate::monitor::channel::{Channel, Nature};
use crate::monitor::clock::Clock;
use crate::monitor::dynamics::Dynamics;
use crate::monitor::events::Episode;
use crate::monitor::fit::Baseline;
use crate::monitor::gauges::{Gauges, Limit, Readings};
use crate::monitor::intake::Intake;
use crate::monitor::links::{Edges, Link, Links};
use crate::monitor::model::{Model, Past};
use crate::monitor::precision::{Line, Precision};
use crate::monitor::watch::{Judge, Watch};
use crate::monitor::{Monitor, MonitorOptions, State};

impl Snapshot for Monitor {
    fn to_bytes(&mut self) -> Vec<u8> {
        envelope::seal(Kind::Monitor, self)
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        envelope::open(Kind::Monitor, bytes, |payload| {
            let mut monitor: Self = match payload.version {
                Version::One => payload.decode::<v1::Monitor>()?.into(),
                Version::Two => payload.decode()?,
            };
            monitor.restore()?;
            Ok(monitor)
        })
    }

    fn is_kind_of(bytes: &[u8]) -> bool {
        Kind::Monitor.is_claimed_by(bytes)
    }
}

impl From<v1::Monitor> for Monitor {
    fn from(stored: v1::Monitor) -> Self {
        Self {
            schema: stored.schema.into(),
            reference_rows: stored.reference_rows,
            held_out_rate: stored.held_out_rate,
            baseline: Arc::new(stored.baseline.into()),
            watch: Watch {
                intake: Intake {
                    clock: stored.clock.into(),
                    past: stored.past.into(),
                },
                judge: stored.judge.into(),
            },
        }
    }
}

impl From<v1::Baseline> for Baseline {
    fn from(stored: v1::Baseline) -> Self {
        Self {
            options: MonitorOptions {
                window: stored.window,
                false_alarm_rate: stored.false_alarm_rate,
                max_gap: stored.max_gap,
            },
            channels: stored.channels.into_iter().map(Into::into).collect(),
            model: Model {
                dynamics: stored.dynamics.into(),
                links: Links {
                    edges: stored.edges.into_iter().map(Into::into).collect(),
                    links: stored.links.into_iter().map(Into::into).collect(),
                },
            },
            gauges: Gauges {
                limits: stored.limits.into_iter().map(Into::into).collect(),
                banks: Vec::new(),
            },
        }
    }
}

impl From<v1::Channel> for Channel {
    fn from(stored: v1::Channel) -> Self {
        Self {
            nature: stored.nature.into(),
            origin: stored.origin,
            mean: stored.mean,
            scale: stored.scale,
            readings: stored.readings,
            distinct: stored.distinct,
            effective_rows: stored.effective_rows,
            trend: stored.trend,
            hold: stored.hold,
            longest_run: stored.longest_run,
        }
    }
}

impl From<v1::Nature> for Nature {
    fn from(stored: v1::Nature) -> Self {
        match stored {
            v1::Nature::Varying => Self::Varying,
            v1::Nature::Constant => Self::Constant,
            v1::Nature::Labels => Self::Labels,
            v1::Nature::Empty => Self::Empty,
        }
    }
}

impl From<v1::Dynamics> for Dynamics {
    fn from(stored: v1::Dynamics) -> Self {
        Self {
            means: stored.means,
            coefficients: stored.coefficients,
            step_sizes: stored.step_sizes,
            levels: stored.levels.into(),
            steps: stored.steps.into(),
        }
    }
}

impl From<v1::Precision> for Precision {
    fn from(stored: v1::Precision) -> Self {
        Self {
            strips: stored.strips.into_iter().map(Line).collect(),
            spreads: stored.spreads,
        }
    }
}

impl From<v1::Edges> for Edges {
    fn from(stored: v1::Edges) -> Self {
        Self {
            cuts: stored.cuts,
            known: stored.known,
        }
    }
}

impl From<v1::Link> for Link {
    fn from(stored: v1::Link) -> Self {
        Self {
            source: stored.source,
            target: stored.target,
            gain: stored.gain,
            broken: stored.broken,
            surprise: stored.surprise,
            expected: stored.expected,
        }
    }
}

impl From<v1::Limit> for Limit {
    fn from(stored: v1::Limit) -> Self {
        Self {
            center: stored.center,
            below: stored.below,
            above: stored.above,
            span: stored.span,
        }
    }
}

impl From<v1::Clock> for Clock {
    fn from(stored: v1::Clock) -> Self {
        Self {
            latest: stored.latest,
            steps: stored.steps,
        }
    }
}

impl From<v1::Past> for Past {
    fn from(stored: v1::Past) -> Self {
        Self {
            rows: stored.rows,
            latest: stored.latest,
            runs: stored.runs,
        }
    }
}

impl From<v1::Judge> for Judge {
    fn from(stored: v1::Judge) -> Self {
        Self {
            seen: stored.seen,
            rows: stored.rows,
            events: stored.events,
            gaps: stored.gaps,
            warming: stored.warming,
            state: stored.state.into(),
            score: stored.score,
            readings: stored.readings.into(),
            episode: stored.episode.map(Into::into),
        }
    }
}

impl From<v1::State> for State {
    fn from(stored: v1::State) -> Self {
        match stored {
            v1::State::Ok => Self::Ok,
            v1::State::WarmingUp => Self::WarmingUp,
            v1::State::NoData => Self::NoData,
            v1::State::Alarm => Self::Alarm,
        }
    }
}

impl From<v1::Readings> for Readings {
    fn from(stored: v1::Readings) -> Self {
        Self {
            tethered: stored.tethered,
            free: stored.free,
            scores: stored.scores,
        }
    }
}

impl From<v1::Episode> for Episode {
    fn from(stored: v1::Episode) -> Self {
        Self {
            number: stored.number,
            start: stored.start,
            peak: stored.peak,
            latest: stored.latest,
            score: stored.score,
            alarms: stored.alarms,
            sums: stored.sums,
            peaks: stored.peaks,
            averages: stored.averages,
        }
    }
}
