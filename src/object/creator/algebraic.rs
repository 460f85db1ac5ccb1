//! Declaring algebraic variables, and outputs that follow an input in a steady state.

use super::{Creator, Group};
use crate::error::{Error, ErrorKind, Result};
use crate::object::interface::{InputKind, OutputSource};
use crate::object::{Algebraic, FixedValue, Input, Output, Value};

impl Creator<'_> {
    /// Declares an algebraic variable: an unknown that the engine solves for at every evaluation,
    /// so that the residual which `outputs` writes to the same handle is zero.
    ///
    /// The first solve starts from `guess`, which thus chooses among several roots, and each later
    /// one from the last accepted value. The residuals of all variables together must determine
    /// them, as in a differential-algebraic equation of index 1.
    ///
    /// ```
    /// use simobject::engine::Probe;
    /// use simobject::prelude::*;
    ///
    /// /// Solves Kepler's equation, M = E − e sin E.
    /// struct Kepler { mean: Input<f64>, anomaly: Algebraic<f64>, out: Output<f64> }
    ///
    /// impl SimObject for Kepler {
    ///     type Params = ();
    ///
    ///     fn construct((): (), creator: &mut Creator) -> Result<Self> {
    ///         let anomaly = creator.algebraic("Anomaly", 0.0)?;
    ///         Ok(Self { mean: creator.input("Mean")?, anomaly, out: creator.output("Out")? })
    ///     }
    ///
    ///     fn outputs(&self, at: &Point, out: &mut Outputs) {
    ///         let anomaly = at.get(self.anomaly);
    ///         out.set(self.anomaly, anomaly - 0.5 * anomaly.sin() - at.get(self.mean));
    ///         out.set(self.out, anomaly);
    ///     }
    /// }
    ///
    /// let mut probe = Probe::of::<Kepler>("kepler", ())?;
    /// probe.set_input("kepler.Mean", &[1.0 - 0.5 * 1.0_f64.sin()])?;
    /// assert!((probe.read("kepler.Out")?[0] - 1.0).abs() < 1e-11);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "DAE")]
    pub fn algebraic<T: FixedValue<Rate = T>>(
        &mut self,
        name: &str,
        guess: T,
    ) -> Result<Algebraic<T>> {
        let mut scalars = vec![0.0; T::LEN];
        // A fixed size always fits.
        let _ = T::store(guess, &mut scalars);
        self.default_group().add_algebraic(name, &scalars)
    }

    /// Declares an algebraic variable whose width is chosen at run time.
    pub fn algebraic_slice(&mut self, name: &str, guess: &[f64]) -> Result<Algebraic<[f64]>> {
        self.default_group().add_algebraic(name, guess)
    }

    /// Says that an output which comes from memory equals an input when nothing changes, as a
    /// delay's does. A search for the steady state then passes the input through, and the
    /// [`settle`](crate::SimObject::settle) hook must make the memory agree with what it finds.
    pub fn set_steady_feedthrough<T: Value + ?Sized>(
        &mut self,
        output: Output<T>,
        input: Input<T>,
    ) -> Result<()> {
        self.check_owner(output.owner)?;
        self.check_owner(input.owner)?;
        let interface = &mut self.made.interface;
        let indices = (output.key.index as usize, input.key.index as usize);
        let is_computed = interface
            .outputs
            .get(indices.0)
            .is_some_and(|entry| matches!(entry.source, OutputSource::Group { .. }));
        if !is_computed || indices.1 >= interface.inputs.len() || output.width() != input.width() {
            let message = "a steady feedthrough joins an input to a computed output of its width";
            return Err(Error::new(ErrorKind::InvalidDeclaration, message));
        }
        interface.steady_feedthroughs.retain(|other| other.0 != indices.0);
        interface.steady_feedthroughs.push(indices);
        Ok(())
    }
}

impl Group<'_, '_> {
    /// The residual is a hidden output, and the unknown a hidden input whose default is the guess.
    fn add_algebraic<T: Value + ?Sized>(
        &mut self,
        name: &str,
        guess: &[f64],
    ) -> Result<Algebraic<T>> {
        let Output::<T> { key, width, owner } = self.add_output(name, guess.len(), false)?;
        let kind = InputKind::Algebraic(key.index as usize);
        let unknown = self.creator.add_input::<[f64]>(name, guess.len(), kind)?;
        self.creator.set_default(unknown, guess)?;
        Ok(Algebraic { key: (key, unknown.key), width, owner })
    }
}
