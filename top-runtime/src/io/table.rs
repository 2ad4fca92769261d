//! What a reader is asked for, and what it returns.

use std::collections::HashMap;

use super::error::{Fault, listed, quoted};

/// Finite numbers, row after row, in the narrowest float type that holds the file's type exactly.
#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    /// From NPY files of f32, f16, bools, and integers of up to 16 bits.
    F32(Vec<f32>),
    /// From text, and from NPY files of f64 and wider integers.
    F64(Vec<f64>),
}

impl Values {
    /// The same numbers as f64.
    pub fn into_f64(self) -> Vec<f64> {
        match self {
            Self::F32(values) => values.into_iter().map(f64::from).collect(),
            Self::F64(values) => values,
        }
    }
}

/// The numeric columns of a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// The number of rows, which may be 0.
    pub rows: usize,
    /// The number of values in a row, at least 1.
    pub columns: usize,
    /// `rows * columns` numbers.
    pub values: Values,
    /// The name of each column, if the file has a header.
    pub names: Option<Vec<String>>,
    /// The cells of the column that [`Selection::id`] named.
    pub ids: Option<Vec<String>>,
    /// What was left out and why. Show these to the user.
    pub notes: Vec<String>,
}

impl Table {
    /// Puts the columns in the order of `names`, if the table has just those names in another
    /// order, so that `lon,lat` is never measured against `lat,lon`. Adds a note if it does.
    pub fn align_with(&mut self, names: &[String]) {
        let Some(own) = self.names.as_mut().filter(|own| own.len() == names.len()) else { return };
        let mut unused: HashMap<_, _> = own.iter().map(|n| n.to_lowercase()).zip(0..).collect();
        let order: Option<Vec<usize>> =
            names.iter().map(|name| unused.remove(&name.to_lowercase())).collect();
        let Some(order) = order.filter(|order| !order.is_sorted()) else { return };
        permute(own, &order);
        match &mut self.values {
            Values::F32(values) => permute(values, &order),
            Values::F64(values) => permute(values, &order),
        }
        let names = listed(own.iter().map(|name| quoted(name)));
        self.notes.push(format!("put the columns in the order {names}, as in the other file"));
    }
}

fn permute<T: Clone>(rows: &mut [T], order: &[usize]) {
    let mut permuted = Vec::with_capacity(order.len());
    for row in rows.chunks_exact_mut(order.len()) {
        permuted.clear();
        permuted.extend(order.iter().map(|&column| row[column].clone()));
        row.swap_with_slice(&mut permuted);
    }
}

/// Which columns to read. Each is given by its name in the header, or by its position from 1.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The coordinates, in this order. If empty: every numeric column that is no id or label.
    pub columns: Vec<String>,
    /// A column that names the rows. It is no coordinate, unless `columns` lists it too.
    pub id: Option<String>,
}

impl Selection {
    /// The indices of `columns` and of `id` in a file of `width` columns.
    pub(super) fn resolve(
        &self,
        names: &[String],
        width: usize,
    ) -> Result<(Vec<usize>, Option<usize>), Fault> {
        let find = |wanted: &String| find(wanted.trim(), names, width);
        let columns = self.columns.iter().map(find).collect::<Result<_, _>>()?;
        Ok((columns, self.id.as_ref().map(find).transpose()?))
    }
}

fn find(wanted: &str, names: &[String], width: usize) -> Result<usize, Fault> {
    let named = |same: fn(&str, &str) -> bool| -> Vec<usize> {
        (0..names.len()).filter(|&index| same(&names[index], wanted)).collect()
    };
    let mut found = named(|a, b| a == b);
    if found.is_empty() {
        found = named(|a, b| a.to_lowercase() == b.to_lowercase());
    }
    let position = wanted.parse().ok().filter(|position| (1..=width).contains(position));
    let wanted = quoted(wanted);
    let cause = match (&found[..], position) {
        (&[index], _) => return Ok(index),
        ([], Some(position)) => return Ok(position - 1),
        ([], None) if names.is_empty() => {
            format!("no column {wanted}; without a header, give positions from 1 to {width}")
        }
        ([], None) => {
            let names = listed(names.iter().map(|name| quoted(name)));
            format!("no column {wanted}; the columns are {names}")
        }
        _ => format!("several columns are named {wanted}; give a position from 1 to {width}"),
    };
    Err(Fault::new(cause))
}
