//! Stored rows and schemas to and from working ones.

use super::v1::sample as v1;
use crate::sample::{ArgumentShape, Column, Schema, Table};

impl From<v1::Schema> for Schema {
    fn from(stored: v1::Schema) -> Self {
        Self {
            shapes: stored.shapes.into_iter().map(Into::into).collect(),
        }
    }
}

impl From<v1::Shape> for ArgumentShape {
    fn from(stored: v1::Shape) -> Self {
        Self {
            names: stored.names,
            labels: stored.labels,
        }
    }
}

impl From<v1::Table> for Table {
    fn from(stored: v1::Table) -> Self {
        Self {
            columns: stored.columns.into_iter().map(Into::into).collect(),
            numbers: stored.numbers,
            times: stored.times,
        }
    }
}

impl From<v1::Column> for Column {
    fn from(stored: v1::Column) -> Self {
        Self {
            values: stored.values,
            residues: stored.residues,
        }
    }
}

impl From<Schema> for v1::Schema {
    fn from(schema: Schema) -> Self {
        let shape = |ArgumentShape { names, labels }| v1::Shape { names, labels };
        Self {
            shapes: schema.shapes.into_iter().map(shape).collect(),
        }
    }
}

impl From<Table> for v1::Table {
    fn from(table: Table) -> Self {
        let column = |Column { values, residues }| v1::Column { values, residues };
        Self {
            columns: table.columns.into_iter().map(column).collect(),
            numbers: table.numbers,
            times: table.times,
        }
    }
}
