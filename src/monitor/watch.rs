//! The running state, and the pass over new rows.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::clock::{Clock, time_of};
use super::dynamics::LAGS;
use super::events::{Episode, Event};
use super::fit::Baseline;
use super::gauges::Readings;
use super::model::{Evidence, Past};
use crate::numeric::lanes::*;
use crate::runtime::checkpoint;
use crate::sample::Column;

/// Rows standardized at a time: few enough to stay in the nearest cache.
const CHUNK: usize = 32;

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
pub(super) struct Watch {
    pub seen: u64,
    rows: [u64; 4],
    events: u64,
    gaps: u64,
    /// The rows of warming up that are left.
    warming: usize,
    state: State,
    score: f64,
    clock: Clock,
    past: Past,
    readings: Readings,
    episode: Option<Episode>,
}

impl Watch {
    pub fn new(baseline: &Baseline) -> Self {
        Self {
            seen: 0,
            rows: [0; 4],
            events: 0,
            gaps: 0,
            warming: baseline.options.window - 1,
            state: State::WarmingUp,
            score: f64::NAN,
            clock: Clock::default(),
            past: Past::new(baseline.channels.len()),
            readings: Readings::new(baseline.model.gauges()),
            episode: None,
        }
    }

    /// Takes some rows of validated columns. `times` may be empty.
    pub fn scan(&mut self, baseline: &Baseline, columns: &[Column], times: &[i64], rows: Range<usize>) -> Scan {
        let (scores, states) = (Vec::with_capacity(rows.len()), Vec::with_capacity(rows.len()));
        let mut scan = Scan { start: self.seen, scores, states, events: Vec::new() };
        let watched = baseline.channels.iter().filter(|channel| channel.is_watched()).count();
        let (mut chunk, mut row) = (vec![[0.0; CHUNK]; columns.len()], vec![0.0; columns.len()]);
        let mut evidence = baseline.model.blank_evidence();
        for start in rows.clone().step_by(CHUNK) {
            checkpoint();
            let end = rows.end.min(start + CHUNK);
            for ((channel, column), scores) in baseline.channels.iter().zip(columns).zip(&mut chunk) {
                channel.standardize(column, start..end, scores);
            }
            vectorized!(simd => for place in 0..end - start {
                let mut present = 0;
                for (score, scores) in row.iter_mut().zip(&chunk) {
                    *score = scores[place];
                    present += usize::from(!score.is_nan());
                }
                let time = time_of(times, start + place);
                self.score(simd, baseline, &row, time, &mut evidence);
                self.judge(baseline, time, (present, watched), &mut scan);
            });
        }
        scan.events.extend(self.open_event(baseline));
        scan
    }

    #[inline(always)]
    fn score<S: Simd>(
        &mut self,
        simd: S,
        baseline: &Baseline,
        row: &[f64],
        time: Option<i64>,
        evidence: &mut Evidence,
    ) {
        if time.is_some_and(|time| self.clock.is_gap(time, baseline.options.max_gap)) {
            self.past.forget_lags();
            (self.gaps, self.warming) = (self.gaps + 1, self.warming.max(LAGS));
        }
        baseline.model.examine(simd, row, &mut self.past, evidence);
        self.score = baseline.gauges.read(simd, &evidence.values, &mut self.readings);
    }

    #[inline(always)]
    fn judge(&mut self, baseline: &Baseline, time: Option<i64>, (present, watched): (usize, usize), scan: &mut Scan) {
        self.state = match () {
            () if self.score > 1.0 => State::Alarm,
            () if present < watched => State::NoData,
            () if self.warming > 0 => State::WarmingUp,
            () => State::Ok,
        };
        if present == 0 {
            self.score = f64::NAN;
        } else {
            self.warming = self.warming.saturating_sub(1);
        }
        let now = (self.seen, time);
        if self.state == State::Alarm {
            let episode = self.episode.get_or_insert_with(|| {
                self.events += 1;
                Episode::new(self.events - 1, now, baseline)
            });
            episode.record(now, self.score, &self.readings, baseline);
        } else {
            let is_over = |episode: &mut Episode| self.seen - episode.latest.0 >= baseline.options.window as u64 / 2;
            scan.events.extend(self.episode.take_if(is_over).map(|episode| episode.event(baseline, true)));
        }
        self.seen += 1;
        self.rows[self.state as usize] += 1;
        scan.scores.push(self.score);
        scan.states.push(self.state);
    }

    fn open_event(&self, baseline: &Baseline) -> Option<Event> {
        self.episode.as_ref().map(|episode| episode.event(baseline, false))
    }

    pub fn status(&self, baseline: &Baseline) -> Status {
        let highest = |channel: usize| {
            let scores = baseline.model.gauges_of(channel).map(|(_, gauge)| self.readings.scores[gauge].abs());
            if self.past.has_reading(channel) { scores.fold(0.0, f64::max) } else { f64::NAN }
        };
        Status {
            state: self.state,
            score: self.score,
            time: self.clock.latest,
            channel_scores: (0..baseline.channels.len()).map(highest).collect(),
            rows: self.rows,
            events: self.events,
            gaps: self.gaps,
            event: self.open_event(baseline),
        }
    }

    pub fn nbytes(&self) -> usize {
        self.past.nbytes() + self.readings.nbytes() + self.episode.as_ref().map_or(0, Episode::nbytes)
    }

    pub fn is_intact(&self, baseline: &Baseline) -> bool {
        self.seen < 1 << 62
            && self.rows.iter().chain([&self.events, &self.gaps]).all(|&count| count <= self.seen)
            && self.past.is_intact(baseline.channels.len())
            && self.readings.is_intact(baseline.model.gauges())
            && self.episode.as_ref().is_none_or(|episode| episode.is_intact(baseline) && episode.latest.0 < self.seen)
    }
}
