//! Puts the description, the binary and the resources into an archive.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use simobject::scenario::Scenario;
use simobject::{Engine, Error, Model, Result};
use tempfile::NamedTempFile;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::description;
use super::error::ExportError;
use super::manifest::MANIFEST_FILE;
use super::resources::Resources;
use super::survey::Survey;
use crate::library::FmuLibrary;
use crate::standard::{DESCRIPTION_FILE, RESOURCES, Version};
use crate::{Fmu, FmuParams};

/// A path in the archive, and the contents. A folder's path ends in `/`.
type Entry = (String, Vec<u8>);

/// Packs scenarios as co-simulation FMUs for this platform.
///
/// Constant inputs become the FMU's inputs, the scenario's variables its parameters, and the signals
/// of the CSV its outputs. The [crate's documentation](crate) has an example.
#[derive(Clone, Debug)]
#[must_use]
pub struct Export {
    library: FmuLibrary,
    version: Version,
    library_file: Option<PathBuf>,
}

impl Export {
    /// An export with this library's object types and binary.
    pub fn new(library: &FmuLibrary, version: Version) -> Self {
        Self { library: *library, version, library_file: None }
    }

    /// Says where the shared library is. By default it is where Cargo has built it with the running
    /// program.
    pub fn library_file(self, file: impl Into<PathBuf>) -> Self {
        Self { library_file: Some(file.into()), ..self }
    }

    /// Packs a scenario file and the files that it reads, and checks that the FMU starts.
    ///
    /// # Errors
    ///
    /// If the scenario cannot be built, names a file by an absolute path, or does not start with
    /// the library. An existing `output` is then left as it is.
    pub fn write(&self, scenario: impl AsRef<Path>, output: impl AsRef<Path>) -> Result<()> {
        let (path, output) = (scenario.as_ref(), output.as_ref());
        let (catalog, scenario) = (self.library.catalog()?, Scenario::load(path)?);
        let mut run = scenario.prepare(&catalog)?;
        let start_time = run.engine.time();
        let survey = Survey::new(&scenario, &mut run)?;
        let resources = Resources::new(path, &run.files)?;
        resources.check_closed(&catalog)?;
        let library = self.find_library()?;
        let is_output = |file: &&PathBuf| same_file::is_same_file(file, output).unwrap_or(false);
        if let Some(input) = resources.files.values().chain([&library]).find(is_output) {
            return Err(ExportError::ReplacesInput(input.clone()).into());
        }

        let entries = self.entries(survey, &resources, &library, &identifier(output))?;
        let packed = pack(&entries, output).map_err(ExportError::of("write", output))?;
        try_out(packed.path(), start_time)
            .map_err(|source| ExportError::DoesNotStart { library, source })?;
        packed
            .persist(output)
            .map_err(|failure| ExportError::of("write", output)(failure.error))?;
        Ok(())
    }

    fn find_library(&self) -> Result<PathBuf> {
        let places = match &self.library_file {
            Some(file) => vec![file.clone()],
            None => self.library.places()?,
        };
        let found = places.iter().find(|place| place.is_file());
        Ok(found.ok_or_else(|| ExportError::NoLibrary(places[0].clone()))?.clone())
    }

    fn entries(
        &self,
        mut survey: Survey,
        resources: &Resources,
        library: &Path,
        identifier: &str,
    ) -> Result<Vec<Entry>> {
        let read = |file: &Path| std::fs::read(file).map_err(ExportError::of("read", file));
        let mut entries = vec![(self.version.binary_path(identifier), read(library)?)];
        for folder in &resources.folders {
            entries.push((format!("{RESOURCES}/{folder}/"), Vec::new()));
        }
        for (name, file) in &resources.files {
            entries.push((format!("{RESOURCES}/{name}"), read(file)?));
        }
        // Importers cache FMUs by their tokens, so any change must give another.
        let mut hasher = DefaultHasher::new();
        entries.hash(&mut hasher);
        survey.manifest.token = format!("{{{:016x}}}", hasher.finish());
        survey.manifest.library = self.library.name.to_owned();
        survey.manifest.scenario.clone_from(&resources.scenario);

        let mut manifest = Vec::new();
        ciborium::into_writer(&survey.manifest, &mut manifest).map_err(Error::other)?;
        entries.push((format!("{RESOURCES}/{MANIFEST_FILE}"), manifest));
        let description = description::write(&survey, self.version, identifier)?;
        entries.insert(0, (DESCRIPTION_FILE.to_owned(), description));
        Ok(entries)
    }
}

/// The FMU's file name as a name in C, which the standard asks of a model's identifier.
fn identifier(output: &Path) -> String {
    let stem = output.file_stem().unwrap_or_default().to_string_lossy();
    let name = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("_{name}") }
}

/// Writes the archive beside `output`, so that it can replace that in one move.
fn pack(entries: &[Entry], output: &Path) -> std::io::Result<NamedTempFile> {
    let folder = std::path::absolute(output)?.with_file_name("");
    // A temporary file would be private to its owner.
    let file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    let mut archive = ZipWriter::new(BufWriter::new(file.as_file()));
    let options = SimpleFileOptions::default();
    // Higher levels take several times as long, and save a few parts in a hundred.
    let deflated =
        options.compression_method(CompressionMethod::Deflated).compression_level(Some(1));
    for (name, contents) in entries {
        if name.ends_with('/') {
            archive.add_directory(name, options)?;
        } else {
            archive.start_file(name, deflated)?;
            archive.write_all(contents)?;
        }
    }
    archive.finish()?.flush()?;
    Ok(file)
}

/// Loads and initialises the FMU, as an importer will.
fn try_out(fmu: &Path, start_time: f64) -> Result<()> {
    let mut model = Model::new();
    model.add::<Fmu>("fmu", FmuParams::new(fmu).step(1.0).size_limit(u64::MAX))?;
    Engine::builder(model).start_time(start_time).build().map(drop)
}
