//! Series and their lags, as the predictors and the targets of a stepwise search.

use super::stepwise::{Search, Target};
use super::tuning::{MOST_COLUMNS, MOST_TERMS};
use crate::regression::Predictor;
use crate::runtime::parallel;
use crate::sample::{Sample, Segments};

/// Every series of a table at each lag from 1 to the longest. A series' lags are consecutive.
///
/// The time since the group began is one more predictor, or a trend would link all that share it.
pub(super) struct Lagged<'a> {
    table: &'a Sample<'a>,
    labels: &'a [bool],
    longest: usize,
    series: Vec<Predictor<'static>>,
    time: Predictor<'static>,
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
        let expand = |series: usize| Predictor::new(&table.columns[series], labels[series]);
        let ages = groups.chunk_by(|a, b| a == b).flat_map(|run| 0..run.len());
        let ages: Vec<f64> = ages.skip(longest).map(|age| age as f64).collect();
        Self {
            time: Predictor::new(&ages, false),
            series: parallel::map(0..table.width(), expand),
            table,
            labels,
            longest,
            groups,
        }
    }

    pub fn predictors(&self) -> Vec<Predictor<'_>> {
        let rows = self.table.len() - self.longest;
        let mut predictors = Vec::new();
        for series in &self.series {
            let starts = (0..self.longest).rev();
            predictors.extend(starts.map(|start| series.slice(start..start + rows)));
        }
        predictors.push(self.time.slice(0..rows));
        predictors
    }

    /// The lagged series that a search chose.
    pub fn parents(&self, search: &Search) -> Vec<usize> {
        let mut members = search.members();
        members.retain(|&member| !self.is_time(member));
        members
    }

    fn is_time(&self, predictor: usize) -> bool {
        predictor == self.series.len() * self.longest
    }

    pub fn series_of(&self, predictor: usize) -> usize {
        predictor / self.longest
    }

    pub fn lag_of(&self, predictor: usize) -> usize {
        predictor % self.longest + 1
    }

    /// Finds the parents of one series, each at a chance of `pvalue`, and reads the finished
    /// search. `None` if the series is constant or nearly empty.
    pub fn search<T>(
        &self,
        predictors: &[Predictor],
        series: usize,
        pvalue: f64,
        read: impl FnOnce(&Search) -> T,
    ) -> Option<T> {
        let value = |row: usize| match self.groups[row] == self.groups[row - self.longest] {
            true => self.table.columns[series][row],
            false => f64::NAN,
        };
        let present: Vec<f64> = (self.longest..self.table.len()).map(value).collect();
        let target = Target::new(&present, self.labels[series], 2)?;

        let scores;
        let mut search = self.forward(predictors, &target, series, pvalue);
        if search.wants_scores() {
            scores = target.scores();
            search = self.forward(predictors, &scores, series, pvalue);
        }
        self.settle(&mut search);
        Some(read(&search))
    }

    fn forward<'s>(
        &'s self,
        predictors: &'s [Predictor],
        target: &'s Target,
        series: usize,
        pvalue: f64,
    ) -> Search<'s> {
        let groups = &self.groups[self.longest..];
        let groups = (groups.first() != groups.last()).then_some(groups);
        let own_lags = series * self.longest..(series + 1) * self.longest;
        let mut search = Search::new(predictors, target, pvalue).in_time(own_lags, groups);
        let most_terms = search.entries().count() + MOST_TERMS;
        let most_columns = search.columns() + MOST_COLUMNS;
        let has_room = |search: &Search| {
            search.entries().count() < most_terms && search.columns() < most_columns
        };
        while has_room(&search) && search.step(usize::MAX) {}
        search
    }

    /// Removes needless terms, and corrects lags.
    fn settle(&self, search: &mut Search) {
        // A slow series is much the same at the next lag, so the first choice may be one off.
        let next_lags = |predictor: usize| {
            let next = [predictor.wrapping_sub(1), predictor + 1].into_iter();
            next.filter(|&next| {
                self.series_of(next) == self.series_of(predictor) && !self.is_time(predictor)
            })
            .collect()
        };
        search.prune();
        // A third round seldom changes any.
        for _ in 0..2 {
            if !search.exchange(next_lags) {
                break;
            }
            search.prune();
        }
    }
}
