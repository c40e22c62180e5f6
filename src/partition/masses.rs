//! Marginal masses: how many of all the rows fall in a cell's shadow on some axes.

use crate::neighbors::count::{Boxes, count};
use crate::neighbors::tree::BoxTree;
use crate::numeric::block::count_through;
use crate::numeric::lanes::LANES;
use crate::numeric::search::Sorted;
use crate::numeric::sort::sorted;
use crate::runtime::parallel;

/// For each box in `bounds`, which has an interval for every column, the rows inside it on `axes`.
pub(super) fn masses(columns: &[&[f64]], axes: &[usize], bounds: &[[f64; 2]]) -> Vec<usize> {
    let width = columns.len();
    if let &[axis] = axes {
        let shadows = Shadows::new(bounds, width, axis);
        let through = count_through(columns[axis], shadows.edges.values());
        return shadows.spans.iter().map(|&[low, high]| through[high as usize] - through[low as usize]).collect();
    }
    let tree = BoxTree::new(&axes.iter().map(|&axis| columns[axis]).collect::<Vec<_>>());
    let packets = parallel::map(bounds.chunks(width * LANES), |cells| {
        let last = cells.len() / width - 1;
        let side = |axis: usize, end: usize| std::array::from_fn(|lane| cells[lane.min(last) * width + axis][end]);
        let boxes: Vec<_> = axes.iter().map(|&axis| [side(axis, 0), side(axis, 1)]).collect();
        count(&tree, &Boxes(&boxes))
    });
    packets.into_iter().flatten().take(bounds.len() / width).collect()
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
        let ends: Vec<f64> = bounds.chunks(width).flat_map(|cell| [cell[axis][0].next_down(), cell[axis][1]]).collect();
        let mut edges = sorted(&ends);
        edges.dedup();
        let edges = Sorted::new(&edges);
        let spans = edges.map_places(&ends, |place| place as u32).as_chunks().0.to_vec();
        Self { edges, spans }
    }
}
