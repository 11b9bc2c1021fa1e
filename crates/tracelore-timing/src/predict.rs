//! What comes next, and when.
//!
//! Algorithm 4 of MINTS follows the last events and their delays down the trie. Here the path is
//! learned too: under each last event, a few trees ask whichever questions about the history
//! shorten the description of the training log, and their answers are averaged. A leaf backs off to
//! the last event alone, and that to the frequencies of all events.

mod delays;
mod forecast;
mod history;
mod learn;
mod rows;
mod score;
mod split;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tracelore_log::Clock;

pub use forecast::{Forecast, Forecaster, Next};
pub use score::Score;

use delays::Delays;
use history::Question;

/// Predicts the next event and its delay from the order and the timing of the events so far.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Predictor {
    /// That of the training log.
    clock: Option<Clock>,
    /// How many observations the next coarser level is worth, to a last event and to a leaf.
    back_off: [f64; 2],
    /// What follows any event.
    anywhere: Tally,
    /// By the last event.
    after: BTreeMap<String, Context>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Context {
    #[serde(flatten)]
    tally: Tally,
    /// Each is flat, with the root first. There are none if nothing but the last event matters.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    trees: Vec<Vec<Node>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Node {
    /// A yes leads to the next node, and a no skips this many more.
    Ask {
        question: Question<String>,
        skip: u32,
    },
    Leaf(Leaf),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Leaf {
    /// For each outcome that the last event lists, then for all others. Zeros at the end are cut.
    counts: Vec<u32>,
    /// For the same outcomes, in the first tree only.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    delays: Vec<Option<Delays>>,
}

/// What came next after some histories.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Tally {
    /// How many came next but are too rare to list.
    #[serde(default, skip_serializing_if = "num_traits::Zero::is_zero")]
    unlisted: u32,
    next: Vec<Outcome>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Outcome {
    /// `None` is the end of the trace.
    event: Option<String>,
    count: u32,
    /// Left to a coarser level where they are too few.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    delays: Option<Delays>,
}

impl Leaf {
    fn total(&self) -> f64 {
        self.counts.iter().copied().map(f64::from).sum()
    }
}

impl Tally {
    fn total(&self) -> f64 {
        self.next.iter().map(|outcome| f64::from(outcome.count)).sum::<f64>()
            + f64::from(self.unlisted)
    }

    fn shares(&self) -> impl Iterator<Item = (Option<&str>, f64)> {
        let total = self.total();
        self.next
            .iter()
            .map(move |outcome| (outcome.event.as_deref(), f64::from(outcome.count) / total))
    }
}
