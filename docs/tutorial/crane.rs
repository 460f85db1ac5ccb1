include!("limit_switch.rs");

fn crane() -> Result<Model> {
    use simobject::library::{Body3d, Body3dParams, DistanceJoint, DistanceJointParams};

    let mut model = shuttle()?;
    model.add::<Body3d>("load", Body3dParams::new(50.0))?;
    model.add::<DistanceJoint>("rope", DistanceJointParams::new(2.0))?;
    model.connect("trolley.Hook", "rope.PosA")?;
    model.connect("load.Pos", "rope.PosB")?;
    model.set_initial("load.Pos", &[0.0, 0.0, 2.0])?;
    Ok(model)
}
