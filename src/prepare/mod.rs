//! What is learnt from the rows before a method runs, with one rule for each question.
//!
//! | Question | Rule |
//! |---|---|
//! | Which values are equal? | [`levels`] |
//! | Which equal rows are copies? | [`twins`] |
//! | Which rows are near only because of time? | [`stride`] |
//! | Which columns must be matched exactly? | [`strata`] |
//! | In which coordinates? | [`Scores`] and [`Transform`] |

pub(crate) mod distinct;
pub(crate) mod gaussian;
pub(crate) mod isotropy;
pub(crate) mod jitter;
mod leveled;
pub(crate) mod levels;
mod marginal;
pub(crate) mod memory;
pub(crate) mod probes;
pub(crate) mod regression;
pub(crate) mod scale;
mod scores;
pub(crate) mod step;
pub(crate) mod strata;
pub(crate) mod stride;
mod thinning;
mod transform;
pub(crate) mod twins;
mod untied;

pub(crate) use leveled::Leveled;
pub(crate) use levels::Levels;
pub(crate) use marginal::MarginalMap;
pub(crate) use scores::Scores;
pub(crate) use thinning::Thinning;
pub(crate) use transform::Transform;
pub(crate) use untied::Untied;
