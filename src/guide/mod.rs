//! The manual: a tutorial, and a page on each topic.
//!
//! This module has no code. Start with the [`tutorial`], and read the others as you need them.
//!
//! | Page | Topic |
//! |---|---|
//! | [Tutorial](tutorial) | A crane in eight steps, from a first object to the viewer |
//! | [Examples](examples) | The programs and scenarios, and what each shows |
//! | [Writing an object](objects) | States, ports, memory, resources and initial conditions |
//! | [The lifecycle and the step](lifecycle) | When each hook runs, and what it can rely on |
//! | [The engine](engine) | Advancing, reading, observing and changing a run from your program |
//! | [Steppers](steppers) | Integration methods, tolerances and step sizes |
//! | [Events and checkpoints](events) | Zero crossings, timers, saving and resuming, and real time |
//! | [Signals](signals) | Formulas, sampled blocks and digital control |
//! | [Multibody](multibody) | Bodies, joints and constraints of your own |
//! | [Marine](marine) | Seas, lines, floating bodies and nets |
//! | [Algebraic loops](algebraic_loops) | Loops of wires, and DAEs |
//! | [Jacobians](jacobians) | Giving partial derivatives, and checking them |
//! | [Analysis](analysis) | Steady states, trim, linearisation and modes |
//! | [Sensitivities and fitting](sensitivities) | Derivatives of whole runs, and least-squares fits |
//! | [Noise and ensembles](noise) | Stochastic equations, sweeps and Slurm |
//! | [Scenarios](scenarios) | The XML format, the command line and the CSV |
//! | [Viewing](viewing) | The 3-D page, live runs and plots |
//! | [FMI](fmi) | Exporting a scenario as an FMU, and running an FMU as an object |
//! | [Stock objects](stock_objects) | Every type, with its parameters and ports |
//! | [Coming from FhSim, Chrono or Basilisk](coming_from) | Their names against ours, and what differs |
//! | [Glossary](glossary) | Our terms, and the names that you may know them by |
//!
//! # Files in the repository
//!
//! A link that has brought you here names a file that is not part of this documentation. You will
//! find it in the crate's repository. `docs/performance.md` there has the benchmarks, and
//! `docs/architecture.md` describes the inside of the crate.

// The first definition of a link wins, so `links.md` overrides those that end each page. Doctests
// go without it, so that a failure names the page and its line.

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../../docs/tutorial.md")]
pub mod tutorial {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../../docs/examples.md")]
pub mod examples {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../../docs/objects.md")]
pub mod objects {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../../docs/lifecycle.md")]
pub mod lifecycle {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../../docs/engine.md")]
pub mod engine {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../../docs/steppers.md")]
pub mod steppers {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../../docs/events.md")]
pub mod events {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../../docs/signals.md")]
pub mod signals {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../../docs/multibody.md")]
pub mod multibody {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../../docs/marine.md")]
pub mod marine {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../../docs/algebraic-loops.md")]
pub mod algebraic_loops {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../../docs/jacobians.md")]
pub mod jacobians {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../../docs/analysis.md")]
pub mod analysis {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../../docs/sensitivities.md")]
pub mod sensitivities {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../../docs/noise.md")]
pub mod noise {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../../docs/scenarios.md")]
pub mod scenarios {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../../docs/viewing.md")]
pub mod viewing {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../../docs/fmi.md")]
pub mod fmi {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../../docs/stock-objects.md")]
pub mod stock_objects {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../../docs/coming-from.md")]
pub mod coming_from {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../../docs/glossary.md")]
pub mod glossary {}
