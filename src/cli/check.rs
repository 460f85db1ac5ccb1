//! The `check` command.

use super::arguments::ScenarioArguments;
use super::failure::Failure;
use super::messages::print;
use crate::registry::Buffer;
use crate::scenario::Catalog;

pub(super) fn check(arguments: &ScenarioArguments, catalog: &Catalog) -> Result<(), Failure> {
    let mut engine = arguments.prepare(catalog).map_err(Failure::Input)?.engine;
    engine.evaluate_present().map_err(Failure::Input)?;
    let report = crate::analysis::check_jacobians(&mut engine).map_err(Failure::Input)?;
    let entries = report.entries_compared;
    report.into_result().map_err(Failure::Input)?;
    // A forgotten force is no error, but hard to see.
    let loose = engine.signals().loose_inputs();
    if !loose.is_empty() {
        log::info!("nothing is wired to the summed inputs {}", crate::error::list_of(loose.iter()));
    }
    let (objects, states) =
        (engine.signals().objects().len(), engine.registry().buffer(Buffer::State).len());
    let file = arguments.path().display();
    print(&format!(
        "{file}: ok (objects: {objects}, state scalars: {states}, Jacobian entries: {entries}, method: {})\n",
        engine.method()
    ))
    .map_err(Failure::Run)
}
