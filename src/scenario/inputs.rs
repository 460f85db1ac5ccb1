//! Lists the files that a scenario's objects may read, so that no output replaces one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::catalog::Catalog;
use super::definition::Scenario;
use super::document::Item;
use super::probe::{Form, ParameterSpec};
use crate::error::Result;
use crate::text::number::numbers;

impl Scenario {
    /// Gives each parameter that may name a file, as `object.Parameter`, with the path. The file
    /// need not exist.
    ///
    /// serde asks for a path as for any text, so every text of a user's type counts.
    pub(crate) fn named_files(&self, catalog: &Catalog) -> Result<Vec<(String, PathBuf)>> {
        let resolver = self.resolver()?;
        let folder = Path::new(&self.source.name).parent().unwrap_or(Path::new(""));
        let mut specs: HashMap<&str, Vec<ParameterSpec>> = HashMap::new();
        let mut files = Vec::new();
        for element in resolver.elements(Item::Object) {
            let mut fields = resolver.fields(element)?;
            let type_name = resolver.require(element, &mut fields, "SimObject")?.text;
            let object = resolver.require(element, &mut fields, "Name")?.text;
            resolver.take(&mut fields, "LibName")?;
            resolver.apply_overrides(element, &object, &mut fields)?;
            // Building the model reports an unknown type, with its place.
            let Ok(entry) = catalog.entry(&type_name) else { continue };
            let specs = specs.entry(&entry.type_name).or_insert_with(entry.specs);
            for field in &fields {
                let is_named = |name: &str| field.name.eq_ignore_ascii_case(name);
                let form = specs.iter().find(|spec| is_named(spec.name)).map(|spec| spec.form);
                let names: Vec<&str> = match form {
                    _ if entry.is_stock && !is_named("File") => continue,
                    Some(Form::Word("text")) => vec![&field.text],
                    Some(Form::Choice(_)) => continue,
                    None if is_named("Material") => continue,
                    _ if numbers(&field.text).is_ok() => continue,
                    _ => field.text.split([',', ';']).chain([&*field.text]).collect(),
                };
                for name in names.into_iter().map(str::trim) {
                    let parameter = format!("{object}.{}", field.name);
                    // A user's type may open the path as it stands, without `Creator::path`.
                    if !entry.is_stock {
                        files.push((parameter.clone(), PathBuf::from(name)));
                    }
                    files.push((parameter, folder.join(name)));
                }
            }
        }
        Ok(files)
    }
}
