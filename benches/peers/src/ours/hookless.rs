//! Flattened equations as one object with no Jacobian hook and no pattern.

use flat::equations::Equations;
use simobject::prelude::*;

struct Hookless<E, const READS_TIME: bool> {
    equations: E,
    y: State<[f64]>,
}

impl<E: Equations + Send + Sync + 'static, const READS_TIME: bool> SimObject
    for Hookless<E, READS_TIME>
{
    type Params = E;

    fn construct(equations: E, creator: &mut Creator) -> Result<Self> {
        Ok(Self { y: creator.state_slice("Y", &equations.start())?, equations })
    }

    #[inline]
    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        let time = if READS_TIME { at.time() } else { 0.0 };
        self.equations.rate(time, at.get(self.y), dx.slice(self.y));
    }
}

pub fn model<E: Equations + Send + Sync + 'static, const READS_TIME: bool>(
    equations: E,
) -> Result<Model> {
    let mut model = Model::new();
    model.add::<Hookless<E, READS_TIME>>("ode", equations)?;
    Ok(model)
}
