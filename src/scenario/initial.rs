//! Initial values that override a scenario's.

use std::collections::BTreeMap;

use crate::error::{Error, ErrorKind, Result};
use crate::model::Model;
use crate::text::number::{integer, number, numbers};

#[derive(Clone, Debug)]
pub(super) struct Override {
    state: String,
    /// Without one, `values` are the whole state.
    index: Option<usize>,
    values: Vec<f64>,
}

impl Override {
    /// `None` if the name is not one of a state.
    pub fn read(name: &str, text: &str) -> Result<Option<Self>> {
        let read = || match (
            name.strip_suffix(":state"),
            name.strip_suffix(']').and_then(|name| name.rsplit_once('[')),
        ) {
            (Some(state), _) => {
                Ok(Some(Self { state: state.to_owned(), index: None, values: numbers(text)? }))
            }
            (_, Some((state, index))) => Ok(Some(Self {
                state: state.to_owned(),
                index: Some(integer(index)?),
                values: vec![number(text)?],
            })),
            _ => Ok(None),
        };
        read().map_err(|error: Error| error.within(format!("cannot set `{name}`")))
    }
}

pub(super) fn apply(overrides: &[Override], model: &mut Model) -> Result<()> {
    // A state is set once, so that a quaternion is normalised only when it is whole.
    let mut states = BTreeMap::new();
    for Override { state, index, values } in overrides {
        let mut whole =
            states.remove(state).map_or_else(|| model.initial(state).map(<[f64]>::to_vec), Ok)?;
        match index.map(|index| whole.get_mut(index)) {
            None => whole.clone_from(values),
            Some(Some(scalar)) => *scalar = values[0],
            Some(None) => {
                return Err(Error::new(
                    ErrorKind::WidthMismatch,
                    format!("`{state}` has only {} scalars, counted from 0", whole.len()),
                ));
            }
        }
        states.insert(state, whole);
    }
    states.iter().try_for_each(|(state, values)| {
        let is_partial = values.iter().any(|value| value.is_nan());
        model.set_initial(state, values).map_err(|error| match is_partial {
            true => {
                error.with_help("its object finds this state by itself, so give all of its scalars")
            }
            false => error,
        })
    })
}
