//! One cause, one finding: which violations only repeat an earlier one.
//!
//! The choice looks back and never ahead, so a live check gives the same findings as a whole file.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{learned::Learned, moment::Symbol, violation::Breach};
use crate::{
    Checker,
    checks::NoveltyAlarm,
    window::{FRAME, LONGEST},
};

/// Counts two for each step: the step itself, then the silence or the end after it.
pub type Beat = u64;

/// For how long one odd step disturbs the sequences.
const NEARBY: Beat = 2 * LONGEST as Beat;
/// A sequence that allows more next events than this does not say which was missed.
const FEW_NEXT: usize = 3;
/// A trace forgets whom it blamed once there are this many.
const MAX_BLAMED: usize = 4096;

/// The violations of one trace so far.
#[derive(Clone, Debug, Default)]
pub struct Echoes {
    latest: Option<Beat>,
    /// When each event was last part of a violation.
    blamed: FxHashMap<u64, Beat>,
}

impl Echoes {
    pub fn clear(&mut self) {
        if self.latest.take().is_some() {
            self.blamed.clear();
        }
    }

    /// Notes a violation, and tells whether it is an echo: at the same moment as another, about
    /// the same events (in a stream, soon after), or a mere oddity soon after any.
    pub fn hear(
        &mut self,
        checker: &Checker,
        learned: &Learned,
        breach: &Breach,
        symbol: Option<&Symbol>,
        beat: Beat,
    ) -> bool {
        let reach = match *breach {
            Breach::Novelty { check, .. } => match learned.checks.novelty[check].alarm {
                NoveltyAlarm::Burst(_) => 2 * FRAME,
                NoveltyAlarm::Percent(_) => Beat::MAX,
            },
            Breach::Context { .. } | Breach::Neighbour { .. } | Breach::Hasty { .. } => NEARBY,
            Breach::Period { follows_another: true, .. }
            | Breach::Crowding { follows_another: true, .. } => Beat::MAX,
            _ => 0,
        };
        let mut is_echo = self.latest.replace(beat).is_some_and(|latest| beat - latest <= reach);
        if self.blamed.len() > MAX_BLAMED {
            self.blamed.clear();
        }
        let memory = if learned.is_stream() { NEARBY } else { Beat::MAX };
        for culprit in culprits(checker, learned, breach, symbol) {
            is_echo |= self
                .blamed
                .insert(culprit, beat)
                .is_some_and(|then| then < beat && beat - then <= memory);
        }
        is_echo
    }
}

/// The events that a violation is about.
fn culprits(
    checker: &Checker,
    learned: &Learned,
    breach: &Breach,
    symbol: Option<&Symbol>,
) -> Vec<u64> {
    let events: Vec<u32> = match *breach {
        Breach::UnseenEvent => {
            return symbol.iter().map(|symbol| FxBuildHasher.hash_one(&symbol.label)).collect();
        }
        Breach::Automaton { runner, .. } | Breach::Overdue { runner, .. } => {
            checker.automata.runners[runner].atoms.clone()
        }
        Breach::Relation(link) => vec![link.event, link.other],
        Breach::Count { event, .. } => vec![event],
        Breach::Sum { check } => learned.sums[check].iter().map(|&(_, event)| event).collect(),
        Breach::Period { check, .. } | Breach::Crowding { check, .. } => {
            vec![learned.periods[check]]
        }
        Breach::Context { context } => {
            let next = &learned.sequences.next[context];
            next.iter()
                .copied()
                .filter(|_| next.len() <= FEW_NEXT)
                .chain(symbol.map(|symbol| symbol.event))
                .collect()
        }
        _ => Vec::new(),
    };
    events.into_iter().map(u64::from).collect()
}
