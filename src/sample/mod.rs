//! Users' rows, from the form they arrive in to validated columns.

mod batch;
mod column;
mod embedding;
mod gathering;
mod integers;
mod schema;
mod segments;
mod sides;
mod table;
mod view;

pub use batch::{Argument, Batch, RowOrder};
pub use column::Column;
pub(crate) use embedding::Embedding;
pub(crate) use gathering::Gathering;
pub use schema::Missing;
pub(crate) use schema::{ArgumentShape, Schema};
pub(crate) use segments::Segments;
pub(crate) use sides::{Margin, Sides};
pub(crate) use table::Table;
pub(crate) use view::{Sample, is_constant, is_monotone, rank_pattern, views};
