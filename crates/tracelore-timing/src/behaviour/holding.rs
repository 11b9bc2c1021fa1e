//! Whether a template that matches a path is also true of whole traces.

use serde::Serialize;
use tracelore_automata::{Dfa, State, Verdict};
use tracelore_log::{Letter, Log, Semantics};

use super::BehaviourTemplate;

/// How often a template with bound variables is true of whole traces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Holding {
    /// The traces that have one of its events.
    pub traces: u64,
    /// Those of them that satisfy it, under the log's semantics.
    pub satisfied: u64,
}

impl Holding {
    /// The share of the traces that satisfy it.
    pub fn share(self) -> f64 {
        self.satisfied as f64 / self.traces.max(1) as f64
    }
}

/// Runs templates over a log, visiting only the steps that they name.
pub(super) struct Judge<'a> {
    semantics: Semantics,
    places: &'a [Vec<u32>],
    /// Where each trace ends in the log's columns.
    ends: Vec<u32>,
}

impl<'a> Judge<'a> {
    pub fn new(log: &Log, places: &'a [Vec<u32>]) -> Self {
        Self {
            semantics: log.semantics(),
            places,
            ends: log.traces().map(|trace| trace.span().end as u32).collect(),
        }
    }

    pub fn holdings(
        &self,
        binding: &[Letter],
        templates: &[&BehaviourTemplate],
    ) -> Option<Vec<Holding>> {
        let satisfies: fn(Verdict) -> bool = match self.semantics {
            Semantics::Complete => |verdict| matches!(verdict, Verdict::Holds | Verdict::Settled),
            Semantics::Existential => |verdict| verdict != Verdict::Broken,
            Semantics::Universal => |verdict| verdict == Verdict::Settled,
            Semantics::Lasso => return None,
        };
        let can_fail = |dfa: &Dfa| dfa.states().any(|state| !satisfies(dfa.verdict(state)));
        let at_risk: Vec<_> = (0..templates.len())
            .filter(|&index| can_fail(templates[index].dfa()))
            .map(|index| (index, State::START))
            .collect();

        let mut ahead: Vec<&[u32]> =
            binding.iter().map(|letter| &self.places[letter.index()][..]).collect();
        let first = |ahead: &[&[u32]]| {
            let heads = ahead
                .iter()
                .enumerate()
                .filter_map(|(name, places)| Some((*places.first()?, name)));
            heads.min()
        };
        let (mut traces, mut failures, mut runs) = (0, vec![0; templates.len()], Vec::new());
        let mut trace = 0;
        while let Some((place, _)) = first(&ahead) {
            trace += count_below(&self.ends[trace..], place + 1);
            let (mut next, end) =
                (trace.checked_sub(1).map_or(0, |before| self.ends[before]), self.ends[trace]);
            traces += 1;
            runs.clone_from(&at_risk);
            while let Some((place, name)) =
                first(&ahead).filter(|&(place, _)| place < end && !runs.is_empty())
            {
                ahead[name] = &ahead[name][1..];
                runs.retain_mut(|(index, state)| {
                    let (template, dfa) = (templates[*index], templates[*index].dfa());
                    *state =
                        dfa.next(after_others(dfa, *state, place - next), template.class(name));
                    let verdict = dfa.verdict(*state);
                    failures[*index] += u64::from(verdict == Verdict::Broken);
                    matches!(verdict, Verdict::Open | Verdict::Holds)
                });
                next = place + 1;
            }
            for &(index, state) in &runs {
                let dfa = templates[index].dfa();
                failures[index] +=
                    u64::from(!satisfies(dfa.verdict(after_others(dfa, state, end - next))));
            }
            ahead.iter_mut().for_each(|places| *places = &places[count_below(places, end)..]);
        }
        Some(failures.iter().map(|failed| Holding { traces, satisfied: traces - failed }).collect())
    }
}

/// The state after this many events that the template does not name.
#[inline]
fn after_others(dfa: &Dfa, mut state: State, events: u32) -> State {
    for _ in 0..events {
        let before = state;
        state = dfa.next(state, 0);
        if state == before {
            break;
        }
    }
    state
}

/// How many of some ascending numbers are below a limit; quick if they are few.
fn count_below(numbers: &[u32], limit: u32) -> usize {
    let mut reach = 1;
    while reach < numbers.len() && numbers[reach - 1] < limit {
        reach *= 2;
    }
    numbers[..reach.min(numbers.len())].partition_point(|&number| number < limit)
}
