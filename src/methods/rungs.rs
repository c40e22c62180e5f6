//! One value from the estimates at a ladder of k.
//!
//! The thresholds are in standard errors, and were chosen on some fifty distributions with known
//! values.

/// A Gaussian part, and the excess over it at each k.
pub(super) struct Rungs {
    pub gaussian: f64,
    pub excess: Vec<f64>,
    /// The standard error of the excess at k is about this over the root of k.
    pub noise: f64,
    /// Whether the excess was measured on the residuals of a regression.
    pub is_regressed: bool,
}

impl Rungs {
    /// Whether the rows are clearly not Gaussian.
    pub fn has_excess(&self) -> bool {
        self.excess[self.excess.len() - 1] > self.noise
    }

    /// Extrapolates to k = 0 from the largest k whose bias is small enough to trust that it follows
    /// a power of k. An excess or a slope that chance explains is shrunk away, so Gaussian rows get
    /// the closed form's accuracy.
    pub fn value(&self, ks: &[usize], width: usize) -> f64 {
        let Self { excess, noise, .. } = self;
        let shrink = |value: f64, threshold: f64, sharpness: i32| {
            value * (1.0 - (threshold / value).powi(sharpness)).max(0.0)
        };
        let power = |rung: usize| (ks[rung] as f64).powf((3.0 / width as f64).clamp(0.5, 1.0));
        // A real excess has structure, which the largest k would blur.
        let (largest, slope_threshold) = if self.has_excess() {
            (8, 1.0)
        } else {
            (usize::MAX, 1.5)
        };
        let (mut moment, mut weight, mut estimate) = (0.0, 0.0, 0.0);
        for rung in (1..ks.len()).filter(|&rung| ks[rung] <= largest) {
            // The steps between rungs are nearly independent, with variances that fall as 1 / k.
            let (step, k) = (power(rung) - power(rung - 1), ks[rung - 1] as f64);
            moment += k * step * (excess[rung - 1] - excess[rung]);
            weight += k * step * step;
            let bias = shrink(moment / weight, slope_threshold * noise / weight.sqrt(), 2).max(0.0)
                * power(rung);
            if rung == 1 || bias < 5.0 * noise {
                estimate = shrink(
                    excess[rung] + bias,
                    2.5 * noise / (ks[rung] as f64).sqrt(),
                    4,
                );
            }
        }
        self.gaussian + estimate
    }
}
