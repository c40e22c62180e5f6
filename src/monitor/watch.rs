//! The running state, and the pass over new rows.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::clock::Clock;
use super::dynamics::LAGS;
use super::events::{Episode, Event};
use super::fit::Baseline;
use super::gauges::Readings;
use super::intake::{Arrival, Intake, Page};
use super::model::Past;
use crate::numeric::lanes::vectorized;
use crate::runtime::parallel;
use crate::sample::Column;

/// The evidence on one page: enough to be worth handing to another thread, and little enough to
/// stay in its cache.
const PAGE_VALUES: usize = 1 << 15;

/// The verdict on one row. Where several apply, it is the last of them here.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// Every watched channel has a reading, and nothing is wrong.
    Ok,
    /// The averages are still filling after the start, or the lags after a gap.
    WarmingUp,
    /// A watched channel has no reading. The others are still scored.
    NoData,
    /// The score is above 1.
    Alarm,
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
    /// The events that closed in this batch, and then the one still open.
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
    /// Each channel's highest score on that row, or NaN if it had no reading or is not watched.
    pub channel_scores: Vec<f64>,
    /// The rows so far in each state, in the order of [`State`].
    pub rows: [u64; 4],
    /// The events so far, an open one included.
    pub events: u64,
    /// The gaps in time so far.
    pub gaps: u64,
    /// The open event.
    pub event: Option<Event>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Watch {
    pub intake: Intake,
    pub judge: Judge,
}

/// The second half of a scan: from evidence to scores, states and events.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Judge {
    pub seen: u64,
    pub rows: [u64; 4],
    pub events: u64,
    pub gaps: u64,
    /// The rows of warming up that are left.
    pub warming: usize,
    pub state: State,
    pub score: f64,
    pub readings: Readings,
    pub episode: Option<Episode>,
}

impl Watch {
    pub fn new(baseline: &Baseline) -> Self {
        let judge = Judge {
            seen: 0,
            rows: [0; 4],
            events: 0,
            gaps: 0,
            warming: baseline.options.window - 1,
            state: State::WarmingUp,
            score: f64::NAN,
            readings: Readings::new(baseline.model.gauges()),
            episode: None,
        };
        Self {
            intake: Intake {
                clock: Clock::default(),
                past: Past::new(baseline.channels.len()),
            },
            judge,
        }
    }

    /// Takes some rows of validated columns. `times` may be empty.
    pub fn scan(
        &mut self,
        baseline: &Baseline,
        columns: &[Column],
        times: &[i64],
        rows: Range<usize>,
    ) -> Scan {
        let Self { intake, judge } = self;
        let (scores, states) = (
            Vec::with_capacity(rows.len()),
            Vec::with_capacity(rows.len()),
        );
        let mut scan = Scan {
            start: judge.seen,
            scores,
            states,
            events: Vec::new(),
        };
        // Each half must take the rows in order, but one page can be judged while the next is read.
        let (mut ready, mut next) = (Page::default(), Page::default());
        let size = PAGE_VALUES.div_ceil(baseline.model.gauges());
        for start in rows.clone().step_by(size) {
            parallel::join(
                true,
                || {
                    intake.read(
                        baseline,
                        columns,
                        times,
                        start..rows.end.min(start + size),
                        &mut next,
                    )
                },
                || judge.read(baseline, &ready, &mut scan),
            );
            std::mem::swap(&mut ready, &mut next);
        }
        judge.read(baseline, &ready, &mut scan);
        scan.events.extend(judge.open_event(baseline));
        scan
    }

    pub fn seen(&self) -> u64 {
        self.judge.seen
    }

    pub fn status(&self, baseline: &Baseline) -> Status {
        let Self { intake, judge } = self;
        let highest = |channel: usize| {
            let scores = baseline
                .model
                .gauges_of(channel)
                .map(|(_, gauge)| judge.readings.scores[gauge].abs());
            if intake.past.has_reading(channel) {
                scores.fold(0.0, f64::max)
            } else {
                f64::NAN
            }
        };
        Status {
            state: judge.state,
            score: judge.score,
            time: intake.clock.latest,
            channel_scores: (0..baseline.channels.len()).map(highest).collect(),
            rows: judge.rows,
            events: judge.events,
            gaps: judge.gaps,
            event: judge.open_event(baseline),
        }
    }

    pub fn nbytes(&self) -> usize {
        self.intake.past.nbytes()
            + self.judge.readings.nbytes()
            + self.judge.episode.as_ref().map_or(0, Episode::nbytes)
    }

    pub fn is_intact(&self, baseline: &Baseline) -> bool {
        let Judge {
            seen,
            rows,
            events,
            gaps,
            readings,
            episode,
            ..
        } = &self.judge;
        *seen < 1 << 62
            && rows.iter().chain([events, gaps]).all(|count| count <= seen)
            && self.intake.past.is_intact(baseline.channels.len())
            && readings.is_intact(baseline.model.gauges())
            && episode
                .as_ref()
                .is_none_or(|episode| episode.is_intact(baseline) && episode.latest.0 < *seen)
    }
}

impl Judge {
    fn read(&mut self, baseline: &Baseline, page: &Page, scan: &mut Scan) {
        let watched = baseline
            .channels
            .iter()
            .filter(|channel| channel.is_watched())
            .count();
        let rows = page
            .arrivals
            .iter()
            .zip(page.evidence.chunks_exact(baseline.model.gauges()));
        vectorized!(simd => for (arrival, evidence) in rows {
            self.score = baseline.gauges.read(simd, evidence, &mut self.readings);
            self.decide(arrival, watched);
            scan.events.extend(self.follow_event(baseline, arrival.time));
            scan.scores.push(self.score);
            scan.states.push(self.state);
            self.seen += 1;
        });
    }

    #[inline(always)]
    fn decide(&mut self, arrival: &Arrival, watched: usize) {
        if arrival.follows_gap {
            (self.gaps, self.warming) = (self.gaps + 1, self.warming.max(LAGS));
        }
        self.state = if self.score > 1.0 {
            State::Alarm
        } else if arrival.readings < watched {
            State::NoData
        } else if self.warming > 0 {
            State::WarmingUp
        } else {
            State::Ok
        };
        self.rows[self.state as usize] += 1;
        if arrival.readings == 0 {
            self.score = f64::NAN;
        } else {
            self.warming = self.warming.saturating_sub(1);
        }
    }

    /// Opens, extends or closes the event, and returns it if it closed.
    #[inline(always)]
    fn follow_event(&mut self, baseline: &Baseline, time: Option<i64>) -> Option<Event> {
        if self.state != State::Alarm {
            let is_over = |episode: &mut Episode| {
                self.seen - episode.latest.0 >= baseline.options.window as u64 / 2
            };
            return self
                .episode
                .take_if(is_over)
                .map(|episode| episode.event(baseline, true));
        }
        let episode = self.episode.get_or_insert_with(|| {
            self.events += 1;
            Episode::new(self.events - 1, (self.seen, time), baseline)
        });
        episode.record((self.seen, time), self.score, &self.readings, baseline);
        None
    }

    fn open_event(&self, baseline: &Baseline) -> Option<Event> {
        self.episode
            .as_ref()
            .map(|episode| episode.event(baseline, false))
    }
}
