//! The healthy rows as levels.

use std::ops::Range;

use crate::linalg::Matrix;
use crate::monitor::model::{Examination, LAGS, Model, Past};
use crate::monitor::series::parts;
use crate::monitor::tuning::{FOLDS, LONGEST_DELAY};
use crate::numeric::lanes::vectorized;
use crate::runtime::checkpoint;

pub(super) struct Reference {
    /// Channels by rows, so that a row is contiguous.
    pub levels: Matrix,
    /// Whether each row follows a gap in time.
    pub gaps: Vec<bool>,
}

impl Reference {
    pub fn new(series: Vec<Vec<f64>>, gaps: Vec<bool>) -> Self {
        let levels = Matrix::from_fn(series.len(), gaps.len(), |j, row| series[j][row]);
        Self { levels, gaps }
    }

    pub fn width(&self) -> usize {
        self.levels.nrows()
    }

    pub fn rows(&self) -> usize {
        self.gaps.len()
    }

    pub fn folds(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        parts(self.rows(), FOLDS)
    }

    pub fn outside(&self, held_out: &Range<usize>) -> Vec<usize> {
        (0..held_out.start)
            .chain(held_out.end..self.rows())
            .collect()
    }

    pub fn row(&self, row: usize) -> &[f64] {
        self.levels.col_as_slice(row)
    }

    pub fn series(&self, channel: usize) -> impl Iterator<Item = f64> {
        self.levels.row(channel).iter().copied()
    }

    /// Whether a channel has a level in at least half of the rows.
    pub fn is_mostly_present(&self, channel: usize) -> bool {
        2 * self.series(channel).filter(|level| !level.is_nan()).count() >= self.rows()
    }

    /// A level and those before it, newest first, if none is missing and no gap parts them.
    pub fn lagged(&self, channel: usize, row: usize) -> Option<(f64, [f64; LAGS])> {
        if row < LAGS || self.gaps[row + 1 - LAGS..=row].contains(&true) {
            return None;
        }
        let now = self.levels[(channel, row)];
        let past: [f64; LAGS] = std::array::from_fn(|lag| self.levels[(channel, row - 1 - lag)]);
        (!(now + past.iter().sum::<f64>()).is_nan()).then_some((now, past))
    }

    /// For each gauge, the evidence that is present in some rows.
    pub fn evidence(&self, model: &Model, rows: Range<usize>) -> Vec<Vec<f32>> {
        let layout = model.layout();
        let mut past = Past::new(layout.width, &model.links);
        let mut found = Examination::new(layout.width);
        let mut evidence = vec![f64::NAN; layout.len()];
        let mut series: Vec<_> = evidence
            .iter()
            .map(|_| Vec::with_capacity(rows.len()))
            .collect();

        for row in rows.start.saturating_sub(LONGEST_DELAY)..rows.end {
            checkpoint();
            if self.gaps[row] {
                past.forget_levels();
            }
            // The gauges that take readings have limits that rest on no evidence.
            let levels = self.row(row);
            let named = layout.split(&mut evidence);
            vectorized!(simd => model.examine(simd, levels, levels, &mut past, &mut found, named));

            for (series, &value) in series.iter_mut().zip(&evidence) {
                if row >= rows.start && !value.is_nan() {
                    series.push(value as f32);
                }
            }
        }
        series
    }
}
