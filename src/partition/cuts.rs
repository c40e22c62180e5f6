//! A partition as a binary tree of axis-parallel cuts, and the descent that finds a row's cell.

use crate::runtime::parallel;

/// The rows that one task routes.
const TASK_ROWS: usize = 1 << 14;

/// Rows whose value on `axis` is at most `value` go left.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cut {
    pub axis: u16,
    pub value: f64,
}

/// The tree in preorder. `None` is a cell, and cells are numbered in this order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cuts(pub Vec<Option<Cut>>);

impl Cuts {
    pub fn cells(&self) -> usize {
        self.0.len().div_ceil(2)
    }

    /// Cell after cell, the closed interval that it spans on each axis.
    pub fn bounds(&self, width: usize) -> Vec<[f64; 2]> {
        let mut bounds = Vec::with_capacity(self.cells() * width);

        // A stack of boxes, with that of the next node on top.
        let mut pending = vec![[f64::MIN, f64::MAX]; width];
        for node in &self.0 {
            let top = pending.len() - width;
            if let Some(Cut { axis, value }) = *node {
                // The box becomes the right child's, and a copy above it the left child's.
                pending.extend_from_within(top..);
                pending[top + usize::from(axis)][0] = value.next_up();
                pending[top + width + usize::from(axis)][1] = value;
            } else {
                bounds.extend(pending.drain(top..));
            }
        }
        bounds
    }

    /// Whether this is one whole tree, with finite cuts on axes that exist.
    pub fn is_intact(&self, width: usize) -> bool {
        // A cut fills one vacancy and opens two.
        let mut vacancies = 1usize;
        for node in &self.0 {
            if vacancies == 0 {
                return false;
            }
            match node {
                Some(cut) if usize::from(cut.axis) < width && cut.value.is_finite() => {
                    vacancies += 1
                }
                Some(_) => return false,
                None => vacancies -= 1,
            }
        }
        vacancies == 0
    }
}

/// A node whose children are at `left` and `left + 1`.
///
/// A cell leads to itself, so descents need no branch.
#[derive(Clone, Copy)]
struct Step {
    value: f64,
    left: u32,
    axis: u32,
}

/// [`Cuts`] laid out for descent.
#[derive(Clone, Default)]
pub(crate) struct Router {
    steps: Vec<Step>,
    /// The cell at each step that is one.
    cells: Vec<u32>,
    depth: usize,
}

impl Router {
    pub const BYTES_PER_CELL: usize = 2 * (size_of::<Step>() + size_of::<u32>());

    pub fn new(cuts: &Cuts) -> Self {
        let stay = |place: usize| Step {
            value: f64::INFINITY,
            left: place as u32,
            axis: 0,
        };
        let mut router = Self {
            steps: (0..cuts.0.len()).map(stay).collect(),
            cells: vec![0; cuts.0.len()],
            depth: 0,
        };

        // The place and the depth of the nodes to come, with the next on top.
        let mut pending = vec![(0, 0)];
        let mut free = 1;
        let mut cell = 0;
        for node in &cuts.0 {
            let Some((place, depth)) = pending.pop() else {
                break;
            };
            router.depth = router.depth.max(depth);

            if let Some(cut) = node {
                router.steps[place] = Step {
                    value: cut.value,
                    left: free as u32,
                    axis: cut.axis.into(),
                };
                pending.extend([(free + 1, depth + 1), (free, depth + 1)]);
                free += 2;
            } else {
                router.cells[place] = cell;
                cell += 1;
            }
        }
        router
    }

    /// The cell of each row.
    pub fn cells(&self, columns: &[&[f64]]) -> Vec<usize> {
        let parts = parallel::map_ranges(columns[0].len(), TASK_ROWS, |rows| {
            let part = Vec::from_iter(columns.iter().map(|column| &column[rows.clone()]));
            let mut cells = Vec::with_capacity(rows.len());
            self.route(&part, |cell| cells.push(cell));
            cells
        });
        parts.concat()
    }

    /// Calls `visit` with the cell of each row, in order.
    #[inline]
    pub fn route(&self, columns: &[&[f64]], mut visit: impl FnMut(usize)) {
        /// Descents that advance together, so that their loads overlap.
        const TOGETHER: usize = 8;

        let len = columns[0].len();
        let mut rows = vec![[0.0; TOGETHER]; columns.len()];
        for start in (0..len).step_by(TOGETHER) {
            // The last row stands in for any that are past the end.
            for (run, column) in rows.iter_mut().zip(columns) {
                *run = column[start..].first_chunk().copied().unwrap_or_else(|| {
                    std::array::from_fn(|lane| column[(start + lane).min(len - 1)])
                });
            }

            let mut places = [0; TOGETHER];
            for _ in 0..self.depth {
                for (lane, place) in places.iter_mut().enumerate() {
                    let step = self.steps[*place];
                    let goes_right = rows[step.axis as usize][lane] > step.value;
                    *place = step.left as usize + usize::from(goes_right);
                }
            }

            for &place in places.iter().take(len - start) {
                visit(self.cells[place] as usize);
            }
        }
    }

    /// Calls `visit`, for each row, with every cell whose shadow on the `watched` axes holds it.
    pub fn route_margin(
        &self,
        columns: &[&[f64]],
        watched: &[usize],
        mut visit: impl FnMut(usize),
    ) {
        let is_watched = Vec::from_iter((0..columns.len()).map(|axis| watched.contains(&axis)));

        let mut pending = Vec::new();
        for (row, _) in columns[0].iter().enumerate() {
            pending.push(0);
            while let Some(mut place) = pending.pop() {
                while self.steps[place].left as usize != place {
                    let Step { value, left, axis } = self.steps[place];
                    place = left as usize;
                    if is_watched[axis as usize] {
                        place += usize::from(columns[axis as usize][row] > value);
                    } else {
                        // Both children have the row in their shadow.
                        pending.push(place + 1);
                    }
                }
                visit(self.cells[place] as usize);
            }
        }
    }
}
