//! Flattened equations as one object.

use flat::equations::{Equations, FlatEquations};
use simobject::prelude::*;

struct Single<E> {
    equations: E,
    y: State<[f64]>,
}

impl<E: Equations + Send + Sync + 'static> SimObject for Single<E> {
    type Params = (E, Option<Pattern>);

    fn construct((equations, pattern): Self::Params, creator: &mut Creator) -> Result<Self> {
        let y = creator.state_slice("Y", &equations.start())?;
        if let Some(pattern) = pattern {
            creator.set_pattern(y, y, pattern)?;
        }
        Ok(Self { equations, y })
    }

    #[inline]
    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        // These equations do not depend on the time, so their author would not read it.
        self.equations.rate(0.0, at.get(self.y), dx.slice(self.y));
    }

    #[inline]
    fn jacobian(&self, at: &Point, jac: &mut Jacobian) {
        self.equations.jacobian(at.get(self.y), |row, column, value| {
            jac.add_entry(self.y, self.y, (row, column), value);
        });
    }
}

fn model<E: Equations + Send + Sync + 'static>(params: (E, Option<Pattern>)) -> Result<Model> {
    let mut model = Model::new();
    model.add::<Single<E>>("ode", params)?;
    Ok(model)
}

pub fn dense(equations: impl Equations + Send + Sync + 'static) -> Result<Model> {
    model((equations, None))
}

pub fn with_pattern(equations: impl Equations + Send + Sync + 'static) -> Result<Model> {
    let pattern = Pattern::entries(equations.places());
    model((equations, Some(pattern)))
}

pub fn state(engine: &Engine) -> Result<Vec<f64>> {
    Ok(engine.read("ode.Y")?.to_vec())
}
