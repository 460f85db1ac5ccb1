//! Declaring masses that move with another object's body.

use nalgebra::{Matrix3, Matrix6, Vector3};

use super::Creator;
use crate::error::Result;
use crate::object::interface::{AttachedMassEntry, BodyMassEntry, CarrierEntry, InputKind};
use crate::object::{Input, Output, Value};

impl Creator<'_> {
    /// Declares a mass that sits at the point `position` and acts through `force`, as at the end of a
    /// cable. `outputs` writes it, in world axes. The force has its weight, but not its inertia.
    ///
    /// The engine adds it to the body that `position` is wired from, if `force` is wired back to that
    /// body and the position is that of a pair or of a [carrier](Self::carried_mass). Any other point
    /// counts as prescribed, and the mass then acts on nothing.
    ///
    /// ```
    /// use simobject::library::{Mass, MassParams};
    /// use simobject::nalgebra::{Matrix3, Vector3};
    /// use simobject::prelude::*;
    ///
    /// /// A motor of 3 kg that pushes north with 8 N on whatever it is bolted to.
    /// struct Thruster { force: Output<Vector3<f64>>, mass: Output<Matrix3<f64>> }
    ///
    /// impl SimObject for Thruster {
    ///     type Params = ();
    ///
    ///     fn construct((): (), creator: &mut Creator) -> Result<Self> {
    ///         let (pos, force) = (creator.input("Pos")?, creator.output("Force")?);
    ///         Ok(Self { force, mass: creator.attached_mass("Mass", pos, force)? })
    ///     }
    ///
    ///     fn outputs(&self, _: &Point, out: &mut Outputs) {
    ///         out.set(self.force, Vector3::new(8.0, 0.0, 0.0));
    ///         out.set(self.mass, 3.0 * Matrix3::identity());
    ///     }
    /// }
    ///
    /// let mut model = Model::new();
    /// model.add::<Mass>("hull", MassParams::new(1.0))?;
    /// model.add::<Thruster>("thruster", ())?;
    /// model.connect("hull.Pos", "thruster.Pos")?;
    /// model.connect("thruster.Force", "hull.Force")?;
    /// let mut engine = Engine::builder(model).build()?;
    /// engine.advance_to(1.0)?;
    /// assert!((engine.read("hull.Vel")?[0] - 8.0 / 4.0).abs() < 1e-9);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn attached_mass(
        &mut self,
        name: &str,
        position: Input<Vector3<f64>>,
        force: Output<Vector3<f64>>,
    ) -> Result<Output<Matrix3<f64>>> {
        [position.owner, force.owner].into_iter().try_for_each(|owner| self.check_owner(owner))?;
        let mass = self.default_group().add_output(name, 9, false)?;
        self.made.interface.attached_masses.push(AttachedMassEntry {
            output: mass.key.index as usize,
            position: position.key.index as usize,
            force: force.key.index as usize,
        });
        Ok(mass)
    }

    /// Makes the object a carrier: the input gives the sum of the masses that others have
    /// [attached](Self::attached_mass) at its output `position`. It passes them on in a
    /// [`body_mass`](Self::body_mass), which counts only if some mass is attached.
    pub fn carried_mass(
        &mut self,
        name: &str,
        position: Output<Vector3<f64>>,
    ) -> Result<Input<Matrix3<f64>>> {
        self.check_owner(position.owner)?;
        let mass = self.add_input(name, 9, InputKind::Carried)?;
        self.made.interface.carriers.push(CarrierEntry {
            position: position.key.index as usize,
            input: mass.key.index as usize,
        });
        Ok(mass)
    }

    /// Declares a mass that `outputs` writes, and that adds to a rigid body's. Its rows are the body's
    /// velocity and then its angular velocity.
    ///
    /// `frame` is wired from an output that [copies](Self::set_copied_states) the body's states, as
    /// `Body/Rigid`'s `Frame` does. If it has no wire, the mass acts on nothing.
    #[doc(alias = "added mass")]
    pub fn body_mass<T: Value + ?Sized>(
        &mut self,
        name: &str,
        frame: Input<T>,
    ) -> Result<Output<Matrix6<f64>>> {
        self.check_owner(frame.owner)?;
        let mass = self.default_group().add_output(name, 36, false)?;
        self.made.interface.body_masses.push(BodyMassEntry {
            output: mass.key.index as usize,
            frame: frame.key.index as usize,
        });
        Ok(mass)
    }
}
