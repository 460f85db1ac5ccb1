//! Reusable groups of objects under one name.

use super::Model;
use crate::error::Result;
use crate::object::interface::{PORT_SYNTAX, Space, check_name};
use crate::system::{Found, WiringError};

impl Model {
    /// Runs `fill` with every name under `name/`, and gives back what it returns.
    ///
    /// Inside, objects go by their short names. Outside, they are `name/object`, and the ports
    /// that `fill` exports are `name.Port`. Assemblies nest.
    ///
    /// ```
    /// use simobject::library::{Gain, GainParams};
    /// use simobject::prelude::*;
    ///
    /// fn amplifier(model: &mut Model) -> Result<()> {
    ///     model.add::<Gain>("first", GainParams::new(2.0))?;
    ///     model.add::<Gain>("second", GainParams::new(3.0))?;
    ///     model.connect("first.Out", "second.In")?;
    ///     model.export_input("In", "first.In")?;
    ///     model.export_output("Out", "second.Out")
    /// }
    ///
    /// let mut model = Model::new();
    /// model.assembly("left", amplifier)?;
    /// model.assembly("right", amplifier)?;
    /// model.set_input("left.In", &[1.0])?;
    /// model.connect("left.Out", "right.In")?;
    /// let engine = Engine::builder(model).build()?;
    /// assert_eq!(engine.read("right.Out")?, [36.0]);
    /// assert_eq!(engine.read("right/first.Out")?, [12.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias("subsystem", "diagram"))]
    pub fn assembly<R>(
        &mut self,
        name: &str,
        fill: impl FnOnce(&mut Self) -> Result<R>,
    ) -> Result<R> {
        let name = self.new_name(name)?;
        let outer = std::mem::replace(&mut self.prefix, format!("{name}/"));
        self.directory.assemblies.insert(name, Default::default());
        let result = fill(self);
        self.prefix = outer;
        result
    }

    /// Makes an output inside the assembly being filled, or one scalar of it, its own output `name`.
    pub fn export_output(&mut self, name: &str, output: &str) -> Result<()> {
        check_name(name, PORT_SYNTAX)?;
        let (tap, export) = (self.find_tap(output)?, self.directory.exports.len());
        self.export(name, output, tap.port.into())?;
        self.directory.exported_scalars.extend(tap.scalar.map(|scalar| (export, scalar)));
        Ok(())
    }

    /// Makes an input inside the assembly being filled its own input `name`. Exporting several
    /// under one name feeds them all.
    pub fn export_input(&mut self, name: &str, input: &str) -> Result<()> {
        check_name(name, PORT_SYNTAX)?;
        self.export(name, input, self.find(Space::Input, input)?)
    }

    fn export(&mut self, name: &str, inner: &str, found: Found) -> Result<()> {
        let (space, ports) = (found.port.space, self.directory.ports(&found).to_vec());
        let assembly = self.prefix.strip_suffix('/').unwrap_or_default();
        let Some(exported) = self.directory.assemblies.get_mut(assembly) else {
            return Err(WiringError::ExportOutsideAssembly { inner: inner.to_owned() }.into());
        };
        let next = self.directory.exports.len();
        let export = *exported.entry((space, name.to_owned())).or_insert(next);
        let Some(known) = self.directory.exports.get(export) else {
            self.directory.exports.push(ports);
            return Ok(());
        };
        let name = format!("{assembly}.{name}");
        if space == Space::Output || ports.iter().any(|port| known.contains(port)) {
            return Err(WiringError::AlreadyExported { name }.into());
        }
        let width = self.directory.width(known[0]);
        let inner_width = self.directory.width(found.port);
        if width != inner_width {
            let inner = inner.to_owned();
            return Err(WiringError::ExportWidthMismatch { name, width, inner, inner_width }.into());
        }
        self.directory.exports[export].extend(ports);
        Ok(())
    }
}
