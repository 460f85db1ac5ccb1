//! Declaring noise.

use super::Creator;
use crate::error::{Error, ErrorKind, Result};
use crate::object::handle::sealed::NoiseKey;
use crate::object::interface::{NoiseEntry, PORT_SYNTAX, Sharing, check_name};
use crate::object::{Noise, NoisyState, Readable, Value};
use crate::registry::NoiseKind;

type Tangent<H> = <<H as Readable>::Value as Value>::Rate;

impl Creator<'_> {
    /// Adds g dW to a state, for a Wiener process W of its own that is named `object.Name`. The
    /// `diffusion` hook writes g, which is like the state's derivative.
    ///
    /// ```
    /// use simobject::prelude::*;
    ///
    /// /// A price that follows geometric Brownian motion, dS = 0.2 S dW.
    /// struct Share { price: State<f64>, shocks: Noise<f64> }
    ///
    /// impl SimObject for Share {
    ///     type Params = ();
    ///
    ///     fn construct((): (), creator: &mut Creator) -> Result<Self> {
    ///         let price = creator.state("Price", 100.0)?;
    ///         Ok(Self { price, shocks: creator.noise("Shocks", price, NoiseKind::Ito)? })
    ///     }
    ///
    ///     fn diffusion(&self, at: &Point, out: &mut Diffusion) {
    ///         out.set(self.shocks, 0.2 * at.get(self.price));
    ///     }
    /// }
    ///
    /// let mut model = Model::new();
    /// model.add::<Share>("share", ())?;
    /// // With a recorded increment of 0.5 in the place of a random one, a step adds 0.2 × 100 × 0.5.
    /// let builder = Engine::builder(model).method("euler-maruyama").step(1.0);
    /// let mut engine = builder.recorded_noise("share.Shocks", vec![[0.5, 0.25]]).build()?;
    /// engine.advance_to(1.0)?;
    /// assert!((engine.read("share.Price")?[0] - 110.0).abs() < 1e-12);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias("SDE", "Wiener process", "Brownian motion"))]
    pub fn noise<H: NoisyState>(
        &mut self,
        name: &str,
        state: H,
        kind: NoiseKind,
    ) -> Result<Noise<Tangent<H>>> {
        self.add_noise(name, state, kind, Sharing::Own)
    }

    /// As [`noise`](Self::noise), with an independent process for each scalar: `object.Name[0]`, ….
    pub fn diagonal_noise<H: NoisyState>(
        &mut self,
        name: &str,
        state: H,
        kind: NoiseKind,
    ) -> Result<Noise<Tangent<H>>> {
        self.add_noise(name, state, kind, Sharing::Diagonal)
    }

    /// As [`noise`](Self::noise), with the process that every object in the model knows as `source`.
    pub fn shared_noise<H: NoisyState>(
        &mut self,
        source: &str,
        state: H,
        kind: NoiseKind,
    ) -> Result<Noise<Tangent<H>>> {
        self.add_noise(source, state, kind, Sharing::Shared)
    }

    fn add_noise<H: NoisyState>(
        &mut self,
        name: &str,
        handle: H,
        kind: NoiseKind,
        sharing: Sharing,
    ) -> Result<Noise<Tangent<H>>> {
        let (state, width) = (self.state_index(handle)?, handle.lens().1);
        check_name(name, PORT_SYNTAX)?;
        self.admit(name, width)?;
        let interface = &mut self.made.interface;
        let is_shared = |sharing| sharing == Sharing::Shared;
        let clashes = |other: &NoiseEntry| {
            other.name == name
                && is_shared(other.sharing) == is_shared(sharing)
                && (!is_shared(sharing) || other.state == state)
        };
        if interface.noises.iter().any(clashes) {
            return Err(Error::new(
                ErrorKind::DuplicateName,
                format!("the noise `{name}` is declared twice"),
            )
            .with_item(name));
        }
        let (offset, declaration) =
            (interface.noise_len(), &mut interface.states[state].declaration);
        let source = declaration.noise_count();
        *declaration = declaration.clone().with_noise_count(source + 1);
        interface.noises.push(NoiseEntry {
            name: name.to_owned(),
            kind,
            sharing,
            state,
            source,
            scalars: offset..offset + width,
        });
        let key = NoiseKey { state: state as u32, offset: offset as u32 };
        Ok(Noise { key, width: Tangent::<H>::width(width, width), owner: self.owner() })
    }
}
