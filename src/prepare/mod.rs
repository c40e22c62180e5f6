//! What is learnt from the rows before a method runs, with one rule for each question.
//!
//! | Question | Rule |
//! |---|---|
//! | Which values are equal? | [`levels`] |
//! | Which equal rows are copies? | [`twins`] |
//! | Which rows are near only because of time? | [`stride`] |
//! | Which columns must be matched exactly? | [`strata`] |
//! | In which coordinates? | [`Scores`] and [`Transform`] |
//! | Which few functions of many columns matter? | [`canonical`] and [`summary`] |

pub(crate) mod basis;
pub(crate) mod canonical;
pub(crate) mod clusters;
pub(crate) mod discriminant;
pub(crate) mod distinct;
pub(crate) mod expansion;
pub(crate) mod gaussian;
pub(crate) mod inputs;
pub(crate) mod isotropy;
pub(crate) mod jitter;
pub(crate) mod least_squares;
mod leveled;
pub(crate) mod levels;
mod marginal;
pub(crate) mod memory;
mod novelty;
pub(crate) mod probes;
pub(crate) mod regression;
pub(crate) mod scale;
mod scores;
pub(crate) mod spread;
pub(crate) mod step;
pub(crate) mod strata;
pub(crate) mod stride;
pub(crate) mod summary;
pub(crate) mod terms;
mod thinning;
mod transform;
pub(crate) mod twins;
mod untied;

pub(crate) use leveled::Leveled;
pub(crate) use levels::Levels;
pub(crate) use marginal::MarginalMap;
pub(crate) use scores::{Scaled, Scores};
pub(crate) use thinning::Thinning;
pub(crate) use transform::Transform;
pub(crate) use untied::Untied;
