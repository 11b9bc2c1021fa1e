//! Delay bounds, the timed trie, its patterns, and prediction.

mod bounds;
mod sketch;

pub use bounds::Bounds;
pub use sketch::{Bar, DelaySketch};

/// A part of a model file that contradicts itself.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Damaged(&'static str);
