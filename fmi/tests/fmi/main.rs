//! The tests that need only Rust, and those in `foreign`, which `.ci/fmi` makes the FMUs for.

mod archives;
mod export;
mod faulty;
mod foreign;
mod manual;
mod round_trip;
mod support;
