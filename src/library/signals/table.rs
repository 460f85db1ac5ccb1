//! A signal that follows a table.

use std::path::PathBuf;

use crate::library::parameters::{parameters, setters};
use crate::object::Time;
use crate::prelude::*;
use crate::{DataTable, DecimalMark, Separator, TableOptions};

parameters! {
    /// The parameters of a [`Table`]: a file, or the rows themselves.
    #[serde(rename_all = "PascalCase")]
    pub struct TableParams {
        /// A CSV file. In a scenario its path is relative to the scenario file.
        pub file: Option<PathBuf> = None,
        /// The names of the file's columns that make the output. Without any, it has all but the
        /// time.
        pub columns: Vec<String> = Vec::new(),
        /// Rows of a time and then the values, instead of a file.
        pub rows: Vec<Vec<f64>> = Vec::new(),
        /// Whether each value holds until the next row, instead of being interpolated.
        pub hold: bool = false,
        /// The name of the file's time column, or its number from 1. Without it, it is the column
        /// named `Time` or `t`, and otherwise the first.
        pub time_column: Option<String> = None,
        /// What stands between the file's cells: comma, semicolon, tab, bar or space. Without it,
        /// it is found from the file.
        pub separator: Option<Separator> = None,
        /// The file's decimal mark: point or comma. Without it, it is found from the file.
        pub decimal: Option<DecimalMark> = None,
        /// The line of the file that names the columns, from 1, or 0 if none does. Without it, it
        /// is found from the file.
        pub header_row: Option<usize> = None,
    }
}

impl Default for TableParams {
    fn default() -> Self {
        Self::with_defaults()
    }
}

impl TableParams {
    /// The table in this file.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self { file: Some(path.into()), ..Self::default() }
    }

    /// These rows, each a time and then the values.
    pub fn rows(rows: impl IntoIterator<Item = impl Into<Vec<f64>>>) -> Self {
        Self { rows: rows.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    setters!(
        columns: &[&str] => columns.iter().map(|&name| name.to_owned()).collect(),
        hold: bool,
        time_column: &str => Some(time_column.to_owned()),
        separator: Separator => Some(separator),
        decimal: DecimalMark => Some(decimal),
        header_row: usize => Some(header_row),
    );

    fn options(&self) -> TableOptions {
        let mut options = TableOptions::new().columns(&self.columns);
        if let Some(name) = &self.time_column {
            options = options.time_column(name);
        }
        if let Some(separator) = self.separator {
            options = options.separator(separator);
        }
        if let Some(mark) = self.decimal {
            options = options.decimal(mark);
        }
        if let Some(line) = self.header_row {
            options = options.header_row(line);
        }
        options
    }

    /// Refuses the parameters that describe a file.
    fn check_without_file(&self) -> Result<()> {
        let given = [
            ("Columns", !self.columns.is_empty()),
            ("TimeColumn", self.time_column.is_some()),
            ("Separator", self.separator.is_some()),
            ("Decimal", self.decimal.is_some()),
            ("HeaderRow", self.header_row.is_some()),
        ];
        match given.into_iter().find(|(_, is_given)| *is_given) {
            Some((name, _)) => Err(Error::parameter(name, "needs a `File`")),
            None => Ok(()),
        }
    }

    /// Gives the name of the parameter that holds the rows, the times, and the values row by row.
    fn read(&self, creator: &Creator) -> Result<(&'static str, Vec<f64>, Vec<f64>)> {
        match (&self.file, self.rows.first()) {
            (Some(file), None) => {
                let table = DataTable::load_with(creator.path(file), &self.options())?;
                let columns = table.value_indices();
                let times = table.rows().map(|row| row[table.time_index()]);
                let values = table.rows().flat_map(|row| columns.iter().map(|&column| row[column]));
                Ok(("File", times.collect(), values.collect()))
            }
            (None, Some(first)) => {
                self.check_without_file()?;
                let is_valid = |row: &Vec<f64>| {
                    row.len() == first.len().max(2) && row.iter().all(|value| value.is_finite())
                };
                if !self.rows.iter().all(is_valid) {
                    return Err(Error::parameter(
                        "Rows",
                        "must each have a time and the same number of finite values",
                    ));
                }
                let values = self.rows.iter().flat_map(|row| &row[1..]).copied();
                Ok(("Rows", self.rows.iter().map(|row| row[0]).collect(), values.collect()))
            }
            _ => Err(Error::parameter("File", "or `Rows` must be given, but not both")),
        }
    }
}

/// `Src/Table`: values against time, interpolated linearly or held.
///
/// Steps end at each row, and a time that comes twice is a jump. Outside the table, its first or
/// last row holds.
///
/// ```
/// use simobject::library::{Table, TableParams};
/// use simobject::prelude::*;
///
/// let mut model = Model::new();
/// model.add::<Table>("speed", TableParams::rows([vec![0.0, 0.0], vec![10.0, 5.0]]))?;
/// let mut engine = Engine::builder(model).build()?;
/// engine.advance_to(4.0)?;
/// assert!((engine.read("speed.Out")?[0] - 2.0).abs() < 1e-12);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias("time series", "lookup"))]
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// `Out`
    pub output: Output<[f64]>,
    edges: Timer,
    times: Vec<f64>,
    values: Vec<f64>,
    holds: bool,
}

impl Table {
    /// The time of the last row that has come, and each scalar's value and slope from there.
    fn segment(&self, at: &Point) -> (f64, impl Iterator<Item = (f64, f64)>) {
        let (passed, width) = (at.passed(self.edges) as usize, self.output.width());
        let (from, to) = (passed.saturating_sub(1), passed.min(self.times.len() - 1));
        let per_time = if self.holds || from == to {
            0.0
        } else {
            (self.times[to] - self.times[from]).recip()
        };
        let ends = self.values[from * width..].iter().zip(&self.values[to * width..]).take(width);
        (self.times[from], ends.map(move |(first, last)| (*first, (last - first) * per_time)))
    }
}

impl SimObject for Table {
    type Params = TableParams;

    fn construct(params: TableParams, creator: &mut Creator) -> Result<Self> {
        let (source, times, values) = params.read(creator)?;
        if let Some(pair) = times.windows(2).find(|pair| pair[1] < pair[0]) {
            let problem = format!("has the time {} after {}", pair[1], pair[0]);
            let help = match params.file {
                Some(_) => {
                    "the time must not fall; `TimeColumn` names another column, which past midnight must be that of the dates"
                }
                None => "the first column is the time, and must not fall",
            };
            return Err(Error::parameter(source, problem).with_help(help));
        }
        let output = creator.output_slice("Out", values.len() / times.len())?;
        Ok(Self { output, edges: creator.timer("Row", &times)?, times, values, holds: params.hold })
    }

    #[inline]
    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let (since, scalars) = self.segment(at);
        for (output, (value, slope)) in out.slice(self.output).iter_mut().zip(scalars) {
            *output = value + slope * (at.time() - since);
        }
    }

    fn jacobian(&self, at: &Point, jac: &mut Jacobian) {
        for (index, (_, slope)) in self.segment(at).1.enumerate() {
            jac.add_entry(self.output, Time, (index, 0), slope);
        }
    }
}
