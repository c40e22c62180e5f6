//! An open event that began with an alarm.

use super::change::{Anchor, Change};
use super::claims::{Activity, Claims};
use super::meters::{Averages, Meters};
use super::page::{Moment, Row};
use crate::monitor::baseline::Baseline;
use crate::monitor::gauge::{Gauge, Kind};

#[derive(Clone)]
pub(crate) struct Episode {
    pub number: u64,
    pub start: Moment,
    pub peak: Moment,
    /// The latest row in alarm, or on which its change still stood.
    pub latest: Moment,
    pub score: f64,
    /// Whether it claims any gauge.
    pub is_active: bool,
    pub tallies: Tallies,
    /// For each channel.
    pub worst: Vec<Worst>,
    pub change: Option<Change>,
}

/// What each gauge did over an event's rows in alarm, while no other event claimed it.
#[derive(Clone)]
pub(crate) struct Tallies {
    pub rows: u64,
    /// The sum of its scores, the highest, and its average then.
    pub sums: Vec<f64>,
    pub peaks: Vec<f64>,
    pub averages: Vec<f64>,
}

/// One channel on the row of its highest score, as in [`Row`].
#[derive(Clone, Copy)]
pub(crate) struct Worst {
    pub score: f64,
    pub reading: f64,
    pub typical: f64,
    pub spread: f64,
    pub expected: f64,
}

impl Worst {
    pub const UNSEEN: Self = Self {
        score: 0.0,
        reading: 0.0,
        typical: 0.0,
        spread: 1.0,
        expected: 0.0,
    };
}

impl Episode {
    pub fn new(number: u64, start: Moment, baseline: &Baseline) -> Self {
        let zeros = vec![0.0; baseline.limits.len()];
        Self {
            number,
            start,
            peak: start,
            latest: start,
            score: 0.0,
            is_active: true,
            tallies: Tallies {
                rows: 0,
                sums: zeros.clone(),
                peaks: zeros.clone(),
                averages: zeros,
            },
            worst: vec![Worst::UNSEEN; baseline.channels.len()],
            change: None,
        }
    }

    /// Takes a row on which one of its gauges is in alarm.
    #[inline(always)]
    pub(super) fn record(
        &mut self,
        baseline: &Baseline,
        row: &Row,
        channel_scores: &[f64],
        current: &Averages,
        claims: &Claims,
    ) {
        let Tallies {
            rows,
            sums,
            peaks,
            averages,
        } = &mut self.tallies;
        *rows = rows.saturating_add(1);

        let layout = baseline.model.layout();
        let links = layout.place(Gauge::Surprise(0))..layout.place(Gauge::LinkResidual(0));
        // A link is scored by its surprise, but described by its residual.
        for (places, shown) in [(0..links.start, 0), (links.clone(), links.end)] {
            let scores = &current.scores[places.clone()];
            let free = &current.free[shown..][..scores.len()];
            let owners = &claims.owners[places.clone()];
            let patience = &claims.patience[places.clone()];
            let sums = &mut sums[places.clone()];
            let peaks = &mut peaks[places.clone()];
            let averages = &mut averages[places];
            for place in 0..scores.len() {
                let is_foreign = (owners[place] != self.number) & (patience[place] > 0.0);
                let score = if is_foreign { 0.0 } else { scores[place] };
                let is_peak = score > peaks[place];
                sums[place] += score;
                averages[place] = if is_peak {
                    free[place]
                } else {
                    averages[place]
                };
                peaks[place] = if is_peak { score } else { peaks[place] };
            }
        }

        for (j, (worst, &score)) in self.worst.iter_mut().zip(channel_scores).enumerate() {
            if score > worst.score {
                *worst = Worst {
                    score,
                    reading: row.readings[j],
                    typical: row.typical[j],
                    spread: row.spreads[j],
                    expected: row.expected[j],
                };
            }
        }
    }

    /// Whether gauges that have just passed their limits show another fault than this one. They do
    /// if it is past its onset, and the strongest is a symptom of a channel that has had no part.
    pub(super) fn is_other_fault(
        &self,
        baseline: &Baseline,
        places: &[usize],
        scores: &[f64],
        now: Moment,
    ) -> bool {
        let layout = baseline.model.layout();
        // The other gauges also answer to faults elsewhere.
        let suspect = |&place: &usize| match layout.gauge(place) {
            Gauge::Channel(Kind::Spike | Kind::Stuck | Kind::Limit, channel) => {
                Some((channel, scores[place]))
            }
            Gauge::Channel(..)
            | Gauge::JointLevels
            | Gauge::JointInnovations
            | Gauge::Surprise(_)
            | Gauge::LinkResidual(_) => None,
        };
        let Some((channel, _)) = places
            .iter()
            .filter_map(suspect)
            .max_by(|a, b| a.1.total_cmp(&b.1))
        else {
            return false;
        };

        let has_part = |place: usize| {
            self.tallies.peaks[place] > 1.0 && baseline.model.reads(layout.gauge(place), channel)
        };
        now.row - self.start.row >= baseline.options.block() as u64
            && !(0..layout.len()).any(has_part)
    }

    /// Judges these gauges from where they are, from this row on.
    pub(super) fn settle(
        &mut self,
        anchors: Vec<Anchor>,
        row: u64,
        claims: &mut Claims,
        meters: &mut Meters,
    ) {
        for anchor in &anchors {
            claims.release(anchor.place);
            meters.move_to(anchor.place, anchor.departure);
        }
        self.change.get_or_insert(Change::new(row)).add(anchors);
        self.is_active = claims.activity(self.number, &meters.averages.scores) != Activity::Idle;
    }

    pub fn is_intact(&self, baseline: &Baseline) -> bool {
        let Tallies {
            sums,
            peaks,
            averages,
            ..
        } = &self.tallies;
        let gauges = baseline.limits.len();
        [sums, peaks, averages].map(Vec::len) == [gauges; 3]
            && self.worst.len() == baseline.channels.len()
            && self.change.iter().all(|change| change.is_intact(gauges))
    }
}
