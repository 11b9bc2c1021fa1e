//! The part of a model that says what comes when.

use serde::{Deserialize, Serialize};
use tracelore_log::{Parts, PartsError, Sample};

use crate::{Automaton, BoundRule, Filter, Pattern, Predictor, Trie, TrieOptions};

const SAMPLE: Sample = Sample { events: 300_000 };
/// Merging states costs more for each event than the rest, and needs fewer.
const COMPACT_SAMPLE: Sample = Sample { events: 40_000 };
const MAX_PATTERNS: usize = 20;
const MAX_TRIE_EDGES: usize = 150;
const MAX_COMPACT_EDGES: usize = 300;

/// What a model knows of the order and timing of neighbouring events.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Timing {
    /// The size of the sample that the counts come from, if the log may be larger.
    pub sampled_events: Option<u64>,
    /// The strongest patterns, strongest first.
    pub patterns: Vec<Pattern>,
    /// The busiest dominant paths of the timed trie.
    pub trie: Automaton,
    /// The automaton with compatible states merged.
    pub compact: Automaton,
    /// What comes next, and when.
    pub predictor: Predictor,
}

impl Timing {
    /// Learns from a sample of 300,000 events, with bounds that follow skew and modes.
    pub fn learn(parts: &impl Parts) -> Result<Self, PartsError> {
        let log = parts.run(&SAMPLE)?;
        let (predictor, (patterns, trie, compact)) = rayon::join(
            || Predictor::learn(&log),
            || {
                let min_count = TrieOptions::ENOUGH_WINDOWS;
                let options = TrieOptions {
                    depth: 6,
                    min_count,
                    bounds: BoundRule::Modes,
                    ..TrieOptions::default()
                };
                let trie = Trie::build(&log, &options).map_err(|error| PartsError(error.into()));
                let patterns = trie
                    .as_ref()
                    .map(|trie| trie.main_patterns(Filter::default()))
                    .unwrap_or_default();
                let compact = Automaton::compact(&log.summarise(&COMPACT_SAMPLE), &options.bounds);
                (patterns, trie.map(|trie| trie.automaton()), compact)
            },
        );
        Ok(Self {
            sampled_events: (log.event_count() >= SAMPLE.events)
                .then_some(log.event_count() as u64),
            patterns: patterns.into_iter().take(MAX_PATTERNS).collect(),
            trie: trie?.busiest(MAX_TRIE_EDGES),
            compact: compact.busiest(MAX_COMPACT_EDGES),
            predictor,
        })
    }
}
