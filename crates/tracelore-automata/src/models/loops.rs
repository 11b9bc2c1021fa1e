//! The weight of the fair cycles of a tableau, for each length and state.

use super::chain::Chain;
use super::tableau::{Bits, Tableau};
use super::weight::Weight;
use crate::graph::Arc;
use crate::limit::{TooLarge, within};

/// The most products that one more step of the loops may take.
const MAX_WORK: usize = 20_000_000;

/// A component of a tableau, run together with the set of subformulas that have put off their
/// reason on every arc so far. State `set * members + member` of the chain is such a pair.
pub(crate) struct Loops {
    /// The tableau's states.
    pub members: Vec<u32>,
    pub chain: Chain,
}

impl Loops {
    pub(super) fn all(tableau: &Tableau) -> Result<Vec<Self>, TooLarge> {
        let mut work = 0;
        tableau.fair.iter().map(|component| Self::new(tableau, component, &mut work)).collect()
    }

    fn new(tableau: &Tableau, component: &[Arc], work: &mut usize) -> Result<Self, TooLarge> {
        let mut members: Vec<u32> = component.iter().map(|arc| arc.from).collect();
        members.dedup();
        let postponed = |arc: &Arc| tableau.postponed[arc.label as usize];
        // Only what some whole cycle can put off needs watching; a set is known by its place.
        let mut sets: Vec<Bits> = vec![0, component.iter().map(postponed).fold(0, |a, b| a | b)];
        sets.dedup();
        let (mut arcs, mut set) = (Vec::with_capacity(2 * component.len()), 0);
        while set < sets.len() {
            *work += component.len() * members.len().max(sets.len() / 8);
            within(*work, MAX_WORK, "operations for each step of a loop")?;
            for arc in component {
                let left = sets[set] & postponed(arc);
                let next = sets.iter().position(|&known| known == left).unwrap_or_else(|| {
                    sets.push(left);
                    sets.len() - 1
                });
                let state = |set, member| {
                    (set * members.len() + members.partition_point(|&other| other < member)) as u32
                };
                let label = tableau.chain.arcs[arc.label as usize].label;
                arcs.push(Arc { from: state(set, arc.from), to: state(next, arc.to), label });
            }
            set += 1;
        }
        Ok(Self { chain: Chain { states: sets.len() * members.len(), arcs }, members })
    }

    /// Where a cycle through a member starts in the chain. It ends in state `member`.
    pub fn start(&self, member: usize) -> usize {
        member + if self.chain.states > self.members.len() { self.members.len() } else { 0 }
    }
}

/// Goes through the lengths 1, 2, 3, ... of loops.
pub(super) struct Cycles<'a, W> {
    loops: &'a [Loops],
    weights: &'a [W],
    /// For each component, the paths from each state of its chain to each member.
    paths: Vec<Vec<W>>,
    spare: Vec<W>,
    through: Vec<W>,
}

impl<'a, W: Weight> Cycles<'a, W> {
    pub fn new(loops: &'a [Loops], states: usize, weights: &'a [W]) -> Self {
        let arrived = |loops: &Loops| {
            let width = loops.members.len();
            (0..loops.chain.states * width)
                .map(|place| W::of(place / width == place % width))
                .collect()
        };
        let (paths, through) = (loops.iter().map(arrived).collect(), vec![W::of(false); states]);
        Self { loops, weights, paths, spare: Vec::new(), through }
    }

    /// The weight of the fair cycles of the next length through each state of the tableau.
    pub fn advance(&mut self) -> &[W] {
        for (loops, paths) in self.loops.iter().zip(&mut self.paths) {
            loops.chain.step(self.weights, paths, &mut self.spare);
            std::mem::swap(paths, &mut self.spare);
            for (member, &state) in loops.members.iter().enumerate() {
                self.through[state as usize]
                    .clone_from(&paths[loops.start(member) * loops.members.len() + member]);
            }
        }
        &self.through
    }
}
