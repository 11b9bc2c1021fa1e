//! Drawing a path arc by arc, each in proportion to the weight of the ways to go on.

use rand::Rng;

use super::{Method, Speller, pick};
use crate::diagram::Id;
use crate::graph::leaving;
use crate::limit::{TooLarge, within};
use crate::models::{Chain, Loops, Models, Scaled, Weight};
use crate::word::Word;

const MAX_PRODUCTS: usize = 2_000_000_000;
const MAX_TABLE: usize = 32_000_000;

pub(super) struct Paths {
    speller: Speller,
    chain: Chain,
    weights: Vec<Scaled>,
    length: usize,
    /// For each length from 0, the weight of the accepted paths from each state.
    table: Vec<Scaled>,
    /// On lassos: for each length from 1, the weight of the fair cycles through each state.
    loops: Option<(Vec<Loops>, Vec<Vec<Scaled>>)>,
}

impl Paths {
    /// `None` if there is no model to draw.
    pub fn new(models: Models, length: usize, method: Method) -> Result<Option<Self>, TooLarge> {
        let loop_states = models.loops.iter().flatten().map(|loops| loops.chain.states);
        let widest = loop_states.fold(models.chain.states, usize::max).max(models.letters.len());
        within(widest.saturating_mul(length), MAX_TABLE, "states times steps")?;
        within(models.step_cost().saturating_mul(length), MAX_PRODUCTS, "transitions times steps")?;
        let speller = Speller::new(models.letters.clone(), models.diagrams.clone());
        let weights = match method {
            Method::Uniform => speller.shares.clone(),
            Method::Walk => vec![Scaled::of(true); speller.shares.len()],
        };
        let table = table(&models.chain, &weights, models.end_weights(), length);
        let states = models.chain.states;
        let cycles = models.loops.is_some().then(|| models.cycle_table(&weights, length));
        let has_model = match &cycles {
            None => !table[length * states].is_nothing(),
            Some(cycles) => (0..states).any(|state| {
                cycles.iter().any(|through| !through[state].is_nothing())
                    && (0..length).any(|stem| !table[stem * states + state].is_nothing())
            }),
        };
        let loops = models.loops.zip(cycles);
        Ok(has_model.then_some(Self {
            speller,
            chain: models.chain,
            weights,
            length,
            table,
            loops,
        }))
    }

    pub fn draw(&self, rng: &mut impl Rng) -> Word {
        let Some((all_loops, cycles)) = &self.loops else {
            let guards = self.path(&self.chain, &self.table, 0, self.length, rng);
            return self.speller.spell(&guards, None, rng);
        };
        let (stem, cycle, state) = loop {
            let (stem, cycle) =
                (rng.random_range(0..self.length), rng.random_range(1..=self.length));
            let ways = cycles[cycle - 1].iter().zip(&self.table[stem * self.chain.states..]);
            if let Some(state) = pick(ways.map(|(&cycles, &stems)| cycles.times(stems)), rng) {
                break (stem, cycle, state);
            }
        };
        let mut guards = Vec::new();
        for loops in all_loops {
            if let Ok(member) = loops.members.binary_search(&(state as u32)) {
                let ends = (0..loops.chain.states).map(|end| Scaled::of(end == member)).collect();
                let table = table(&loops.chain, &self.weights, ends, cycle);
                guards = self.path(&loops.chain, &table, loops.start(member), cycle, rng);
            }
        }
        guards.extend(self.path(&self.chain, &self.table, state, stem, rng));
        guards.reverse();
        self.speller.spell(&guards, Some(stem), rng)
    }

    /// The guards along a random path.
    fn path(
        &self,
        chain: &Chain,
        table: &[Scaled],
        from: usize,
        length: usize,
        rng: &mut impl Rng,
    ) -> Vec<Id> {
        let mut state = from as u32;
        let step = |left: usize| {
            let (arcs, rest) = (leaving(&chain.arcs, state), &table[left * chain.states..]);
            let ways = arcs
                .iter()
                .map(|arc| self.weights[arc.label as usize].times(rest[arc.to as usize]));
            let arc = arcs[pick(ways, rng).expect("a state with weight has an arc with weight")];
            state = arc.to;
            arc.label
        };
        (0..length).rev().map(step).collect()
    }
}

/// The rows for the lengths up to `longest`, one after another.
fn table(chain: &Chain, weights: &[Scaled], mut rows: Vec<Scaled>, longest: usize) -> Vec<Scaled> {
    let mut row = Vec::new();
    rows.reserve_exact(longest * chain.states);
    for length in 0..longest {
        chain.step(weights, &rows[length * chain.states..], &mut row);
        rows.append(&mut row);
    }
    rows
}
