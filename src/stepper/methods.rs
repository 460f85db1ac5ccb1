//! Steppers by name.

use super::{
    Auto, Bdf, DiagonallyImplicit, ExplicitRk, Hht, Linearized, Radau, Rodas, Splitting, StepError,
    Stepper, StochasticRk,
};
use crate::error::{Result, suggest};

type Method = (&'static str, fn() -> Box<dyn Stepper>);

const METHODS: &[Method] = &[
    ("auto", || Auto::new().into()),
    ("euler", || ExplicitRk::euler().into()),
    ("heun", || ExplicitRk::heun().into()),
    ("rk4", || ExplicitRk::rk4().into()),
    ("rkf45", || ExplicitRk::rkf45().into()),
    ("rkf78", || ExplicitRk::rkf78().into()),
    ("dopri5", || ExplicitRk::dopri5().into()),
    ("dop853", || ExplicitRk::dop853().into()),
    ("implicit-euler", || DiagonallyImplicit::euler().into()),
    ("trapezoidal", || DiagonallyImplicit::trapezoidal().into()),
    ("esdirk", || DiagonallyImplicit::esdirk().into()),
    ("radau5", || Radau::radau5().into()),
    ("radau9", || Radau::radau9().into()),
    ("rodas", || Rodas::new().into()),
    ("bdf", || Bdf::new().into()),
    ("hht", || Hht::new().into()),
    ("newmark", || Hht::average_acceleration().into()),
    ("leapfrog", || Splitting::leapfrog().into()),
    ("semi-implicit-euler", || Splitting::semi_implicit_euler().into()),
    ("second-order-euler", || Splitting::second_order_euler().into()),
    ("linearized-implicit-euler", || Linearized::implicit_euler().into()),
    ("projected-implicit-euler", || Linearized::projected_implicit_euler().into()),
    ("linearized-trapezoidal", || Linearized::trapezoidal().into()),
    ("euler-maruyama", || StochasticRk::euler_maruyama().into()),
    ("euler-heun", || StochasticRk::euler_heun().into()),
    ("milstein", || StochasticRk::milstein().into()),
    ("sra1", || StochasticRk::sra1().into()),
    ("sriw1", || StochasticRk::sriw1().into()),
    ("platen", || StochasticRk::platen().into()),
];

/// The names that [`named`] takes.
pub fn method_names() -> impl Iterator<Item = &'static str> {
    METHODS.iter().map(|(name, _)| *name)
}

/// A stock stepper with its default settings. Letter case does not matter.
pub fn named(name: &str) -> Result<Box<dyn Stepper>> {
    named_among(name, &[])
}

/// A user's method, under its name.
pub(crate) type OwnMethod = (String, fn() -> Box<dyn Stepper>);

pub(crate) fn named_among(name: &str, own: &[OwnMethod]) -> Result<Box<dyn Stepper>> {
    // FhSim's name for it.
    let name = if name.eq_ignore_ascii_case("Euler1imp") { "implicit-euler" } else { name };
    let all =
        || own.iter().map(|(name, make)| (name.as_str(), *make)).chain(METHODS.iter().copied());
    match all().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
        Some((_, make)) => Ok(make()),
        None => {
            let help = suggest(name, "the methods are", all().map(|(name, _)| name));
            Err(StepError::UnknownMethod { name: name.to_owned(), help }.into())
        }
    }
}
