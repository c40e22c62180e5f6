//! The second half of a scan: from evidence to scores, states and events.

use super::change::{Acceptance, Anchor, Change};
use super::episode::Worst;
use super::ledger::{Ledger, MAX_EPISODES};
use super::meters::Meters;
use super::page::{Arrival, Moment, Page, Row};
use crate::monitor::baseline::Baseline;
use crate::monitor::gauge::{Gauge, Kind};
use crate::monitor::model::{LAGS, Recent, Workspace};
use crate::monitor::results::{Scan, State};
use crate::monitor::tuning::*;
use crate::numeric::lanes::{Simd, vectorized};

#[derive(Clone)]
pub(crate) struct Judge {
    pub seen: u64,
    /// The rows so far in each of [`State::ALL`].
    pub rows: [u64; 5],
    pub gaps: u64,
    /// The rows of warming up that are left.
    pub warming: usize,
    /// Of the latest row.
    pub state: State,
    pub score: f64,
    pub recent: Recent,
    pub meters: Meters,
    pub ledger: Ledger,
    pub acceptance: Acceptance,
}

impl Judge {
    pub fn new(baseline: &Baseline) -> Self {
        Self {
            seen: 0,
            rows: [0; 5],
            gaps: 0,
            warming: baseline.options.window - 1,
            state: State::WarmingUp,
            score: f64::NAN,
            recent: Recent::new(baseline.channels.len()),
            meters: Meters::new(baseline),
            ledger: Ledger::new(baseline),
            acceptance: Acceptance::default(),
        }
    }

    pub(super) fn read(&mut self, baseline: &Baseline, page: &mut Page, scan: &mut Scan) {
        let layout = baseline.model.layout();
        let watched = baseline
            .channels
            .iter()
            .filter(|channel| channel.is_watched())
            .count();
        let mut channel_scores = vec![0.0; layout.width];
        let mut work = Workspace::new(layout.width);
        vectorized!(simd => for place in 0..page.arrivals.len() {
            if page.arrivals[place].follows_gap {
                self.recent = Recent::new(layout.width);
            }
            let evidence = layout.split(&mut page.evidence[place * layout.len()..]);
            let spikes = match &baseline.model.spikes {
                Some(model) => model.examine(simd, evidence, &mut self.recent, &mut work),
                None => [0.0; 2],
            };

            let row = page.row(place, layout.width, layout.len());
            self.take(simd, baseline, &row, spikes, watched, &mut channel_scores);
            scan.scores.push(self.score);
            scan.states.push(self.state);
            scan.channel_scores.extend(channel_scores.iter().map(|&score| score as f32));
        });
        scan.expected.extend_from_slice(&page.expected);
    }

    #[inline(always)]
    fn take<S: Simd>(
        &mut self,
        simd: S,
        baseline: &Baseline,
        row: &Row,
        spikes: [f64; 2],
        watched: usize,
        channel_scores: &mut [f64],
    ) {
        let now = Moment {
            row: self.seen,
            time: row.arrival.time,
        };
        let Self { meters, ledger, .. } = self;

        let is_alarm = meters.read(simd, row.evidence) > 1.0;
        let levels = &row.evidence[baseline.model.layout().places(Kind::Level)];
        meters.score_channels(simd, baseline, levels, channel_scores);
        let standing = ledger.follow_changes(baseline, row, meters, now);
        let slow = meters.highest_slow(simd, baseline).max(standing);
        self.score = row_score(is_alarm, slow, spikes);

        if is_alarm || ledger.is_active() {
            ledger.follow_alarms(baseline, row, meters, channel_scores, self.score, now);
        }
        if row.arrival.present < watched || ledger.outages.is_any_silent() {
            ledger.outages.follow(
                baseline,
                row.readings,
                now,
                &mut ledger.count,
                &mut ledger.closed,
            );
        }
        let has_settled = ledger.age(baseline, row, meters, now);
        let has_recovered = ledger.close_passed(baseline);
        if has_settled | has_recovered | self.follow_trial(baseline, row) {
            self.set_meters(baseline);
        }

        self.decide(is_alarm, row.arrival, watched);
        self.seen += 1;
    }

    #[inline(always)]
    fn decide(&mut self, is_alarm: bool, arrival: &Arrival, watched: usize) {
        if arrival.follows_gap {
            self.gaps += 1;
            self.warming = self.warming.max(LAGS);
        }
        self.state = if is_alarm {
            State::Alarm
        } else if arrival.present < watched.max(1) {
            State::NoData
        } else if self.ledger.has_change() {
            State::Changed
        } else if self.warming > 0 {
            State::WarmingUp
        } else {
            State::Ok
        };
        self.rows[self.state as usize] += 1;

        if arrival.present > 0 {
            self.warming = self.warming.saturating_sub(1);
        } else if !is_alarm {
            self.score = f64::NAN;
        }
    }

    /// Takes a row into the trial of accepted anchors, and says whether that ends it.
    #[inline]
    fn follow_trial(&mut self, baseline: &Baseline, row: &Row) -> bool {
        let acceptance = &mut self.acceptance;
        let Some(change) = &mut acceptance.on_trial else {
            return false;
        };
        change.follow(&baseline.limits, &self.meters.averages.free, row.evidence);
        acceptance.trial_rows_left = acceptance.trial_rows_left.saturating_sub(1);
        if acceptance.trial_rows_left == 0 {
            acceptance.end_trial(baseline.options.window as u64);
        }
        acceptance.on_trial.is_none()
    }

    pub fn set_meters(&mut self, baseline: &Baseline) {
        self.meters.set(
            baseline,
            self.ledger.anchors().chain(self.acceptance.anchors()),
        );
    }

    /// Makes every open departure normal, and closes its event. Says whether there was any.
    pub fn accept(&mut self, baseline: &mut Baseline) -> bool {
        self.ledger
            .settle_all(baseline, &mut self.meters, self.seen);
        if self.ledger.episodes.is_empty() {
            return false;
        }

        self.acceptance.end_trial(baseline.options.window as u64);
        let mut change = Change::new(self.seen);
        for settled in self
            .ledger
            .episodes
            .iter()
            .flat_map(|episode| &episode.change)
        {
            change.add(settled.anchors.clone());
        }
        self.move_levels(baseline, &mut change);
        self.ledger.close_episodes(baseline);

        self.acceptance.on_trial = Some(change);
        self.acceptance.trial_rows_left = (DRIFT_WINDOWS * baseline.options.window as f64) as u64;
        self.recent = Recent::new(baseline.channels.len());
        self.meters = Meters::new(baseline);
        self.set_meters(baseline);
        self.state = self.state.min(State::WarmingUp);
        self.score = f64::NAN;
        true
    }

    /// Moves the levels that caused a change in the profile, so that all of the model sees healthy
    /// channels again. Each moves by its distance from what the other channels imply, since its
    /// mean alone would keep some of their common wandering.
    fn move_levels(&self, baseline: &mut Baseline, change: &mut Change) {
        let layout = baseline.model.layout();
        let means: Vec<f64> = layout
            .places(Kind::Level)
            .map(|place| self.ledger.stretch.departure(place))
            .collect();
        let level_of = |anchor: &Anchor| match layout.gauge(anchor.place) {
            Gauge::Channel(kind, channel) => {
                matches!(kind, Kind::Level | Kind::Drift).then_some(channel)
            }
            Gauge::JointLevels
            | Gauge::JointInnovations
            | Gauge::Surprise(_)
            | Gauge::LinkResidual(_) => None,
        };

        let mut unmoved = means.clone();
        for channel in change
            .anchors
            .iter()
            .filter(|anchor| anchor.is_cause)
            .filter_map(level_of)
        {
            unmoved[channel] = f64::NAN;
        }
        let has_moved = |channel: usize| unmoved[channel].is_nan() && !means[channel].is_nan();
        let healthy = baseline.model.dynamics.levels.completed(&unmoved);
        for channel in (0..layout.width).filter(|&channel| has_moved(channel)) {
            baseline.profile.accepted[channel] += means[channel] - healthy[channel];
        }

        for anchor in change
            .anchors
            .iter_mut()
            .filter(|anchor| level_of(anchor).is_some_and(has_moved))
        {
            anchor.departure = 0.0;
            anchor.is_cause = false;
        }
    }

    /// Forgets what the gauges that read a channel have seen, so that their events can close.
    pub fn forget_channel(&mut self, baseline: &Baseline, channel: usize) {
        let layout = baseline.model.layout();
        let joint = [Gauge::JointLevels, Gauge::JointInnovations];
        let reads_channel = |&place: &usize| {
            joint.contains(&layout.gauge(place))
                || baseline.model.reads(layout.gauge(place), channel)
        };
        for place in (0..layout.len()).filter(reads_channel) {
            self.ledger.claims.release(place);
            self.meters.move_to(place, 0.0);
        }
    }

    /// Closes the open events and starts again on a new baseline, with the counts so far.
    pub(super) fn carry_over(&mut self, old: &Baseline, new: &Baseline) {
        self.ledger.close_episodes(old);
        let mut closed = std::mem::take(&mut self.ledger.closed);
        closed.extend(
            self.ledger
                .outages
                .open
                .iter()
                .map(|outage| outage.describe(old, true)),
        );
        *self = Self {
            seen: self.seen,
            rows: self.rows,
            gaps: self.gaps,
            ledger: Ledger {
                count: self.ledger.count,
                closed,
                ..Ledger::new(new)
            },
            ..Self::new(new)
        };
    }

    /// With room for the most events that can be open, so that it does not depend on the rows.
    pub fn nbytes(&self) -> usize {
        let gauges = self.ledger.claims.owners.len();
        let width = self.ledger.outages.silences.len();
        let episode =
            gauges * (3 * size_of::<f64>() + size_of::<Anchor>()) + width * size_of::<Worst>();
        self.recent.nbytes()
            + self.meters.nbytes()
            + MAX_EPISODES * episode
            + gauges * (2 + 3 * PARTS) * size_of::<f64>()
    }

    pub fn is_intact(&self, baseline: &Baseline) -> bool {
        let gauges = baseline.limits.len();
        self.seen < 1 << 62
            && self
                .rows
                .iter()
                .chain([&self.gaps])
                .all(|&count| count <= self.seen)
            && self.recent.is_intact(baseline.channels.len())
            && self.meters.is_intact(gauges)
            && self.ledger.is_intact(baseline, self.seen)
            && self
                .acceptance
                .anchors()
                .all(|anchor| anchor.place < gauges)
    }
}

/// The geometric mean of the slow gauges and the two spike detectors, placed above 1 in alarm and
/// below it otherwise. A fault that shows on every time scale outranks one wild gauge.
#[inline]
fn row_score(is_alarm: bool, slow: f64, [single, burst]: [f64; 2]) -> f64 {
    let mean = ((1.0 + slow.min(SLOW_CEILING)) * (1.0 + single) * (1.0 + burst)).cbrt();
    if is_alarm { mean } else { 1.0 - mean.recip() }
}
