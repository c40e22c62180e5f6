//! Neighbor searches, range counts, and the estimators made of them.
//!
//! Searches: `line` on one axis, `search` on a `tree` in a few, and `prefilter` in many. Counts:
//! `margins` turns balls into `spans` of ranks, and counts those in a `plane` or a `space`.

pub(crate) mod euclidean;
mod extents;
pub(crate) mod graph;
pub(crate) mod ksg;
mod line;
pub(crate) mod live;
mod margins;
pub(crate) mod metric;
mod plane;
mod prefilter;
pub(crate) mod radii;
pub(crate) mod ranks;
pub(crate) mod search;
mod single;
pub(crate) mod space;
pub(crate) mod spans;
mod split;
pub(crate) mod tree;

/// Puts in row order the values that tasks found in tree order, each with its row.
fn in_row_order<T: Clone + Default>(parts: Vec<Vec<(u32, T)>>) -> Vec<T> {
    let mut values = vec![T::default(); parts.iter().map(Vec::len).sum()];
    for (row, value) in parts.into_iter().flatten() {
        values[row as usize] = value;
    }
    values
}
