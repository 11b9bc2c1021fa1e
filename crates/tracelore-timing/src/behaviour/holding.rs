//! Whether a template that matches a path is also true of whole traces.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::Serialize;
use tracelore_automata::{State, Verdict};
use tracelore_log::{Letter, Log, Semantics};

use super::BehaviourTemplate;

/// How often a template with bound variables is true of whole traces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Holding {
    /// The traces that put it to the test: those that satisfy it, and those that break it and have
    /// one of its events.
    pub traces: u64,
    /// The traces that have the events of all its variables and satisfy it, under the log's semantics.
    pub satisfied: u64,
}

impl Holding {
    /// The chance that the next such trace satisfies it, by Laplace's rule: 9 of 10 beat 1 of 1.
    pub(super) fn chance(self) -> f64 {
        (self.satisfied + 1) as f64 / (self.traces + 2) as f64
    }
}

/// A step of a variant: the variant's number in the high half, the position in the low one.
type Place = u64;
const NO_MORE: Place = Place::MAX;

/// Where each letter is in the distinct traces of a log.
pub(super) struct Index {
    /// Each list ends with [`NO_MORE`].
    places: Vec<Vec<Place>>,
    /// Each variant's length, and how many traces it stands for.
    variants: Vec<(u32, u32)>,
}

impl Index {
    pub fn new(log: &Log) -> Self {
        let (mut places, mut variants) = (vec![Vec::new(); log.alphabet().len()], Vec::new());
        for (number, variant) in (0u64..).zip(log.variants()) {
            let letters = log.trace(variant.first).letters();
            for (place, letter) in (number << 32..).zip(letters) {
                places[letter.index()].push(place);
            }
            variants.push((letters.len() as u32, variant.count as u32));
        }
        places.iter_mut().for_each(|places| places.push(NO_MORE));
        Self { places, variants }
    }
}

/// Templates with equally many names, run side by side as one automaton that is built as it is
/// needed. Its letter 0 is any other event, and letter `i + 1` is name `i`.
pub(super) struct Product<'a> {
    templates: Vec<&'a BehaviourTemplate>,
    semantics: Semantics,
    /// The state of each template, and which names have been seen.
    states: IndexSet<(Vec<State>, Vec<bool>), FxBuildHasher>,
    letters: usize,
    next: Vec<Option<u32>>,
    /// By state, whether the rest of a trace changes nothing.
    is_final: Vec<bool>,
    /// By state, how many traces ended there.
    ends: Vec<u64>,
    ignores_others: bool,
}

impl<'a> Product<'a> {
    pub fn new(all: &'a [BehaviourTemplate], names: usize, semantics: Semantics) -> Self {
        let templates: Vec<_> = all.iter().filter(|other| other.name_count() == names).collect();
        let ignores_others = templates
            .iter()
            .map(|template| template.dfa())
            .all(|dfa| dfa.states().all(|state| dfa.next(state, 0) == state));
        let start = (vec![State::START; templates.len()], vec![false; names]);
        let mut product = Self {
            templates,
            semantics,
            states: IndexSet::default(),
            letters: names + 1,
            next: Vec::new(),
            is_final: Vec::new(),
            ends: Vec::new(),
            ignores_others,
        };
        product.add(start);
        product
    }

    /// How each template fares with these events for its names.
    pub fn holdings(&mut self, index: &Index, binding: &[Letter]) -> Vec<Holding> {
        let places = |letter: &Letter| &index.places[letter.index()][..];
        match binding {
            // An array stays in registers.
            [first, second] => self.run(index, [first, second].map(places)),
            _ => self.run(index, binding.iter().map(places).collect::<Vec<_>>()),
        }
        let mut holdings = vec![Holding::default(); self.templates.len()];
        let ends = std::mem::replace(&mut self.ends, vec![0; self.states.len()]);
        for ((states, seen), count) in self.states.iter().zip(ends) {
            for ((holding, template), &state) in
                holdings.iter_mut().zip(&self.templates).zip(states)
            {
                let holds = self.satisfies(template, state);
                if !holds || template.has_all_variables(seen) {
                    holding.traces += count;
                    holding.satisfied += count * u64::from(holds);
                }
            }
        }
        holdings
    }

    /// Counts where the traces that have any of the names end.
    fn run<'p>(&mut self, index: &Index, mut ahead: impl AsMut<[&'p [Place]]>) {
        let ahead = ahead.as_mut();
        let (mut state, mut last) = (0, NO_MORE);
        loop {
            let heads = ahead.iter().map(|places| places[0]).zip(1..);
            let (place, letter) = heads.fold((NO_MORE, 0), |a, b| if b.0 < a.0 { b } else { a });
            // Few steps of a trace are named, so a branch on this would often be guessed wrong.
            let is_new = place >> 32 != last >> 32;
            let (length, count) =
                index.variants.get((last >> 32) as usize).copied().unwrap_or((0, 0));
            let read = (last as u32).wrapping_add(1);
            if !self.ignores_others {
                state = self.skip(state, if is_new { length } else { place as u32 } - read);
            }
            self.ends[state] += u64::from(count) * u64::from(is_new);
            if place == NO_MORE {
                return;
            }
            state *= usize::from(!is_new);
            if !self.ignores_others && is_new {
                state = self.skip(state, place as u32);
            }
            (state, last) = (self.next(state, letter), place);
            for places in ahead.iter_mut() {
                *places = &places[usize::from(places[0] == place)..];
            }
            if self.is_final[state] {
                let end = place | Place::from(u32::MAX);
                ahead.iter_mut().for_each(|places| *places = &places[count_below(places, end)..]);
            }
        }
    }

    /// The state after this many events that no template names.
    fn skip(&mut self, mut state: usize, events: u32) -> usize {
        for _ in 0..events {
            let next = self.next(state, 0);
            if std::mem::replace(&mut state, next) == next {
                break;
            }
        }
        state
    }

    #[inline]
    fn next(&mut self, state: usize, letter: usize) -> usize {
        self.next[state * self.letters + letter].unwrap_or_else(|| self.explore(state, letter))
            as usize
    }

    #[cold]
    fn explore(&mut self, from: usize, letter: usize) -> u32 {
        let (mut states, mut seen) = self.states[from].clone();
        let name = letter.checked_sub(1);
        for (state, template) in states.iter_mut().zip(&self.templates) {
            *state = template.dfa().next(*state, name.map_or(0, |name| template.class(name)));
        }
        name.into_iter().for_each(|name| seen[name] = true);
        let to = self.add((states, seen));
        *self.next[from * self.letters + letter].insert(to)
    }

    fn add(&mut self, (states, seen): (Vec<State>, Vec<bool>)) -> u32 {
        let is_final = self.templates.iter().zip(&states).all(|(template, &state)| {
            let dfa = template.dfa();
            let must_hold = dfa.verdict(state) == Verdict::Settled
                || dfa.states().all(|state| self.satisfies(template, state));
            dfa.verdict(state) == Verdict::Broken || must_hold && template.has_all_variables(&seen)
        });
        let (state, is_new) = self.states.insert_full((states, seen));
        if is_new {
            self.next.resize(self.states.len() * self.letters, None);
            self.is_final.push(is_final);
            self.ends.push(0);
        }
        state as u32
    }

    fn satisfies(&self, template: &BehaviourTemplate, state: State) -> bool {
        match self.semantics {
            Semantics::Complete => template.dfa().accepts(state),
            Semantics::Universal => template.dfa().verdict(state) == Verdict::Settled,
            Semantics::Existential | Semantics::Lasso => {
                template.dfa().verdict(state) != Verdict::Broken
            }
        }
    }
}

/// How many of some ascending places are below a limit; quick if they are few.
fn count_below(places: &[Place], limit: Place) -> usize {
    let mut reach = 1;
    while reach < places.len() && places[reach - 1] < limit {
        reach *= 2;
    }
    places[..reach.min(places.len())].partition_point(|&place| place < limit)
}
