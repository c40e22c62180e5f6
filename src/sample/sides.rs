//! Which columns belong together in a measure of dependence.

use std::ops::Range;

/// Consecutive sides of columns whose dependence is measured, and then the columns conditioned on.
///
/// Mutual information has two sides, and total correlation one for each column.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Sides {
    /// The columns in each side.
    pub widths: Vec<usize>,
    /// The columns conditioned on.
    pub given: usize,
}

/// Some axes whose entropy enters a dependence: I = the sum of `weight` H(`axes`), less H(all).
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

    /// The columns of each side.
    pub fn ranges(&self) -> Vec<Range<usize>> {
        let mut ranges = Vec::with_capacity(self.widths.len());
        let mut start = 0;
        for width in &self.widths {
            ranges.push(start..start + width);
            start += width;
        }
        ranges
    }

    pub fn given_range(&self) -> Range<usize> {
        self.width() - self.given..self.width()
    }

    /// Each side with the conditions, and then the conditions alone if there are any.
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

    /// The weight of ψ(n) in an estimate. With no conditions, all n rows stand in for their margin.
    pub fn total_weight(&self) -> f64 {
        if self.given == 0 {
            self.widths.len() as f64 - 1.0
        } else {
            0.0
        }
    }

    /// Every column once, taking one from each side in turn.
    pub fn interleaved(&self) -> Vec<usize> {
        let mut ranges = self.ranges();
        ranges.push(self.given_range());
        let longest = ranges.iter().map(Range::len).max().unwrap_or(0);

        let mut axes = Vec::with_capacity(self.width());
        for turn in 0..longest {
            axes.extend(ranges.iter().filter_map(|range| range.clone().nth(turn)));
        }
        axes
    }

    /// Whether at most one side varies, so that the dependence is exactly zero.
    pub fn are_trivial(&self, is_constant: impl Fn(usize) -> bool) -> bool {
        let varies = |side: &Range<usize>| !side.clone().all(&is_constant);
        let second_varying = self.ranges().into_iter().filter(varies).nth(1);
        second_varying.is_none()
    }
}
