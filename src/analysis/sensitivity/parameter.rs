//! A number that a model is built from.

use crate::error::{Error, Number, Result, positive_setting};

/// A number that a [`ParametricModel`](super::ParametricModel) is built from.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Parameter {
    name: String,
    pub(crate) value: f64,
    pub(crate) scale: Option<f64>,
    pub(crate) bounds: [f64; 2],
    pub(super) object: Option<String>,
}

impl Parameter {
    /// A parameter with this value. For a fit, that is the first guess.
    pub fn new(name: impl Into<String>, value: f64) -> Self {
        let bounds = [f64::NEG_INFINITY, f64::INFINITY];
        Self { name: name.into(), value, scale: None, bounds, object: None }
    }

    /// Keeps it from `min` to `max`, which may be infinite. No model is built with another value.
    pub fn with_bounds(self, min: f64, max: f64) -> Self {
        Self { bounds: [min, max], ..self }
    }

    /// Gives the size of a change that matters. By default that is the value's own size, or 1 for
    /// a value of 0. Set it for a value that is near 0 by chance, or far from it by an offset.
    ///
    /// ```
    /// use simobject::analysis::{Objective, Parameter, ParametricModel};
    /// use simobject::library::{Mass, MassParams};
    /// use simobject::prelude::*;
    ///
    /// // A change as small as the bias itself would be lost in the rounding of the whole force.
    /// let bias = Parameter::new("bias", 1e-15).with_scale(1.0);
    /// let cart = ParametricModel::new(vec![bias], |values| {
    ///     let mut model = Model::new();
    ///     model.add::<Mass>("cart", MassParams::new(2.0))?;
    ///     model.set_input("cart.Force", &[3.0 + values[0], 0.0, 0.0])?;
    ///     Engine::builder(model).build()
    /// });
    /// let gradient = cart.gradient(&Objective::final_value("cart.Vel[0]"), 1.0)?;
    /// assert!((gradient.derivatives[0] - 0.5).abs() < 1e-8);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn with_scale(self, scale: f64) -> Self {
        Self { scale: Some(scale), ..self }
    }

    /// Says that it is given to this object alone. It is then varied together with those of other
    /// objects, so that a [`gradient`](super::ParametricModel::gradient) by a thousand costs as much
    /// as one by a few.
    pub fn of_object(self, object: impl Into<String>) -> Self {
        Self { object: Some(object.into()), ..self }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its value.
    pub fn value(&self) -> f64 {
        self.value
    }

    pub(crate) fn size(&self) -> f64 {
        self.scale.unwrap_or(if self.value.is_normal() { self.value.abs() } else { 1.0 })
    }

    pub(crate) fn allows(&self, value: f64) -> bool {
        (self.bounds[0]..=self.bounds[1]).contains(&value)
    }

    /// Refuses a list with a value, a scale or bounds that cannot be, or with one name twice.
    pub(crate) fn check_all(parameters: &[Self]) -> Result<()> {
        let mut names = std::collections::HashSet::new();
        for parameter @ Self { name, value, bounds: [min, max], .. } in parameters {
            let [shown, min_text, max_text] = [*value, *min, *max].map(Number);
            let problem = if !names.insert(name) {
                "is named twice".to_owned()
            } else if !value.is_finite() {
                format!("is {shown}, and must be finite")
            } else if min >= max {
                format!("has the bounds {min_text} and {max_text}, which leave it no room")
            } else if !parameter.allows(*value) {
                format!("is {shown}, outside its bounds of {min_text} and {max_text}")
            } else {
                positive_setting("scale", parameter.size())
                    .map_err(|error| error.within(format!("`{name}`")))?;
                continue;
            };
            return Err(Error::setting(name, problem));
        }
        Ok(())
    }
}
