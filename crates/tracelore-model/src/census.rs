//! What a log holds.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tracelore_log::{Part, Round};

/// The size of a training log.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Training {
    /// Its traces.
    pub traces: u64,
    /// Their steps.
    pub events: u64,
    /// How often each event happened, or each proposition was true.
    pub event_types: BTreeMap<String, u64>,
}

/// The round that gives a [`Training`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Census;

impl Round for Census {
    const NAME: &'static str = "training";
    type Summary = Training;

    fn summarise(&self, part: &Part<'_>) -> Training {
        let alphabet = part.log.alphabet();
        let mut letters = vec![0u64; alphabet.len()];
        part.traces()
            .flat_map(|trace| trace.letters())
            .for_each(|letter| letters[letter.index()] += 1);
        let mut counts = vec![0; alphabet.names().len()];
        if alphabet.is_boolean() {
            for (letter, &times) in
                alphabet.letters().zip(&letters).filter(|(_, times)| **times > 0)
            {
                for (name, count) in counts.iter_mut().enumerate() {
                    *count += times * u64::from(alphabet.holds(letter, name));
                }
            }
        } else {
            counts.clone_from(&letters);
        }
        let event_types = alphabet.names().iter().cloned().zip(counts).collect();
        Training { traces: part.range.len() as u64, events: letters.iter().sum(), event_types }
    }

    fn merge(&self, mut a: Training, b: Training) -> Training {
        (a.traces, a.events) = (a.traces + b.traces, a.events + b.events);
        b.event_types
            .into_iter()
            .for_each(|(name, count)| *a.event_types.entry(name).or_default() += count);
        a
    }
}
