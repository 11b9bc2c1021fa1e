//! Runs a [`Predictor`] over the traces of a log.

use std::sync::OnceLock;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Serialize;
use tracelore_log::{Clock, Schema, Trace};

use super::history::{History, NEVER, Question};
use super::{Delays, Node, Predictor, Tally};
use crate::bounds::units;

/// One thing that may come next.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Next<'a> {
    /// `None` is the end of the trace.
    pub event: Option<&'a str>,
    /// That it is the next event, however long it takes.
    pub probability: f64,
    /// The middle 90% of its delays, in seconds or the log's own unit.
    pub delay: Option<[f64; 2]>,
    #[serde(skip)]
    delays: Option<&'a Delays>,
}

impl Next<'_> {
    /// The probability that it is the next event and comes at most this long after the last. It is
    /// `None` for the end of the trace, and without times.
    pub fn probability_within(&self, limit: f64) -> Option<f64> {
        Some(self.probability * self.delays?.share_within(limit))
    }
}

/// A [`Predictor`] made ready for one log.
pub struct Forecaster<'a> {
    predictor: &'a Predictor,
    clock: Option<Clock>,
    /// For each letter of the log: its number in questions, and its tree.
    letters: Vec<(u32, Option<usize>)>,
    events_of_interest: usize,
    trees: Vec<Tree<'a>>,
    /// The place of each outcome in the coarsest tally.
    outcomes: FxHashMap<Option<&'a str>, usize>,
    anywhere: Forecast<'a>,
}

type Forecast<'a> = OnceLock<Vec<Next<'a>>>;

struct Tree<'a> {
    tally: &'a Tally,
    forecast: Forecast<'a>,
    nodes: Vec<Ready<'a>>,
}

enum Ready<'a> {
    Ask(Question<u32>, usize),
    Leaf(&'a Tally, Forecast<'a>),
}

impl Predictor {
    /// Gets ready for a log, which may have other events than the training log, or no times.
    pub fn for_schema(&self, schema: &Schema) -> Forecaster<'_> {
        let mut asked = IndexSet::<&str, FxBuildHasher>::default();
        let (mut trees, mut tree_of) = (Vec::new(), FxHashMap::default());
        for (event, context) in &self.after {
            let nodes = context.tree.iter().map(|node| match node {
                Node::Ask { question, skip } => Ready::Ask(
                    question.rename(|event| asked.insert_full(event).0 as u32),
                    *skip as usize,
                ),
                Node::Leaf(tally) => Ready::Leaf(tally, OnceLock::new()),
            });
            tree_of.insert(event.as_str(), trees.len());
            trees.push(Tree {
                tally: &context.tally,
                forecast: OnceLock::new(),
                nodes: nodes.collect(),
            });
        }
        let letter = |letter| {
            let name = schema.alphabet.label(letter);
            (asked.get_index_of(&*name).unwrap_or(asked.len()) as u32, tree_of.get(&*name).copied())
        };
        Forecaster {
            predictor: self,
            clock: schema
                .clock
                .filter(|clock| self.clock.is_some_and(|known| known.dated == clock.dated)),
            letters: schema.alphabet.letters().map(letter).collect(),
            events_of_interest: asked.len(),
            trees,
            outcomes: self
                .anywhere
                .next
                .iter()
                .map(|outcome| outcome.event.as_deref())
                .zip(0..)
                .collect(),
            anywhere: OnceLock::new(),
        }
    }
}

impl<'a> Forecaster<'a> {
    /// The log's clock, if its times compare with those of the training log.
    pub fn clock(&self) -> Option<Clock> {
        self.clock
    }

    /// After each event of a trace of that log: what may come next, likeliest first.
    pub fn after_each(&self, trace: Trace<'_>) -> impl ExactSizeIterator<Item = &[Next<'a>]> {
        let mut history = History::new(self.events_of_interest);
        trace.letters().iter().enumerate().map(move |(step, letter)| {
            let (event, tree) = self.letters[letter.index()];
            history.push(event, trace.times().map_or(0, |times| times[step]));
            let Some(tree) = tree.map(|tree| &self.trees[tree]) else {
                return &self.anywhere.get_or_init(|| self.mix(&[]))[..];
            };
            match self.leaf(tree, &history) {
                Some((leaf, forecast)) => forecast.get_or_init(|| self.mix(&[tree.tally, leaf])),
                None => tree.forecast.get_or_init(|| self.mix(&[tree.tally])),
            }
        })
    }

    /// `None` if there is no tree, or it asks for a time that the log does not have.
    fn leaf<'t>(
        &self,
        tree: &'t Tree<'a>,
        history: &History,
    ) -> Option<(&'a Tally, &'t Forecast<'a>)> {
        let mut index = 0;
        loop {
            let (question, skip) = match tree.nodes.get(index)? {
                Ready::Leaf(tally, forecast) => return Some((tally, forecast)),
                Ready::Ask(question, skip) => (question, skip),
            };
            let yes = match *question {
                Question::Was(back, event) => history.event(back) == event,
                Question::Below(measure, limit) => match history.measure(measure) {
                    NEVER => false,
                    ticks if measure.is_time() => units(self.clock?, ticks) < limit,
                    number => (number as f64) < limit,
                },
            };
            index += if yes { 1 } else { 1 + skip };
        }
    }

    /// Refines the frequencies of all events by ever finer tallies.
    fn mix(&self, finer: &[&'a Tally]) -> Vec<Next<'a>> {
        let anywhere = &self.predictor.anywhere;
        let total = anywhere.total().max(1.0);
        let coarse = anywhere.next.iter().map(|outcome| Next {
            event: outcome.event.as_deref(),
            probability: f64::from(outcome.count) / total,
            delay: None,
            delays: outcome.delays.as_ref(),
        });
        let mut forecast: Vec<Next<'a>> = coarse.collect();
        for (tally, weight) in finer.iter().zip(self.predictor.back_off) {
            let weight = weight.max(f64::EPSILON);
            let total = tally.total() + weight;
            forecast
                .iter_mut()
                .for_each(|next| next.probability *= (f64::from(tally.unlisted) + weight) / total);
            for outcome in &tally.next {
                if let Some(&place) = self.outcomes.get(&outcome.event.as_deref()) {
                    let next = &mut forecast[place];
                    next.probability += f64::from(outcome.count) / total;
                    next.delays = outcome.delays.as_ref().or(next.delays);
                }
            }
        }
        forecast.iter_mut().for_each(|next| next.delay = next.delays.map(Delays::range));
        forecast.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        forecast
    }
}
