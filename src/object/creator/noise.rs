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
