//! Piecewise-linear functions of one driver, such as a load or the time of day.

/// A function for each channel, on shared knots.
#[derive(Clone)]
pub(crate) struct Curve {
    /// Ascending, and at least one.
    pub knots: Vec<f64>,
    /// For each knot, each channel's value.
    pub values: Vec<Vec<f64>>,
}

/// Where a driver lies between two knots. Beyond the ends, the outermost piece goes on.
#[derive(Clone, Copy)]
pub(crate) struct CurvePosition {
    left: usize,
    right: usize,
    share: f64,
}

impl CurvePosition {
    #[inline]
    pub fn among(knots: &[f64], driver: f64) -> Self {
        if knots.len() == 1 {
            return Self {
                left: 0,
                right: 0,
                share: 0.0,
            };
        }
        let right = knots
            .partition_point(|&knot| knot < driver)
            .clamp(1, knots.len() - 1);
        let left = right - 1;
        Self {
            left,
            right,
            share: (driver - knots[left]) / (knots[right] - knots[left]),
        }
    }

    /// The function that has these values at the knots.
    pub fn interpolate(self, values: &[f64]) -> f64 {
        self.between(values[self.left], values[self.right])
    }

    #[inline(always)]
    fn between(self, left: f64, right: f64) -> f64 {
        // A flat function needs no driver, so its channel goes on when that is unknown.
        if left == right {
            left
        } else {
            left + self.share * (right - left)
        }
    }
}

impl Curve {
    /// Adds each channel's function of the driver to its sum.
    #[inline(always)]
    pub fn add_to(&self, driver: f64, sums: &mut [f64]) {
        let position = CurvePosition::among(&self.knots, driver);
        let pairs = self.values[position.left]
            .iter()
            .zip(&self.values[position.right]);
        for (sum, (&left, &right)) in sums.iter_mut().zip(pairs) {
            *sum += position.between(left, right);
        }
    }

    /// The least and the greatest value of one channel's function at the knots.
    pub fn extent(&self, channel: usize) -> [f64; 2] {
        let values = || self.values.iter().map(|values| values[channel]);
        [
            values().fold(f64::MAX, f64::min),
            values().fold(f64::MIN, f64::max),
        ]
    }

    pub fn nbytes(&self) -> usize {
        size_of_val(&self.knots[..]) * (1 + self.values[0].len())
    }

    pub fn is_intact(&self, width: usize) -> bool {
        !self.knots.is_empty()
            && self.values.len() == self.knots.len()
            && self.values.iter().all(|values| values.len() == width)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_curve_interpolates_and_goes_on_past_its_ends() {
        let at =
            |driver| CurvePosition::among(&[0.0, 1.0, 3.0], driver).interpolate(&[0.0, 2.0, 3.0]);
        assert_eq!(
            [-1.0, 0.5, 1.0, 2.0, 5.0].map(at),
            [-2.0, 1.0, 2.0, 2.5, 4.0]
        );
        assert!(at(f64::NAN).is_nan());
    }
}
