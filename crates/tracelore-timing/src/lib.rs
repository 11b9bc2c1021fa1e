//! Delay bounds, the timed trie, its patterns, and prediction.
//!
//! The trie, its patterns and its behavioural templates are those of Mahato and Narayan, *MINTS:
//! Unsupervised Temporal Specifications Miner* (2021).
//!
//! ```
//! use tracelore_log::Log;
//! use tracelore_timing::{Timing, Trie, TrieOptions};
//!
//! let log = Log::from_names(vec![["open", "read", "close"]; 20]);
//! let trie = Trie::build(&log, &TrieOptions::default())?;
//! assert_eq!(trie.all_patterns(Default::default()).len(), 3);
//! assert_eq!(trie.main_patterns(Default::default())[0].events, ["open", "read", "close"]);
//!
//! let timing = Timing::learn(&log)?;
//! let forecaster = timing.predictor.for_schema(log.schema());
//! let after_open = forecaster.after_each(log.trace(0)).next().unwrap();
//! assert_eq!(after_open.iter().next().unwrap().event, Some("read"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod automaton;
mod behaviour;
mod bounds;
mod evidence;
mod predict;
mod scale;
mod sketch;
mod timing;
mod trie;

pub use automaton::{Automaton, Edge};
pub use behaviour::{Behaviour, BehaviourTemplate, Holding, TemplateError};
pub use bounds::{BoundRule, Bounds};
pub use predict::{Forecast, Forecaster, Next, Predictor, Score};
pub use sketch::{Bar, DelaySketch};
pub use timing::Timing;
pub use trie::{Filter, Pattern, Trie, TrieError, TrieOptions};

/// A part of a model file that contradicts itself.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Damaged(&'static str);
