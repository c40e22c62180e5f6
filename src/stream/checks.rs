//! Checking an engine's estimates, and starting the refreshes that they need.

use super::engine::{COUNTING_NANOS, Engine};
use super::refresh::{Pending, Refresh};
use super::retained::Retained;
use super::running::{Restart, RunningEstimate};
use super::schedule::{self, Need};
use super::tracker::Outlook;
use crate::plan::Problem;
use crate::runtime::{Deferred, parallel};

/// Checking an estimate costs about as much as counting this many rows.
const CHECK_ROWS: usize = 256;

impl Engine {
    /// Refreshes the estimates that need it, and sets the next check.
    pub(super) fn check(&mut self) {
        let rows = self.most_rows();
        let effort = self.refresh_effort(self.estimates.len());
        self.schedule.earn(self.position.seen, rows, effort);

        let has_token = self.schedule.tokens >= 1.0;
        let is_met = |need: &Need| has_token || *need != Need::Drift;
        let needs: Vec<_> = self
            .needs()
            .iter()
            .map(|need| need.filter(is_met))
            .collect();

        if let Some(need) = needs.iter().copied().max().flatten() {
            let members = (0..needs.len()).filter(|&index| needs[index].is_some());
            let past = match need {
                Need::Routine => Outlook::Steady,
                Need::Drift => Outlook::Drifting,
                Need::Start => Outlook::Forgotten,
            };
            self.refresh(members.collect(), need, past);
        }
        self.plan_check();
    }

    /// Refreshes every estimate that has enough rows, whatever its past.
    pub(super) fn refresh_all(&mut self, need: Need) {
        let needs = self.needs();
        let is_started = |index: usize| self.estimates[index].started.is_some();
        let has_rows = |&index: &usize| needs[index].is_some() || is_started(index);
        let members: Vec<usize> = (0..needs.len()).filter(has_rows).collect();

        if !members.is_empty() {
            self.refresh(members, need, Outlook::Forgotten);
        }
        self.schedule.renew(self.refresh_effort(needs.len()));
        self.plan_check();
    }

    /// Estimates from the retained rows alone, after they were set from outside.
    pub(crate) fn start_afresh(&mut self) {
        self.stop();
        self.recount();
        self.refresh_all(Need::Start);
        self.settle();
    }

    /// Forgets all that was fitted.
    pub(super) fn stop(&mut self) {
        self.estimates.iter_mut().for_each(RunningEstimate::stop);
        self.pending = None;
    }

    /// Puts any pending refresh into effect.
    pub(super) fn adopt_pending(&mut self) {
        let Some(pending) = self.pending.take() else {
            return;
        };
        for (place, &index) in pending.members.iter().enumerate() {
            self.estimates[index].adopt(&pending.refresh, place);
        }
    }

    pub(super) fn plan_check(&mut self) {
        let rows = self.most_rows();
        self.schedule.plan(self.position.seen, rows, &self.problems);

        // If no rows leave, the row at which they will have grown enough is known.
        if self.retention.memory().is_none() && self.pending.is_none() {
            let estimates = self.estimates.iter();
            let fullest = estimates.max_by_key(|estimate| estimate.counts.given);
            if let Some(rows) = fullest.and_then(RunningEstimate::rows_until_due) {
                self.schedule.check_within(rows);
            }
        }
    }

    /// Each estimate's need of a refresh.
    fn needs(&mut self) -> Vec<Option<Need>> {
        let rows = self.standing_for();
        let check = |estimate: &mut RunningEstimate, problem: &Problem, retained: &Retained| {
            estimate.check(problem, retained, rows(&estimate.counts))
        };
        self.for_each(CHECK_ROWS, check)
    }

    fn refresh_effort(&self, members: usize) -> f64 {
        schedule::refresh_effort(&self.problems, members, self.retained.len())
    }

    /// Starts a refresh. Only one can be pending, so it must also serve the members of any other,
    /// and it starts only if it would take effect before that one.
    fn refresh(&mut self, mut members: Vec<usize>, need: Need, past: Outlook) {
        if let Some(pending) = &self.pending {
            let is_started = |&&index: &&usize| self.estimates[index].started.is_some();
            members.extend(pending.members.iter().filter(is_started));
            members.sort_unstable();
            members.dedup();
        }

        // A plain partition's value jumps at rows of its own, which a lag would blur.
        let lag = match self.problems.typical.plain_scheme(self.retained.len()) {
            Some(_) => 0,
            None => schedule::lag(need, self.refresh_effort(members.len()), self.most_rows()),
        };
        let due = self.position.seen + lag;
        if self.pending.as_ref().is_some_and(|other| other.due <= due) {
            return;
        }

        self.schedule.tokens -= f64::from(need == Need::Drift);
        self.restart(&members, past);
        let refresh = Deferred::new(Refresh {
            problems: self.problems.clone(),
            members: members.clone(),
            table: self.retained.to_table(),
        });
        self.pending = Some(Pending {
            due,
            members,
            refresh,
        });
        if lag == 0 {
            self.adopt_pending();
        }
    }

    fn restart(&mut self, members: &[usize], past: Outlook) {
        let rows = self.standing_for();
        let is_member = |(index, _): &(usize, _)| members.binary_search(index).is_ok();
        let estimates = self.estimates.iter_mut().enumerate().filter(is_member);

        let restart = |(index, estimate): (usize, &mut RunningEstimate)| {
            let source = Restart {
                problems: &self.problems,
                retained: &self.retained,
                budget: self.budget,
                rows: rows(&estimate.counts),
                past,
            };
            estimate.restart(&self.problems.get(index), source);
        };
        let nanos = (members.len() * self.retained.len()) as f64 * COUNTING_NANOS;
        parallel::run(nanos, || parallel::map(estimates, restart));
    }
}
