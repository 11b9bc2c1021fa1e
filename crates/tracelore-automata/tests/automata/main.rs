//! The constructions against brute force, published counts and Spot.

mod brute;
mod counts;
mod hoa;
mod limits;
mod oracle;
mod samples;

use rand::SeedableRng;
use rand_pcg::Pcg64;
use tracelore_automata::{RandomFormulas, Word};
use tracelore_logic::Formula;

fn parse(text: &str) -> Formula {
    text.parse().unwrap()
}

fn names(list: &str) -> Vec<String> {
    list.split(',').map(String::from).collect()
}

fn random_formulas(propositions: &str, largest: usize, count: usize, seed: u64) -> Vec<Formula> {
    let source = RandomFormulas {
        propositions: &names(propositions),
        sizes: 2..=largest,
        binary: RandomFormulas::ALL_BINARY,
    };
    source.distinct(count, &mut Pcg64::seed_from_u64(seed))
}

/// By the definition, on a complete trace or a lasso.
fn holds(formula: &Formula, word: &Word) -> bool {
    formula.holds(word.len(), word.loop_start(), |step, atom| {
        word.names()
            .iter()
            .zip(word.step(step))
            .any(|(name, &value)| value && *name == formula.atoms()[atom])
    })
}
