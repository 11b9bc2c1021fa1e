//! Learning as rounds of "summarise each part, merge the summaries".
//!
//! Code that learns sees only [`Parts`], so threads and a cluster run the same code and give the
//! same model.

use std::ops::Range;

use rayon::prelude::*;
use serde::{Serialize, de::DeserializeOwned};

use crate::{Log, Schema, Trace};

/// One pass over a log.
pub trait Round: Serialize + DeserializeOwned + Sync {
    /// Tells a worker on another machine which round it was sent.
    const NAME: &'static str;

    /// Grows with the model, not with the log.
    type Summary: Serialize + DeserializeOwned + Send;

    /// Summarises some whole traces.
    fn summarise(&self, part: &Part<'_>) -> Self::Summary;

    /// Joins the summaries of two parts. The result must not depend on how the log was cut, or on
    /// the order of merging: use integer sums, extremes and unions, not sums of floats.
    fn merge(&self, a: Self::Summary, b: Self::Summary) -> Self::Summary;
}

/// Some whole traces of a log.
#[derive(Clone, Debug)]
pub struct Part<'a> {
    /// The log that holds them.
    pub log: &'a Log,
    /// Their indices there.
    pub range: Range<usize>,
}

impl<'a> Part<'a> {
    /// The traces.
    pub fn traces(&self) -> impl ExactSizeIterator<Item = Trace<'a>> + Clone + use<'a> {
        let log = self.log;
        self.range
            .clone()
            .inspect(|_| crate::interrupt::checkpoint())
            .map(move |index| log.trace(index))
    }
}

/// A round could not be run: a worker failed, or the user interrupted it.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct PartsError(pub Box<dyn std::error::Error + Send + Sync>);

/// A log in parts, wherever they are.
pub trait Parts: Sync {
    /// What all parts share.
    fn schema(&self) -> &Schema;

    /// The merged summaries of all parts.
    fn run<R: Round>(&self, round: &R) -> Result<R::Summary, PartsError>;
}

impl Parts for Log {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn run<R: Round>(&self, round: &R) -> Result<R::Summary, PartsError> {
        Ok(self.summarise(round))
    }
}

impl Log {
    /// Runs a round on all threads, with about as many steps in each part.
    pub fn summarise<R: Round>(&self, round: &R) -> R::Summary {
        let count = rayon::current_num_threads().min(self.trace_count()).max(1);
        let cut = |part: usize| match part {
            0 => 0,
            _ => self.heads.partition_point(|head| {
                head.steps_end as usize <= self.event_count() * part / count
            }),
        };
        (0..count)
            .into_par_iter()
            .map(|part| round.summarise(&Part { log: self, range: cut(part)..cut(part + 1) }))
            .reduce_with(|a, b| round.merge(a, b))
            .expect("there is at least one part")
    }
}
