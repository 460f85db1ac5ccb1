//! The flags of `fit`, and the parameters and measurements that they stand for.

use std::path::{Path, PathBuf};

use clap::Args;

use super::arguments::{ScenarioArguments, assignment};
use crate::analysis::Parameter;
use crate::error::{Error, ErrorKind, Result};
use crate::scenario::Scenario;
use crate::text::number::number;
use crate::text::{DataTable, DecimalMark, Separator, TableOptions};

#[derive(Args)]
pub(super) struct FitArguments {
    #[command(flatten)]
    pub scenario: ScenarioArguments,
    /// A table of measurements, with a column of times; each further one is another experiment
    #[arg(long, value_name = "DATA.csv", required = true)]
    pub data: Vec<PathBuf>,
    /// Compare a scalar signal with a column; may be repeated
    #[arg(long = "match", value_name = "SIGNAL=COLUMN", value_parser = assignment, required = true)]
    matches: Vec<(String, String)>,
    /// Estimate what --set takes, from its value in the scenario or from GUESS; may be repeated
    #[arg(long, value_name = "NAME[=GUESS]", required = true)]
    estimate: Vec<String>,
    /// Keep an estimate within bounds, of which one may be left out; may be repeated
    #[arg(long, value_name = "NAME=MIN:MAX", value_parser = bounds)]
    bounds: Vec<(String, [f64; 2])>,
    /// Multiply a matched column's squared errors by a number, or by another column; may be repeated
    #[arg(long, value_name = "COLUMN=WEIGHT", value_parser = assignment)]
    weight: Vec<(String, String)>,
    /// As --set, for one experiment: N is its --data, or its number from 1; may be repeated
    #[arg(long, value_name = "N:NAME=VALUE", value_parser = assignment)]
    set_for: Vec<(String, String)>,
    /// The name of the column of times, or its number from 1
    #[arg(long, value_name = "COLUMN")]
    time_column: Option<String>,
    /// What stands between the tables' cells: comma, semicolon, tab, bar or space
    #[arg(long, value_name = "NAME")]
    separator: Option<Separator>,
    /// The tables' decimal mark: point or comma
    #[arg(long, value_name = "NAME")]
    decimal: Option<DecimalMark>,
    /// The line of the tables that has the columns' names, from 1, or 0 for none
    #[arg(long, value_name = "LINE")]
    header_row: Option<usize>,
    /// Give up after this many steps
    #[arg(long, value_name = "N", default_value_t = 100)]
    pub max_iterations: usize,
    /// Draw the fit over the data
    #[arg(long, value_name = "OUT.svg")]
    pub plot: Option<PathBuf>,
}

fn bounds(text: &str) -> Result<(String, [f64; 2]), &'static str> {
    let read = || {
        let (name, range) = text.split_once('=')?;
        let (min, max) = range.split_once(':')?;
        let side =
            |text: &str, open| if text.trim().is_empty() { Some(open) } else { number(text).ok() };
        Some((name.trim().to_owned(), [side(min, f64::NEG_INFINITY)?, side(max, f64::INFINITY)?]))
    };
    read().ok_or("write NAME=MIN:MAX, as in k=0:10 or k=0:")
}

/// One matched column of one table.
pub(super) struct Series {
    pub signal: String,
    pub column: String,
    pub times: Vec<f64>,
    pub values: Vec<f64>,
    pub weights: Vec<f64>,
}

impl FitArguments {
    /// The names to estimate. Each guess is set in the scenario.
    pub fn estimated(&self, scenario: &mut Scenario) -> Result<Vec<&str>> {
        let mut names = Vec::new();
        for text in &self.estimate {
            let (name, guess) =
                text.split_once('=').map_or((&**text, None), |(name, guess)| (name, Some(guess)));
            guess.into_iter().try_for_each(|guess| scenario.set(name, guess))?;
            names.push(name);
        }
        Ok(names)
    }

    pub fn bound(&self, parameters: &mut [Parameter]) -> Result<()> {
        for (name, [min, max]) in &self.bounds {
            let Some(parameter) = parameters.iter_mut().find(|parameter| parameter.name() == name)
            else {
                let (message, names) =
                    (format!("`{name}` has bounds, but is not estimated"), parameters.iter());
                return Err(Error::unknown(
                    message,
                    name,
                    "the estimates are",
                    names.map(Parameter::name),
                ));
            };
            *parameter = parameter.clone().with_bounds(*min, *max);
        }
        Ok(())
    }

    /// The scenario of each experiment.
    pub fn scenarios(&self, common: &Scenario, estimated: &[Parameter]) -> Result<Vec<Scenario>> {
        let mut scenarios = vec![common.clone(); self.data.len()];
        for (target, value) in &self.set_for {
            let name_after = |label: String| target.strip_prefix(&label)?.strip_prefix(':');
            let found = self.data.iter().enumerate().find_map(|(index, path)| {
                Some((
                    index,
                    name_after((index + 1).to_string())
                        .or_else(|| name_after(path.display().to_string()))?,
                ))
            });
            let Some((index, name)) = found else {
                let help = format!(
                    "start it with a `--data` file or its number, as in `{}:k=2`",
                    self.data.len()
                );
                return Err(Error::setting(target, "names no experiment").with_help(help));
            };
            if estimated.iter().any(|parameter| parameter.name() == name.trim()) {
                return Err(Error::setting(
                    name,
                    "is estimated, and so cannot be set for one experiment",
                ));
            }
            scenarios[index].set(name, value)?;
        }
        Ok(scenarios)
    }

    /// The matched columns of each table. With several tables, each needs only some of them.
    pub fn series(&self) -> Result<Vec<Vec<Series>>> {
        let columns = || self.matches.iter().map(|(_, column)| column.trim());
        if let Some((name, _)) =
            self.weight.iter().find(|(name, _)| !self.matches.iter().any(|it| is_meant(it, name)))
        {
            let message = format!("`{name}` has a weight, but is not matched");
            return Err(Error::unknown(message, name, "the matched columns are", columns()));
        }
        let mut all: Vec<Vec<Series>> = Vec::new();
        let mut unmatched: Vec<Option<Error>> = vec![None; self.matches.len()];
        for (index, path) in self.data.iter().enumerate() {
            let (mut own, mut missing) = (Vec::new(), None);
            for (matched, unmatched) in self.matches.iter().zip(&mut unmatched) {
                match self.read(path, matched)? {
                    Ok(series) => {
                        own.push(series);
                        *unmatched = None;
                    }
                    Err(error) => {
                        *unmatched =
                            if index == 0 { Some(error.clone()) } else { unmatched.take() };
                        missing = Some(error);
                    }
                }
            }
            match missing.filter(|_| own.is_empty()) {
                Some(error) => return Err(error),
                None => all.push(own),
            }
        }
        unmatched.into_iter().flatten().next().map_or(Ok(all), Err)
    }

    /// Reads one match. The inner error says that the table has no such column.
    fn read(&self, path: &Path, matched: &(String, String)) -> Result<Result<Series>> {
        let options = self
            .time_column
            .as_deref()
            .into_iter()
            .fold(TableOptions::new(), TableOptions::time_column);
        let options =
            self.separator.into_iter().fold(options.allow_gaps(), TableOptions::separator);
        let options = self.decimal.into_iter().fold(options, TableOptions::decimal);
        let options = self.header_row.into_iter().fold(options, TableOptions::header_row);
        let load = |column: &str| {
            let table = DataTable::load_with(path, &options.clone().columns([column])).map_err(
                |error| match error.kind() {
                    ErrorKind::UnknownName => error.within(path.display()),
                    _ => error,
                },
            )?;
            let scalars = |index: usize| table.rows().map(|row| row[index]).collect::<Vec<f64>>();
            Ok::<_, Error>((scalars(table.time_index()), scalars(table.value_indices()[0])))
        };
        let (times, values) = match load(&matched.1) {
            Err(error) if error.kind() == ErrorKind::UnknownName => return Ok(Err(error)),
            loaded => loaded?,
        };
        let weights = match self.weight.iter().rfind(|(name, _)| is_meant(matched, name)) {
            None => vec![1.0; times.len()],
            Some((_, text)) => number(text)
                .map(|weight| vec![weight; times.len()])
                .or_else(|_| load(text).map(|it| it.1))?,
        };
        let [signal, column] = [&matched.0, &matched.1].map(|name| name.trim().to_owned());
        Ok(Ok(Series { signal, column, times, values, weights }))
    }
}

/// Whether a name is that of a match's signal or its column.
fn is_meant((signal, column): &(String, String), name: &str) -> bool {
    [signal.trim(), column.trim()].contains(&name.trim())
}
