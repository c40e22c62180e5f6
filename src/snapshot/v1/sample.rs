//! Rows and their description in format 1.

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Schema {
    /// One for each argument.
    pub shapes: Vec<Shape>,
}

#[derive(Serialize, Deserialize)]
pub struct Shape {
    /// Empty if the columns have no names.
    pub names: Vec<String>,
    /// Whether each column holds labels, once it has held a value.
    pub labels: Vec<Option<bool>>,
}

#[derive(Serialize, Deserialize)]
pub struct Table {
    pub columns: Vec<Column>,
    /// Each row's position among all the rows given.
    pub numbers: Vec<u64>,
    /// In nanoseconds, or empty.
    pub times: Vec<i64>,
}

#[derive(Serialize, Deserialize)]
pub struct Column {
    /// NaN marks a missing value. A label is stored as a hash.
    pub values: Vec<f64>,
    /// What rounding to a float took from each integer, or empty.
    pub residues: Vec<i16>,
}
