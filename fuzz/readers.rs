//! Fuzzes the reader that the variable `READER` names.
//!
//!     READER=table cargo fuzz run --sanitizer none readers

#![no_main]

#[path = "../tests/suite/readers/feed.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod feed;

use std::io::Write;
use std::sync::LazyLock;

use zip::write::SimpleFileOptions;

static READER: LazyLock<String> = LazyLock::new(|| std::env::var("READER").unwrap_or_default());

/// As the description of an FMU whose model is called `m`. Its binaries are empty, and never loaded.
fn fmu(description: &[u8]) -> std::io::Result<()> {
    let file = tempfile::NamedTempFile::new()?;
    let mut zip = zip::ZipWriter::new(file.as_file());
    let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for platform in ["x86_64-linux/m.so", "aarch64-linux/m.so", "aarch64-darwin/m.dylib"] {
        zip.start_file(format!("binaries/{platform}"), options)?;
    }
    zip.start_file("modelDescription.xml", options)?;
    zip.write_all(description)?;
    zip.finish()?;
    drop(simobject_fmi::describe(file.path()));
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match READER.as_str() {
    "scenario" => drop(feed::scenario(bytes)),
    "numbers" => feed::numbers(bytes),
    "expression" => feed::expression(bytes),
    "includes" => drop(feed::includes(bytes)),
    "times" => feed::output_times(bytes),
    "table" => feed::table(bytes),
    "checkpoint" => drop(feed::checkpoint(bytes)),
    "shard" => drop(feed::shard(bytes)),
    "fmu" => fmu(bytes).expect("the archive can be written"),
    _ => panic!(
        "set READER to scenario, numbers, expression, includes, times, table, checkpoint, shard or fmu"
    ),
});
