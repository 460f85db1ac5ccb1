//! The object `Fmi/Unit`, which hands each hook to the interface in use.

use simobject::prelude::*;
use simobject::scenario::Catalog;

use super::archive::{Archive, DEFAULT_SIZE_LIMIT};
use super::co_simulation::CoSimulation;
use super::description::{Capabilities, Causality, Description, Kind};
use super::error::FileError;
use super::exchange::Exchange;
use super::params::FmuParams;
use super::ports::Ports;
use super::recipe::{Recipe, Source};
use crate::standard::Interface;

/// `Fmi/Unit`: an FMU of FMI 2.0 or 3.0, run by model exchange or co-simulation.
///
/// Its inputs and outputs are the FMU's, and an input that is not wired has its start value. In a
/// name, each run of characters other than letters, digits and `_` becomes one `_`, or nothing at
/// either end. Scalars that count up from `x[0]` or `x[1]` make one port `x`.
/// [`describe`](crate::describe) lists the ports.
///
/// **An FMU is native code**, which runs with your rights from the moment that this is constructed.
pub struct Fmu(Inner);

enum Inner {
    Exchange(Exchange),
    CoSimulation(CoSimulation),
}

/// Evaluates an expression with whichever interface is in use.
macro_rules! either {
    ($inner:expr, $name:ident => $work:expr) => {
        match $inner {
            Inner::Exchange($name) => $work,
            Inner::CoSimulation($name) => $work,
        }
    };
}

impl SimObject for Fmu {
    type Params = FmuParams;

    fn construct(params: FmuParams, creator: &mut Creator) -> Result<Self> {
        for (name, value) in [("Step", params.step), ("Tolerance", params.tolerance)] {
            if let Some(value) = value.filter(|&value| !is_positive(value)) {
                return Err(Error::parameter(
                    name,
                    format!("must be positive and finite, not {value}"),
                ));
            }
        }
        let path = &creator.path(&params.file);
        let size_limit = params.size_limit.unwrap_or(DEFAULT_SIZE_LIMIT);
        let mut archive = Archive::open(path, size_limit).map_err(|error| error.of(path))?;
        let description = &archive.description().map_err(|error| error.of(path))?;
        if description
            .variables
            .iter()
            .any(|it| (it.kind, it.causality) == (Kind::Clock, Causality::Input))
        {
            return Err(FileError::Unsupported("has a clock as an input".to_owned()).of(path));
        }
        let capabilities = choose(description, &params)?;
        let Ports { inputs, outputs, states } = Ports::new(description, &params.outputs)?;
        let source = Source { path, archive, description, capabilities };
        Ok(Self(match (capabilities.interface, params.step) {
            (Interface::ModelExchange, None) => {
                let recipe = Recipe::new(creator.name(), source, &params, [inputs, states])?;
                Inner::Exchange(Exchange::new(recipe, outputs, description, creator)?)
            }
            (Interface::ModelExchange, Some(_)) => {
                return Err(Error::parameter(
                    "Step",
                    "is for co-simulation, but this FMU runs by model exchange",
                )
                .with_help("leave it out: the engine's stepper chooses the steps"));
            }
            (Interface::CoSimulation, step) => {
                let step = step.or(description.step.filter(|&step| is_positive(step))).ok_or_else(
                    || {
                        Error::parameter(
                            "Step",
                            "is needed, as this co-simulation FMU suggests none",
                        )
                        .with_help("give the time between its ticks, such as Step=\"0.01\"")
                    },
                )?;
                let recipe = Recipe::new(creator.name(), source, &params, [inputs, outputs])?;
                Inner::CoSimulation(CoSimulation::new(recipe, step, creator)?)
            }
        }))
    }

    fn shared_resource_setup(&mut self, setup: &Setup) -> Result<()> {
        either!(&self.0, unit => unit.shell.set_start_time(setup.start_time()));
        Ok(())
    }

    fn initial_condition_setup(&self, initial: &mut InitialConditions) -> Result<()> {
        either!(&self.0, unit => unit.shell.find_initial_states(initial))
    }

    fn final_setup(&mut self, setup: &mut FinalSetup) -> Result<()> {
        either!(&mut self.0, unit => unit.shell.finish_setup(setup))
    }

    fn pre_ode(&self, at: &mut Boundary) -> Result<()> {
        either!(&self.0, unit => unit.pre_ode(at))
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        if let Inner::Exchange(unit) = &self.0 {
            unit.outputs(at, out);
        }
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        if let Inner::Exchange(unit) = &self.0 {
            unit.ode(at, dx);
        }
    }

    fn guards(&self, at: &Point, guards: &mut Guards) {
        either!(&self.0, unit => unit.guards(at, guards));
    }

    fn accepted_step(&self, at: &mut Boundary) -> Result<()> {
        match &self.0 {
            Inner::Exchange(unit) => unit.accepted_step(at),
            Inner::CoSimulation(_) => Ok(()),
        }
    }

    fn event(&self, at: &mut Handler) -> Result<()> {
        either!(&self.0, unit => unit.event(at))
    }
}

impl std::fmt::Debug for Fmu {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let recipe = either!(&self.0, unit => &unit.shell.host.recipe);
        let Capabilities { identifier, interface, .. } = &recipe.capabilities;
        f.debug_tuple("Fmu").field(identifier).field(interface).finish()
    }
}

fn is_positive(value: f64) -> bool {
    value > 0.0 && value.is_finite()
}

fn choose<'a>(description: &'a Description, params: &FmuParams) -> Result<&'a Capabilities> {
    let find = |interface| description.interfaces.iter().find(|it| it.interface == interface);
    let first = &description.interfaces[0];
    let Some(wanted) = params.interface else {
        return Ok(params.step.and(find(Interface::CoSimulation)).unwrap_or(first));
    };
    find(wanted).ok_or_else(|| {
        Error::parameter(
            "Interface",
            format!("is {wanted}, but the FMU has only {}", first.interface),
        )
        .with_help("leave it out")
    })
}

/// Makes [`Fmu`] available to scenarios as `Fmi/Unit`.
///
/// # Errors
///
/// If the catalog has a type of that name.
pub fn register(catalog: &mut Catalog) -> Result<()> {
    catalog
        .register::<Fmu>("Fmi/Unit")?
        .about("An FMU of FMI 2.0 or 3.0. It is native code, which runs with your rights. `describe FILE.fmu` shows its ports.")
        .parameter("File", "The FMU. In a scenario its path is relative to the scenario file.")
        .parameter("Interface", "How it runs. If it has both, the default is CoSimulation with a Step, and else ModelExchange.")
        .parameter("Step", "The time between the ticks of a co-simulation, in s. Default: the FMU's stepSize.")
        .parameter("Parameters", "Parameters and start values by their names in the FMU, as in `e=0.5; v=1,2,3`.")
        .parameter("Outputs", "Local variables that are to be outputs too.")
        .parameter("Tolerance", "The relative tolerance of the FMU's own solvers. Default: its own.")
        .parameter("SizeLimit", "How many MiB it may unpack to. Default: 1024.")
        .example("File", "model.fmu");
    Ok(())
}

/// The stock objects and `Fmi/Unit`.
pub fn catalog() -> Result<Catalog> {
    let mut catalog = Catalog::stock();
    register(&mut catalog).map(|()| catalog)
}
