//! More rules, until every negative trace breaks one.

use itertools::Itertools;
use rayon::prelude::*;
use tracelore_automata::satisfied;
use tracelore_log::{Log, Trace};
use tracelore_logic::{Formula, MAX_NESTING, Unary};

use super::Finding;
use crate::background::Background;
use crate::corpus::{Corpus, MAX_ATOMS, pack};
use crate::enumerate::{Enumeration, Limits};
use crate::probes::Probes;
use crate::score::Scorer;
use crate::term::Term;
use crate::word::{End, Word};
use crate::{Error, clauses};

/// The most candidates of one size in the first search; each later one gets half as many.
const CANDIDATES: u64 = 4_000_000;
/// The most formulas that one search adds to the pool.
const KEPT: usize = 2_000;

/// Adds the formulas that reject the most remaining negatives for each bit that they cost. A
/// negative that no small formula rejects is ruled out step by step.
pub fn reject(
    scorer: &Scorer<'_>,
    negatives: &Log,
    findings: &mut Vec<Finding>,
) -> Result<(), Error> {
    let mut left = (0..negatives.trace_count()).collect_vec();
    let strike = |left: &mut Vec<usize>, formula: &Formula| {
        let (holds, before) = (satisfied(formula, negatives)?, left.len());
        left.retain(|&trace| holds[trace]);
        Ok::<_, Error>(left.len() < before)
    };
    for finding in findings.iter() {
        strike(&mut left, &finding.formula)?;
    }
    if left.is_empty() {
        return Ok(());
    }
    let names = (0..scorer.frequencies.counts.len().min(MAX_ATOMS)).collect_vec();
    let corpus = Corpus::new(scorer.log, &scorer.frequencies, &names);
    let (mut pool, mut budget) = (clauses::mine(&corpus, 0.0), CANDIDATES);
    while let Some(&first) = left.first() {
        let words = corpus.words_of(
            &negatives.with_traces(left.iter().map(|&trace| negatives.trace(trace)), usize::MAX),
        );
        for targets in [&words[..], &words[..words.len().min(1)]] {
            pool.extend(separators(&corpus, targets, budget));
            budget /= 2;
        }
        let blocks = pack(&words, names.len());
        let rejected = |term: &Term| {
            words.len() as u32
                - blocks.iter().map(|block| block.verdicts(term).count()).sum::<u32>()
        };
        let worth = |term: Term| (f64::from(rejected(&term)) / corpus.cost(&term), term);
        let mut ranked: Vec<(f64, Term)> =
            pool.into_par_iter().map(worth).filter(|(worth, _)| *worth > 0.0).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        pool = ranked.into_iter().map(|(_, term)| term).collect();
        let best = std::iter::from_fn(|| pool.pop())
            .filter(|term| corpus.violations(term, 0).is_some())
            .map(|term| corpus.readable(&term).formula(&corpus.names))
            .find(|formula| {
                scorer.violations(formula) == Ok(0) && strike(&mut left, formula) == Ok(true)
            });
        let formula = match best {
            Some(formula) => formula,
            None => {
                let formula = exclusion(&corpus, words.first());
                if scorer.violations(&formula)? > 0 || !strike(&mut left, &formula)? {
                    return Err(inseparable(negatives.trace(first)));
                }
                formula
            }
        };
        findings
            .push(Finding { bits: scorer.bits(&formula, Background::Fitted)?.min(0.0), formula });
    }
    Ok(())
}

fn inseparable(trace: Trace<'_>) -> Error {
    let place = trace.place(0);
    Error::Inseparable { file: place.file.to_owned(), line: place.line }
}

/// The cheapest formulas that seem to reject all the targets.
fn separators(corpus: &Corpus<'_>, targets: &[Word], candidates: u64) -> Vec<Term> {
    if candidates < 1_000 {
        return Vec::new();
    }
    let limits = Limits::work(candidates);
    let enumeration =
        Enumeration::run(&Probes::new(corpus, targets), corpus.atoms(), corpus.name_bits, limits);
    enumeration.holders.iter().take(KEPT).map(|holder| enumeration.term(holder)).collect()
}

/// "Not these values at these steps": for each trace, the first place where the negative differs.
fn exclusion(corpus: &Corpus<'_>, negative: Option<&Word>) -> Formula {
    let later = |step: usize, formula: Formula| {
        (0..step).fold(formula, |formula, _| formula.unary(Unary::Next))
    };
    let Some(negative) = negative else { return Formula::constant(true).unary(Unary::Eventually) };
    let at = |word: &Word, step: usize| match word.end {
        End::Loop(start) if step >= start => {
            Some(word.steps[start + (step - start) % (word.len() - start)])
        }
        _ => word.steps.get(step).copied(),
    };
    let (mut facts, mut alike) = (Vec::new(), corpus.words.iter().collect_vec());
    for step in 0..MAX_NESTING / 2 {
        let Some(values) = at(negative, step) else {
            facts.extend((!alike.is_empty()).then(|| !later(step, Formula::constant(true))));
            break;
        };
        for (atom, name) in corpus.names.iter().enumerate() {
            let before = alike.len();
            alike.retain(|word| {
                at(word, step).is_some_and(|other| (other ^ values) >> atom & 1 == 0)
            });
            if alike.len() < before {
                let name = Formula::atom(name);
                facts.push(later(step, if values >> atom & 1 == 1 { name } else { !name }));
            }
        }
    }
    !Formula::all(facts)
}
