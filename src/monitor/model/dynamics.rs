//! The linear model: each channel from its own past, and from the other channels.

use super::precision::Precision;

/// The earlier rows that predict a level.
pub(crate) const LAGS: usize = 3;

/// An *innovation* is the part of a level that the channel's own past does not predict.
#[derive(Clone)]
pub(crate) struct Dynamics {
    pub means: Vec<f64>,
    /// For each lag, each channel's coefficient.
    pub coefficients: [Vec<f64>; LAGS],
    /// The root mean square of each channel's innovations.
    pub innovation_sizes: Vec<f64>,
    pub levels: Precision,
    pub innovations: Precision,
}

impl Dynamics {
    /// Writes a row's centered levels, and its innovations over their usual size. `past` is the
    /// rows before it, newest first.
    #[inline(always)]
    pub fn innovate(
        &self,
        levels: &[f64],
        past: &[Vec<f64>; LAGS],
        centered: &mut [f64],
        innovations: &mut [f64],
    ) {
        for ((centered, level), mean) in centered.iter_mut().zip(levels).zip(&self.means) {
            *centered = level - mean;
        }

        innovations.copy_from_slice(centered);
        for (weights, earlier) in self.coefficients.iter().zip(past) {
            let terms = weights.iter().zip(earlier).zip(&self.means);
            for (innovation, ((weight, earlier), mean)) in innovations.iter_mut().zip(terms) {
                *innovation -= weight * (earlier - mean);
            }
        }
        for (innovation, size) in innovations.iter_mut().zip(&self.innovation_sizes) {
            *innovation /= size;
        }
    }

    pub fn nbytes(&self) -> usize {
        (2 + LAGS) * size_of_val(&self.means[..]) + self.levels.nbytes() + self.innovations.nbytes()
    }

    pub fn is_intact(&self, width: usize) -> bool {
        let mut vectors = self
            .coefficients
            .iter()
            .chain([&self.means, &self.innovation_sizes]);
        vectors.all(|values| values.len() == width)
            && self.levels.is_intact(width)
            && self.innovations.is_intact(width)
    }
}
