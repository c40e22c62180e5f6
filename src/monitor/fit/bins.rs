//! Fitting curves through the medians of rows that have about the same driver.

use std::ops::Range;

use crate::monitor::model::{Curve, CurvePosition};
use crate::monitor::series::{present, quantile};
use crate::monitor::tuning::MIN_READINGS;

/// Rows grouped by a driver, with a knot at the median driver of each group.
pub(super) struct Bins {
    pub knots: Vec<f64>,
    rows: Vec<Vec<usize>>,
    /// For each row.
    positions: Vec<CurvePosition>,
}

impl Bins {
    /// About `count` bins, none of them much wider or much fuller than its share.
    pub fn new(drivers: &[f64], count: usize) -> Self {
        let mut order: Vec<usize> = (0..drivers.len())
            .filter(|&r| !drivers[r].is_nan())
            .collect();
        order.sort_by(|&a, &b| drivers[a].total_cmp(&drivers[b]));
        let width = |rows: &[usize]| match rows {
            [first, .., last] => drivers[*last] - drivers[*first],
            _ => 0.0,
        };
        let is_full = |bin: &[usize]| {
            let has_share =
                bin.len() * count >= order.len() || width(bin) * count as f64 >= width(&order);
            has_share && 2 * bin.len() >= MIN_READINGS
        };

        let mut rows: Vec<Vec<usize>> = Vec::new();
        let mut left = order.len();
        for tied in order.chunk_by(|&a, &b| drivers[a] == drivers[b]) {
            match rows.last_mut() {
                Some(bin) if !is_full(bin) || 2 * left < MIN_READINGS => bin.extend(tied),
                _ => rows.push(tied.to_vec()),
            }
            left -= tied.len();
        }

        let mut knots: Vec<f64> = rows.iter().map(|bin| drivers[bin[bin.len() / 2]]).collect();
        if knots.is_empty() {
            knots.push(0.0);
            rows.push(Vec::new());
        }
        let positions = drivers
            .iter()
            .map(|&driver| CurvePosition::among(&knots, driver))
            .collect();
        Self {
            knots,
            rows,
            positions,
        }
    }

    /// The median of a series in each bin, leaving some rows out.
    pub fn medians(&self, series: &[f64], held_out: &Range<usize>) -> Vec<f64> {
        let median = |bin: &Vec<usize>| {
            let kept = bin.iter().filter(|row| !held_out.contains(row));
            quantile(&present(kept.map(|&row| series[row])), 0.5)
        };
        self.rows.iter().map(median).collect()
    }

    /// Subtracts from some rows the function that has these values at the knots.
    pub fn subtract(&self, values: &[f64], series: &mut [f64], rows: Range<usize>) {
        for row in rows {
            series[row] -= self.positions[row].interpolate(values);
        }
    }

    /// From each channel's values at the knots, or `None` for a channel that it leaves alone.
    pub fn curve<'a>(&self, channels: impl Iterator<Item = Option<&'a Vec<f64>>> + Clone) -> Curve {
        let at = |knot: usize| {
            channels
                .clone()
                .map(|own| own.map_or(0.0, |own| own[knot]))
                .collect()
        };
        Curve {
            knots: self.knots.clone(),
            values: (0..self.knots.len()).map(at).collect(),
        }
    }
}
