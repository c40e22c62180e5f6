//! What a column adds to earlier ones, to judge by each row's nearest neighbor in them.

use super::tuning::{PREDICTED_SHARE, TANGLED_INFORMATION};
use crate::numeric::lanes::{extent, vectorized};
use crate::numeric::random::mix;
use crate::stats::{SIGNIFICANT, subsample};

/// The rows whose neighbors are found, and the rows among which.
const PROBES: usize = 256;
const BACKGROUND: usize = 1 << 11;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Verdict {
    /// It is a function of them.
    Predicted,
    /// It only picks one of a few branches, as a sine does after a cosine.
    Tangled,
    /// It adds a dimension.
    Free,
}

pub(super) struct Redundancy {
    background: Vec<usize>,
    /// Places in the background.
    probes: Vec<usize>,
    /// From each probe to each row of the background, squared, in the columns that were admitted.
    distances: Vec<f64>,
    /// Each probe's nearest place in the background.
    nearest: Vec<usize>,
    admitted: usize,
}

impl Redundancy {
    pub fn new(rows: usize) -> Self {
        let background = subsample::rows(rows, BACKGROUND);
        let probes = subsample::rows(background.len(), PROBES);
        let mut distances = vec![0.0; probes.len() * background.len()];
        for (place, &probe) in probes.iter().enumerate() {
            distances[place * background.len() + probe] = f64::MAX;
        }
        Self {
            nearest: vec![0; probes.len()],
            admitted: 0,
            background,
            probes,
            distances,
        }
    }

    /// Judges a column of normal scores, and admits it unless it is predicted.
    pub fn admit(&mut self, column: &[f64]) -> Verdict {
        let values: Vec<f64> = self.background.iter().map(|&row| column[row]).collect();
        if self.admitted > 0 && self.is_predicted(&values) {
            return Verdict::Predicted;
        }
        let mut order = Vec::from_iter(0..values.len());
        order.sort_by_cached_key(|&place| mix((place + self.admitted * BACKGROUND) as u64));
        let shuffled = Vec::from_iter(order.into_iter().map(|place| values[place]));

        // Neighbors are nearer than with the column shuffled, by the information that it shares
        // with the earlier ones over the number of columns.
        let mut log_ratios = 0.0;
        let mut scratch = vec![0.0; values.len()];
        let rows = self.distances.chunks_exact_mut(values.len());
        for ((distances, &probe), nearest) in rows.zip(&self.probes).zip(&mut self.nearest) {
            scratch.copy_from_slice(distances);
            let by_chance = add_squares(&mut scratch, &shuffled, probe);
            let least = add_squares(distances, &values, probe);
            *nearest = distances
                .iter()
                .position(|&distance| distance == least)
                .unwrap_or(0);
            log_ratios += 0.5 * ((by_chance + f64::EPSILON) / (least + f64::EPSILON)).ln();
        }

        self.admitted += 1;
        let information = self.admitted as f64 * log_ratios / self.probes.len() as f64;
        match self.admitted > 1 && information > TANGLED_INFORMATION {
            true => Verdict::Tangled,
            false => Verdict::Free,
        }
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

/// Adds each value's squared distance from one of them, and returns the least sum.
fn add_squares(sums: &mut [f64], values: &[f64], place: usize) -> f64 {
    let center = values[place];
    vectorized!(_ => for (sum, value) in sums.iter_mut().zip(values) {
        *sum += (value - center) * (value - center);
    });
    extent(sums).0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;
    use crate::stats::ranks::normal_scores;

    #[test]
    fn tells_functions_and_branches_from_new_dimensions() {
        let mut redundancy = Redundancy::new(3000);
        let mut admit = |seed: u64, function: fn(f64) -> f64| {
            let draw = |row| function(std::f64::consts::TAU * Random::new(seed).uniform(row));
            redundancy.admit(&normal_scores(&Vec::from_iter((0..3000).map(draw))))
        };

        assert_eq!(admit(0, f64::cos), Verdict::Free);
        assert_eq!(admit(0, |angle| (2.0 * angle).cos()), Verdict::Predicted);
        assert_eq!(admit(0, f64::sin), Verdict::Tangled);
        assert_eq!(admit(1, f64::sin), Verdict::Free);
    }
}
