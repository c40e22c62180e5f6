//! The events: which alarms open a new one, and when each settles and closes.

use super::blame::describe;
use super::change::Anchor;
use super::claims::{Activity, Claims};
use super::episode::Episode;
use super::meters::Meters;
use super::outages::Outages;
use super::page::{Moment, Row};
use super::stretch::Stretch;
use crate::monitor::baseline::Baseline;
use crate::monitor::options::Settle;
use crate::monitor::results::Event;
use crate::monitor::tuning::*;

/// Beyond this many open episodes, the oldest hands its gauges to the next and closes. That keeps
/// the memory bounded.
pub(super) const MAX_EPISODES: usize = 16;

#[derive(Clone)]
pub(crate) struct Ledger {
    /// The events so far.
    pub count: u64,
    /// The open ones that began with an alarm, oldest first.
    pub episodes: Vec<Episode>,
    pub claims: Claims,
    pub outages: Outages,
    /// Those that have closed and that no scan has shown yet.
    pub closed: Vec<Event>,
    /// The rows of alarm less the quiet rows since, so that an alarm that flickers settles too.
    pub age: u64,
    pub stretch: Stretch,
    /// The rows for which a change still counts as recent.
    pub unrest: u64,
}

impl Ledger {
    pub fn new(baseline: &Baseline) -> Self {
        Self {
            count: 0,
            episodes: Vec::new(),
            claims: Claims::new(baseline.limits.len()),
            outages: Outages::new(baseline.channels.len()),
            closed: Vec::new(),
            age: 0,
            unrest: 0,
            stretch: Stretch::default(),
        }
    }

    pub fn open_events(&self, baseline: &Baseline) -> Vec<Event> {
        let alarms = self
            .episodes
            .iter()
            .map(|episode| describe(episode, baseline, false));
        let outages = self
            .outages
            .open
            .iter()
            .map(|outage| outage.describe(baseline, false));
        let mut events: Vec<Event> = alarms.chain(outages).collect();
        events.sort_by_key(|event| event.number);
        events
    }

    pub fn anchors(&self) -> impl Iterator<Item = &Anchor> {
        self.episodes
            .iter()
            .flat_map(|episode| &episode.change)
            .flat_map(|change| &change.anchors)
    }

    #[inline]
    pub fn has_change(&self) -> bool {
        self.episodes.iter().any(|episode| episode.change.is_some())
    }

    #[inline]
    pub fn is_active(&self) -> bool {
        self.episodes.iter().any(|episode| episode.is_active)
    }

    /// Takes a row into each standing change. Returns their highest score by the healthy limits.
    #[inline]
    pub(super) fn follow_changes(
        &mut self,
        baseline: &Baseline,
        row: &Row,
        meters: &Meters,
        now: Moment,
    ) -> f64 {
        let mut highest: f64 = 0.0;
        for episode in &mut self.episodes {
            if let Some(change) = &mut episode.change {
                let score = change.follow(&baseline.limits, &meters.averages.free, row.evidence);
                if score > 1.0 {
                    episode.latest = now;
                }
                highest = highest.max(score);
            }
        }
        highest
    }

    /// Takes a row that is in alarm, or soon after one.
    #[inline(always)]
    pub(super) fn follow_alarms(
        &mut self,
        baseline: &Baseline,
        row: &Row,
        meters: &Meters,
        channel_scores: &[f64],
        score: f64,
        now: Moment,
    ) {
        let scores = &meters.averages.scores[..row.evidence.len()];
        let unclaimed = self.claims.unclaimed(scores);
        if !unclaimed.is_empty() {
            self.assign(baseline, &unclaimed, scores, now);
        }
        self.claims
            .renew(scores, row.evidence, baseline.options.block());

        // The row's score goes to the newest event, since that is what moved it.
        let mut score = Some(score);
        for episode in self
            .episodes
            .iter_mut()
            .rev()
            .filter(|episode| episode.is_active)
        {
            let activity = self.claims.activity(episode.number, scores);
            episode.is_active = activity != Activity::Idle;
            if activity == Activity::Alarm {
                episode.latest = now;
                episode.record(
                    baseline,
                    row,
                    channel_scores,
                    &meters.averages,
                    &self.claims,
                );
                if let Some(score) = score.take().filter(|&score| score > episode.score) {
                    episode.peak = now;
                    episode.score = score;
                }
            }
        }
    }

    /// Gives gauges that have just passed their limits to the newest active event, or to a new one.
    fn assign(&mut self, baseline: &Baseline, places: &[usize], scores: &[f64], now: Moment) {
        let active = self.episodes.iter().rfind(|episode| episode.is_active);
        let joined =
            active.filter(|episode| !episode.is_other_fault(baseline, places, scores, now));
        let number = joined.map_or(self.count, |episode| episode.number);
        if number == self.count {
            self.count += 1;
            self.episodes.push(Episode::new(number, now, baseline));
        }
        for &place in places {
            self.claims.owners[place] = number;
        }
    }

    /// Ages the alarm by a row, and anchors what has become steady. Says whether anything was.
    #[inline(always)]
    pub(super) fn age(
        &mut self,
        baseline: &Baseline,
        row: &Row,
        meters: &mut Meters,
        now: Moment,
    ) -> bool {
        let memory = (MEMORY_WINDOWS * baseline.options.window) as u64;
        self.unrest = if self.has_change() {
            memory
        } else {
            self.unrest.saturating_sub(1)
        };
        if self.is_active() {
            if self.age == 0 {
                self.stretch.parts.clear();
            }
            self.age = self.age.saturating_add(u64::from(row.arrival.present > 0));
        } else {
            self.age = self.age.saturating_sub(1);
        }
        if self.age == 0 && !self.has_change() {
            self.stretch.parts.clear();
            return false;
        }

        // `accept` needs the stretch too, while a change stands and if none may.
        let settle_rows = self.settle_rows(baseline);
        let ends_part = self.stretch.push(
            row.evidence,
            &baseline.limits,
            settle_rows.unwrap_or(memory),
        );
        let Some(settle_rows) = settle_rows.filter(|&rows| ends_part && self.age >= rows) else {
            return false;
        };

        // The oldest active event has the age of the alarm, and later ones only their own.
        let oldest = self.episodes.iter().position(|episode| episode.is_active);
        let mut has_settled = false;
        for (place, episode) in self.episodes.iter_mut().enumerate() {
            if episode.is_active
                && (Some(place) == oldest || now.row - episode.start.row >= settle_rows)
            {
                let courses = self.stretch.courses(baseline, episode, &self.claims);
                let anchors: Vec<_> = courses.filter(|c| c.is_steady).map(|c| c.anchor).collect();
                if anchors.iter().any(|anchor| anchor.is_cause) {
                    episode.settle(anchors, now.row + 1, &mut self.claims, meters);
                    has_settled = true;
                }
            }
        }
        if has_settled {
            let oldest = self.episodes.iter().find(|episode| episode.is_active);
            self.age = oldest.map_or(0, |episode| self.age.min(now.row - episode.start.row));
        }
        has_settled
    }

    /// A drifting plant passes one limit after another, and each would raise a full alarm. So by
    /// default a mild departure settles soon if a change has stood of late.
    #[inline]
    fn settle_rows(&self, baseline: &Baseline) -> Option<u64> {
        let is_mild = |episode: &Episode| {
            !episode.is_active || (episode.score < MILD && episode.change.is_none())
        };
        let is_drift = self.unrest > 0 && self.episodes.iter().all(is_mild);
        if is_drift && baseline.options.settle == Settle::Auto {
            return Some((SETTLE_WINDOWS[0] * baseline.options.window) as u64);
        }
        baseline.settle_rows
    }

    /// Anchors every active event where it is, steady or not.
    pub(super) fn settle_all(&mut self, baseline: &Baseline, meters: &mut Meters, row: u64) {
        for episode in self.episodes.iter_mut().filter(|episode| episode.is_active) {
            let courses = self.stretch.courses(baseline, episode, &self.claims);
            let anchors = courses.map(|course| course.anchor).collect();
            episode.settle(anchors, row, &mut self.claims, meters);
        }
    }

    /// Closes the episodes that have passed. Says whether that lifts any anchor.
    #[inline]
    pub(super) fn close_passed(&mut self, baseline: &Baseline) -> bool {
        if self.episodes.len() > MAX_EPISODES {
            self.merge_oldest(baseline);
        }
        let has_passed = |episode: &mut Episode| {
            !episode.is_active
                && episode
                    .change
                    .iter()
                    .all(|change| change.has_passed(baseline))
        };

        let mut lifts_anchors = false;
        for episode in self.episodes.extract_if(.., has_passed) {
            lifts_anchors |= episode.change.is_some();
            self.closed.push(describe(&episode, baseline, true));
        }
        lifts_anchors
    }

    fn merge_oldest(&mut self, baseline: &Baseline) {
        let oldest = self.episodes.remove(0);
        self.closed.push(describe(&oldest, baseline, true));

        let heir = &mut self.episodes[0];
        heir.is_active |= oldest.is_active;
        for owner in self
            .claims
            .owners
            .iter_mut()
            .filter(|owner| **owner == oldest.number)
        {
            *owner = heir.number;
        }
        if let Some(mut change) = oldest.change {
            if let Some(own) = heir.change.take() {
                change.since = own.since;
                change.add(own.anchors);
            }
            heir.change = Some(change);
        }
    }

    /// Closes every episode. The next scan shows them.
    pub(super) fn close_episodes(&mut self, baseline: &Baseline) {
        let closed = self
            .episodes
            .drain(..)
            .map(|episode| describe(&episode, baseline, true));
        self.closed.extend(closed);
        self.claims = Claims::new(baseline.limits.len());
        self.age = 0;
        self.unrest = 0;
        self.stretch.parts.clear();
    }

    pub fn is_intact(&self, baseline: &Baseline, seen: u64) -> bool {
        let width = baseline.channels.len();
        let gauges = baseline.limits.len();
        let findings = self
            .closed
            .iter()
            .flat_map(|event| event.channels.iter().chain(&event.pairs));
        let mut named =
            findings.flat_map(|finding| finding.source.into_iter().chain([finding.channel]));
        self.count < 1 << 62
            && self
                .episodes
                .iter()
                .all(|episode| episode.is_intact(baseline) && episode.start.row < seen)
            && self.claims.is_intact(gauges)
            && self.outages.is_intact(width)
            && named.all(|channel| channel < width)
            && self.stretch.is_intact(gauges)
    }
}
