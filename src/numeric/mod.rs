//! Numerical building blocks that know nothing of information theory.

pub(crate) mod block;
pub(crate) mod exact;
mod guide;
pub(crate) mod lanes;
pub(crate) mod network;
pub(crate) mod pack;
pub(crate) mod powers;
pub(crate) mod random;
pub(crate) mod runs;
pub(crate) mod search;
pub(crate) mod select;
pub(crate) mod shuffle;
pub(crate) mod sort;
pub(crate) mod special;
