//! The upper tail of the χ² distribution, as -log p.

use statrs::function::gamma::{checked_gamma_ur, ln_gamma};

/// It does not underflow.
pub(crate) fn neg_log_p(value: f64, freedom: f64) -> f64 {
    let shape = freedom / 2.0;
    let point = value / 2.0;
    match checked_gamma_ur(shape, point) {
        Ok(tail) if tail > 1e-280 => -tail.min(1.0).ln(),
        // Far out, the tail is the density over its rate of decay.
        Ok(tail) if !tail.is_nan() => {
            point - (shape - 1.0) * point.ln() + ln_gamma(shape) + (-(shape - 1.0) / point).ln_1p()
        }
        _ => 0.0,
    }
}

/// Chernoff's bound, which is quick and about 2 too low.
pub(crate) fn rough_neg_log_p(value: f64, freedom: f64) -> f64 {
    if value <= freedom || freedom == 0.0 {
        return 0.0;
    }
    0.5 * (value - freedom - freedom * (value / freedom).ln())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tail_matches_tables_and_a_closed_form() {
        assert!((neg_log_p(3.841_458_82, 1.0) - 20f64.ln()).abs() < 1e-6);
        assert_eq!(neg_log_p(0.0, 3.0), 0.0);
        for value in [10.0, 1200.0, 1400.0, 1e6] {
            // With four degrees of freedom the tail is exp(-x / 2) (1 + x / 2).
            let expected = value / 2.0 - f64::ln_1p(value / 2.0);
            assert!((neg_log_p(value, 4.0) - expected).abs() < 1e-4);
            assert!(rough_neg_log_p(value, 4.0) < expected);
        }
    }
}
