//! Isotonic regression, by pooling adjacent violators.

use super::groups::{GroupMean, group_means};
use super::ranks::places;

/// The rising step function of the scores that is closest to the outcomes: each row's step, and the
/// rows and the mean outcome of each step.
pub(crate) fn isotonic(scores: &[f64], outcomes: &[f64]) -> (Vec<u32>, Vec<GroupMean>) {
    let (mut places, _) = places(scores);

    // Each pool of adjacent levels, with the first of them.
    let mut pools: Vec<(GroupMean, usize)> = Vec::new();
    let levels = group_means(outcomes, &places);
    let mut steps = vec![0; levels.len()];
    for (mut first, mut pool) in levels.into_iter().enumerate() {
        while let Some((lower, start)) = pools.pop_if(|(lower, _)| lower.mean >= pool.mean) {
            let rows = lower.rows + pool.rows;
            pool.mean = (lower.rows * lower.mean + pool.rows * pool.mean) / rows;
            pool.rows = rows;
            first = start;
        }
        pools.push((pool, first));
    }

    let mut end = steps.len();
    for (step, &(_, first)) in pools.iter().enumerate().rev() {
        steps[first..end].fill(step as u32);
        end = first;
    }
    for place in &mut places {
        *place = steps[*place as usize];
    }
    (places, pools.into_iter().map(|(pool, _)| pool).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_falls_is_pooled() {
        let (steps, pools) = super::isotonic(&[4.0, 2.0, 3.0, 1.0], &[1.0, 1.0, 0.0, 0.0]);
        assert_eq!(steps, [2, 1, 1, 0]);
        assert!(pools.iter().map(|pool| pool.mean).eq([0.0, 0.5, 1.0]));
    }
}
