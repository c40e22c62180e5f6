//! Where a kd-tree splits its points.

use crate::numeric::block::Block;
use crate::numeric::lanes::{count_below, extent};
use crate::numeric::select::{median, order_statistic};

/// Values within this share of an axis's extent are one atom, even if their ties have been broken.
const ATOM_WIDTH: f64 = 1e-7;
/// The axes and the rows from which atoms are worth looking for.
const LEAST_FOR_ATOMS: (usize, usize) = (3, 64);

/// The least and the greatest value on each of the first `width` axes.
pub(super) fn extents(block: &Block, width: usize) -> Vec<[f64; 2]> {
    (0..width)
        .map(|axis| extent(block.column(axis)).into())
        .collect()
}

/// The widest axis, `count` rows that are together on it, and the others. Equal values may fall on
/// both sides, so duplicates cannot unbalance a tree.
pub(super) fn split<'a>(
    mut block: Block<'a>,
    extents: &[[f64; 2]],
    count: usize,
) -> (usize, Block<'a>, Block<'a>) {
    let axis = widest(extents);
    let (pivot, reach) = (
        block.order_statistic(axis, count),
        atom_reach(extents[axis]),
    );
    let is_mostly_atom =
        reach > 0.0 && extents.len() >= LEAST_FOR_ATOMS.0 && block.len() >= LEAST_FOR_ATOMS.1 && {
            let (below, through) =
                count_below(block.column(axis), pivot.value - reach, pivot.value + reach);
            2 * (through - below) > block.len()
        };
    let (left, right) = if is_mostly_atom {
        let keys = atoms_first(&block, extents, axis, count);
        block.split_least(
            Some(&keys),
            axis,
            order_statistic(&keys, count, &mut keys.clone()),
            count,
        )
    } else {
        block.split_least(None, axis, pivot, count)
    };
    (axis, left, right)
}

fn widest(extents: &[[f64; 2]]) -> usize {
    let spread = |axis: &usize| extents[*axis][1] - extents[*axis][0];
    (0..extents.len())
        .max_by(|a, b| spread(a).total_cmp(&spread(b)))
        .unwrap_or(0)
}

fn atom_reach([low, high]: [f64; 2]) -> f64 {
    ATOM_WIDTH * high - ATOM_WIDTH * low
}

/// Keys by which to split rows that are mostly at atoms, such as zero.
///
/// A median would leave some of the atom on both sides, and the boxes would overlap and stay wide.
/// So rows are grouped by the axes on which they are at the atom, and only the group that straddles
/// `count` is cut.
fn atoms_first(block: &Block, extents: &[[f64; 2]], first: usize, count: usize) -> Vec<f64> {
    let mut sides = vec![0.0; block.len()];
    for axis in [first]
        .into_iter()
        .chain((0..extents.len()).filter(|&axis| axis != first))
    {
        let (column, reach) = (block.column(axis), atom_reach(extents[axis]));
        let atom = median(
            &column
                .iter()
                .copied()
                .step_by(column.len() / 31)
                .collect::<Vec<_>>(),
        );
        for (group, value) in sides.iter_mut().zip(column) {
            *group = 2.0 * *group + f64::from((value - atom).abs() > reach);
        }
    }
    let straddling = order_statistic(&sides, count, &mut sides.clone()).value;
    let members: Vec<usize> = (0..sides.len())
        .filter(|&row| sides[row] == straddling)
        .collect();
    let values = |axis: usize| {
        members
            .iter()
            .map(|&row| block.column(axis)[row])
            .collect::<Vec<_>>()
    };
    let column = block.column(widest(
        &(0..extents.len())
            .map(|axis| extent(&values(axis)).into())
            .collect::<Vec<_>>(),
    ));
    let key = |(group, &value): (f64, &f64)| {
        if group == straddling {
            value
        } else {
            (group - straddling) * f64::INFINITY
        }
    };
    sides.into_iter().zip(column).map(key).collect()
}
