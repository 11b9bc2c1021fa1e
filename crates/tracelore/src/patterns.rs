//! The `patterns` job: a timed trie, and the two lists that are read off it.

use serde::Serialize;
use tracelore_log::Log;
use tracelore_timing::{
    Behaviour, BehaviourTemplate, BoundRule, Filter, Pattern, TemplateError, Trie, TrieError,
    TrieOptions,
};

/// Which patterns are listed.
#[derive(Clone)]
pub struct PatternOptions {
    /// The most events in a pattern.
    pub depth: usize,
    /// The least probability of each step after the first.
    pub threshold: f64,
    /// How delays give bounds.
    pub bounds: BoundRule,
    /// Every dominant pattern and every match of a template, instead of a short selection.
    pub all: bool,
    /// The least number of windows in a pattern; by default 10, or none with `all`.
    pub min_count: Option<u64>,
    /// See [`Pattern::support`].
    pub min_support: f64,
    /// See [`Pattern::confidence`].
    pub min_confidence: f64,
    /// Names, regular expressions or formulas; by default the library's eight.
    pub templates: Vec<String>,
}

impl Default for PatternOptions {
    fn default() -> Self {
        let TrieOptions { depth, threshold, bounds, .. } = TrieOptions::default();
        let (all, min_count, min_support, min_confidence, templates) = Default::default();
        Self { depth, threshold, bounds, all, min_count, min_support, min_confidence, templates }
    }
}

impl PatternOptions {
    /// How the trie is grown.
    pub fn trie(&self) -> TrieOptions {
        let enough = if self.all { 0 } else { TrieOptions::ENOUGH_WINDOWS };
        TrieOptions {
            depth: self.depth,
            threshold: self.threshold,
            min_count: self.min_count.unwrap_or(enough),
            bounds: self.bounds.clone(),
        }
    }
}

/// What dominates a log.
#[derive(Serialize)]
pub struct Patterns {
    /// Sequences of events, strongest first.
    pub patterns: Vec<Pattern>,
    /// Those that match a template.
    pub behaviours: Vec<Behaviour>,
}

/// Why there are no patterns.
#[derive(Debug, thiserror::Error)]
pub enum PatternError {
    /// A template cannot be read.
    #[error(transparent)]
    Template(#[from] TemplateError),
    /// The trie would pass a limit.
    #[error(transparent)]
    Trie(#[from] TrieError),
}

/// Lists the sequences of events that dominate a log, with bounds on their delays.
pub fn patterns(log: &Log, options: &PatternOptions) -> Result<Patterns, PatternError> {
    let parse = |text: &String| BehaviourTemplate::parse(text, log.alphabet());
    let templates = match &options.templates[..] {
        [] => BehaviourTemplate::library(),
        texts => texts.iter().map(parse).collect::<Result<_, _>>()?,
    };
    let filter =
        Filter { min_support: options.min_support, min_confidence: options.min_confidence };
    let trie = Trie::build(log, &options.trie())?;
    let (patterns, behaviours) = match options.all {
        true => (trie.all_patterns(filter), trie.all_behaviours(&templates, filter)),
        false => (trie.main_patterns(filter), trie.main_behaviours(&templates, filter)),
    };
    Ok(Patterns { patterns, behaviours })
}
