//! The problems, and how an error is measured on each.

use std::fmt;
use std::time::Duration;

use clap::ValueEnum;
use flat::Request;
use flat::equations::*;

pub const BRUSSELATOR: Brusselator = Brusselator { side: 32 };
pub const NET_SIDE: usize = 20;
pub const LINK_STEP: f64 = 1e-3;
/// The seconds between the samples of a mooring line's force.
pub const FORCE_INTERVAL: f64 = 0.1;
/// The default of both engines.
const LINK_RELATIVE_TOLERANCE: f64 = 1e-4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Workload {
    Rober,
    Hires,
    Vdpol,
    Plei,
    Pollu,
    Clusters,
    Ringmod,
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
    #[value(name = "fall-10")]
    Fall10,
    #[value(name = "fall-100")]
    Fall100,
    #[value(name = "swing-10")]
    Swing10,
    #[value(name = "swing-100")]
    Swing100,
    #[value(name = "oc3-20")]
    Mooring20,
    #[value(name = "oc3-80")]
    Mooring80,
    Panels,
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
    /// Whether a run takes milliseconds, so that fine sweeps and many rounds cost little.
    pub fn is_small(self) -> bool {
        use Workload::*;
        matches!(self, Rober | Hires | Vdpol | Plei | Pollu | Clusters | Fall10 | Swing10)
    }

    /// Whether both sides take steps of `LINK_STEP`.
    pub fn has_fixed_step(self) -> bool {
        matches!(self, Self::Links10 | Self::Links100 | Self::Links1000)
    }

    pub fn links(self) -> Option<Links> {
        let count = match self {
            Self::Links10 | Self::Fall10 | Self::Swing10 => 10,
            Self::Links100 | Self::Fall100 | Self::Swing100 => 100,
            Self::Links1000 => 1000,
            _ => return None,
        };
        Some(Links { count, is_spatial: matches!(self, Self::Swing10 | Self::Swing100) })
    }

    /// Those of a mooring line.
    pub fn segments(self) -> Option<usize> {
        match self {
            Self::Mooring20 => Some(20),
            Self::Mooring80 => Some(80),
            _ => None,
        }
    }

    /// A mooring line has none.
    pub fn equations(self) -> Option<Box<dyn FlatEquations>> {
        Some(match self {
            Self::Rober => Box::new(Rober),
            Self::Hires => Box::new(Hires),
            Self::Vdpol => Box::new(Vdpol),
            Self::Plei => Box::new(Plei),
            Self::Pollu => Box::new(Pollu),
            Self::Clusters => Box::new(Clusters::default()),
            Self::Ringmod => Box::new(Ringmod),
            Self::Brusselator => Box::new(BRUSSELATOR),
            Self::SoftChain => Box::new(Chain::SOFT),
            Self::StiffChain => Box::new(Chain::STIFF),
            Self::Net => Box::new(Net::new(NET_SIDE)),
            Self::Panels => Box::new(Panels),
            _ => Box::new(self.links()?),
        })
    }

    pub fn end_time(self) -> f64 {
        match self {
            Self::Rober => Rober::END_TIME,
            Self::Hires => Hires::END_TIME,
            Self::Vdpol => Vdpol::END_TIME,
            Self::Plei => Plei::END_TIME,
            Self::Pollu => Pollu::END_TIME,
            Self::Clusters => Clusters::END_TIME,
            Self::Ringmod => Ringmod::END_TIME,
            Self::Brusselator => Brusselator::END_TIME,
            Self::SoftChain | Self::StiffChain => Chain::END_TIME,
            Self::Net => Net::END_TIME,
            Self::Links10 | Self::Links100 => 1.0,
            Self::Links1000 => 0.25,
            Self::Fall10 | Self::Fall100 | Self::Swing10 | Self::Swing100 => 1.0,
            Self::Mooring20 | Self::Mooring80 => 100.0,
            Self::Panels => Panels::END_TIME,
        }
    }

    /// Every side gets the same pair of tolerances. On links, `tolerance` is Newton's absolute one.
    pub fn request(self, tolerance: f64, cap: Duration) -> Request {
        // The size of the smallest state whose digits count.
        let scale = match self {
            Self::Rober => 1e-10,
            Self::Hires => 1e-4,
            Self::Pollu | Self::Clusters => 1e-6,
            Self::SoftChain => 1e-2,
            Self::StiffChain => 1e-5,
            _ => 1.0,
        };
        let relative = if self.has_fixed_step() { LINK_RELATIVE_TOLERANCE } else { tolerance };
        Request { end_time: self.end_time(), relative, absolute: tolerance * scale, cap }
    }

    /// On a mooring line, MoorDyn's own errors take the place of this one.
    pub fn goals(self) -> &'static [Goal] {
        use Workload::*;
        match self {
            Rober | Hires | Vdpol | Plei | Pollu | Clusters | Panels => {
                &[Goal::Error(1e-4), Goal::Error(1e-6), Goal::Error(1e-8)]
            }
            Ringmod | Brusselator | SoftChain | StiffChain | Net => {
                &[Goal::Error(1e-4), Goal::Error(1e-6)]
            }
            Links10 | Links100 | Links1000 => &[Goal::FixedStep],
            Fall10 | Fall100 | Swing10 | Swing100 => &[Goal::Error(1e-6)],
            Mooring20 | Mooring80 => &[Goal::Error(1e-4)],
        }
    }

    /// Infinite if the state is malformed.
    pub fn error(self, state: &[f64], reference: &[f64]) -> f64 {
        use Workload::*;
        if state.len() != reference.len() || state.iter().any(|value| !value.is_finite()) {
            return f64::INFINITY;
        }
        let errors: Vec<f64> = state.iter().zip(reference).map(|(a, b)| a - b).collect();
        match self {
            Rober | Hires | Vdpol | Pollu | Clusters => {
                largest(errors.iter().zip(reference).map(|(error, exact)| error / exact))
            }
            Fall10 | Fall100 | Swing10 | Swing100 => largest(errors.chunks(3).map(length)),
            Mooring20 | Mooring80 => length(&errors) / length(reference),
            _ => largest(errors) / largest(reference.iter().copied()),
        }
    }
}

fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, |most, value| value.abs().max(most))
}

fn length(values: &[f64]) -> f64 {
    values.iter().map(|value| value * value).sum::<f64>().sqrt()
}

impl fmt::Display for Workload {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

impl fmt::Display for Goal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Error(error) => formatter.pad(&format!("{error:.1e}").replace(".0e", "e")),
            Self::FixedStep => write!(formatter, "h = {LINK_STEP:e}"),
        }
    }
}
