//! Marginal masses: how many of all the rows fall in a cell's shadow on some axes.
//!
//! A cell's *shadow* is its projection on those axes.

use crate::neighbors::space::Space;
use crate::neighbors::spans::{RANGES, Spans};
use crate::numeric::search::Sorted;
use crate::numeric::sort::sorted;
use crate::runtime::parallel;

/// For each box in `bounds`, which has an interval for every column, the rows inside it on `axes`.
pub(super) fn masses(columns: &[&[f64]], axes: &[usize], bounds: &[[f64; 2]]) -> Vec<usize> {
    let shadows: Vec<Shadows> = axes
        .iter()
        .map(|&axis| Shadows::new(bounds, columns.len(), axis))
        .collect();

    if let [axis] = *axes {
        masses_on_line(columns[axis], &shadows[0])
    } else {
        let columns: Vec<&[f64]> = axes.iter().map(|&axis| columns[axis]).collect();
        masses_in_space(&columns, &shadows)
    }
}

/// On one axis, a mass is the difference of two cumulative counts.
fn masses_on_line(column: &[f64], shadows: &Shadows) -> Vec<usize> {
    let through = count_through(column, &shadows.edges);
    let mass = |&[low, high]: &[u32; 2]| through[high as usize] - through[low as usize];
    shadows.spans.iter().map(mass).collect()
}

/// On several axes, the rows are ranked among the edges, and a mass is a count in a box of ranks.
fn masses_in_space(columns: &[&[f64]], shadows: &[Shadows]) -> Vec<usize> {
    let edges: Vec<&Sorted> = shadows.iter().map(|shadows| &shadows.edges).collect();
    let space = Space::new(columns, &edges);

    let parts = parallel::map_ranges(shadows[0].spans.len(), RANGES, |cells| {
        let mut spans = vec![Spans::default(); columns.len()];
        for (spans, shadows) in spans.iter_mut().zip(shadows) {
            for (range, &[low, high]) in shadows.spans[cells.clone()].iter().enumerate() {
                // A value above edge i, and at most the next, has rank i + 1.
                spans.starts[range] = low + 1;
                spans.ends[range] = high.max(low) + 1;
            }
        }

        let spans: Vec<&Spans> = spans.iter().collect();
        let counts = space.count(&spans, cells.len());
        counts.into_iter().take(cells.len())
    });
    let counts = parts.into_iter().flatten();
    counts.map(|count| count as usize).collect()
}

/// For each of the `edges`, how many values are at most that.
fn count_through(values: &[f64], edges: &Sorted) -> Vec<usize> {
    let intervals = edges.values().len() + 1;
    // A task must have enough values to pay for its own table of counts.
    let values_each = (16 * intervals).max(1 << 15);
    let parts = parallel::map(values.chunks(values_each), |values| {
        let mut counts = vec![0u32; intervals];
        edges.visit_places(values, |place| counts[place] += 1);
        counts
    });

    let mut through = Vec::with_capacity(intervals);
    let mut passed = 0;
    for interval in 0..intervals {
        for counts in &parts {
            passed += counts[interval] as usize;
        }
        through.push(passed);
    }
    through
}

/// The intervals of all the cells on one axis, in terms of their distinct ends.
#[derive(Clone)]
pub(super) struct Shadows {
    pub edges: Sorted,
    /// Each cell holds the values above its first edge, up to and including its second.
    pub spans: Vec<[u32; 2]>,
}

impl Shadows {
    pub fn new(bounds: &[[f64; 2]], width: usize, axis: usize) -> Self {
        // The bounds are closed, so the open lower end is the float before.
        let ends: Vec<f64> = bounds
            .chunks(width)
            .flat_map(|cell| [cell[axis][0].next_down(), cell[axis][1]])
            .collect();

        let mut edges = sorted(&ends);
        edges.dedup();
        let edges = Sorted::new(&edges);

        let places = edges.map_places(&ends, |place| place as u32);
        let spans = places.as_chunks().0.to_vec();
        Self { edges, spans }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::random::Random;
    use crate::sample::views;

    #[test]
    fn masses_match_brute_force() {
        const ROWS: usize = 500;
        const WIDTH: usize = 3;

        // Whole numbers, so that many rows lie on the faces of the boxes.
        let draw = |table: u64, place: usize| (Random::new(table).bits(place as u64) % 12) as f64;
        let columns = [0, 1, 2].map(|axis| Vec::from_iter((0..ROWS).map(|row| draw(axis, row))));
        let interval = |place| [draw(3, place) - 2.0, draw(3, place) - 2.0 + draw(4, place)];
        let bounds = Vec::from_iter((0..100 * WIDTH).map(interval));

        for axes in [&[1][..], &[0, 2], &[0, 1, 2]] {
            let count = |cell: &[[f64; 2]]| {
                let is_inside = |row: usize, axis: usize| {
                    let [low, high] = cell[axis];
                    (low..=high).contains(&columns[axis][row])
                };
                (0..ROWS)
                    .filter(|&row| axes.iter().all(|&axis| is_inside(row, axis)))
                    .count()
            };
            let expected = Vec::from_iter(bounds.chunks(WIDTH).map(count));
            assert_eq!(masses(&views(&columns), axes, &bounds), expected);
        }
    }
}
