//! The thesis's lassos: a random walk to an accepting loop, and a random walk round it.
//!
//! Its automata have colours on states. Ours have them on arcs, so the arc by which a walk
//! arrives plays the part of the state.

use rand::{Rng, seq::IndexedRandom};

use super::Speller;
use crate::diagram::Id;
use crate::graph::{Arc, cycles, leaving, shortest_path};
use crate::limit::{TooLarge, within};
use crate::parity::Parity;
use crate::word::Word;

const MAX_LENGTH: usize = 10_000_000;

pub(super) struct Walk {
    speller: Speller,
    length: usize,
    arcs: Vec<Arc>,
    guards: Vec<Id>,
    /// The arcs after which a word can still be accepted.
    hopeful: Vec<Arc>,
    /// For each even colour, the cycles that have it and none below it.
    accepting: Vec<(u32, Vec<Arc>)>,
}

impl Walk {
    /// `None` if there is no lasso to draw.
    pub fn new(Parity { graph, letters }: Parity, length: usize) -> Result<Option<Self>, TooLarge> {
        within(length, MAX_LENGTH, "steps")?;
        let mut accepting = Vec::new();
        for colour in (0..=graph.arcs.iter().map(|arc| arc.label).max().unwrap_or(0)).step_by(2) {
            let allowed: Vec<Arc> =
                graph.arcs.iter().filter(|arc| arc.label >= colour).copied().collect();
            let found = cycles(&allowed)
                .into_iter()
                .filter(|cycle| cycle.iter().any(|arc| arc.label == colour));
            accepting.extend(found.map(|cycle| (colour, cycle)));
        }
        if accepting.is_empty() || length == 0 {
            return Ok(None);
        }
        let has_hope = graph.reaching(accepting.iter().map(|(_, cycle)| cycle[0].from));
        let hopeful = graph.arcs.iter().filter(|arc| has_hope[arc.to as usize]).copied().collect();
        let (diagrams, guards) = graph.guards()?;
        Ok(Some(Self {
            speller: Speller::new(letters, diagrams),
            length,
            arcs: graph.arcs,
            guards,
            hopeful,
            accepting,
        }))
    }

    pub fn draw(&self, rng: &mut impl Rng) -> Word {
        // The accepting cycle that has an arc like this one, to the same state and of its colour.
        let cycle_of = |last: Arc| {
            let has_like = |cycle: &[Arc]| {
                cycle.iter().any(|arc| (arc.to, arc.label) == (last.to, last.label))
            };
            self.accepting.iter().find(|(colour, cycle)| *colour == last.label && has_like(cycle))
        };
        // The start has no arc; it counts as arrived at by an accepting one, if there is one.
        let start =
            self.hopeful.iter().copied().find(|&arc| arc.to == 0 && cycle_of(arc).is_some());
        let start = start.unwrap_or(Arc { from: 0, to: 0, label: 1 });

        let steps = rng.random_range(0..self.length);
        let mut path = wander(&self.hopeful, start, steps, |arc| cycle_of(arc).is_some(), rng);
        let (stem, anchor) = (path.len(), path.last().copied().unwrap_or(start));
        let (_, cycle) = cycle_of(anchor).expect("the stem ends on an accepting cycle");
        let steps = rng.random_range(1..=self.length);
        path.extend(wander(
            cycle,
            anchor,
            steps,
            |arc| (arc.to, arc.label) == (anchor.to, anchor.label),
            rng,
        ));
        let guard = |arc: &Arc| self.guards[self.arcs.partition_point(|other| other < arc)];
        self.speller.spell(&Vec::from_iter(path.iter().map(guard)), Some(stem), rng)
    }
}

/// Takes random arcs after `last`, then as few as it takes to end with a goal.
fn wander(
    arcs: &[Arc],
    mut last: Arc,
    steps: usize,
    is_goal: impl Fn(Arc) -> bool,
    rng: &mut impl Rng,
) -> Vec<Arc> {
    let mut path = Vec::with_capacity(steps);
    for _ in 0..steps {
        last = *leaving(arcs, last.to).choose(rng).expect("every state here leads to a cycle");
        path.push(last);
    }
    if !is_goal(last) {
        path.extend(
            shortest_path(arcs, last.to, is_goal).expect("every state here leads to a goal"),
        );
    }
    path
}
