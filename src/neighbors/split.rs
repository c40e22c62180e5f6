//! Where a kd-tree splits its points.

use crate::numeric::block::Block;
use crate::numeric::lanes::{count_below, extent};
use crate::numeric::select::{median, order_statistic};

/// An atom is a value that many rows share, such as zero. Values within this share of an axis's
/// extent are one atom, even if their ties have been broken.
const ATOM_WIDTH: f64 = 1e-7;
/// Atoms are worth looking for from so many axes, and so many rows.
const ATOM_MIN_AXES: usize = 3;
const ATOM_MIN_ROWS: usize = 64;
/// An axis's atom is taken to be the median of about so many values.
const ATOM_PROBES: usize = 31;

/// The two parts of a block, and the axis on which it was widest.
pub(super) struct Halves<'a> {
    pub axis: usize,
    pub left: Block<'a>,
    pub right: Block<'a>,
}

/// The least and the greatest value on each of the first `width` axes.
pub(super) fn extents(block: &Block, width: usize) -> Vec<[f64; 2]> {
    (0..width)
        .map(|axis| extent(block.column(axis)).into())
        .collect()
}

/// Puts on the left the `count` rows that are least on the widest axis. Equal values may fall on
/// both sides, so duplicates cannot unbalance a tree.
pub(super) fn split<'a>(mut block: Block<'a>, extents: &[[f64; 2]], count: usize) -> Halves<'a> {
    let axis = widest(extents);
    let pivot = block.order_statistic(axis, count);

    let (left, right) = if is_mostly_at(&block, extents, axis, pivot.value) {
        let keys = keys_by_atom(&block, extents, axis, count);
        let pivot = order_statistic(&keys, count, &mut keys.clone());
        block.split_by_keys(&keys, pivot, count)
    } else {
        block.split_least(axis, pivot, count)
    };
    Halves { axis, left, right }
}

fn widest(extents: &[[f64; 2]]) -> usize {
    let side = |axis: &usize| extents[*axis][1] - extents[*axis][0];
    (0..extents.len())
        .max_by(|a, b| side(a).total_cmp(&side(b)))
        .unwrap_or(0)
}

/// How far from an atom its values can lie. Scaling first keeps the widest extents finite.
fn atom_reach([low, high]: [f64; 2]) -> f64 {
    ATOM_WIDTH * high - ATOM_WIDTH * low
}

/// Whether over half of the rows are at an atom at `value`, in a block that is worth the look.
fn is_mostly_at(block: &Block, extents: &[[f64; 2]], axis: usize, value: f64) -> bool {
    let reach = atom_reach(extents[axis]);
    let is_worth_a_look =
        reach > 0.0 && extents.len() >= ATOM_MIN_AXES && block.len() >= ATOM_MIN_ROWS;
    if !is_worth_a_look {
        return false;
    }

    let (below, through) = count_below(block.column(axis), value - reach, value + reach);
    2 * (through - below) > block.len()
}

/// Keys by which to split rows that are mostly at atoms.
///
/// A median would leave some of the atom on both sides, and the boxes would overlap and stay wide.
/// So rows are grouped by the axes on which they are at the atom, and only the group that straddles
/// `count` is cut.
fn keys_by_atom(block: &Block, extents: &[[f64; 2]], first_axis: usize, count: usize) -> Vec<f64> {
    let groups = atom_groups(block, extents, first_axis);
    let straddling = order_statistic(&groups, count, &mut groups.clone()).value;

    // That group is cut on its own widest axis.
    let members: Vec<usize> = (0..groups.len())
        .filter(|&row| groups[row] == straddling)
        .collect();
    let extent_of_members = |axis: usize| {
        let values: Vec<f64> = members.iter().map(|&row| block.column(axis)[row]).collect();
        extent(&values).into()
    };
    let member_extents: Vec<[f64; 2]> = (0..extents.len()).map(extent_of_members).collect();
    let column = block.column(widest(&member_extents));

    // The groups before it go to the left whole, and those after it to the right.
    let key = |(group, &value): (f64, &f64)| {
        if group == straddling {
            value
        } else {
            (group - straddling) * f64::INFINITY
        }
    };
    groups.into_iter().zip(column).map(key).collect()
}

/// For each row, a number with a binary digit for each axis, which is 1 if the row is away from the
/// atom there. `first_axis` has the leading digit.
fn atom_groups(block: &Block, extents: &[[f64; 2]], first_axis: usize) -> Vec<f64> {
    let other_axes = (0..extents.len()).filter(|&axis| axis != first_axis);

    let mut groups = vec![0.0; block.len()];
    for axis in std::iter::once(first_axis).chain(other_axes) {
        let column = block.column(axis);
        let step = column.len() / ATOM_PROBES;
        let probes: Vec<f64> = column.iter().copied().step_by(step).collect();
        let atom = median(&probes);

        let reach = atom_reach(extents[axis]);
        for (group, value) in groups.iter_mut().zip(column) {
            *group = 2.0 * *group + f64::from((value - atom).abs() > reach);
        }
    }
    groups
}
