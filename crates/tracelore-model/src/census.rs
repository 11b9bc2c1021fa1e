//! What a log holds.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tracelore_log::{Alphabet, Part, Round};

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
        let counts =
            if alphabet.is_boolean() { true_counts(alphabet, &letters) } else { letters.clone() };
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

/// How often each proposition is true, given how often each letter happens. There may be millions
/// of letters, so they are tallied a byte at a time.
fn true_counts(alphabet: &Alphabet, times: &[u64]) -> Vec<u64> {
    let names = alphabet.names().len();
    let mut tallies = vec![[0; 256]; names.div_ceil(8)];
    for (letter, &times) in alphabet.letters().zip(times).filter(|(_, times)| **times > 0) {
        for (index, tallies) in tallies.chunks_mut(8).enumerate() {
            let bytes = alphabet.word(letter, index).to_le_bytes();
            tallies
                .iter_mut()
                .zip(bytes)
                .for_each(|(tally, byte)| tally[usize::from(byte)] += times);
        }
    }
    let count = |name: usize| {
        let bytes = (0..256).filter(|byte| byte >> (name % 8) & 1 == 1);
        bytes.map(|byte| tallies[name / 8][byte]).sum()
    };
    (0..names).map(count).collect()
}
