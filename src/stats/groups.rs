//! Means within groups of rows.

use super::DistinctRows;

/// The rows of one group, and their mean.
#[derive(Clone, Default)]
pub(crate) struct GroupMean {
    pub rows: f64,
    pub mean: f64,
}

/// For each group up to the last that any row is in.
pub(crate) fn group_means(values: &[f64], groups: &[u32]) -> Vec<GroupMean> {
    let count = groups.iter().max().map_or(0, |&last| last as usize + 1);
    let mut means = vec![GroupMean::default(); count];
    for (value, &group) in values.iter().zip(groups) {
        means[group as usize].rows += 1.0;
        means[group as usize].mean += value;
    }

    for group in &mut means {
        group.mean /= group.rows.max(1.0);
    }
    means
}

/// Subtracts from each value the mean of its group.
pub(crate) fn center_within(values: &mut [f64], groups: &[u32]) {
    let means = group_means(values, groups);
    for (value, &group) in values.iter_mut().zip(groups) {
        *value -= means[group as usize].mean;
    }
}

/// Subtracts the sum of a mean for each grouping, by backfitting. The rows end up exactly centered
/// in the last.
pub(crate) fn center_within_all(values: &mut [f64], groupings: &[DistinctRows]) {
    let passes = if groupings.len() > 1 { 8 } else { 1 };
    for groups in std::iter::repeat_n(groupings, passes).flatten() {
        center_within(values, &groups.sets);
    }
}
