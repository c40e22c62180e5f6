//! Series and their lags, as the candidates and the targets of a stepwise search.

use super::stepwise::{CandidatePool, ColumnFunctions, StepwiseSearch, Target};
use super::tuning::{EXCHANGE_ROUNDS, MOST_COLUMNS, MOST_TERMS};
use crate::runtime::parallel;
use crate::sample::{Sample, Segments};

/// Every series of a table at each lag from 1 to the longest. A series' lags are consecutive.
///
/// The time since the group began is one more candidate, or a trend would link all that share it.
pub(super) struct Lagged<'a> {
    table: &'a Sample<'a>,
    labels: &'a [bool],
    longest: usize,
    expansions: Vec<ColumnFunctions>,
    time: ColumnFunctions,
    /// The group of each row of the table.
    groups: Vec<u32>,
}

/// The group of each of some rows, which are known by their numbers.
pub(super) fn groups_of(numbers: &[u64], segments: &Segments) -> Vec<u32> {
    numbers
        .iter()
        .map(|&number| segments.of(number) as u32)
        .collect()
}

/// How many rows have `longest` rows before them in their group.
pub(super) fn rows_with_past(groups: &[u32], longest: usize) -> usize {
    let runs = groups.chunk_by(|a, b| a == b);
    runs.map(|run| run.len().saturating_sub(longest)).sum()
}

impl<'a> Lagged<'a> {
    /// The table must have more rows than the longest lag.
    pub fn new(
        table: &'a Sample<'a>,
        labels: &'a [bool],
        groups: Vec<u32>,
        longest: usize,
    ) -> Self {
        let expand = |series: usize| ColumnFunctions::new(&table.columns[series], labels[series]);
        let ages = groups.chunk_by(|a, b| a == b).flat_map(|run| 0..run.len());
        let ages: Vec<f64> = ages.skip(longest).map(|age| age as f64).collect();
        Self {
            time: ColumnFunctions::new(&ages, false),
            expansions: parallel::map(0..table.width(), expand),
            table,
            labels,
            longest,
            groups,
        }
    }

    pub fn pool(&self) -> CandidatePool<'_> {
        let rows = self.table.len() - self.longest;
        let mut candidates = Vec::new();
        for expansion in &self.expansions {
            let starts = (0..self.longest).rev();
            candidates.extend(starts.map(|start| expansion.candidate(start..start + rows)));
        }
        candidates.push(self.time.candidate(0..rows));
        CandidatePool::new(candidates, rows, false)
    }

    /// The lagged series that a search chose.
    pub fn parents(&self, search: &StepwiseSearch) -> Vec<usize> {
        let mut members = search.members();
        members.retain(|&member| !self.is_time(member));
        members
    }

    fn is_time(&self, candidate: usize) -> bool {
        candidate == self.expansions.len() * self.longest
    }

    pub fn series_of(&self, candidate: usize) -> usize {
        candidate / self.longest
    }

    pub fn lag_of(&self, candidate: usize) -> usize {
        candidate % self.longest + 1
    }

    /// Finds the parents of one series, each at a chance of `pvalue`, and reads the finished
    /// search. `None` if the series is constant or nearly empty.
    pub fn search<T>(
        &self,
        pool: &CandidatePool,
        series: usize,
        pvalue: f64,
        read: impl FnOnce(&StepwiseSearch) -> T,
    ) -> Option<T> {
        let value = |row: usize| match self.groups[row] == self.groups[row - self.longest] {
            true => self.table.columns[series][row],
            false => f64::NAN,
        };
        let present: Vec<f64> = (self.longest..self.table.len()).map(value).collect();
        let target = Target::new(&present, self.labels[series], 2)?;

        let scores;
        let mut search = self.forward(pool, &target, series, pvalue);
        if search.wants_scores() {
            scores = target.scores();
            search = self.forward(pool, &scores, series, pvalue);
        }
        self.settle(&mut search);
        Some(read(&search))
    }

    fn forward<'s>(
        &'s self,
        pool: &'s CandidatePool,
        target: &'s Target,
        series: usize,
        pvalue: f64,
    ) -> StepwiseSearch<'s> {
        let groups = &self.groups[self.longest..];
        let groups = (groups.first() != groups.last()).then_some(groups);
        let own_lags = series * self.longest..(series + 1) * self.longest;
        let mut search = StepwiseSearch::new(pool, target, pvalue).in_time(own_lags, groups);
        let most_terms = search.terms() + MOST_TERMS;
        let most_columns = search.columns() + MOST_COLUMNS;
        let has_room = |search: &StepwiseSearch| {
            search.terms() < most_terms && search.columns() < most_columns
        };
        while has_room(&search) && search.step(usize::MAX) {}
        search
    }

    /// Removes needless terms, and corrects lags.
    fn settle(&self, search: &mut StepwiseSearch) {
        // A slow series is much the same at the next lag, so the first choice may be one off.
        let next_lags = |candidate: usize| {
            let next = [candidate.wrapping_sub(1), candidate + 1].into_iter();
            next.filter(|&next| {
                self.series_of(next) == self.series_of(candidate) && !self.is_time(candidate)
            })
            .collect()
        };
        search.prune();
        for _ in 0..EXCHANGE_ROUNDS {
            if !search.exchange(next_lags) {
                break;
            }
            search.prune();
        }
    }
}
