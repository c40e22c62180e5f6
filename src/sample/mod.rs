//! Users' rows, from the form they arrive in to validated columns.

mod batch;
mod column;
mod embedding;
mod groups;
mod schema;
mod table;
mod view;

pub use batch::{Argument, Batch};
pub use column::Column;
pub(crate) use embedding::Embedding;
pub(crate) use groups::{Groups, Margin};
pub use schema::Missing;
pub(crate) use schema::{Schema, Shape};
pub(crate) use table::Table;
pub(crate) use view::{Sample, is_constant, views};
