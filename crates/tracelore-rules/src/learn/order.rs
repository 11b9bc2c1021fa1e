//! Whether a rule about order is really about order.
//!
//! "`a` is followed by `b`" can hold, and save bits, only because every trace with `a` has many
//! `b`. Then it holds as well when each trace is shuffled, and a rule about counts says it better.

use rand::{SeedableRng, seq::SliceRandom};

use super::candidate::Candidate;
use super::corpus::Corpus;

const MAX_CASES: usize = 300;
const MAX_STEPS: usize = 30_000;

/// The bits by which the cases satisfy a candidate more often than their shuffles do. `kept` is
/// the share of the cases that trigger it and satisfy it.
pub fn evidence(candidate: &Candidate, corpus: &Corpus, kept: f64) -> f64 {
    let (triggering, letters) = (candidate.triggering(corpus), candidate.letters(corpus.end()));
    let cases = corpus.cases.iter().filter(|&&trace| triggering[trace as usize]).take(MAX_CASES);
    let count = cases.clone().count();
    let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(0);
    let (mut tried, mut satisfied, mut steps, mut word) = (0.0, 0.0, 0, Vec::new());
    for &trace in cases.cycle().take((2 * count).max(100)) {
        let text = &corpus.text[corpus.traces[trace as usize].steps.clone()];
        word.clear();
        word.extend(text.iter().filter_map(|&symbol| letters.get(symbol as usize).copied()));
        word.shuffle(&mut random);
        let dfa = &candidate.shape.dfa;
        satisfied += f64::from(dfa.accepts(dfa.run(word.iter().map(|&letter| letter.into()))));
        (tried, steps) = (tried + 1.0, steps + word.len());
        // A few failures in a row already show that order matters.
        if tried >= 24.0 && satisfied == 0.0
            || steps > MAX_STEPS && (tried >= 24.0 || satisfied == 0.0)
        {
            break;
        }
    }
    if satisfied == 0.0 && steps > MAX_STEPS {
        return f64::INFINITY;
    }
    let by_chance: f64 = (satisfied + 0.5) / (tried + 1.0);
    let surprise =
        |share: f64, chance: f64| if share > 0.0 { share * (share / chance).log2() } else { 0.0 };
    let divergence = surprise(kept, by_chance) + surprise(1.0 - kept, 1.0 - by_chance);
    if kept > by_chance { divergence * (count as f64).min(tried) } else { 0.0 }
}
