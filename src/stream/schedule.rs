//! When the estimates are checked and refreshed, and when a refresh takes effect.

use super::problems::Problems;
use crate::plan::Problem;

/// Fewer rows are estimated afresh at each read.
pub(super) const FOLLOWED_ROWS: u64 = 64;
/// The rows between two checks: the least, and otherwise this share of those that are held.
const LEAST_CHECK_ROWS: u64 = 16;
const CHECKS_A_TURNOVER: u64 = 64;
const CROWDED_CHECKS_A_TURNOVER: u64 = 8;
/// More estimates than this are a crowd. Fewer keep the schedule of a single one.
const CROWD: usize = 16;

/// A cheaper refresh takes effect at once. A change in the data is worth a longer wait.
const PROMPT_EFFORT: f64 = 5e6;
pub(super) const URGENT_EFFORT: f64 = 3e7;
/// A more expensive one takes effect when this share of the rows has come again.
pub(super) const LAG_SHARE: f64 = 0.25;

/// What refreshes for drift may cost each time the rows turn over, between a least and a most.
const DRIFT_EFFORT: f64 = 2.5e8;
const LEAST_TOKENS: f64 = 3.0;

/// Below this many rows, refreshes are cheap, and the bias of an estimate still changes quickly.
const FEW_ROWS: u64 = 1 << 12;
/// From this many, the sampling error is a few thousandths of a nat.
const MANY_ROWS: u64 = 1 << 15;
/// So is the bias, in up to this many columns. Steady rows then need a refresh only when they have
/// paid for it, at this effort each.
const NARROW_WIDTH: usize = 3;
const EFFORT_A_ROW: f64 = 20.0;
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
    /// change is followed closely, while a signal that never stops drifting cannot make rows expensive.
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
    pub(super) fn earn(&mut self, seen: u64, rows: u64, effort: f64) {
        let turnover = (seen - self.last_check) as f64 / rows.max(1) as f64;
        let most = most_tokens(effort);
        self.tokens = (self.tokens + turnover * most).min(most);
    }

    /// A new period owes nothing to the last.
    pub(super) fn renew(&mut self, effort: f64) {
        self.tokens = most_tokens(effort) / 2.0;
    }
}

fn most_tokens(effort: f64) -> f64 {
    (DRIFT_EFFORT / effort).clamp(LEAST_TOKENS, CHECKS_A_TURNOVER as f64)
}

fn is_crowd(problems: &Problems) -> bool {
    problems.len() > CROWD
}

/// The effort of refreshing some `estimates` from `held` rows.
pub(super) fn refresh_effort(problems: &Problems, estimates: usize, held: usize) -> f64 {
    effort(&problems.typical, held) * estimates.div_ceil(CROWD) as f64
}

/// What the schedule counts one estimate as. It decides a stream's values, so it depends only on
/// the shape of the rows, and not on how quick any method is.
fn effort(problem: &Problem, rows: usize) -> f64 {
    let reference = problem
        .query
        .reference
        .as_ref()
        .map_or(0, |reference| reference.table.len());
    let per_row = match problem.width() {
        1 => 12,
        _ if !problem.sorts_columns(rows) => 40,
        width @ 2..=4 => 135 << width,
        _ if reference > 0 => 2_000,
        _ => 20_000,
    };
    (rows + reference) as f64 * f64::from(per_row)
}

/// The rows from the start of a refresh until it takes effect.
pub(super) fn lag(need: Need, effort: f64, rows: u64) -> u64 {
    let is_prompt = match need {
        Need::Routine => effort <= PROMPT_EFFORT,
        Need::Drift => effort <= URGENT_EFFORT,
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
        let paid = effort(problem, 4 * rows as usize) / EFFORT_A_ROW;
        (paid as u64).clamp(4 * rows, MOST_GROWTH * rows)
    }
}
