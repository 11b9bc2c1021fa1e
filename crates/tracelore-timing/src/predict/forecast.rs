//! Runs a [`Predictor`] over the traces of a log.

use std::sync::OnceLock;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Serialize;
use tracelore_log::{Clock, Schema, Trace};

use super::history::{History, NEVER, Question};
use super::{Context, Delays, Leaf, Node, Outcome, Predictor, Tally};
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

impl<'a> Next<'a> {
    fn new(outcome: &'a Outcome, total: f64) -> Self {
        let (event, delays) = (outcome.event.as_deref(), outcome.delays.as_ref());
        Self {
            event,
            probability: f64::from(outcome.count) / total,
            delay: delays.map(Delays::range),
            delays,
        }
    }

    fn set_delays(&mut self, delays: Option<&'a Delays>) {
        (self.delay, self.delays) = (delays.map(Delays::range), delays);
    }

    /// The probability that it is the next event and comes at most this long after the last. It is
    /// `None` for the end of the trace, and without times.
    pub fn probability_within(&self, limit: f64) -> Option<f64> {
        Some(self.probability * self.delays?.share_within(limit))
    }
}

/// All that may come next. With thousands of event types, most are as likely as anywhere else, and
/// are worked out only if asked for.
#[derive(Clone)]
pub struct Forecast<'f, 'a> {
    /// What was seen to follow the last event, likeliest first.
    seen: Vec<Next<'a>>,
    /// The forecast after any event, the places of the seen ones there, and the others' weight.
    anywhere: &'f [Next<'a>],
    places: &'f [Option<usize>],
    rest: f64,
}

impl<'a> Forecast<'_, 'a> {
    /// Likeliest first.
    pub fn iter(&self) -> impl Iterator<Item = Next<'a>> {
        let unseen =
            (0..).zip(self.anywhere).filter(|(place, _)| !self.places.contains(&Some(*place)));
        let unseen =
            unseen.map(|(_, next)| Next { probability: next.probability * self.rest, ..*next });
        self.seen.iter().copied().merge_by(unseen, |a, b| a.probability >= b.probability)
    }
}

/// The forecast from the last event alone.
struct Plain<'a> {
    /// In the order of its tally.
    seen: Vec<Next<'a>>,
    places: Vec<Option<usize>>,
    rest: f64,
}

/// The forecast after an unknown event, likeliest first.
struct Anywhere<'a> {
    next: Vec<Next<'a>>,
    places: FxHashMap<Option<&'a str>, usize>,
}

/// A [`Predictor`] made ready for one log.
pub struct Forecaster<'a> {
    predictor: &'a Predictor,
    clock: Option<Clock>,
    /// For each letter of the log: its number in questions, and its forest.
    letters: Vec<(u32, Option<usize>)>,
    events_of_interest: usize,
    forests: Vec<Forest<'a>>,
    anywhere: Anywhere<'a>,
}

/// What is known after one event.
struct Forest<'a> {
    tally: &'a Tally,
    plain: OnceLock<Plain<'a>>,
    trees: Vec<Vec<Ready<'a>>>,
}

enum Ready<'a> {
    Ask(Question<u32>, usize),
    Leaf(&'a Leaf),
}

impl Predictor {
    /// Gets ready for a log, which may have other events than the training log, or no times.
    pub fn for_schema<'a>(&'a self, schema: &Schema) -> Forecaster<'a> {
        let mut asked = IndexSet::<&str, FxBuildHasher>::default();
        let mut ready = |node: &'a Node| match node {
            Node::Ask { question, skip } => Ready::Ask(
                question.rename(|event| asked.insert_full(event).0 as u32),
                *skip as usize,
            ),
            Node::Leaf(leaf) => Ready::Leaf(leaf),
        };
        let (mut forests, mut forest_of) = (Vec::new(), FxHashMap::default());
        for (event, context) in &self.after {
            forest_of.insert(event.as_str(), forests.len());
            let trees =
                context.trees.iter().map(|tree| tree.iter().map(&mut ready).collect()).collect();
            forests.push(Forest { tally: &context.tally, plain: OnceLock::new(), trees });
        }
        let letter = |letter| {
            let name = schema.alphabet.label(letter);
            (
                asked.get_index_of(&*name).unwrap_or(asked.len()) as u32,
                forest_of.get(&*name).copied(),
            )
        };
        Forecaster {
            predictor: self,
            clock: schema
                .clock
                .filter(|clock| self.clock.is_some_and(|known| known.dated == clock.dated)),
            letters: schema.alphabet.letters().map(letter).collect(),
            events_of_interest: asked.len(),
            forests,
            anywhere: self.after_any_event(),
        }
    }

    /// For each known event, the commonest first: how often something followed it, and the forecast
    /// from it alone, with only what was seen to follow, likeliest first.
    pub fn by_last_event(&self) -> impl ExactSizeIterator<Item = (&str, u64, Vec<Next<'_>>)> {
        let anywhere = self.after_any_event();
        let mut events = Vec::from_iter(&self.after);
        events.sort_by_cached_key(|(_, context)| std::cmp::Reverse(context.tally.total() as u64));
        events.into_iter().map(move |(event, Context { tally, .. })| {
            let forecast = self.after_event(tally, &anywhere).seen;
            (event.as_str(), tally.total() as u64, likeliest_first(forecast))
        })
    }

    fn after_any_event(&self) -> Anywhere<'_> {
        let listed = self.anywhere.total() - f64::from(self.anywhere.unlisted);
        let next = self.anywhere.next.iter().map(|outcome| Next::new(outcome, listed.max(1.0)));
        let next = likeliest_first(next.collect());
        Anywhere { places: next.iter().map(|next| next.event).zip(0..).collect(), next }
    }

    /// Refines the frequencies of all events by what followed one.
    fn after_event<'a>(&self, tally: &'a Tally, anywhere: &Anywhere<'a>) -> Plain<'a> {
        let weight = self.back_off[0].max(f64::EPSILON);
        let total = tally.total() + weight;
        let rest = (f64::from(tally.unlisted) + weight) / total;
        let refined = |outcome| {
            let mut next = Next::new(outcome, total);
            let place = anywhere.places.get(&next.event).copied();
            if let Some(coarse) = place.map(|place| anywhere.next[place]) {
                next.probability += coarse.probability * rest;
                next.set_delays(next.delays.or(coarse.delays));
            }
            (next, place)
        };
        let (seen, places) = tally.next.iter().map(refined).unzip();
        Plain { seen, places, rest }
    }
}

impl<'a> Forecaster<'a> {
    /// The log's clock, if its times compare with those of the training log.
    pub fn clock(&self) -> Option<Clock> {
        self.clock
    }

    /// After each event of a trace of that log: what may come next.
    pub fn after_each(&self, trace: Trace<'_>) -> impl Iterator<Item = Forecast<'_, 'a>> {
        self.starting_at(trace, 0)
    }

    /// The same, but only after the events from this step on, counting from 0.
    pub fn starting_at(
        &self,
        trace: Trace<'_>,
        first: usize,
    ) -> impl Iterator<Item = Forecast<'_, 'a>> {
        let mut history = History::new(self.events_of_interest, self.clock);
        trace.letters().iter().enumerate().filter_map(move |(step, letter)| {
            let (event, forest) = self.letters[letter.index()];
            history.push(event, trace.times().map_or(0, |times| times[step]));
            (step >= first).then(|| match forest {
                Some(forest) => self.forecast(&self.forests[forest], &history),
                None => Forecast {
                    seen: Vec::new(),
                    anywhere: &self.anywhere.next,
                    places: &[],
                    rest: 1.0,
                },
            })
        })
    }

    fn forecast<'f>(&'f self, forest: &'f Forest<'a>, history: &History) -> Forecast<'f, 'a> {
        let plain =
            forest.plain.get_or_init(|| self.predictor.after_event(forest.tally, &self.anywhere));
        let leaves: Vec<&Leaf> =
            forest.trees.iter().filter_map(|tree| self.leaf(tree, history)).collect();

        let (listed, weight) =
            (forest.tally.next.len(), self.predictor.back_off[1].max(f64::EPSILON));
        let per_count = |leaf: &Leaf| 1.0 / (leaf.total() + weight) / leaves.len() as f64;
        let backed_off = |leaf: &&Leaf| {
            (leaf.counts.get(listed).map_or(0.0, |&others| others.into()) + weight)
                * per_count(leaf)
        };
        let rest = leaves.iter().map(backed_off).sum1().unwrap_or(1.0);
        let mut forecast: Vec<_> = plain
            .seen
            .iter()
            .map(|next| Next { probability: next.probability * rest, ..*next })
            .collect();
        for leaf in &leaves {
            let per_count = per_count(leaf);
            for (next, &count) in forecast.iter_mut().zip(&leaf.counts) {
                next.probability += f64::from(count) * per_count;
            }
            for (next, delays) in forecast.iter_mut().zip(&leaf.delays) {
                next.set_delays(delays.as_ref().or(next.delays));
            }
        }
        Forecast {
            seen: likeliest_first(forecast),
            anywhere: &self.anywhere.next,
            places: &plain.places,
            rest: plain.rest * rest,
        }
    }

    /// `None` if the tree asks for a time that the log does not have.
    fn leaf(&self, tree: &[Ready<'a>], history: &History) -> Option<&'a Leaf> {
        let mut index = 0;
        loop {
            let (question, skip) = match tree.get(index)? {
                Ready::Leaf(leaf) => return Some(leaf),
                Ready::Ask(question, skip) => (question, skip),
            };
            let yes = match *question {
                Question::Was(back, event) => history.event(back) == event,
                Question::Below(measure, _) if measure.needs_clock() && self.clock.is_none() => {
                    return None;
                }
                Question::Below(measure, limit) => match history.measure(measure) {
                    NEVER => false,
                    ticks if measure.is_time() => units(self.clock?, ticks) < limit,
                    number => (number as f64) < limit,
                },
            };
            index += if yes { 1 } else { 1 + skip };
        }
    }
}

fn likeliest_first(mut forecast: Vec<Next<'_>>) -> Vec<Next<'_>> {
    forecast.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    forecast
}
