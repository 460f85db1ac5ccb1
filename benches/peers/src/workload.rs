//! The problems, and how an error is measured on each.

use std::fmt;
use std::time::Duration;

use clap::ValueEnum;
use flat::Request;
use flat::equations::*;

pub const BRUSSELATOR: Brusselator = Brusselator { side: 32 };
pub const NET_SIDE: usize = 20;
pub const LINK_STEP: f64 = 1e-3;
/// The default of both engines.
const LINK_RELATIVE_TOLERANCE: f64 = 1e-4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Workload {
    Rober,
    Hires,
    Vdpol,
    Plei,
    Brusselator,
    SoftChain,
    StiffChain,
    Net,
    #[value(name = "links-10")]
    Links10,
    #[value(name = "links-100")]
    Links100,
    #[value(name = "links-1000")]
    Links1000,
}

/// Where the sides are compared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    Error(f64),
    /// At a fixed step the error cannot be chosen. Newton's method must be tight enough to match
    /// the best that the less accurate solver can do.
    FixedStep,
}

impl Workload {
    pub fn is_small(self) -> bool {
        matches!(self, Self::Rober | Self::Hires | Self::Vdpol | Self::Plei)
    }

    pub fn links(self) -> Option<usize> {
        match self {
            Self::Links10 => Some(10),
            Self::Links100 => Some(100),
            Self::Links1000 => Some(1000),
            _ => None,
        }
    }

    pub fn equations(self) -> Box<dyn FlatEquations> {
        match self {
            Self::Rober => Box::new(Rober),
            Self::Hires => Box::new(Hires),
            Self::Vdpol => Box::new(Vdpol),
            Self::Plei => Box::new(Plei),
            Self::Brusselator => Box::new(BRUSSELATOR),
            Self::SoftChain => Box::new(Chain::SOFT),
            Self::StiffChain => Box::new(Chain::STIFF),
            Self::Net => Box::new(Net::new(NET_SIDE)),
            Self::Links10 | Self::Links100 | Self::Links1000 => {
                Box::new(PlanarLinks { links: self.links().unwrap_or_default() })
            }
        }
    }

    pub fn end_time(self) -> f64 {
        match self {
            Self::Rober => Rober::END_TIME,
            Self::Hires => Hires::END_TIME,
            Self::Vdpol => Vdpol::END_TIME,
            Self::Plei => Plei::END_TIME,
            Self::Brusselator => Brusselator::END_TIME,
            Self::SoftChain | Self::StiffChain => Chain::END_TIME,
            Self::Net => Net::END_TIME,
            Self::Links10 | Self::Links100 => 1.0,
            Self::Links1000 => 0.25,
        }
    }

    /// Every side gets the same pair of tolerances. On links, `tolerance` is Newton's absolute one.
    pub fn request(self, tolerance: f64, cap: Duration) -> Request {
        // The size of the smallest state whose digits count.
        let scale = match self {
            Self::Rober => 1e-10,
            Self::Hires => 1e-4,
            Self::SoftChain => 1e-2,
            Self::StiffChain => 1e-5,
            _ => 1.0,
        };
        let relative = if self.links().is_some() { LINK_RELATIVE_TOLERANCE } else { tolerance };
        Request { end_time: self.end_time(), relative, absolute: tolerance * scale, cap }
    }

    pub fn goals(self) -> &'static [Goal] {
        match (self.links(), self.is_small()) {
            (Some(_), _) => &[Goal::FixedStep],
            (None, true) => &[Goal::Error(1e-4), Goal::Error(1e-6), Goal::Error(1e-8)],
            (None, false) => &[Goal::Error(1e-4), Goal::Error(1e-6)],
        }
    }

    /// Infinite if the state is malformed.
    pub fn error(self, state: &[f64], reference: &[f64]) -> f64 {
        if state.len() != reference.len() || state.iter().any(|value| !value.is_finite()) {
            return f64::INFINITY;
        }
        let is_by_state = matches!(self, Self::Rober | Self::Hires | Self::Vdpol);
        let largest = reference.iter().fold(0.0, |most, value| value.abs().max(most));
        let errors = state.iter().zip(reference).map(|(found, exact)| {
            (found - exact).abs() / if is_by_state { exact.abs() } else { largest }
        });
        errors.fold(0.0, f64::max)
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

impl fmt::Display for Goal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Error(error) => write!(formatter, "{error:e}"),
            Self::FixedStep => write!(formatter, "h = {LINK_STEP:e}"),
        }
    }
}
