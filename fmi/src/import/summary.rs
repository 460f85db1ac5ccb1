//! Describes an FMU from its archive alone.

use std::path::Path;

use simobject::Result;

use super::archive::{Archive, DEFAULT_SIZE_LIMIT};
use super::description::{Causality, Description, Variable};
use super::error::FileError;
use super::ports::{Port, Ports};
use crate::standard::Interface;

/// An FMU's interfaces, parameters and ports as an [`Fmu`](crate::Fmu), as text.
///
/// It unpacks nothing, and runs none of the FMU's code.
///
/// # Errors
///
/// If the archive is damaged, has an entry whose path leaves its folder, unpacks to more than
/// 1024 MiB, or has no binary for this platform.
pub fn describe(file: impl AsRef<Path>) -> Result<String> {
    let description = read(file.as_ref()).map_err(|error| error.of(file.as_ref()))?;
    let Description { model_name, version, tool, interfaces, variables, .. } = &description;
    let maker = if tool.is_empty() { String::new() } else { format!(", from {tool}") };
    let mut text = format!("{model_name}\n  FMI {version}{maker}\n");

    let ways = interfaces.iter().map(|way| {
        let checkpoints = if way.can_save { "checkpoints" } else { "no checkpoints" };
        let step = description.step.filter(|_| way.interface == Interface::CoSimulation);
        let step = step.map(|step| format!("default Step {step}")).unwrap_or_default();
        [way.interface.to_string(), checkpoints.to_owned(), step]
    });
    text += &section("Interfaces", ways);
    let parameters = variables.iter().filter(|variable| variable.is_settable);
    text += &section(
        "Parameters",
        parameters.map(|it| [it.name.clone(), it.start.join(","), remark(it)]),
    );

    let Ports { inputs, outputs, mut states } = Ports::new(&description, &[])?;
    if interfaces[0].interface != Interface::ModelExchange {
        states.clear();
    }
    for (title, ports) in
        [("Inputs", inputs), ("Outputs", outputs), ("States, in model exchange", states)]
    {
        text += &section(title, ports.iter().map(|port| port_row(port, variables)));
    }
    let locals = variables.iter().filter(|variable| variable.causality == Causality::Other);
    let locals = locals.map(|it| [it.name.clone(), format!("width {}", it.width), remark(it)]);
    Ok(text + &section("Local variables, for `Outputs`", locals))
}

fn read(file: &Path) -> Result<Description, FileError> {
    let mut archive = Archive::open(file, DEFAULT_SIZE_LIMIT)?;
    let description = archive.description()?;
    archive.binary(description.version, &description.interfaces[0].identifier)?;
    archive.verify().map(|()| description)
}

fn remark(variable: &Variable) -> String {
    let unit =
        if variable.unit.is_empty() { String::new() } else { format!("[{}] ", variable.unit) };
    unit + &variable.about
}

fn port_row(port: &Port, variables: &[Variable]) -> [String; 3] {
    let [first, last] = [0, port.variables.len() - 1].map(|at| &variables[port.variables[at]]);
    let origin = match port.variables.len() {
        1 if first.name == port.name => String::new(),
        1 => format!("is {} ", first.name),
        _ => format!("is {} to {} ", first.name, last.name),
    };
    let has_one_unit = port.units.iter().all(|unit| *unit == first.unit);
    let remark = if has_one_unit { remark(first) } else { first.about.clone() };
    [port.name.clone(), format!("width {}", port.width()), origin + &remark]
}

fn section(title: &str, rows: impl Iterator<Item = [String; 3]>) -> String {
    /// One very long name does not push every row apart.
    const WIDEST: usize = 40;
    let rows: Vec<[String; 3]> = rows.collect();
    let [left, middle] =
        [0, 1].map(|column| rows.iter().map(|row| row[column].chars().count().min(WIDEST)).max());
    let Some((left, middle)) = left.zip(middle) else { return String::new() };
    rows.iter().fold(format!("\n{title}\n"), |text, [name, value, remark]| {
        text + format!("  {name:left$}  {value:middle$}  {remark}").trim_end() + "\n"
    })
}
