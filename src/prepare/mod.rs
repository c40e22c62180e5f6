//! What is learnt from the rows before a method runs, with one rule for each question.
//!
//! | Question | Rule |
//! |---|---|
//! | Which values are equal, and is a column sorted? | [`Profiled`] |
//! | Which equal rows are copies? | [`duplicates`] |
//! | Which rows are near only because of time? | [`stride`] |
//! | Which columns must be matched exactly? | [`strata`] |
//! | In which coordinates? | [`Scaled`], [`Scores`] and [`Transform`] |

pub(crate) mod duplicates;
mod folds;
pub(crate) mod inputs;
pub(crate) mod isotropy;
mod profile;
mod scaled;
mod scores;
pub(crate) mod strata;
pub(crate) mod stride;
mod transform;
pub(crate) mod tuning;
mod untied;

pub(crate) use folds::Folds;
pub(crate) use profile::Profiled;
pub(crate) use scaled::Scaled;
pub(crate) use scores::Scores;
pub(crate) use transform::Transform;
pub(crate) use untied::Untied;
