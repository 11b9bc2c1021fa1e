//! A set of rules for Boolean traces, lassos and waveforms.

mod candidates;
mod negatives;
mod plain;
mod select;
mod tidy;

use rayon::prelude::*;
use tracelore_automata::{Machine, Steps};
use tracelore_log::{Log, Semantics};
use tracelore_logic::Formula;
use tracelore_rules::Rule;

use crate::Error;
use crate::corpus::{Corpus, MAX_ATOMS};
use crate::score::Scorer;

/// More rules about constants and copies than this come last.
const FEW_PLAIN: usize = 4;

/// A rule, and what it saved given those chosen before it, less its cost.
struct Finding {
    formula: Formula,
    bits: f64,
}

/// The rules that describe Boolean traces in the fewest bits, best first. Each may be broken by a
/// share `tolerance` of the traces, rounded down, if it pays for naming them. Every negative trace
/// breaks at least one.
pub fn learn(log: &Log, negatives: Option<&Log>, tolerance: f64) -> Result<Vec<Rule>, Error> {
    if !log.alphabet().is_boolean() {
        return Err(Error::NotBoolean);
    }
    if log.event_count() == 0 {
        return Ok(Vec::new());
    }
    let scorer = Scorer::new(log, negatives);
    let mut plain = plain::split(&scorer)?;
    let (mut findings, varying) = (Vec::new(), &plain.varying);
    // Neighbours in a file tend to belong together, so many signals are cut into even runs.
    let runs = varying.len().div_ceil(MAX_ATOMS).max(1);
    for names in varying.chunks(varying.len().div_ceil(runs).max(1)) {
        let corpus = Corpus::new(log, &scorer.frequencies, names);
        let chosen = select::select(&corpus, &scorer, tolerance);
        findings.extend(tidy::tidy(chosen, &corpus, &scorer, &plain));
    }
    // Constants and copies save most, but a design's dozens would hide all that it does.
    if plain.findings.len() <= FEW_PLAIN {
        findings.append(&mut plain.findings);
    }
    for list in [&mut findings, &mut plain.findings] {
        list.sort_by(|a, b| b.bits.total_cmp(&a.bits));
    }
    findings.append(&mut plain.findings);
    if let Some(negatives) = negatives {
        negatives::reject(&scorer, negatives, &mut findings)?;
    }
    findings
        .into_par_iter()
        .enumerate()
        .map(|(place, finding)| rule(&scorer, place, finding))
        .collect()
}

fn rule(
    scorer: &Scorer<'_>,
    place: usize,
    Finding { formula, bits }: Finding,
) -> Result<Rule, Error> {
    let log = scorer.log;
    let machine = Machine::new(&formula, log.semantics(), Steps::Signals)?;
    let triggers = match log.semantics() {
        _ if machine.is_triggered_by_start() => log.trace_count(),
        Semantics::Existential => scorer.judge.triggers(&machine).sum(),
        _ => scorer.judge.triggers(&machine).filter(|&steps| steps > 0).count(),
    };
    Ok(Rule {
        id: format!("R{}", place + 1),
        text: formula.english_for(log.schema()) + ".",
        bits,
        triggers: triggers as u64,
        violations: scorer.violations(&formula)? as u64,
        formula: Some(formula),
        ..Rule::default()
    })
}
