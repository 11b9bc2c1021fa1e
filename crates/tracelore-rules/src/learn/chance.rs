//! Whether a rule holds more often than it would by chance.
//!
//! The code knows nothing of how events cluster in traces or how long traces are, so a rule can
//! save bits for a reason that it does not state. "`a` is followed by `b`" may hold only because
//! every trace with `a` has many `b`, and "every trace has `a` or `b`" only because none is short.

use rand::{SeedableRng, seq::SliceRandom};

use tracelore_automata::State;

use super::candidate::Candidate;
use super::corpus::Corpus;

const MAX_CASES: usize = 300;
const MAX_STEPS: usize = 30_000;

/// The bits by which the cases, of which so many break a candidate, follow it better than chance.
pub fn evidence(candidate: &Candidate, corpus: &Corpus, violations: u32) -> f64 {
    let kept = |cases: f64| 1.0 - f64::from(violations) / cases;
    if corpus.is_stream {
        f64::INFINITY
    } else if candidate.shape.is_about_order() {
        against_shuffles(candidate, corpus, kept(candidate.triggers(corpus).into()))
    } else if candidate.shape.can_owe() {
        let cases = corpus.cases.len() as f64;
        cases * divergence(kept(cases), share_of_random_traces(candidate, corpus))
    } else {
        f64::INFINITY
    }
}

/// The bits a case by which a share exceeds that of chance.
fn divergence(share: f64, chance: f64) -> f64 {
    let surprise =
        |share: f64, chance: f64| if share > 0.0 { share * (share / chance).log2() } else { 0.0 };
    if share > chance { surprise(share, chance) + surprise(1.0 - share, 1.0 - chance) } else { 0.0 }
}

/// How many would satisfy it if the cases kept their lengths and drew their events by frequency.
fn share_of_random_traces(candidate: &Candidate, corpus: &Corpus) -> f64 {
    let dfa = &candidate.shape.dfa;
    let events = f64::from(corpus.total() - corpus.frequency[corpus.end()]);
    let mut rates = vec![0.0; dfa.letter_count()];
    for (&letter, &frequency) in candidate.letters(corpus.end()).iter().zip(&corpus.frequency) {
        rates[usize::from(letter)] += f64::from(frequency) / events;
    }
    let mut cases = vec![0; corpus.traces.iter().map(|trace| trace.steps.len()).max().unwrap_or(0)];
    corpus.traces.iter().for_each(|trace| cases[trace.steps.len() - 1] += trace.weight);

    let mut now: Vec<f64> = dfa.states().map(|state| f64::from(state == State::START)).collect();
    let (mut next, mut satisfying) = (now.clone(), 0.0);
    for count in cases {
        next.fill(0.0);
        for (state, &share) in dfa.states().zip(&now).filter(|(_, share)| **share > 1e-30) {
            satisfying += if dfa.accepts(state) { share * f64::from(count) } else { 0.0 };
            rates
                .iter()
                .enumerate()
                .for_each(|(letter, rate)| next[dfa.next(state, letter).index()] += share * rate);
        }
        std::mem::swap(&mut now, &mut next);
    }
    satisfying / corpus.cases.len() as f64
}

/// `kept` is the share of the cases that trigger it and satisfy it.
fn against_shuffles(candidate: &Candidate, corpus: &Corpus, kept: f64) -> f64 {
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
        // A few tries that mostly fail already show that order matters.
        if tried >= 24.0 && satisfied < 0.2 * tried
            || steps > MAX_STEPS && (tried >= 24.0 || satisfied == 0.0)
        {
            break;
        }
    }
    if satisfied == 0.0 && steps > MAX_STEPS {
        return f64::INFINITY;
    }
    divergence(kept, (satisfied + 0.5) / (tried + 1.0)) * (count as f64).min(tried)
}
