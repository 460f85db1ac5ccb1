//! Which solver tries which method on each workload.

use std::fmt;

use clap::ValueEnum;

use crate::workload::Workload;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Solver {
    Ours,
    /// Ours, with every Jacobian hook ignored.
    NoHooks,
    Diffsol,
    #[value(name = "ode_solvers")]
    OdeSolvers,
    Cvode,
    Chrono,
    Mujoco,
    Moordyn,
    Basilisk,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Contender {
    pub solver: Solver,
    pub method: &'static str,
}

impl Solver {
    pub fn is_peer(self) -> bool {
        !matches!(self, Self::Ours | Self::NoHooks)
    }

    /// The likely fastest comes first, since its time caps the others'.
    fn methods(self, workload: Workload) -> &'static [&'static str] {
        use Workload::*;
        match (self, workload) {
            (Self::Ours, Rober | Hires | Vdpol) => {
                &["rodas", "radau5", "radau9", "bdf", "esdirk", "auto"]
            }
            (Self::Ours, Plei) => &["dop853", "rkf78", "dopri5", "rkf45", "auto"],
            (Self::Ours, Brusselator) => &["bdf", "radau5", "radau9", "esdirk", "rodas", "auto"],
            (Self::Ours, SoftChain) => {
                &["dopri5", "dop853", "rkf45", "rkf78", "radau5", "radau9", "rodas", "bdf", "auto"]
            }
            (Self::Ours, StiffChain) => {
                &["radau5", "radau9", "rodas", "esdirk", "bdf", "hht", "dopri5", "rkf45", "auto"]
            }
            (Self::Ours, Net) => &["radau5", "radau9", "rodas", "esdirk", "bdf", "hht", "auto"],
            (
                Self::Ours,
                Pollu | Clusters | Ringmod | Fall10 | Fall100 | Swing10 | Swing100 | Mooring20
                | Mooring80 | Panels,
            ) => &["auto"],
            (Self::NoHooks, StiffChain | Net) => &["radau5", "radau9", "rodas", "esdirk", "bdf"],
            (Self::Ours | Self::Chrono, Links10 | Links100 | Links1000) => {
                &["hht-automatic", "hht-every-step"]
            }
            (Self::Diffsol, Rober | Hires | Vdpol) => &["bdf", "esdirk34", "tr-bdf2"],
            (Self::Diffsol, Plei) => &["tsit45", "tsit45-faer"],
            (Self::Diffsol, SoftChain) => &["tsit45", "tsit45-faer", "bdf-faer"],
            // The chain is only so stiff that short explicit steps can still win.
            (Self::Diffsol, StiffChain) => &["tsit45-faer", "bdf-faer", "esdirk34-faer"],
            (Self::Diffsol, Brusselator | Net) => &["bdf-faer", "esdirk34-faer", "tr-bdf2-faer"],
            (Self::OdeSolvers, Plei) => &["dop853", "dopri5"],
            (Self::Cvode, Rober | Hires | Vdpol) => &["bdf-dense"],
            (Self::Cvode, Plei) => &["adams"],
            (Self::Cvode, Brusselator | Net) => &["bdf-klu"],
            (Self::Cvode, SoftChain) => &["adams", "bdf-klu", "bdf-band"],
            (Self::Cvode, StiffChain) => &["bdf-klu", "bdf-band"],
            (Self::Cvode, Pollu | Clusters | Ringmod) => &["bdf-differences"],
            (Self::Mujoco, Fall10 | Fall100 | Swing10 | Swing100) => &["rk4"],
            (Self::Moordyn, Mooring20 | Mooring80) => &["euler", "rk2"],
            (Self::Basilisk, Panels) => &["rkf78", "rkf45", "rk4"],
            _ => &[],
        }
    }

    pub fn contenders(self, workload: Workload) -> impl Iterator<Item = Contender> {
        self.methods(workload).iter().map(move |method| Contender { solver: self, method })
    }
}

impl Contender {
    /// Whether its sweep is over a fixed step, which then stands for the tolerance.
    pub fn sweeps_step(self) -> bool {
        self.solver == Solver::Moordyn || self.method == "rk4"
    }
}

impl fmt::Display for Solver {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

impl fmt::Display for Contender {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&format!("{} {}", self.solver, self.method))
    }
}
