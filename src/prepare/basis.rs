//! The functions of some conditions that other columns are regressed on.

use super::scale::probes;
use crate::numeric::sort::sorted;

/// The quantiles at which the cubic spline in a condition may bend.
const KNOTS: [f64; 7] = [0.04, 0.14, 0.3, 0.5, 0.7, 0.86, 0.96];
/// A condition with at most so many values gets a mean for each.
const FEW_LEVELS: usize = 24;
/// Later conditions enter only linearly.
const CURVED_CONDITIONS: usize = 6;

/// Each condition, then powers, products, and splines or levels: as many as `most` allows, but
/// every condition. The conditions must be of order 1.
pub(crate) fn features(conditions: &[&[f64]], most: usize) -> Vec<Vec<f64>> {
    let curved = &conditions[..conditions.len().min(CURVED_CONDITIONS)];
    let (mut powers, mut bends, mut products) = (Vec::new(), Vec::new(), Vec::new());
    for (place, condition) in curved.iter().enumerate() {
        let map = |function: &dyn Fn(f64) -> f64| {
            condition
                .iter()
                .map(|&value| function(value))
                .collect::<Vec<_>>()
        };
        // Rounding brings together the values of a level whose ties have been broken by a tremor.
        let rounded = |value: f64| (value * 1e5).round();
        let ascending = sorted(&probes(condition, 1 << 10));
        let mut levels: Vec<f64> = ascending.iter().map(|&value| rounded(value)).collect();
        levels.dedup();
        if levels.len() <= FEW_LEVELS.min(ascending.len() / 4) {
            bends.extend(
                levels
                    .iter()
                    .skip(2)
                    .map(|&level| map(&|value| f64::from(rounded(value) == level))),
            );
        } else {
            powers.extend([
                map(&|value| value * value),
                map(&|value| value * value * value),
            ]);
            let knots = KNOTS.map(|share| ascending[(share * ascending.len() as f64) as usize]);
            bends.extend(
                knots.map(|knot| {
                    map(&|value| (value - knot).abs() * (value - knot) * (value - knot))
                }),
            );
        }
        products.extend(
            curved[..place]
                .iter()
                .map(|other| condition.iter().zip(*other).map(|(a, b)| a * b).collect()),
        );
    }
    let linear = conditions.iter().map(|condition| condition.to_vec());
    linear
        .chain(powers)
        .chain(products)
        .chain(bends)
        .take(most.max(conditions.len()))
        .collect()
}
