//! Formulas to automata; counting, sampling and equivalence on them.
//!
//! | To | Use |
//! |---|---|
//! | translate for infinite words, or finite ones | [`Parity`], [`Finite`] |
//! | run a formula on a log | [`Machine`] and [`Watch`]; [`Judge`] |
//! | decide implication and equivalence | [`Traces`] |
//! | count or weigh models | [`Models`], [`asymptotic_density`] |
//! | draw models, or formulas | [`Sampler`], [`RandomFormulas`] |
//!
//! Guards are decision diagrams, so no construction lists the letters. One that would pass a limit
//! stops with [`TooLarge`].
//!
//! ```
//! use tracelore_automata::{Models, Parity, Steps};
//! use tracelore_log::Semantics;
//!
//! let persistence = "FG a".parse()?;
//! assert_eq!(Parity::new(&persistence, Steps::Signals)?.state_count(), 1);
//! let count = Models::count(&persistence, &["b".into()], Semantics::Lasso, 5)?;
//! assert_eq!(format!("{} {}", count.models, count.density), "992 31/160");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod columns;
mod compare;
mod cubes;
mod dfa;
mod diagram;
mod finite;
mod form;
mod graph;
mod judge;
mod letters;
mod limit;
mod machine;
mod models;
mod parity;
mod print;
mod random;
mod sample;
mod symbols;
mod terms;
mod watch;
mod word;

pub use columns::Columns;
pub use compare::Traces;
pub use dfa::{Dfa, State, Verdict};
pub use finite::Finite;
pub use judge::{Judge, satisfied};
pub use letters::Steps;
pub use limit::TooLarge;
pub use machine::{Class, Machine};
pub use models::{Count, Models, Shape, asymptotic_density};
pub use parity::Parity;
pub use print::Notation;
pub use random::RandomFormulas;
pub use sample::{Method, SampleError, Sampler};
pub use watch::{Step, Watch};
pub use word::Word;
