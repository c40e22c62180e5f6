//! Which columns belong together in a measure of dependence.

use std::ops::Range;

/// Consecutive sides of columns whose dependence is measured, followed by the columns conditioned
/// on.
///
/// Mutual information has two sides, and total correlation one for each column.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Sides {
    pub widths: Vec<usize>,
    pub given: usize,
}

/// One term of: dependence = the sum of `weight` H(`axes`), less the joint entropy.
#[derive(Clone, Debug)]
pub(crate) struct Margin {
    pub axes: Vec<usize>,
    pub weight: i64,
}

impl Sides {
    pub fn scalars(count: usize) -> Self {
        Self {
            widths: vec![1; count],
            given: 0,
        }
    }

    pub fn width(&self) -> usize {
        self.widths.iter().sum::<usize>() + self.given
    }

    pub fn ranges(&self) -> Vec<Range<usize>> {
        let next =
            |end: &mut usize, &width: &usize| Some(std::mem::replace(end, *end + width)..*end);
        self.widths.iter().scan(0, next).collect()
    }

    pub fn given_range(&self) -> Range<usize> {
        self.width() - self.given..self.width()
    }

    /// Each group with the conditions, and then the conditions alone if there are any.
    pub fn margins(&self) -> Vec<Margin> {
        let with_given = |range: Range<usize>, weight| Margin {
            axes: range.chain(self.given_range()).collect(),
            weight,
        };
        let mut margins: Vec<Margin> = self
            .ranges()
            .into_iter()
            .map(|range| with_given(range, 1))
            .collect();
        if self.given > 0 {
            margins.push(with_given(0..0, 1 - self.widths.len() as i64));
        }
        margins
    }

    /// How many times the number of rows enters an estimate, in place of a margin of conditions.
    pub fn total_weight(&self) -> f64 {
        if self.given == 0 {
            self.widths.len() as f64 - 1.0
        } else {
            0.0
        }
    }

    /// Every column once, taking one from each group in turn.
    pub fn interleaved(&self) -> Vec<usize> {
        let mut ranges = self.ranges();
        ranges.push(self.given_range());
        let longest = ranges.iter().map(Range::len).max().unwrap_or(0);
        (0..longest)
            .flat_map(|i| ranges.iter().filter_map(move |range| range.clone().nth(i)))
            .collect()
    }

    /// Whether at most one group varies, so that the dependence is exactly zero.
    pub fn are_trivial(&self, is_constant: impl Fn(usize) -> bool) -> bool {
        self.ranges()
            .into_iter()
            .filter(|range| !range.clone().all(&is_constant))
            .take(2)
            .count()
            < 2
    }
}
