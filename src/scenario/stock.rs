//! The library's objects, under their names in scenario files.

use super::Catalog;
use crate::library::*;

const WIDTH: &str = "the width of the ports; default 1";
const GRAVITY: &str = "in m/s²; default 0,0,9.81 (north, east, down)";

impl Catalog {
    /// A catalog of the [`library`](crate::library)'s types.
    pub fn stock() -> Self {
        let mut catalog = Self::new();
        catalog.add_signals();
        catalog.add_edges();
        catalog.add_control();
        catalog.add_mechanics();
        catalog.add_joints();
        catalog.add_marine();
        catalog
    }

    fn add_signals(&mut self) {
        self.insert::<Clock>("Src/Clock", true).about("The simulation time.");
        self.insert::<Sine>("Src/Sine", true)
            .about("A sine wave. It is Bias + Amplitude sin(2π FHz (t − StartTime) + PhaseRad) while it runs, and else Bias. A list has one value, or one for each scalar.")
            .parameter("FHz", "the frequency; give this or PeriodS")
            .parameter("PeriodS", "the period")
            .parameter("PhaseRad", "default 0")
            .parameter("Amplitude", "default 1")
            .parameter("Bias", "default 0")
            .parameter("StartTime", "default: it has always run, with its phase at t = 0")
            .parameter("StopTime", "default -1: never")
            .parameter("PortWidth", WIDTH)
            .example("FHz", "50");
        self.insert::<LinearSystem>("Math/LinearSystem", true)
            .about("A linear system x' = A x + B u, y = C x + D u. Put commas between a row's entries and ; between rows.")
            .parameter("D", "default zero, and then Out does not depend on In")
            .example("A", "0,1; -4,0")
            .example("B", "0; 1")
            .example("C", "1,0");
        self.insert::<LowPass>("Math/LowPass", true)
            .about("A first-order filter y' = r (u − y). It starts at its input.")
            .parameter("ConvergenceRatio", "r, in 1/s")
            .parameter("PortWidth", WIDTH);
        self.insert::<Derivative>("Math/Derivative", true)
            .about("The difference quotient since the last accepted step. At that step's own time it holds the last quotient, at first 0. Its accuracy follows the step, so set HMax or stepsize.")
            .parameter("PortWidth", WIDTH);
        self.insert::<Integrator>("Math/Integrator", true)
            .about("The integral of its input.")
            .parameter("PortWidth", WIDTH);
        self.insert::<Gain>("Math/Gain", true)
            .about("Its input times a constant.")
            .parameter("Gain", "one value, or one for each scalar")
            .parameter("PortWidth", WIDTH);
        self.insert::<Mux>("Signal/Mux", true)
            .about("Its inputs, one after another.")
            .parameter("InPortWidth#", "InPortWidth1, InPortWidth2, …; default 1")
            .parameter("PortWidth", "if given, the sum of the inputs' widths")
            .example("NumInput", "2")
            .example("InPortWidth2", "3");
    }

    fn add_edges(&mut self) {
        const EACH: &str = "one value, or one for each scalar";
        self.insert::<Pulse>("Src/Pulse", true)
            .about("A rectangular pulse. It is Amplitude from StartTime for Width, and else 0.")
            .parameter("StartTime", "default 0")
            .parameter("Width", "in s")
            .parameter("Amplitude", &format!("{EACH}; default 1"))
            .parameter("PortWidth", WIDTH);
        self.insert::<Step>("Src/Step", true)
            .about("A step. It is Bias, and from StartTime on Bias + Amplitude.")
            .parameter("StartTime", "default 0")
            .parameter("Amplitude", &format!("{EACH}; default 1"))
            .parameter("Bias", &format!("{EACH}; default 0"))
            .parameter("PortWidth", WIDTH);
        self.insert::<Table>("Src/Table", true)
            .about("Values against time, from a CSV file. The first column is the time, and a time that comes twice is a jump. Outside the table its first or last row holds.")
            .parameter("File", "relative to the scenario file")
            .parameter("Columns", "the names of those to use; default all but the time")
            .parameter("Rows", "instead of a file")
            .parameter("Hold", "holds each value instead of interpolating; default false")
            .example("Rows", "0,0; 2,1");
        self.insert::<OrnsteinUhlenbeck>("Noise/OrnsteinUhlenbeck", true)
            .about("Coloured noise. It follows dx = Rate (Mean − x) dt + Sigma dW from 0, with a source for each scalar.")
            .parameter("Rate", "in 1/s")
            .parameter("Sigma", EACH)
            .parameter("Mean", "default 0")
            .parameter("PortWidth", WIDTH);
        self.insert::<Delay>("Signal/Delay", true)
            .about(
                "A transport delay. Jumps arrive as jumps, and no step is longer than the delay.",
            )
            .parameter("Delay", "in s")
            .parameter("Initial", "the output until the input arrives; default 0")
            .parameter(
                "Tolerance",
                "of the interpolation, relative to the input or to 1; default 1e-8",
            )
            .parameter("PortWidth", WIDTH);
    }

    fn add_control(&mut self) {
        const OFFSET: &str = "the time of the first sample; default 0";
        const DELAYED: &str =
            "reads inputs from before the tick, to break a sampled cycle; default false";
        self.insert::<SampleHold>("Signal/SampleHold", true)
            .about("Its input at the last tick.")
            .parameter("Period", "in s")
            .parameter("Offset", OFFSET)
            .parameter("Delayed", DELAYED)
            .parameter("PortWidth", WIDTH);
        self.insert::<Sum>("Math/Sum", true)
            .about("A weighted sum of In1, In2, ….")
            .parameter("Weights", "one for each input; default 1,1")
            .parameter("PortWidth", WIDTH);
        self.insert::<Saturation>("Math/Saturation", true)
            .about("Its input, kept within limits.")
            .parameter("Min", "default -Inf")
            .parameter("Max", "default Inf")
            .parameter("PortWidth", WIDTH);
        self.insert::<Pid>("Control/Pid", true)
            .about("A PID controller on Setpoint − Measurement, continuous or sampled. Its integral does not wind up against the limits.")
            .parameter("Kp", "default 0")
            .parameter("Ki", "default 0")
            .parameter("Kd", "default 0")
            .parameter("FilterTime", "of the derivative; default Kd / (10 Kp), or 0 when sampled")
            .parameter("Min", "default -Inf")
            .parameter("Max", "default Inf")
            .parameter("TrackingTime", "of the anti-windup; default Kp / Ki")
            .parameter("Period", "default 0: continuous")
            .parameter("Offset", OFFSET)
            .parameter("Delayed", DELAYED);
        self.insert::<Relay>("Control/Relay", true)
            .about("A switch with hysteresis. Between its thresholds it starts off.")
            .parameter("Low", "it switches off when In falls to this")
            .parameter("High", "it switches on when In rises to this")
            .parameter("OffValue", "default 0")
            .parameter("OnValue", "default 1")
            .example("Low", "0");
    }

    fn add_joints(&mut self) {
        self.insert::<BodyPoint>("Body/Point", true)
            .about("A point fixed in a rigid body, for attaching springs and cables. Wire ForceOnBody and MomentOnBody to the body's Force and Moment. A joint on the point needs neither.")
            .parameter("Point", "in the body's axes, from its centre");
        self.insert::<DistanceJoint>("Joint/Distance", true)
            .about("Keeps two points a fixed distance apart. Reaction is the tension.")
            .parameter("Length", "in m");
        self.add_joint::<SphericalJoint>("Joint/Spherical", "A ball joint.");
        self.add_joint::<RevoluteJoint>("Joint/Revolute", "A hinge.");
        self.add_joint::<PrismaticJoint>(
            "Joint/Prismatic",
            "B slides along the axis, and does not turn.",
        );
        self.add_joint::<FixedJoint>("Joint/Fixed", "Two bodies move as one.");
        self.add_joint::<Motor>("Joint/Motor", "A hinge that turns at its input Speed, in rad/s.");
        self.add_joint::<AngleMotor>(
            "Joint/AngleMotor",
            "A hinge held at its input Angle, a function of time and positions.",
        );
    }

    fn add_joint<T: crate::SimObject<Params = JointParams>>(&mut self, name: &str, about: &str) {
        self.insert::<T>(name, true)
            .about(&format!("{about} An unwired frame is the world. The reactions act on B at its point, in world axes."))
            .parameter("PointA", "in A's axes, from its centre; default 0,0,0")
            .parameter("PointB", "the same in B")
            .parameter("AxisA", "in A's axes; default 0,0,1")
            .parameter("AxisB", "in B's axes; default AxisA")
            .parameter("TwistRad", "B's turn about the axis at a joint angle of 0; default 0");
    }

    fn add_marine(&mut self) {
        self.insert::<LumpedCable>("Cable/Lumped", true)
            .about("A cable of point masses and segments that only pull. It starts at rest in its own equilibrium, and has drag and buoyancy if there is a sea. The per-node ports have three scalars for each of the Segments − 1 nodes between the ends. PayoutRate lengthens all segments alike.")
            .parameter("Length", "relaxed, in m")
            .parameter("Segments", "at least 2")
            .parameter("MassPerLength", "in kg/m")
            .parameter("AxialStiffness", "EA, in N")
            .parameter("Damping", "tension per strain rate, in N·s; default 0")
            .parameter("Gravity", GRAVITY)
            .parameter("Diameter", "in m; default that of solid steel")
            .parameter("NormalDrag", "on the diameter; default 1.2")
            .parameter("TangentialDrag", "on the circumference; default 0.01")
            .example("Length", "100")
            .example("Segments", "10")
            .example("AxialStiffness", "4e7");
        self.insert::<Sea>("Env/Sea", true)
            .about("A current and linear deep-water waves, which cables and buoys feel. Its mean surface is at z = 0. The lists have a value for each wave.")
            .parameter("Density", "in kg/m³; default 1025")
            .parameter("Current", "in m/s; default 0,0,0")
            .parameter("WaveHeight", "from trough to crest, in m")
            .parameter("WavePeriod", "in s")
            .parameter("WaveDirectionRad", "where it travels to, from north towards east; default 0")
            .parameter("WavePhaseRad", "default 0: a crest at the origin at t = 0");
        self.insert::<Buoy>("Body/Buoy", true)
            .about("A sphere in the sea, with weight, buoyancy and quadratic drag. It has no added mass and does not turn.")
            .parameter("Mass", "in kg")
            .parameter("Radius", "in m")
            .parameter("DragCoefficient", "default 0.5");
    }

    fn add_mechanics(&mut self) {
        self.insert::<Mass>("Body/Mass", true)
            .about("A point mass without gravity.")
            .parameter("Mass", "in kg");
        self.insert::<Body3d>("Body/3DBody", true)
            .about("A point mass under gravity.")
            .parameter("Mass", "in kg")
            .parameter("Gravity", GRAVITY);
        self.insert::<Rigid>("Body/Rigid", true)
            .about("A rigid body under gravity. Force, Moment and Vel are in world axes, and AngVel in body axes. Quater is w,x,y,z. Frame is Pos, Quater, Vel and AngVel together.")
            .parameter("Mass", "in kg")
            .parameter("Inertia", "about the centre: 3 diagonal values, or 3×3")
            .parameter("Gravity", GRAVITY)
            .parameter("Accelerations", "adds the outputs Acc (world axes) and AngAcc (body axes); default false")
            .example("Inertia", "1,2,2");
        self.insert::<Ground>("Contact/Ground", true)
            .about("Level ground under any number of points, with friction. It never pulls. For a cable, wire NodePos, NodeVel and NodeForce.")
            .parameter("Stiffness", "at each point, in N/m")
            .parameter("Damping", "at each point, in N·s/m; default 0")
            .parameter("Friction", "Coulomb's coefficient; default 0")
            .parameter("SlipSpeed", "below which friction fades out; default 0.01 m/s")
            .parameter("Depth", "the z of the surface; default 0")
            .parameter("NumPoints", "default 1");
        self.insert::<LinearSpring>("Cable/LinearSpring", true)
            .about("A spring and damper between two points. Its tension is k (L − L₀) + c dL/dt, so it also pushes. ForceA and ForceB act on its ends.")
            .parameter("Stiffness", "k, in N/m")
            .parameter("RelaxedLength", "L₀, in m")
            .parameter("Damping", "c, in N·s/m, with VelA and VelB wired; default 0");
    }
}
