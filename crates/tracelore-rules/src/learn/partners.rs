//! Which events are worth trying together, where there are too many to try all.

use std::cmp::Reverse;

use itertools::Itertools;

use super::corpus::{Corpus, Symbol};

const MAX_PARTNERS: usize = 120;
/// The occurrences of an event whose surroundings are read.
const SURROUNDINGS: usize = 32;

/// The other events, those first that come most surely and surprisingly near one.
#[derive(Clone)]
pub struct Partners {
    pub after: Vec<Symbol>,
    pub on_either_side: Vec<Symbol>,
}

pub fn partners(corpus: &Corpus, anchor: Symbol) -> &Partners {
    corpus.events[anchor].partners.get_or_init(|| {
        let [mut after, mut before] = [(); 2].map(|()| Nearness::new(&corpus.usual_gap));
        let event = &corpus.events[anchor];
        let is_long = event.probes.iter().map(|probe| probe.steps.len()).sum::<usize>() > 5_000;
        let occurrences = event.probes.iter().flat_map(|probe| {
            event.within(&probe.steps).iter().map(|&at| (at as usize, &probe.steps))
        });
        for (at, steps) in occurrences.take(if is_long { SURROUNDINGS } else { usize::MAX }) {
            after.read(corpus.text[at + 1..steps.end].iter(), anchor);
            before.read(corpus.text[steps.start..at].iter().rev(), anchor);
        }
        let ranked = |score: &dyn Fn(Symbol) -> u32| {
            let others = corpus.present().filter(|&other| other != anchor);
            let near = others
                .clone()
                .map(|other| (Reverse(score(other)), other))
                .filter(|near| near.0.0 > 0);
            let near = near.k_smallest_relaxed(MAX_PARTNERS).map(|(_, other)| other);
            near.chain(others.filter(|&other| score(other) == 0)).take(MAX_PARTNERS).collect()
        };
        Partners {
            after: ranked(&|other| after.scores[other]),
            on_either_side: ranked(&|other| after.scores[other].max(before.scores[other])),
        }
    })
}

struct Nearness<'a> {
    usual_gap: &'a [u32],
    scores: Vec<u32>,
    /// The latest reading that had each symbol.
    seen_in: Vec<u32>,
    readings: u32,
}

impl<'a> Nearness<'a> {
    fn new(usual_gap: &'a [u32]) -> Self {
        Self {
            usual_gap,
            scores: vec![0; usual_gap.len()],
            seen_in: vec![0; usual_gap.len()],
            readings: 0,
        }
    }

    /// Reads away from the anchor until it comes again.
    fn read<'b>(&mut self, text: impl Iterator<Item = &'b u32>, anchor: Symbol) {
        self.readings += 1;
        for (distance, &symbol) in
            (1u32..).zip(text).take_while(|&(_, &symbol)| symbol as usize != anchor)
        {
            let symbol = symbol as usize;
            let is_first =
                std::mem::replace(&mut self.seen_in[symbol], self.readings) != self.readings;
            self.scores[symbol] += u32::from(is_first)
                * (1 + self.usual_gap[symbol].saturating_sub(distance.ilog2()).min(4));
        }
    }
}
