//! The widths, names and kinds that the first batch fixes, and the validation of every batch
//! against them.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::{Argument, Batch, Column};
use crate::error::{Error, Result, ensure};
use crate::numeric::lanes::all_finite;

/// What to do with a row that has a missing value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Missing {
    /// Leave the row out, and count it.
    #[default]
    Drop,
    /// Refuse the batch.
    Raise,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shape {
    /// Empty if the columns have no names.
    pub names: Vec<String>,
    /// Whether each column holds labels; unknown until it has held a value.
    pub labels: Vec<Option<bool>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Schema {
    pub shapes: Vec<Shape>,
}

impl Schema {
    pub fn of(batch: &Batch) -> Self {
        let shape = |given: &Argument| Shape {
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
        self.shapes.len() == count
            && self
                .shapes
                .iter()
                .all(|shape| shape.labels == [Some(false)])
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
        let (expected, found) = (self.shapes.len(), arguments.len());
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
            for (place, label) in other.labels.iter().enumerate() {
                label
                    .map(|label| shape.settle_kind(place, label, role))
                    .transpose()?;
            }
        }
        Ok(())
    }
}

impl Shape {
    /// Where each of this shape's columns is in `argument`.
    fn order_of(&self, argument: &Argument, role: &str) -> Result<Vec<usize>> {
        let (width, found, names) = (self.labels.len(), argument.columns.len(), &argument.names);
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
        if self.names.is_empty() || names.is_empty() {
            ensure!(
                found == width,
                "{role} has {found} columns, but the first rows given had {width}"
            );
            return Ok((0..width).collect());
        }
        let places: HashMap<&String, usize> = names.iter().zip(0..).collect();
        let order: Option<Vec<usize>> = self
            .names
            .iter()
            .map(|name| places.get(name).copied())
            .collect();
        order.filter(|_| found == width).ok_or_else(|| {
            Error::Input(format!(
                "{role} has columns {names:?}, but the first rows given had {:?}",
                self.names
            ))
        })
    }

    fn settle_kind(&mut self, place: usize, label: bool, role: &str) -> Result<()> {
        if *self.labels[place].get_or_insert(label) == label {
            return Ok(());
        }
        let (now, before) = if label {
            ("labels", "numbers")
        } else {
            ("numbers", "labels")
        };
        Err(self.fault(
            role,
            place,
            &format!("holds {now}, but it held {before} before; convert one to the other"),
        ))
    }

    fn fault(&self, role: &str, place: usize, fault: &str) -> Error {
        Error::Input(match self.names.get(place) {
            Some(name) => format!("{role} (column {name:?}) {fault}"),
            None => format!("{role} (column {place}) {fault}"),
        })
    }
}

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
