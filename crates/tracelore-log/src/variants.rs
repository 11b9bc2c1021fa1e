//! The distinct traces of a log, for work that depends only on the order of steps.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::Log;

/// Traces with the same steps, and the same loop if they are lassos.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    /// The index of the first of them.
    pub first: usize,
    /// How many they are.
    pub count: u64,
}

impl Log {
    /// The variants, in the order of their first traces.
    pub fn variants(&self) -> Vec<Variant> {
        let mut variants = IndexMap::<_, Variant, FxBuildHasher>::default();
        for (first, trace) in self.traces().enumerate() {
            let key = (trace.letters(), trace.loop_start());
            variants.entry(key).or_insert(Variant { first, count: 0 }).count += 1;
        }
        variants.into_values().collect()
    }
}
