//! When the estimates are checked and refreshed, and when a refresh takes effect.

use super::problems::Problems;

/// Fewer rows are estimated afresh at each read.
pub(super) const FOLLOWED_ROWS: u64 = 64;
/// The rows between two checks: the least, and otherwise this share of those that are held.
const LEAST_CHECK_ROWS: u64 = 16;
const CHECKS_A_TURNOVER: u64 = 64;
const CROWDED_CHECKS_A_TURNOVER: u64 = 8;
/// More estimates than this are a crowd. Fewer keep the schedule of a single one.
const CROWD: usize = 16;

/// A cheaper refresh takes effect at once. A change in the data is worth a longer wait.
const PROMPT_NANOS: f64 = 5e6;
pub(super) const URGENT_NANOS: f64 = 3e7;
/// A dearer one takes effect when this share of the rows has come again.
pub(super) const LAG_SHARE: f64 = 0.25;

/// What refreshes for drift may cost each time the rows turn over, between a least and a most.
const DRIFT_NANOS: f64 = 2.5e8;
const LEAST_TOKENS: f64 = 3.0;

/// Below this many rows, refreshes are cheap, and the bias of an estimate still changes quickly.
const FEW_ROWS: u64 = 1 << 12;
/// From this many, the sampling error is a few thousandths of a nat.
const MANY_ROWS: u64 = 1 << 15;
/// So is the bias, in up to this many columns. Steady rows then need a refresh only when they have
/// paid for it, at so many nanoseconds each.
const NARROW_WIDTH: usize = 3;
const NANOS_A_ROW: f64 = 20.0;
const MOST_GROWTH: u64 = 32;

/// Why an estimate should be refreshed, from the least pressing reason to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    /// Its rows have grown or shrunk enough, or a new period has begun.
    Routine,
    /// Its rows are no longer like those of its last refresh.
    Drift,
    /// It has no value to follow.
    Start,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Schedule {
    /// The rows seen at the last check and at the next.
    pub last_check: u64,
    pub next_check: u64,
    /// A refresh for drift takes a token. They are earned as rows come, and saved up. So a sudden
    /// change is followed closely, while a signal that never stops drifting cannot make rows dear.
    pub tokens: f64,
}

impl Schedule {
    /// Sets the next check, for estimates that stand for so many `rows`. Checks fall on multiples
    /// of a power of two, so two streams that come to hold the same rows fall into step.
    pub(super) fn plan(&mut self, seen: u64, rows: u64, problems: &Problems) {
        let checks = if is_crowd(problems) {
            CROWDED_CHECKS_A_TURNOVER
        } else {
            CHECKS_A_TURNOVER
        };
        // Among many rows a check is cheap, and a small share of new ones can be told from chance.
        let checks = if rows < MANY_ROWS { checks } else { 2 * checks };
        let step = (rows / checks).max(LEAST_CHECK_ROWS).next_power_of_two();
        self.last_check = seen;
        self.next_check = (seen / step + 1) * step;
    }

    /// Brings the next check forward to so many rows after the last.
    pub(super) fn check_within(&mut self, rows: u64) {
        let soonest = self.last_check.saturating_add(rows.max(LEAST_CHECK_ROWS));
        self.next_check = self.next_check.min(soonest);
    }

    /// Earns the tokens for the rows since the last check, given what a refresh costs.
    pub(super) fn earn(&mut self, seen: u64, rows: u64, nanos: f64) {
        let turnover = (seen - self.last_check) as f64 / rows.max(1) as f64;
        let most = most_tokens(nanos);
        self.tokens = (self.tokens + turnover * most).min(most);
    }

    /// A new period owes nothing to the last.
    pub(super) fn renew(&mut self, nanos: f64) {
        self.tokens = most_tokens(nanos) / 2.0;
    }
}

fn most_tokens(nanos: f64) -> f64 {
    (DRIFT_NANOS / nanos).clamp(LEAST_TOKENS, CHECKS_A_TURNOVER as f64)
}

fn is_crowd(problems: &Problems) -> bool {
    problems.len() > CROWD
}

/// What the schedule takes a refresh of so many estimates and `held` rows to cost.
pub(super) fn refresh_nanos(problems: &Problems, estimates: usize, held: usize) -> f64 {
    problems.typical.nanos(held) * estimates.div_ceil(CROWD) as f64
}

/// The rows from the start of a refresh until it takes effect.
pub(super) fn lag(need: Need, nanos: f64, rows: u64) -> u64 {
    let is_prompt = match need {
        Need::Routine => nanos <= PROMPT_NANOS,
        Need::Drift => nanos <= URGENT_NANOS,
        Need::Start => true,
    };
    if is_prompt {
        0
    } else {
        (rows as f64 * LAG_SHARE) as u64
    }
}

/// The rows at which an estimate that was refreshed at `rows` is due again, if nothing drifts.
pub(super) fn next_refresh(rows: u64, problems: &Problems, is_tracked: bool) -> u64 {
    let problem = &problems.typical;
    let half_again = rows + rows / 2;
    if !is_tracked {
        return half_again;
    }
    if is_crowd(problems) {
        // The next power of four, or of eight, so that a refresh for drift does not shift the rest.
        let factor: u64 = if half_again <= FEW_ROWS { 4 } else { 8 };
        return factor.pow((half_again - 1).ilog(factor) + 1);
    }

    if rows < FEW_ROWS {
        half_again
    } else if problem.tracked_statistic().is_some() {
        2 * rows
    } else if rows < MANY_ROWS {
        half_again.next_power_of_two()
    } else if problem.width() > NARROW_WIDTH {
        4 * rows
    } else {
        let paid = problem.nanos(4 * rows as usize) / NANOS_A_ROW;
        (paid as u64).clamp(4 * rows, MOST_GROWTH * rows)
    }
}
