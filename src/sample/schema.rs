//! The widths, names and kinds that the first batch fixes, and the check of every batch on them.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::{Argument, Batch, Column};
use crate::error::{Error, Result, ensure};
use crate::numeric::lanes::all_finite;

/// What to do with a row that has a missing value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Missing {
    /// Leave the row out, and count it.
    #[default]
    Drop,
    /// Refuse the batch.
    Raise,
}

/// The columns of one argument.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ArgumentShape {
    /// Empty if the columns have no names.
    pub names: Vec<String>,
    /// Whether each column holds labels; unknown until it has held a value.
    pub labels: Vec<Option<bool>>,
}

/// The shape of each argument.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Schema {
    pub shapes: Vec<ArgumentShape>,
}

impl Schema {
    pub fn of(batch: &Batch) -> Self {
        let shape = |given: &Argument| ArgumentShape {
            names: given.names.clone(),
            labels: vec![None; given.columns.len()],
        };
        Self {
            shapes: batch.arguments.iter().map(shape).collect(),
        }
    }

    pub fn widths(&self) -> Vec<usize> {
        self.shapes.iter().map(|shape| shape.labels.len()).collect()
    }

    /// For each column of all the arguments, whether it is known to hold labels.
    pub fn labels(&self) -> Vec<bool> {
        self.shapes
            .iter()
            .flat_map(|shape| &shape.labels)
            .map(|label| *label == Some(true))
            .collect()
    }

    /// The column names of the first argument, if it has any.
    pub fn names(&self) -> &[String] {
        &self.shapes[0].names
    }

    pub fn arguments(&self) -> usize {
        self.shapes.len()
    }

    /// Whether the arguments are `count` single columns that are known to hold numbers.
    #[inline]
    pub fn takes_scalars(&self, count: usize) -> bool {
        let is_scalar = |shape: &ArgumentShape| shape.labels == [Some(false)];
        self.shapes.len() == count && self.shapes.iter().all(is_scalar)
    }

    pub fn is_intact(&self) -> bool {
        self.shapes
            .iter()
            .all(|shape| [0, shape.labels.len()].contains(&shape.names.len()))
    }

    /// Checks a batch and returns its columns in this schema's order. `roles` names the arguments
    /// for messages. After an error the schema may be half updated, so call this on a clone.
    pub fn admit(
        &mut self,
        arguments: Vec<Argument>,
        roles: &[&str],
        missing: Missing,
    ) -> Result<Vec<Column>> {
        let expected = self.shapes.len();
        let found = arguments.len();
        ensure!(
            found == expected,
            "this batch has {} but the first had {}; pass the same arguments every time",
            roles[..found.min(roles.len())].join(", "),
            roles[..expected].join(", ")
        );

        let rows = arguments[0].columns.first().map_or(0, Column::len);
        let mut columns = Vec::new();
        for ((shape, mut argument), role) in self.shapes.iter_mut().zip(arguments).zip(roles) {
            for (place, source) in shape.order_of(&argument, role)?.into_iter().enumerate() {
                let column = std::mem::take(&mut argument.columns[source]);
                let len = column.len();
                ensure!(
                    len == rows,
                    "{} has {rows} rows and {role} has {len}; they must be equal",
                    roles[0]
                );

                check_values(&column, missing).map_err(|fault| shape.fault(role, place, &fault))?;
                if column.values.iter().any(|value| !value.is_nan()) {
                    shape.settle_kind(place, argument.labels.contains(&source), role)?;
                }
                columns.push(column);
            }
        }
        Ok(columns)
    }

    /// Takes on what `other` knows of the kinds of the columns, if the two agree in all else.
    pub fn unite(&mut self, other: &Schema, roles: &[&str]) -> Result<()> {
        ensure!(
            self.widths() == other.widths(),
            "the streams have columns {:?} and {:?}",
            self.widths(),
            other.widths()
        );

        for ((shape, other), role) in self.shapes.iter_mut().zip(&other.shapes).zip(roles) {
            ensure!(
                shape.names == other.names || shape.names.is_empty() || other.names.is_empty(),
                "{role} has columns {:?} in one stream and {:?} in another; give them in one order",
                shape.names,
                other.names
            );
            for (place, &label) in other.labels.iter().enumerate() {
                if let Some(label) = label {
                    shape.settle_kind(place, label, role)?;
                }
            }
        }
        Ok(())
    }
}

impl ArgumentShape {
    /// Where each of this shape's columns is in `argument`.
    fn order_of(&self, argument: &Argument, role: &str) -> Result<Vec<usize>> {
        let width = self.labels.len();
        let found = argument.columns.len();
        let names = &argument.names;
        ensure!(
            [0, found].contains(&names.len()),
            "{role} has {found} columns and {} names",
            names.len()
        );

        let mut distinct = HashSet::new();
        if let Some(name) = names.iter().find(|name| !distinct.insert(*name)) {
            return Err(Error::Input(format!(
                "{role} has two columns named {name:?}; rename one"
            )));
        }

        // Columns are matched by position, unless both sides have names.
        if self.names.is_empty() || names.is_empty() {
            ensure!(
                found == width,
                "{role} has {found} columns, but the first rows given had {width}"
            );
            return Ok((0..width).collect());
        }

        let places: HashMap<&String, usize> = names.iter().zip(0..).collect();
        let place_of = |name| places.get(name).copied();
        let order: Vec<usize> = self.names.iter().filter_map(place_of).collect();
        ensure!(
            found == width && order.len() == self.names.len(),
            "{role} has columns {names:?}, but the first rows given had {:?}",
            self.names
        );
        Ok(order)
    }

    /// Records whether a column holds labels, or fails if it held the other kind before.
    fn settle_kind(&mut self, place: usize, is_label: bool, role: &str) -> Result<()> {
        let was_label = *self.labels[place].get_or_insert(is_label);
        if was_label == is_label {
            return Ok(());
        }

        let kind = |is_label| if is_label { "labels" } else { "numbers" };
        let now = kind(is_label);
        let before = kind(was_label);
        let fault = format!("holds {now}, but it held {before} before; convert one to the other");
        Err(self.fault(role, place, &fault))
    }

    /// An error that names a column, and goes on with `fault`.
    fn fault(&self, role: &str, place: usize, fault: &str) -> Error {
        Error::Input(match self.names.get(place) {
            Some(name) => format!("{role} (column {name:?}) {fault}"),
            None => format!("{role} (column {place}) {fault}"),
        })
    }
}

/// Fails with the end of a sentence about the first value that is not allowed.
fn check_values(column: &Column, missing: Missing) -> std::result::Result<(), String> {
    if all_finite(&column.values) {
        return Ok(());
    }

    for (row, value) in column.values.iter().enumerate() {
        if value.is_infinite() {
            return Err(format!(
                "is {value} at row {row}; replace it with NaN to drop the row"
            ));
        }
        if value.is_nan() && missing == Missing::Raise {
            return Err(format!(
                "has a missing value at row {row}; fill it, or pass missing=\"drop\""
            ));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An argument of one row.
    fn named(names: &[&str], values: &[f64]) -> Argument {
        Argument {
            names: names.iter().map(|name| name.to_string()).collect(),
            ..values.chunks(1).collect()
        }
    }

    #[test]
    fn later_columns_are_matched_by_name() {
        let mut schema = Schema::of(&Batch {
            arguments: vec![named(&["a", "b"], &[0.0, 0.0])],
            ..Batch::default()
        });
        let mut admit = |argument| schema.admit(vec![argument], &["x"], Missing::Drop);

        let columns = admit(named(&["b", "a"], &[2.0, 1.0])).unwrap();
        assert_eq!(columns, [vec![1.0].into(), vec![2.0].into()]);

        assert!(admit(named(&["a", "c"], &[1.0, 2.0])).is_err());
        assert!(admit(named(&["a", "a"], &[1.0, 2.0])).is_err());
        assert!(admit(named(&["a", "b", "c"], &[1.0, 2.0, 3.0])).is_err());
    }
}
