//! Marginal masses: how many of all the rows fall in a cell's shadow on some axes.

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
    if let ([axis], [shadows]) = (axes, &shadows[..]) {
        let through = count_through(columns[*axis], &shadows.edges);
        return shadows
            .spans
            .iter()
            .map(|&[low, high]| through[high as usize] - through[low as usize])
            .collect();
    }
    let edges: Vec<&Sorted> = shadows.iter().map(|shadows| &shadows.edges).collect();
    let space = Space::new(
        &axes.iter().map(|&axis| columns[axis]).collect::<Vec<_>>(),
        &edges,
    );
    let parts = parallel::map_ranges(shadows[0].spans.len(), RANGES, |cells| {
        let mut spans = vec![Spans::default(); axes.len()];
        for (spans, shadows) in spans.iter_mut().zip(&shadows) {
            for (range, [low, high]) in shadows.spans[cells.clone()].iter().enumerate() {
                (spans.starts[range], spans.ends[range]) = (low + 1, high.max(low) + 1);
            }
        }
        space
            .count(&spans.iter().collect::<Vec<_>>(), cells.len())
            .into_iter()
            .take(cells.len())
    });
    parts
        .into_iter()
        .flatten()
        .map(|count| count as usize)
        .collect()
}

/// For each of the `edges`, how many values are at most that.
fn count_through(values: &[f64], edges: &Sorted) -> Vec<usize> {
    let intervals = edges.values().len() + 1;
    let parts = parallel::map(values.chunks((16 * intervals).max(1 << 15)), |values| {
        let mut counts = vec![0u32; intervals];
        edges.visit_places(values, |place| counts[place] += 1);
        counts
    });

    let mut passed = 0;
    let through = |interval: usize| {
        passed += parts
            .iter()
            .map(|counts| counts[interval] as usize)
            .sum::<usize>();
        passed
    };
    (0..intervals).map(through).collect()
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
        let ends: Vec<f64> = bounds
            .chunks(width)
            .flat_map(|cell| [cell[axis][0].next_down(), cell[axis][1]])
            .collect();
        let mut edges = sorted(&ends);
        edges.dedup();
        let edges = Sorted::new(&edges);
        let spans = edges
            .map_places(&ends, |place| place as u32)
            .as_chunks()
            .0
            .to_vec();
        Self { edges, spans }
    }
}
