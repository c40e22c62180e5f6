//! The estimators of Kraskov, Stögbauer and Grassberger, with conditions (Frenzel and Pompe) and a
//! Theiler window.
//!
//! The `index` finds each row's neighborhood and counts the rows in it. The `formula` turns those
//! counts into terms, and `values` sums them.

mod formula;
mod index;
mod values;

pub(crate) use formula::Formula;
pub(crate) use index::KsgIndex;
