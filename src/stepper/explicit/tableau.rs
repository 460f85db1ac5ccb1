//! The coefficients of an explicit Runge-Kutta method.

use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, Result};
use crate::stepper::order::{HIGHEST_ORDER, order_of};
use crate::stepper::settings::serde_by_settings;

/// A Butcher tableau, checked against the order conditions.
///
/// ```
/// use simobject::stepper::{ExplicitRk, Tableau};
///
/// // Bogacki and Shampine's 3(2) pair.
/// let weights = [2.0 / 9.0, 1.0 / 3.0, 4.0 / 9.0];
/// let tableau = Tableau::new("bs3", 3, &[&[0.5], &[0.0, 0.75]], &weights)?
///     .with_embedded(2, &[7.0 / 24.0, 0.25, 1.0 / 3.0, 0.125])?;
/// let stepper = ExplicitRk::new(tableau);
/// # Ok::<(), simobject::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Tableau {
    pub(super) name: String,
    pub(super) order: u32,
    /// One for each stage, the first empty.
    pub(super) rows: Vec<Vec<f64>>,
    pub(super) weights: Vec<f64>,
    /// The order and weights of the embedded method, as they were given.
    pub(super) embedded: Option<(u32, Vec<f64>)>,
    /// Weights of the error. One past the stages is that of the rate at the step's end.
    pub(super) error: Option<Vec<f64>>,
    /// Weights of two cruder errors, which give fine² / √(fine² + coarse² / 100).
    pub(super) blend: Option<[Vec<f64>; 2]>,
    /// The power of h in the error estimate.
    pub(super) error_power: u32,
    /// Rows of the stages that follow the rate at the step's end, for dense output.
    pub(super) dense_rows: Vec<Vec<f64>>,
    /// Weights of the terms that dense output adds to the cubic.
    pub(super) dense_weights: Vec<Vec<f64>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entries {
    name: String,
    order: u32,
    rows: Vec<Vec<f64>>,
    weights: Vec<f64>,
    embedded: Option<(u32, Vec<f64>)>,
}

serde_by_settings!(
    Tableau,
    Entries,
    |tableau| {
        let Tableau { name, order, rows, weights, embedded, .. } = tableau.clone();
        Entries { name, order, rows: rows[1..].to_vec(), weights, embedded }
    },
    |Entries { name, order, rows, weights, embedded }| {
        let tableau =
            Self::new(&name, order, &rows.iter().map(Vec::as_slice).collect::<Vec<_>>(), &weights)?;
        embedded
            .into_iter()
            .try_fold(tableau, |tableau, (order, weights)| tableau.with_embedded(order, &weights))
    },
);

fn invalid(name: &str, problem: String) -> Error {
    Error::new(ErrorKind::InvalidSetting, format!("the tableau `{name}` {problem}"))
}

impl Tableau {
    /// A method of the stated `order`, or an error if it has a lower one.
    ///
    /// `rows` is the matrix below its diagonal, from the second stage on, so they have 1, 2, …
    /// entries. A stage's time is the sum of its row, and must lie inside the step.
    pub fn new(name: &str, order: u32, rows: &[&[f64]], weights: &[f64]) -> Result<Self> {
        if rows.len() + 1 != weights.len() {
            let problem = format!("has {} weights and {} rows", weights.len(), rows.len());
            return Err(invalid(name, problem)
                .with_help("give a weight for each stage, and a row for each but the first"));
        }
        for (row, stage) in rows.iter().zip(2..) {
            let time: f64 = row.iter().sum();
            if row.len() != stage - 1 {
                let problem =
                    format!("has {} entries for stage {stage}, not {}", row.len(), stage - 1);
                return Err(invalid(name, problem));
            }
            if !(-1e-9..=1.0 + 1e-9).contains(&time) {
                return Err(invalid(name, format!("puts stage {stage} at {time} of the step"))
                    .with_help(
                        "the model is never evaluated outside a step: keep times from 0 to 1",
                    ));
            }
        }
        let tableau = Self::trusted(name, order, rows, weights);
        check_order(name, "weights", &tableau.rows, weights, order)?;
        Ok(tableau)
    }

    /// Adds the weights of an embedded method, whose difference from the main one estimates the
    /// error. One extra weight, if given, is that of the rate at the end of the step.
    pub fn with_embedded(self, order: u32, weights: &[f64]) -> Result<Self> {
        let stages = self.weights.len();
        if weights.len() != stages && weights.len() != stages + 1 {
            let problem = format!("has {stages} stages but {} embedded weights", weights.len());
            return Err(invalid(&self.name, problem));
        }
        let rows = [self.rows.as_slice(), std::slice::from_ref(&self.weights)].concat();
        check_order(&self.name, "embedded weights", &rows, weights, order)?;
        let tableau = self.with_trusted_embedded(order, weights);
        if tableau.error.iter().flatten().all(|&difference| difference == 0.0) {
            let problem = "has the same embedded and main weights".to_owned();
            return Err(invalid(&tableau.name, problem));
        }
        Ok(tableau)
    }

    /// The method's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The method's order.
    pub fn order(&self) -> u32 {
        self.order
    }

    pub(super) fn trusted(name: &str, order: u32, rows: &[&[f64]], weights: &[f64]) -> Self {
        Self {
            name: name.to_owned(),
            order,
            rows: std::iter::once(Vec::new()).chain(rows.iter().map(|row| row.to_vec())).collect(),
            weights: weights.to_vec(),
            embedded: None,
            error: None,
            blend: None,
            error_power: 0,
            dense_rows: Vec::new(),
            dense_weights: Vec::new(),
        }
    }

    pub(super) fn with_trusted_embedded(self, order: u32, weights: &[f64]) -> Self {
        let error = Some(self.difference_from(weights));
        Self {
            error,
            embedded: Some((order, weights.to_vec())),
            error_power: order.min(self.order) + 1,
            ..self
        }
    }

    /// The main weights less these.
    pub(super) fn difference_from(&self, weights: &[f64]) -> Vec<f64> {
        let main = self.weights.iter().chain(std::iter::repeat(&0.0));
        main.zip(weights).map(|(main, other)| main - other).collect()
    }

    pub(super) fn has_estimate(&self) -> bool {
        self.error_power > 0
    }

    /// The method that takes two half steps, and a whole one to estimate their error.
    pub(super) fn doubled(&self) -> Self {
        let stages = self.weights.len();
        let halve = |row: &[f64]| row.iter().map(|entry| 0.5 * entry).collect::<Vec<_>>();
        // The whole step's stages come first; the first half shares stage 0 with it.
        let in_first_half =
            |row: &[f64]| [halve(&row[..1]), vec![0.0; stages - 1], halve(&row[1..])].concat();
        let in_second_half = |row: &[f64]| [in_first_half(&self.weights), halve(row)].concat();
        let mut rows = self.rows.clone();
        rows.extend(self.rows[1..].iter().map(|row| in_first_half(row)));
        rows.extend(self.rows.iter().map(|row| in_second_half(row)));
        let weights = in_second_half(&self.weights);
        let whole = self.weights.iter().chain(std::iter::repeat(&0.0));
        let richardson = f64::from(self.order).exp2() - 1.0;
        let error = weights.iter().zip(whole).map(|(halves, whole)| (halves - whole) / richardson);
        Self {
            rows,
            error: Some(error.collect()),
            weights,
            error_power: self.order + 1,
            ..self.clone()
        }
    }
}

fn check_order(
    name: &str,
    what: &str,
    rows: &[Vec<f64>],
    weights: &[f64],
    order: u32,
) -> Result<()> {
    if !(1..=HIGHEST_ORDER).contains(&order) {
        return Err(invalid(
            name,
            format!("must have an order from 1 to {HIGHEST_ORDER}, not {order}"),
        ));
    }
    match order_of(rows, weights, order) {
        found if found == order => Ok(()),
        found => Err(invalid(name, format!("has {what} of order {found}, not {order}"))
            .with_help("look for a mistyped entry, and give each to at least ten digits")),
    }
}
