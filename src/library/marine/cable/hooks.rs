//! What the cable declares, how it moves and how it is drawn.

use super::breaking;
use super::lumped::LumpedCable;
use super::params::LumpedCableParams;
use crate::library::axes::Vec3;
use crate::library::check;
use crate::library::drawing::rod_radius;
use crate::library::marine::onset::Onset;
use crate::library::marine::water::SEA;
use crate::library::mechanics::spring::optional_velocity;
use crate::library::ports::{input_in, output_in};
use crate::object::Group;
use crate::prelude::*;
use crate::scene::{Colour, ShapeId};

/// A cable that is shorter than this part of its `Length` parameter has been hauled in. Its segments
/// would soon be too short for any step to resolve their strain.
const HAULED_IN: f64 = 1e-4;

impl SimObject for LumpedCable {
    type Params = LumpedCableParams;

    fn construct(params: LumpedCableParams, creator: &mut Creator) -> Result<Self> {
        let material = params.material()?;
        let width = (params.segments - 1).saturating_mul(3);
        let (node_force, current) = (
            creator.summed_input_slice("NodeForce", width)?,
            creator.input_slice("Current", width)?,
        );
        let (payout_rate, zeros) = (creator.input("PayoutRate")?, vec![0.0; width]);
        creator.set_default(current, &zeros)?;
        creator.set_default(payout_rate, 0.0)?;
        let (node_pos, node_vel) =
            (creator.state_slice("NodePos", &zeros)?, creator.state_slice("NodeVel", &zeros)?);
        let node_mass = params.mass_per_length * params.length / params.segments as f64;
        let (node_pos, node_vel) = creator.pair(node_pos, node_vel, node_mass)?;
        let (pos_a, pos_b) = (input_in(creator, "PosA", "m")?, input_in(creator, "PosB", "m")?);
        let (force_a, force_b) =
            (output_in(creator, "ForceA", "N")?, output_in(creator, "ForceB", "N")?);
        let length = creator.state("Length", params.length)?;
        let breaking =
            params.breaking_load.map(|load| breaking::declare(creator, load, params.segments));
        let (broken, breaking) = breaking.transpose()?.unzip();
        let (vel_a, vel_b) =
            (optional_velocity(creator, "VelA")?, optional_velocity(creator, "VelB")?);
        let (tension_a, tension_b) =
            (output_in(creator, "TensionA", "N")?, output_in(creator, "TensionB", "N")?);
        let group = creator.group().reads(node_pos).reads(node_vel).reads(length);
        let group = [pos_a, pos_b, vel_a, vel_b].into_iter().fold(group, Group::reads);
        let mut group =
            broken.into_iter().fold(group.reads(payout_rate).reads(current), Group::reads);
        let tension = group.output_slice("Tension", params.segments)?;
        let cable = Self {
            vel_a,
            vel_b,
            tension_a,
            tension_b,
            tension,
            end_masses: [
                creator.attached_mass("MassA", pos_a, force_a)?,
                creator.attached_mass("MassB", pos_b, force_b)?,
            ],
            segments: params.segments,
            declared_length: params.length,
            sea: None,
            tautens: Onset::new("Tautens", 2, creator)?,
            expects_sea: params.expects_sea(),
            has_wired_node_force: false,
            pos_a,
            pos_b,
            force_a,
            force_b,
            length,
            broken,
            breaking,
            payout_rate,
            node_force,
            current,
            node_pos,
            node_vel,
            material,
        };
        creator.set_unit(node_force, "N")?;
        creator.set_unit(current, "m/s")?;
        creator.set_unit(payout_rate, "m/s")?;
        creator.set_unit(node_pos, "m")?;
        creator.set_unit(node_vel, "m/s")?;
        creator.set_unit(cable.length, "m")?;
        creator.set_unit(cable.tension, "N")?;
        creator.set_unlisted(cable.tension)?;
        creator.set_unlisted(cable.tension_a)?;
        creator.set_unlisted(cable.tension_b)?;
        creator.set_on_demand(force_a)?;
        creator.set_on_demand(tension)?;
        creator.leave_unset(node_pos)?;
        creator.expose(node_pos)?;
        creator.expose(node_vel)?;
        creator.expose(cable.length)?;
        cable.declare_patterns(creator).map(|()| cable)
    }

    fn shared_resource_setup(&mut self, setup: &Setup) -> Result<()> {
        self.sea = setup.fetch_optional(SEA)?;
        Ok(())
    }

    fn initial_condition_setup(&self, initial: &mut InitialConditions) -> Result<()> {
        self.set_resting_shape(initial)
    }

    fn final_setup(&mut self, setup: &mut FinalSetup) -> Result<()> {
        if self.material.damping > 0.0 {
            check::velocity_is_given(setup, self.pos_a, (self.vel_a, "VelA"));
            check::velocity_is_given(setup, self.pos_b, (self.vel_b, "VelB"));
        }
        if self.sea.is_none() && self.expects_sea {
            setup.warn("it is given a diameter or a drag coefficient, but there is no sea, so it has no drag or buoyancy; add an object of the type Env/Sea");
        }
        let has_bed = self.sea.is_some_and(|sea| setup.resource(sea).seabed().is_some());
        if has_bed && self.material.diameter == 0.0 {
            setup.warn("its `Diameter` is 0, so the sea's bed does not hold it up");
        }
        self.has_wired_node_force = setup.is_wired(self.node_force);
        Ok(())
    }

    fn check_start(&self, at: &Boundary) -> Result<()> {
        self.warn_of_start(&at.point(), at.name());
        Ok(())
    }

    fn guards(&self, at: &Point, guards: &mut Guards) {
        self.watch_loads(at, guards);
        if guards.step_is_fixed() {
            return;
        }
        let cable = self.configuration(at).in_still_water();
        for end in self.ends().iter().filter(|end| !cable.is_broken(end.segment)) {
            let strain = cable.end(end).1.pull / self.material.axial_stiffness;
            self.tautens.write(at, end.side, strain, guards);
        }
    }

    fn event(&self, at: &mut Handler) -> Result<()> {
        self.break_segment(at);
        Ok(())
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let cable = self.configuration(at);
        if out.wants(self.tension) {
            return cable.write_tensions(out.slice(self.tension));
        }
        for end in self.ends() {
            let (node, stretch) = cable.end(&end);
            out.set(
                end.force,
                cable.segments.force(&node, &stretch, end.side) + 0.5 * cable.bed_force(&node),
            );
            out.set(end.tension, cable.end_tension(&end, &node, &stretch));
            out.set(end.mass, cable.segments.mass(&node, &stretch));
        }
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        if at.get(self.length) <= HAULED_IN * self.declared_length {
            return dx.reject("the cable has been hauled in completely");
        }
        dx.set(self.length, at.get(self.payout_rate));
        let (applied, forces) = (at.get(self.node_force), dx.force_slice(self.node_vel));
        self.configuration(at).write_accelerations(applied, self.declared_mass(), forces);
    }

    fn jacobian(&self, at: &Point, jac: &mut Jacobian) {
        self.differentiate(at, jac);
    }

    fn render_init(&self, _: &Point, canvas: &mut Canvas) -> Result<()> {
        let radius = (0.5 * self.material.diameter)
            .max(rod_radius(self.declared_length / self.segments as f64));
        let (radius, colour) = (canvas.scale() * radius, canvas.colour_or(Colour::SILVER));
        let (rods, scene) = canvas.parts::<Vec<ShapeId>>();
        rods.resize_with(self.segments, || scene.add_cylinder(radius, 0.0).colour(colour).id());
        Ok(())
    }

    fn render_update(&self, at: &Point, canvas: &mut Canvas) {
        let (rods, scene) = canvas.parts::<Vec<ShapeId>>();
        let nodes = at.get(self.node_pos).chunks_exact(3).map(Vec3::from_column_slice);
        let mut from = at.get(self.pos_a);
        let cable = self.configuration(at);
        for (segment, (&rod, to)) in rods.iter().zip(nodes.chain([at.get(self.pos_b)])).enumerate()
        {
            scene
                .edit(rod)
                .between(std::mem::replace(&mut from, to), to)
                .visible(!cable.is_broken(segment));
        }
    }
}
