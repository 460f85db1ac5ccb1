//! A stock rigid hub with two stock rigid panels on sprung hinges, free in space.

use flat::equations::Panels;
use simobject::library::{JointParams, RevoluteJoint, Rigid, RigidParams};
use simobject::nalgebra::Vector3;
use simobject::prelude::*;

pub fn model() -> Result<Model> {
    let weightless = |mass, inertia| RigidParams::new(mass, inertia).gravity(Vector3::zeros());
    let mut model = Model::new();
    model.add::<Rigid>("hub", weightless(Panels::HUB_MASS, Panels::HUB_INERTIA))?;
    model.set_initial("hub.AngVel", &Panels::FIRST_RATE)?;
    for (index, hinge) in Panels::hinges().into_iter().enumerate() {
        let (panel, joint) = (format!("panel{index}"), format!("hinge{index}"));
        model.add::<Rigid>(&panel, weightless(Panels::PANEL_MASS, Panels::PANEL_INERTIA))?;
        let params = JointParams::new(hinge.point, -hinge.arm)
            .axis_a(hinge.axis)
            .stiffness(Panels::STIFFNESS)
            .damping(Panels::DAMPING)
            .initial_angle_rad(hinge.first_angle)
            .initial_rate(0.0);
        model.add::<RevoluteJoint>(&joint, params)?;
        model.connect("hub.Frame", &format!("{joint}.FrameA"))?;
        model.connect(&format!("{panel}.Frame"), &format!("{joint}.FrameB"))?;
    }
    Ok(model)
}

pub fn state(engine: &Engine) -> Result<Vec<f64>> {
    let names =
        ["hub.Quater", "hub.AngVel", "hinge0.Angle", "hinge1.Angle", "hinge0.Rate", "hinge1.Rate"];
    let parts: Result<Vec<_>> = names.into_iter().map(|name| engine.read(name)).collect();
    Ok(Panels::observed(&parts?.concat()))
}
