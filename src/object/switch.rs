//! Branches that hold during a step.

use super::handle::Owner;

/// A handle to the side of zero that each scalar of a guard is on.
///
/// An object that chooses a branch by a switch has smooth equations in every step, as with a
/// relation in Modelica. The side holds while the step is tried, also where the guard has crossed
/// zero. The engine locates the crossing, ends the step there and changes the side.
///
/// ```
/// use simobject::object::Switch;
/// use simobject::prelude::*;
///
/// /// The positive part of its input.
/// struct Diode {
///     input: Input<f64>,
///     output: Output<f64>,
///     guard: Guard<f64>,
///     conducts: Switch,
/// }
///
/// impl SimObject for Diode {
///     type Params = ();
///
///     fn construct((): (), creator: &mut Creator) -> Result<Self> {
///         let guard = creator.guard("Conducts", Crossing::Neither)?;
///         let conducts = creator.switch(guard)?;
///         Ok(Self { input: creator.input("In")?, output: creator.output("Out")?, guard, conducts })
///     }
///
///     fn guards(&self, at: &Point, guards: &mut Guards) {
///         guards.set(self.guard, at.get(self.input));
///     }
///
///     fn outputs(&self, at: &Point, out: &mut Outputs) {
///         let input = at.get(self.input);
///         if at.side(self.conducts, 0).unwrap_or(input > 0.0) {
///             out.set(self.output, input);
///         }
///     }
/// }
/// ```
#[doc(alias("relation", "mode"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch {
    /// The place of its first scalar among all of the model's.
    pub(super) first: u32,
    pub(super) width: u32,
    pub(super) owner: Owner,
}
