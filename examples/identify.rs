//! Finds a pendulum's length and damping from noisy measurements of its angle. It draws the fitted
//! motion on the page `identify.html`.

use simobject::analysis::{Experiment, Fit, Measurements, Parameter};
use simobject::output::View;
use simobject::prelude::*;
use simobject::scene::{Colour, ShapeId};
use simobject::{DataTable, TableOptions};

/// It has no code for derivatives.
struct Pendulum {
    angle: State<f64>,
    speed: State<f64>,
    length: f64,
    damping: f64,
}

impl SimObject for Pendulum {
    /// The length and the damping.
    type Params = (f64, f64);

    fn construct((length, damping): (f64, f64), creator: &mut Creator) -> Result<Self> {
        let (angle, speed) = (creator.state("Angle", 1.0)?, creator.state("Speed", 0.0)?);
        creator.set_unit(angle, "rad")?;
        creator.set_unit(speed, "rad/s")?;
        Ok(Self { angle, speed, length, damping })
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        let (angle, speed) = (at.get(self.angle), at.get(self.speed));
        dx.set(self.angle, speed);
        dx.set(self.speed, -9.81 / self.length * angle.sin() - self.damping * speed);
    }

    fn render_init(&self, _: &Point, canvas: &mut Canvas) -> Result<()> {
        let (rod, scene) = canvas.parts();
        *rod = scene.add_cylinder(0.02, self.length).colour(Colour::RED).id();
        Ok(())
    }

    fn render_update(&self, at: &Point, canvas: &mut Canvas) {
        let ((rod, scene), (sine, cosine)) =
            (canvas.parts::<ShapeId>(), at.get(self.angle).sin_cos());
        scene.edit(*rod).between([0.0; 3], [self.length * sine, 0.0, self.length * cosine]);
    }
}

fn build(values: &[f64]) -> Result<Engine> {
    let mut model = Model::new();
    model.add::<Pendulum>("pendulum", (values[0], values[1]))?;
    Engine::builder(model).build()
}

fn main() -> Result<()> {
    let text = include_str!("scenarios/swing.csv");
    let table = DataTable::parse_with("swing.csv", text, &TableOptions::new().allow_gaps())?;
    let (times, angles): (Vec<f64>, Vec<f64>) = table.rows().map(|row| (row[0], row[1])).unzip();

    let guesses = vec![
        Parameter::new("length", 0.9).with_bounds(0.1, 10.0),
        Parameter::new("damping", 0.0).with_bounds(0.0, f64::INFINITY),
    ];
    let swing =
        Experiment::new(build).measurements(Measurements::new("pendulum.Angle", &times, &angles));
    let fit = Fit::new(guesses).experiment(swing).run()?;

    println!("{:?} after {} iterations", fit.ending, fit.iterations);
    for (index, (name, truth)) in [("length", 0.75), ("damping", 0.25)].into_iter().enumerate() {
        let (value, error) = (fit.values[index], fit.standard_errors[index]);
        println!("{name:8} {value:.4} ± {error:.4}, and truly {truth}");
    }

    let mut engine = build(&fit.values)?;
    engine.observe(OutputTimes::every(1.0 / 30.0), View::create("identify.html")?)?;
    engine.advance_to(6.0).map(drop)
}
