//! Streams samples as CSV.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use crate::engine::{Flow, Observer, Sample, Signals};
use crate::error::{Error, Number, Result};
use crate::output::columns::Columns;

/// Rows are written once they fill this many bytes.
const CHUNK: usize = 1 << 16;

/// Writes a header and then a row for each sample, with numbers that read back exactly.
///
/// The first column is `Time`; then `object.Name` for a scalar, and `object.Name[0]`, `[1]`, … for
/// a vector. It buffers whole rows only, and passes them on at the end of each advance and when it
/// is dropped, so a failed run leaves every finished row.
pub struct Csv<W: Write + Send + 'static> {
    /// The writer is `None` only after `into_inner`.
    writer: Option<W>,
    pub(super) destination: String,
    columns: Columns,
    rows: Vec<u8>,
    chunk: usize,
    /// This takes the header, prepares an existing file, and says whether the file has the header.
    pub(super) reopen: Option<Reopen<W>>,
    /// The names of the columns that follow the signals, and what gives their values.
    extra: Option<(Vec<String>, Box<ExtraColumns>)>,
    extra_values: Vec<f64>,
}

/// Appends the values of further columns at a time.
type ExtraColumns = dyn FnMut(f64, &mut Vec<f64>) -> Result<()> + Send;

type Reopen<W> = Box<dyn FnOnce(&mut W, &[u8]) -> Result<bool> + Send>;

impl Csv<File> {
    /// Creates or overwrites a file.
    ///
    /// # Errors
    ///
    /// [`Io`](crate::ErrorKind::Io) if the file cannot be created.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let destination = format!("`{}`", path.as_ref().display());
        let file = File::create(path)
            .map_err(|error| Error::from(error).within(format!("cannot create {destination}")))?;
        let mut csv = Self::new(file);
        csv.destination = destination;
        Ok(csv)
    }
}

impl<W: Write + Send + 'static> Csv<W> {
    /// Writes every output and state to `writer`.
    pub fn new(writer: W) -> Self {
        Self {
            writer: Some(writer),
            destination: "the CSV".to_owned(),
            columns: Columns::default(),
            rows: Vec::new(),
            chunk: CHUNK,
            reopen: None,
            extra: None,
            extra_values: Vec::new(),
        }
    }

    /// Writes only these signals, in this order.
    #[must_use]
    pub fn columns(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.columns = Columns::named(names);
        self
    }

    /// Writes further columns after the signals.
    #[cfg(feature = "cli")]
    pub(crate) fn with_extra(mut self, names: Vec<String>, values: Box<ExtraColumns>) -> Self {
        self.extra = Some((names, values));
        self
    }

    /// Passes each row on at once, for a reader that follows a run in real time.
    #[must_use]
    pub fn unbuffered(mut self) -> Self {
        self.chunk = 0;
        self
    }

    /// Passes on what is left, and gives the writer back.
    pub fn into_inner(mut self) -> Result<W> {
        self.flush_rows()?;
        Ok(self.writer.take().expect("only this method takes the writer"))
    }

    fn flush_rows(&mut self) -> Result<()> {
        let Some(writer) = self.writer.as_mut().filter(|_| !self.rows.is_empty()) else {
            return Ok(());
        };
        let written = writer.write_all(&self.rows).and_then(|()| writer.flush());
        self.rows.clear();
        written.map_err(|error| {
            Error::from(error).within(format!("cannot write {}", self.destination))
        })
    }
}

impl<W: Write + Send + 'static> Observer for Csv<W> {
    fn start(&mut self, signals: &Signals) -> Result<()> {
        self.columns.resolve(signals)?;
        // No number takes more than 25 bytes with its comma.
        let scalars: usize = self.columns.resolved.iter().map(|(_, signal)| signal.width()).sum();
        self.rows.reserve(CHUNK + 32 * (scalars + 1));
        // Names hold no comma, quote or space and start with a letter or `_`, so none needs quoting.
        write!(self.rows, "Time")?;
        for (name, signal) in &self.columns.resolved {
            match signal.width() {
                1 => write!(self.rows, ",{name}")?,
                width => (0..width).try_for_each(|index| write!(self.rows, ",{name}[{index}]"))?,
            }
        }
        for name in self.extra.iter().flat_map(|(names, _)| names) {
            write!(self.rows, ",{name}")?;
        }
        self.rows.push(b'\n');
        if let (Some(reopen), Some(writer)) = (self.reopen.take(), &mut self.writer) {
            let has_header = reopen(writer, &self.rows);
            if !matches!(has_header, Ok(false)) {
                self.rows.clear();
            }
            has_header
                .map_err(|error| error.within(format!("cannot go on with {}", self.destination)))?;
        }
        self.flush_rows()
    }

    fn observe(&mut self, sample: &Sample) -> Result<Flow> {
        // These come first, so that their failure leaves no part of a row.
        if let Some((_, append)) = &mut self.extra {
            self.extra_values.clear();
            append(sample.time(), &mut self.extra_values)?;
        }
        let start = self.rows.len();
        write!(self.rows, "{}", Number(sample.time()))?;
        for (_, signal) in &self.columns.resolved {
            for &value in sample.read(*signal).inspect_err(|_| self.rows.truncate(start))? {
                write!(self.rows, ",{}", Number(value))?;
            }
        }
        for &value in &self.extra_values {
            write!(self.rows, ",{}", Number(value))?;
        }
        self.rows.push(b'\n');
        if self.rows.len() >= self.chunk {
            self.flush_rows()?;
        }
        Ok(Flow::Continue)
    }

    fn flush(&mut self) -> Result<()> {
        self.flush_rows()
    }
}

impl<W: Write + Send + 'static> Drop for Csv<W> {
    fn drop(&mut self) {
        // Rows are left only while a panic unwinds, and then nobody can be told of an error.
        let _ = self.flush_rows();
    }
}
