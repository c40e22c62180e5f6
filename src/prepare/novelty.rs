//! Whether a column is a function of earlier ones, to judge by each row's nearest neighbor in them.

use super::probes;
use crate::numeric::lanes::{extent, vectorized};
use crate::plan::tuning::{PREDICTED_SHARE, SIGNIFICANT};

/// The rows whose neighbors are found, and the rows among which.
const PROBES: usize = 384;
const BACKGROUND: usize = 1 << 11;

pub(super) struct Novelty {
    background: Vec<usize>,
    /// Places in the background.
    probes: Vec<usize>,
    /// From each probe to each row of the background, squared, in the columns that were admitted.
    distances: Vec<f64>,
    /// Each probe's nearest place in the background.
    nearest: Vec<usize>,
    admitted: usize,
}

impl Novelty {
    pub fn new(rows: usize) -> Self {
        let background = probes::rows(rows, BACKGROUND);
        let probes = probes::rows(background.len(), PROBES);
        Self {
            distances: vec![0.0; probes.len() * background.len()],
            nearest: vec![0; probes.len()],
            admitted: 0,
            background,
            probes,
        }
    }

    /// Admits a column of normal scores, unless the earlier ones predict it.
    pub fn admit(&mut self, column: &[f64]) -> bool {
        let values: Vec<f64> = self.background.iter().map(|&row| column[row]).collect();
        if self.admitted > 0 && self.is_predicted(&values) {
            return false;
        }

        let rows = self.distances.chunks_exact_mut(values.len());
        for ((distances, &probe), nearest) in rows.zip(&self.probes).zip(&mut self.nearest) {
            let center = values[probe];
            vectorized!(_ => for (distance, value) in distances.iter_mut().zip(&values) {
                *distance += (value - center) * (value - center);
            });
            distances[probe] = f64::MAX;
            let least = extent(distances).0;
            *nearest = distances
                .iter()
                .position(|&distance| distance == least)
                .unwrap_or(0);
        }
        self.admitted += 1;
        true
    }

    fn is_predicted(&self, values: &[f64]) -> bool {
        let mut products = 0.0;
        let mut squares = 0.0;
        let mut distances = 0.0;
        for (place, (&probe, &nearest)) in self.probes.iter().zip(&self.nearest).enumerate() {
            products += values[probe] * values[nearest];
            squares += 0.5 * (values[probe].powi(2) + values[nearest].powi(2));
            distances += self.distances[place * values.len() + nearest];
        }

        // In many columns a neighbor is not near. If each of them has a correlation c with it, a
        // cubic in them has c³.
        let probes = self.probes.len() as f64;
        let likeness = 1.0 - 0.5 * distances / (probes * self.admitted as f64);
        let limit = (PREDICTED_SHARE * likeness.powi(3)).max(SIGNIFICANT / probes.sqrt());
        products > limit * squares
    }
}
