//! What a search explains.

use super::candidates::ranked_present;
use crate::inference::tuning::{LEAST_ROWS, MOST_INDICATORS};
use crate::numeric::random::Random;
use crate::numeric::sort::sorted;
use crate::prepare::Levels;
use crate::prepare::basis::Ranked;
use crate::prepare::least_squares::{ColumnList, scatter, select};

/// One column, with as many rows as the candidates.
pub(in crate::inference) struct Target {
    /// The rows that may be used, ascending.
    pub(super) rows: Vec<usize>,
    /// Its standardized values, or the indicators of its classes.
    pub(super) response: ColumnList,
    pub(super) kind: TargetKind,
}

pub(super) enum TargetKind {
    Classes,
    /// With what each value needs added to spread its ties over their step.
    Numbers {
        jitter: Vec<f64>,
    },
}

impl Target {
    /// `None` if it is constant, or has too few values. Numbers of at most `class_levels` levels
    /// are taken for classes.
    pub fn new(values: &[f64], is_label: bool, class_levels: usize) -> Option<Self> {
        let (rows, ranked) = ranked_present(values, is_label);
        let ranked = ranked.filter(|ranked| ranked.levels() > 1 && rows.len() >= LEAST_ROWS)?;

        if is_label || ranked.levels() <= class_levels {
            return Some(Self {
                response: scatter(&ranked.indicators(MOST_INDICATORS), &rows, values.len()),
                kind: TargetKind::Classes,
                rows,
            });
        }
        Some(Self::of_numbers(ranked.line(), rows, values.len()))
    }

    fn of_numbers(line: Vec<f64>, rows: Vec<usize>, len: usize) -> Self {
        Self {
            kind: TargetKind::Numbers {
                jitter: scatter(&[jitter(&line)], &rows, len).swap_remove(0),
            },
            response: scatter(&[line], &rows, len),
            rows,
        }
    }

    /// The normal scores of a target of numbers, which hold the same information.
    pub fn scores(&self) -> Self {
        let ranked = Ranked::new(&select(&self.response, &self.rows)[0], false);
        Self::of_numbers(ranked.scores(), self.rows.clone(), self.response[0].len())
    }

    /// The number of rows that have a value.
    pub fn len(&self) -> usize {
        self.rows.len()
    }
}

fn jitter(values: &[f64]) -> Vec<f64> {
    let Some(levels) = Levels::if_tied(&sorted(values)) else {
        return vec![0.0; values.len()];
    };
    let keys: Vec<u64> = (0..values.len() as u64).collect();
    let spread = levels.spread(values, None, &keys, Random::new(0));
    let noise = |(spread, value): (&f64, &f64)| spread + levels.origin() - value;
    spread.iter().zip(values).map(noise).collect()
}
