//! Nonlinear regression: one basis, and one forward selection of its terms.
//!
//! | Question | Answer |
//! |---|---|
//! | Which functions of a column? | [`Predictor`] |
//! | Which products of them? | [`Term`] |
//! | What is left to explain? | [`Span`] |
//! | Which terms deserve a test? | [`screen`] |
//! | Which of those enter? | [`Selection`], by the [`statistic`] of the tests |
//! | How well can any function of these columns do? | [`Expansion`] |
//! | Which few functions of two sides carry their dependence? | [`canonical`] |

mod basis;
pub(crate) mod canonical;
pub(crate) mod clusters;
pub(crate) mod conditions;
mod design;
pub(crate) mod discriminant;
mod expansion;
pub(crate) mod logistic;
mod redundancy;
mod residuals;
pub(crate) mod screen;
mod selection;
mod span;
pub(crate) mod spread;
pub(crate) mod statistic;
mod term;
pub(crate) mod tuning;

pub(crate) use basis::{Predictor, Waves};
pub(crate) use design::{Design, radii};
pub(crate) use expansion::Expansion;
pub(crate) use residuals::Residuals;
pub(crate) use selection::{Entry, Rule, Selection};
pub(crate) use span::{Span, orthonormal};
pub(crate) use term::Term;
