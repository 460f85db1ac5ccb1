include!("controller.rs");

struct LimitSwitch {
    mark: f64,
    pos: Input<f64>,
    target: Discrete<f64>,
    trips: Guard<f64>,
}

impl SimObject for LimitSwitch {
    /// Where the switch is on the rail, in m.
    type Params = f64;

    fn construct(mark: f64, creator: &mut Creator) -> Result<Self> {
        let target = creator.discrete("Target", 4.0)?;
        creator.expose(target)?;
        let trips = creator.guard("Trips", Crossing::Rising)?;
        Ok(Self { mark, pos: creator.input("Pos")?, target, trips })
    }

    fn guards(&self, at: &Point, guards: &mut Guards) {
        guards.set(self.trips, at.get(self.pos) - self.mark);
    }

    fn event(&self, at: &mut Handler) -> Result<()> {
        at.set(self.target, 0.0);
        Ok(())
    }
}

fn shuttle() -> Result<Model> {
    let mut model = controlled_trolley()?;
    model.add::<LimitSwitch>("switch", 3.0)?;
    model.connect("trolley.Pos", "switch.Pos")?;
    model.connect("switch.Target", "controller.Target")?;
    Ok(model)
}
