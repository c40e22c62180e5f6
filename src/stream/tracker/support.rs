//! The values that a column had at a refresh. Cells cannot tell any others apart.

use crate::numeric::lanes::{count_below, extent};
use crate::numeric::sort::sorted;

const MOST_LEVELS: usize = 256;
/// With fewer rows for each level, more levels are still to be expected.
const ROWS_A_LEVEL: usize = 16;

#[derive(Clone)]
pub(crate) enum Support {
    /// A few distinct values, ascending.
    Levels(Vec<f64>),
    Range {
        low: f64,
        high: f64,
    },
}

impl Support {
    /// `probes` holds some of the `values`.
    pub fn new(values: &[f64], probes: &[f64], max_levels: usize) -> Self {
        let most = MOST_LEVELS.min(max_levels).min(probes.len() / ROWS_A_LEVEL);
        // The first values rule out most columns with no need to sort them all.
        let levels = distinct(&probes[..probes.len().min(2 * most)], most)
            .and_then(|_| distinct(probes, most));

        levels.map_or_else(
            || {
                let (low, high) = extent(values);
                Self::Range { low, high }
            },
            Self::Levels,
        )
    }

    pub fn levels(&self) -> Option<&[f64]> {
        match self {
            Self::Levels(levels) => Some(levels),
            Self::Range { .. } => None,
        }
    }

    pub fn count_outside(&self, values: &[f64]) -> usize {
        match self {
            Self::Levels(levels) => {
                let place = |value: f64| levels.partition_point(|&level| level < value);
                values
                    .iter()
                    .filter(|&value| levels.get(place(*value)) != Some(value))
                    .count()
            }
            &Self::Range { low, high } => {
                let (below, through) = count_below(values, low, high);
                below + values.len() - through
            }
        }
    }

    /// The log of how much of it lies in a closed interval: its levels, or its length.
    pub fn log_size_within(&self, [from, to]: [f64; 2]) -> f64 {
        let size = match self {
            Self::Levels(levels) => {
                let through = levels.partition_point(|&level| level <= to);
                through.saturating_sub(levels.partition_point(|&level| level < from)) as f64
            }
            // Halves cannot overflow when subtracted. A cell of equal values gets a thin slice.
            &Self::Range { low, high } => {
                let length = to.min(high) / 2.0 - from.max(low) / 2.0;
                if length > 0.0 {
                    length
                } else {
                    1e-3 * (high / 2.0 - low / 2.0)
                }
            }
        };
        size.max(f64::MIN_POSITIVE).ln()
    }
}

/// The distinct values in ascending order, if there are at `most` so many.
fn distinct(values: &[f64], most: usize) -> Option<Vec<f64>> {
    let mut levels = sorted(values);
    levels.dedup();
    (1..=most).contains(&levels.len()).then(|| levels.to_vec())
}
