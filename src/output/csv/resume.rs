//! Goes on with the CSV of a run that was stopped.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

use super::writer::Csv;
use crate::archive::StoredError;
use crate::engine::{Checkpoint, OutputTimes, TimeCursor};
use crate::error::{Error, Result};

impl Csv<File> {
    /// Goes on with the file of the run that saved `checkpoint`, which was sampled at `times`. If
    /// there is no such file, it starts one.
    ///
    /// When it is attached, rows past the checkpoint are removed. A file with other columns, or
    /// that ends too early, is refused and stays as it was.
    pub fn resume(
        path: impl AsRef<Path>,
        checkpoint: &Checkpoint,
        times: &OutputTimes,
    ) -> Result<Self> {
        let destination = format!("`{}`", path.as_ref().display());
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path);
        let mut csv =
            Self::new(file.map_err(|error| {
                Error::from(error).within(format!("cannot open {destination}"))
            })?);
        let (through, times) = (checkpoint.sampled_through(), times.clone());
        csv.reopen =
            Some(Box::new(move |file, header| truncate_rows(file, header, through, &times)));
        csv.destination = destination;
        Ok(csv)
    }
}

/// Keeps the whole rows up to the time `through`. It gives false if the file is empty.
fn truncate_rows(
    file: &mut File,
    header: &[u8],
    through: f64,
    times: &OutputTimes,
) -> Result<bool> {
    if file.metadata()?.len() == 0 {
        return Ok(false);
    }
    let (mut reader, mut line) = (BufReader::new(&mut *file), Vec::new());
    reader.read_until(b'\n', &mut line)?;
    if line != header {
        return Err(StoredError::CsvColumns.into());
    }
    let (mut length, mut last) = (header.len() as u64, None);
    loop {
        line.clear();
        reader.read_until(b'\n', &mut line)?;
        let Some(row) = line.strip_suffix(b"\n") else { break };
        let cell =
            row.split(|&byte| byte == b',').next().and_then(|cell| str::from_utf8(cell).ok());
        match cell.and_then(|cell| cell.parse::<f64>().ok()) {
            Some(time) if time <= through => {
                (length, last) = (length + line.len() as u64, Some(time))
            }
            Some(_) => break,
            None => return Err(StoredError::CsvRow.into()),
        }
    }
    let mut times = TimeCursor::new(times.clone());
    let missing = last.and_then(|last| times.first_after(last)).filter(|&next| next <= through);
    if let Some(missing) = missing {
        return Err(StoredError::CsvTooShort { missing }.into());
    }
    file.set_len(length)?;
    file.seek(SeekFrom::End(0))?;
    Ok(true)
}
