//! The rows and columns of an object's Jacobian, by the indices of its declarations.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Row {
    State(usize),
    Output(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Column {
    State(usize),
    Input(usize),
    Time,
}
