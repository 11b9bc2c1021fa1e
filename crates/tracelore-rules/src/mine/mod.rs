//! Every instance of a template that a log supports.

mod index;
mod judge;
mod query;
mod stream;

use std::sync::atomic::{AtomicUsize, Ordering};

use indexmap::IndexMap;
use judge::{Judge, Tally};
pub use query::Query;
use rayon::prelude::*;
use serde::Serialize;
use tracelore_automata::{State, TooLarge, Verdict};
use tracelore_log::interrupt::checkpoint;
use tracelore_log::{Log, text::grouped};
use tracelore_logic::{Formula, ParseError};

use crate::UnknownTemplate;

const MAX_ATOMS: usize = 12;
const MAX_BINDINGS: u64 = 200_000_000;
const MAX_INSTANCES: usize = 1_000_000;
const NARROW: &str = "make a variable a constant by quoting an event's name, or keep fewer events with --keep or --drop";

/// Which instances to report.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MineOptions {
    /// The least share of the triggering traces that must satisfy an instance.
    pub min_confidence: f64,
    /// Whether to report instances that nothing triggers.
    pub keep_vacuous: bool,
}

impl Default for MineOptions {
    fn default() -> Self {
        Self { min_confidence: 1.0, keep_vacuous: false }
    }
}

/// A template with a name for each variable, and its evidence.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mined {
    /// Each variable's name.
    pub binding: IndexMap<String, String>,
    /// The template with the names put in.
    pub formula: Formula,
    /// The same in English.
    pub text: String,
    /// The traces that trigger and satisfy it; on a stream, the triggers.
    pub support: u64,
    /// Those that break it.
    pub violations: u64,
    /// The support's share of both; 1 if nothing triggers it.
    pub confidence: f64,
    /// Where it is first broken.
    pub counterexample: Option<Counterexample>,
    /// On a stream, the obligations still open at its end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open: Option<Open>,
}

/// The step at which a trace breaks an instance, or its last if it ends with something owed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Counterexample {
    /// The trace's case id.
    pub case: String,
    /// From 1.
    pub position: usize,
    /// The file.
    pub file: String,
    /// From 1.
    pub line: u64,
}

/// Obligations that a stream ended without meeting.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Open {
    /// How many.
    pub count: u64,
    /// The oldest one's age: in seconds or the log's own unit, or in steps without times.
    pub age: f64,
}

/// Why a template cannot be mined.
#[derive(Debug, thiserror::Error)]
pub enum MineError {
    /// It is not a formula.
    #[error(transparent)]
    Parse(#[from] ParseError),
    /// It is not in the library.
    #[error(transparent)]
    Unknown(#[from] UnknownTemplate),
    /// A declared constant is not in it.
    #[error("the template has no name `{0}`")]
    NotInTemplate(String),
    /// Its automaton is too large.
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
    /// It has too many names.
    #[error("the template has {0} names, past the limit of {MAX_ATOMS}")]
    TooManyAtoms(usize),
    /// There are too many ways to bind it.
    #[error(
        "{names} names in {variables} variables give more than the limit of {} bindings; {NARROW}",
        grouped(MAX_BINDINGS)
    )]
    TooManyBindings {
        /// The names that a variable can take.
        names: usize,
        /// The variables.
        variables: usize,
    },
    /// Too many instances hold.
    #[error("more than the limit of {} instances hold; raise --min-confidence, or {NARROW}", grouped(MAX_INSTANCES as u64))]
    TooManyInstances,
}

/// Binds a template's variables to distinct names in every way, and gives the instances that
/// hold, by falling confidence and then support.
///
/// ```
/// use tracelore_log::Log;
/// use tracelore_rules::{MineOptions, Query, mine};
///
/// let log = Log::from_names([["open", "read", "close"], ["read", "open", "close"]]);
/// let query = Query::parse("G(open -> F y)", &[], log.schema())?;
/// let found = mine(&log, &query, MineOptions::default())?;
/// assert_eq!((found.len(), &*found[0].binding["y"], found[0].support), (1, "close", 2));
/// # Ok::<(), tracelore_rules::MineError>(())
/// ```
pub fn mine(log: &Log, query: &Query, options: MineOptions) -> Result<Vec<Mined>, MineError> {
    let (alphabet, atoms) = (log.alphabet(), query.formula.atoms());
    if atoms.len() > MAX_ATOMS {
        return Err(MineError::TooManyAtoms(atoms.len()));
    }
    let absent = alphabet.names().len();
    let mut constants: Vec<usize> =
        atoms.iter().map(|name| alphabet.find(name).unwrap_or(absent)).collect();
    query.variables.iter().for_each(|&atom| constants[atom] = absent);
    let names: Vec<usize> = (0..absent).filter(|name| !constants.contains(name)).collect();
    let choices = |variable: usize| names.len().saturating_sub(variable) as u64;
    let bindings = (0..query.variables.len()).map(choices).fold(1, u64::saturating_mul);
    if bindings > MAX_BINDINGS {
        return Err(MineError::TooManyBindings {
            names: names.len(),
            variables: query.variables.len(),
        });
    }

    let judge = Judge::new(log, &query.formula)?;
    let tally = match atoms.len() {
        0..=2 => Judge::tally::<2>,
        3 => Judge::tally::<3>,
        4 => Judge::tally::<4>,
        _ => Judge::tally::<MAX_ATOMS>,
    };
    let found = AtomicUsize::new(0);
    let try_binding = |number: u32| {
        checkpoint();
        let (mut binding, mut taken, mut rest) = ([absent; MAX_ATOMS], [0; MAX_ATOMS], number);
        binding[..atoms.len()].copy_from_slice(&constants);
        // The digits of the number choose each variable's name among those not yet taken.
        for (variable, &atom) in query.variables.iter().enumerate() {
            let mut place = (rest % choices(variable) as u32) as usize;
            rest /= choices(variable) as u32;
            taken[..variable].sort_unstable();
            taken[..variable].iter().for_each(|&earlier| place += usize::from(earlier <= place));
            (taken[variable], binding[atom]) = (place, names[place]);
        }
        let binding = &binding[..atoms.len()];
        let tally = (found.load(Ordering::Relaxed) <= MAX_INSTANCES)
            .then(|| tally(&judge, binding, options.min_confidence))??;
        let is_vacuous = tally.support + tally.violations == 0;
        let is_wanted =
            confidence(&tally) >= options.min_confidence && (options.keep_vacuous || !is_vacuous);
        is_wanted.then(|| found.fetch_add(1, Ordering::Relaxed)).map(|_| (binding.to_vec(), tally))
    };
    let mut held: Vec<_> = (0..bindings as u32).into_par_iter().filter_map(try_binding).collect();
    if held.len() > MAX_INSTANCES {
        return Err(MineError::TooManyInstances);
    }
    let by_variable =
        |binding: &[usize]| query.variables.iter().map(|&atom| binding[atom]).collect::<Vec<_>>();
    held.sort_unstable_by(|(a, of_a), (b, of_b)| {
        let by_evidence =
            confidence(of_b).total_cmp(&confidence(of_a)).then(of_b.support.cmp(&of_a.support));
        by_evidence.then_with(|| by_variable(a).cmp(&by_variable(b)))
    });
    Ok(held
        .par_iter()
        .map(|(binding, tally)| describe(log, query, &judge, binding, tally))
        .collect())
}

fn confidence(tally: &Tally) -> f64 {
    if tally.violations == 0 {
        1.0
    } else {
        tally.support as f64 / (tally.support + tally.violations) as f64
    }
}

fn describe(
    log: &Log,
    query: &Query,
    judge: &Judge<'_>,
    binding: &[usize],
    tally: &Tally,
) -> Mined {
    let (alphabet, atoms) = (log.alphabet(), query.formula.atoms());
    let names: Vec<&str> = binding
        .iter()
        .zip(atoms)
        .map(|(&name, atom)| &**alphabet.names().get(name).unwrap_or(atom))
        .collect();
    let formula = query.formula.substitute(|atom| Formula::atom(names[atom]));
    let counterexample = tally.counterexample.map(|trace| {
        let (trace, dfa, mut state) = (log.trace(trace), judge.machine.dfa(), State::START);
        let breaks = trace.letters().iter().position(|&letter| {
            let holds = |atom: usize| {
                binding[atom] < alphabet.names().len() && alphabet.holds(letter, binding[atom])
            };
            state = dfa.next(state, judge.machine.class(holds));
            dfa.verdict(state) == Verdict::Broken
        });
        let step = breaks.unwrap_or(trace.len().saturating_sub(1));
        let place = trace.place(step);
        Counterexample {
            case: trace.case().to_owned(),
            position: step + 1,
            file: place.file.to_owned(),
            line: place.line,
        }
    });
    let age = log.clock().map_or(tally.age as f64, |clock| clock.units(tally.age));
    Mined {
        binding: query
            .variables
            .iter()
            .map(|&atom| (atoms[atom].clone(), names[atom].to_owned()))
            .collect(),
        text: query.sentence(&formula, &names, log.schema()),
        formula,
        support: tally.support,
        violations: tally.violations,
        confidence: confidence(tally),
        counterexample,
        open: (tally.open > 0).then_some(Open { count: tally.open, age }),
    }
}
