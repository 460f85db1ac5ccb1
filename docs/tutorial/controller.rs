include!("trolley.rs");

struct Controller {
    gains: [f64; 2],
    target: Input<f64>,
    pos: Input<f64>,
    vel: Input<f64>,
    force: Output<f64>,
}

impl SimObject for Controller {
    /// The proportional gain in N/m, and the derivative gain in N·s/m.
    type Params = [f64; 2];

    fn construct(gains: [f64; 2], creator: &mut Creator) -> Result<Self> {
        Ok(Self {
            gains,
            target: creator.input("Target")?,
            pos: creator.input("Pos")?,
            vel: creator.input("Vel")?,
            force: creator.output("Force")?,
        })
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let [kp, kd] = self.gains;
        let error = at.get(self.target) - at.get(self.pos);
        out.set(self.force, kp * error - kd * at.get(self.vel));
    }
}

fn controlled_trolley() -> Result<Model> {
    let mut model = Model::new();
    model.add::<Trolley>("trolley", 100.0)?;
    model.add::<Controller>("controller", [100.0, 180.0])?;
    model.connect("trolley.Pos", "controller.Pos")?;
    model.connect("trolley.Vel", "controller.Vel")?;
    model.connect("controller.Force", "trolley.Force")?;
    Ok(model)
}
