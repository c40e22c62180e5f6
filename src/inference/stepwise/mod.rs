//! Which of many predictors tell something of one target, given each other.
//!
//! A [`Search`] adds the best significant term to a regression until none is left, and then removes
//! those that later ones made needless. A term acts on the target's mean or on its spread. Networks,
//! histories and feature selection all use it.

mod partial;
mod search;
mod target;

pub(super) use partial::Partial;
pub(super) use search::Search;
pub(super) use target::Target;

/// The memory for some `searches` at once among this many `columns`, before their regressions grow.
pub(super) fn working_bytes(rows: usize, columns: usize, searches: usize) -> usize {
    rows * (24 * columns + 512 * searches)
}
