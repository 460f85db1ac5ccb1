//! The library's objects, under their names in scenario files.

use serde::de::DeserializeOwned;

use super::catalog::{Catalog, Entry};
use crate::library::parameters::{Documented, ParameterDoc};
use crate::library::*;
use crate::object::SimObject;

impl Entry {
    fn document(&mut self, documentation: Vec<ParameterDoc>) -> &mut Self {
        for (spec, doc) in (self.specs)().iter().zip(documentation) {
            self.parameter(spec.name, &doc.text());
            self.defaults.push((spec.name, doc.default));
        }
        self
    }
}

impl Catalog {
    /// A catalog of the [`library`](crate::library)'s types.
    pub fn stock() -> Self {
        let mut catalog = Self::new();
        catalog.add_signals();
        catalog.add_edges();
        catalog.add_control();
        catalog.add_sampled();
        catalog.add_mechanics();
        catalog.add_joints();
        catalog.add_marine();
        catalog
    }

    /// Adds a type, with the descriptions and defaults that its parameters declare.
    fn add_stock<T: SimObject<Params: DeserializeOwned + Documented>>(
        &mut self,
        name: &str,
    ) -> &mut Entry {
        self.insert::<T>(name, true).document(T::Params::documentation())
    }

    fn add_signals(&mut self) {
        self.add_stock::<Clock>("Src/Clock").about("The simulation time.");
        self.add_stock::<Sine>("Src/Sine")
            .about("A sine wave. It is Bias + Amplitude sin(2π FHz (t − StartTime) + PhaseRad) while it runs, and else Bias. A list has one value, or one for each scalar.")
            .example("FHz", "50");
        self.add_stock::<LinearSystem>("Math/LinearSystem")
            .about("A linear system x' = A x + B u, y = C x + D u. Put commas between a row's entries and ; between rows.")
            .example("A", "0,1; -4,0")
            .example("B", "0; 1")
            .example("C", "1,0");
        self.add_stock::<LowPass>("Math/LowPass")
            .about("A first-order filter y' = r (u − y). It starts at its input.");
        self.add_stock::<Derivative>("Math/Derivative")
            .about("The derivative of its input, at first 0. A jump gives no slope. Under a fixed step it is the difference quotient since the last step.");
        self.add_stock::<Integrator>("Math/Integrator").about("The integral of its input.");
        self.add_stock::<Gain>("Math/Gain").about("Its input times a constant.");
        self.add_stock::<Expression>("Math/Expression")
            .about("A formula of scalar inputs and the time t. Its kinks and jumps are located.")
            .example("Inputs", "a,b")
            .example("Expression", "a*exp(-b/2) + abs(sin(t))");
        self.add_stock::<Mux>("Signal/Mux")
            .about("Its inputs, one after another.")
            .example("NumInput", "2")
            .example("InPortWidth2", "3");
    }

    fn add_edges(&mut self) {
        self.add_stock::<Pulse>("Src/Pulse")
            .about("A rectangular pulse. It is Amplitude from StartTime for Width, and else 0.");
        self.add_stock::<Step>("Src/Step")
            .about("A step. It is Bias, and from StartTime on Bias + Amplitude.");
        self.add_stock::<Table>("Src/Table")
            .about("Values against time, from a CSV file. A time that comes twice is a jump. Outside the table its first or last row holds.")
            .example("Rows", "0,0; 2,1");
        self.add_stock::<OrnsteinUhlenbeck>("Noise/OrnsteinUhlenbeck")
            .about("Coloured noise. It follows dx = Rate (Mean − x) dt + Sigma dW from 0, with a source for each scalar.");
        self.add_stock::<Delay>("Signal/Delay").about("A transport delay. Jumps arrive as jumps.");
    }

    fn add_control(&mut self) {
        self.add_stock::<SampleHold>("Signal/SampleHold").about("Its input at the last tick.");
        self.add_stock::<Sum>("Math/Sum").about("A weighted sum of In1, In2, ….");
        self.add_stock::<Saturation>("Math/Saturation").about("Its input, kept within limits.");
        self.add_stock::<Pid>("Control/Pid")
            .about("A PID controller on Setpoint − Measurement, continuous or sampled. Its integral does not wind up against the limits.");
        self.add_stock::<Relay>("Control/Relay")
            .about("A switch with hysteresis. Between its thresholds it starts off.")
            .example("Low", "0");
        self.add_stock::<Quantizer>("Math/Quantizer").about(
            "Its input, rounded to a multiple of Interval. Each change of level is an event.",
        );
        self.add_stock::<RateLimiter>("Math/RateLimiter")
            .about("A first-order lag whose rate is limited. It starts at its input.");
    }

    fn add_sampled(&mut self) {
        self.add_stock::<DiscreteLinearSystem>("Math/DiscreteLinearSystem")
            .about("A sampled linear system x[k+1] = A x[k] + B u[k], y[k] = C x[k] + D u[k]. Put commas between a row's entries and ; between rows.")
            .example("A", "1,0.1; 0,1")
            .example("B", "0; 0.1")
            .example("C", "1,0");
        self.add_stock::<DiscreteRateLimiter>("Math/DiscreteRateLimiter")
            .about("Its input at the last tick, as far as its rates allow. It starts at 0.");
        self.add_stock::<TickDelay>("Signal/TickDelay").about(
            "Its input as it was a number of ticks ago. It may close a cycle of sampled objects.",
        );
        self.add_stock::<Gaussian>("Noise/Gaussian")
            .about("Sampled white noise, which runs under every method. Each scalar is a new normal draw at each tick.");
    }

    fn add_joints(&mut self) {
        self.add_stock::<BodyPoint>("Body/Point")
            .about("A point fixed in a rigid body, for attaching springs and cables. Wire ForceOnBody and MomentOnBody to the body's Force and Moment. A joint on the point needs neither.");
        self.add_stock::<DistanceJoint>("Joint/Distance")
            .about("Keeps two points a fixed distance apart. Reaction is the tension.");
        self.add_stock::<GearJoint>("Joint/Gear")
            .about("Keeps A at Ratio times B plus Offset. Wire each to a joint's Angle or Position. Reaction acts on A.");
        self.add_joint::<SphericalJoint>("Joint/Spherical", JointShape::Spherical, "A ball joint.");
        self.add_joint::<UniversalJoint>(
            "Joint/Universal",
            JointShape::Universal,
            "A Cardan joint. It keeps AxisA and AxisB, the arms of its cross, at right angles.",
        );
        self.add_joint::<RevoluteJoint>("Joint/Revolute", JointShape::Revolute, "A hinge. Torque turns B about the axis, and A the other way. Angle counts whole turns. It and Rate are written only when they are named.");
        self.add_joint::<PrismaticJoint>("Joint/Prismatic", JointShape::Prismatic, "B slides along the axis, and does not turn. Force pushes B along it, and A the other way. Position and Rate are written only when they are named.");
        self.add_joint::<FixedJoint>("Joint/Fixed", JointShape::Fixed, "Two bodies move as one.");
        self.add_joint::<Motor>(
            "Joint/Motor",
            JointShape::Motor,
            "A hinge that turns at its input Speed, in rad/s.",
        );
        self.add_joint::<AngleMotor>(
            "Joint/AngleMotor",
            JointShape::AngleMotor,
            "A hinge held at its input Angle, a function of time and positions.",
        );
    }

    fn add_joint<T: SimObject<Params = JointParams>>(
        &mut self,
        name: &str,
        shape: JointShape,
        about: &str,
    ) {
        self.add_stock::<T>(name)
            .about(&format!("{about} An unwired frame is the world. The reactions act on B at its point, in world axes."))
            .foreign = shape.foreign_parameters();
    }

    fn add_marine(&mut self) {
        self.add_stock::<LumpedCable>("Cable/Lumped")
            .about("A cable of point masses and segments that only pull. It starts at rest in its own equilibrium, and has drag, buoyancy and the bed if there is a sea. The mass of each end moves with the body that it is wired to. The tensions are written only when they are named. The per-node ports have three scalars for each of the Segments − 1 nodes between the ends. PayoutRate lengthens all segments alike.")
            .example("Length", "100")
            .example("Segments", "10")
            .example("AxialStiffness", "4e7");
        self.add_stock::<Sea>("Env/Sea")
            .about("A current, linear waves and a bed, which the marine objects feel without wires. Its mean surface is at z = 0. The lists have a value for each wave.");
        self.add_stock::<WaveProbe>("Env/WaveProbe")
            .about("The height of the sea's surface over its mean, at Pos. Velocity and Acceleration are the water's there, and are written only when they are named.");
        self.add_stock::<Connector>("Cable/Connector")
            .about("A shackle, a clump weight or a float between lines, or with no parameters a line's free end. It needs an initial Pos.");
        self.add_stock::<FloatingBody>("Hydro/FloatingBody")
            .about("Constant added mass, damping and hydrostatic stiffness on a rigid body, in still water. Wire the body's Frame to it, and its Force and Moment back. The matrices are over surge, sway, heave, roll, pitch and yaw.");
        self.add_stock::<MorisonMember>("Hydro/Morison")
            .about("A cylinder on a rigid body, with buoyancy, drag, added mass and the waves' inertia force. Wire the body's Frame to it, and its Force and Moment back. An unwired frame is the world.")
            .example("PointA", "0,0,0")
            .example("PointB", "0,0,10");
        self.add_stock::<NetPanel>("Net/Panel")
            .about("A rectangle of netting as knots and twines that only pull, with the drag and lift of a screen. The corners A and B are at the top, and C is under B. The per-knot ports have three scalars for each knot that is not held, row by row.")
            .example("Rows", "4")
            .example("Columns", "5")
            .example("Solidity", "0.2");
        self.add_stock::<Buoy>("Body/Buoy")
            .about("A sphere in the sea, with weight, buoyancy and quadratic drag. It rests on the bed, has no added mass and does not turn.");
    }

    fn add_mechanics(&mut self) {
        self.add_stock::<Mass>("Body/Mass").about("A point mass without gravity.");
        self.add_stock::<Body3d>("Body/3DBody").about("A point mass under gravity.");
        self.add_stock::<Rigid>("Body/Rigid")
            .about("A rigid body under gravity. Force, Moment and Vel are in world axes, and AngVel in body axes. Quater is w,x,y,z. Frame is Pos, Quater, Vel and AngVel together.")
            .example("Inertia", "1,2,2");
        self.add_stock::<ReactionWheel>("Body/ReactionWheel")
            .about("A balanced wheel inside a rigid body. Wire the body's Frame to it, and its Moment back. Its speed costs no steps.");
        self.add_stock::<CentralGravity>("Env/CentralGravity")
            .about("The pull of a point mass at the origin. Give the body a Gravity of 0.");
        self.add_stock::<Ground>("Contact/Ground")
            .about("Level ground under any number of points, with friction. It never pulls. For a cable, wire NodePos, NodeVel and NodeForce.");
        self.add_stock::<LinearSpring>("Cable/LinearSpring")
            .about("A spring and damper between two points. Its tension is k (L − L₀) + c dL/dt, so it also pushes. ForceA and ForceB act on its ends.");
    }
}
