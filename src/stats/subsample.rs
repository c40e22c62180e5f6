//! A few rows that stand for all of them.

use crate::numeric::random::mix;

/// Up to `count` of the `rows`, ascending: one at random from each of `count` equal stretches.
/// Even steps would see only one phase of a cycle.
pub(crate) fn rows(rows: usize, count: usize) -> Vec<usize> {
    if rows <= count {
        return (0..rows).collect();
    }

    // In units of 2^-24 rows, which spares a division for each probe.
    let step = ((rows as u64) << 24).div_ceil(count as u64);
    let start = |probe: u64| (((probe * step) >> 24) as usize).min(rows);
    let pick = |probe: u64| start(probe) + below(mix(probe), start(probe + 1) - start(probe));
    (0..count as u64).map(pick).collect()
}

/// The values of those rows.
pub(crate) fn values(values: &[f64], count: usize) -> Vec<f64> {
    let picked = rows(values.len(), count);
    picked.into_iter().map(|row| values[row]).collect()
}

/// Random bits as a number below `limit`, with no division.
pub(crate) fn below(bits: u64, limit: usize) -> usize {
    (((bits >> 32) * limit as u64) >> 32) as usize
}

#[cfg(test)]
mod tests {
    #[test]
    fn rows_are_distinct_and_see_every_phase() {
        for total in [513, 4096, 100_001] {
            let rows = super::rows(total, 512);
            assert!(rows.is_sorted_by(|a, b| a < b) && rows[511] < total);
            assert!((0..8).all(|phase| rows.iter().any(|row| row % 8 == phase)));
        }
    }
}
