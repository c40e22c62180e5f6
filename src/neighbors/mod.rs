//! Neighbor searches, range counts, and the estimators made of them.

pub(crate) mod count;
pub(crate) mod tree;
