//! The evidence for one binding.

use tracelore_automata::{Class, Dfa, Machine, State, Steps, TooLarge, Verdict};
use tracelore_log::{Log, Semantics};
use tracelore_logic::Formula;

use super::index::{Cursor, Hits, Index};
use super::stream::Stream;
use crate::stake::{at_stake, triggers_suffice};

/// In traces; on a stream, in triggers.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub support: u64,
    pub violations: u64,
    /// The first trace of the log that breaks it.
    pub counterexample: Option<usize>,
    /// On a stream, the obligations still open at its end, and the oldest one's age in ticks or steps.
    pub open: u64,
    pub age: i64,
}

pub struct Judge<'a> {
    log: &'a Log,
    formula: &'a Formula,
    pub machine: Machine,
    /// The automaton that is run: the machine's, or its reverse.
    dfa: Dfa,
    index: Index,
    /// By the mask of the true atoms.
    pub classes: Vec<Class>,
    /// The atoms of which a trace needs one to trigger the rule; `None` if it needs none.
    trigger_atoms: Option<u32>,
    /// The atoms that make a step a trigger where one with none is not, or the other way round.
    /// `None` unless no step has two of them, and no other atom matters.
    pub telling_atoms: Option<Vec<usize>>,
    /// By state, where having a trigger is not enough.
    at_stake: Option<Vec<bool>>,
    /// Whether steps with no true atom never change the state.
    ignores_others: bool,
    is_decided: Vec<bool>,
}

impl<'a> Judge<'a> {
    pub fn new(log: &'a Log, formula: &'a Formula) -> Result<Self, TooLarge> {
        let (is_boolean, atoms) = (log.alphabet().is_boolean(), formula.atoms().len());
        let machine = Machine::new(formula, log.semantics(), Steps::of(log.alphabet()))?;
        let classes: Vec<Class> =
            (0..1usize << atoms).map(|mask| machine.class(|atom| mask >> atom & 1 == 1)).collect();
        let mut triggering = (0..classes.len()).filter(|&mask| {
            machine.is_trigger(classes[mask]) && (is_boolean || mask.count_ones() < 2)
        });
        // Fewer true atoms come first, so each trigger adds an atom only if none so far covers it.
        let trigger_atoms = triggering.try_fold(0, |atoms, mask| {
            (mask != 0).then_some(if mask & atoms == 0 { atoms | mask } else { atoms })
        });
        let trigger_atoms = trigger_atoms.filter(|&atoms| atoms != 0).map(|atoms| atoms as u32);

        let tells =
            |mask: usize| machine.is_trigger(classes[mask]) != machine.is_trigger(classes[0]);
        let telling: Vec<usize> = (0..atoms).filter(|atom| tells(1 << atom)).collect();
        let adds_up =
            |mask| usize::from(tells(mask)) == telling.iter().map(|atom| mask >> atom & 1).sum();
        let telling_atoms = (!is_boolean || (0..classes.len()).all(adds_up)).then_some(telling);

        let forward = machine.dfa();
        let stakes = at_stake(forward, forward.letter_count());
        let is_plain = is_boolean
            || triggers_suffice(forward, &stakes, forward.letter_count(), |class| {
                machine.is_trigger(class)
            });
        let decided = |dfa: &Dfa| {
            dfa.states()
                .map(|state| matches!(dfa.verdict(state), Verdict::Broken | Verdict::Settled))
                .collect::<Vec<_>>()
        };
        // A response is decided only by the end of a trace, so from there it is decided at once.
        let is_late =
            is_plain && log.semantics() == Semantics::Complete && !decided(forward).contains(&true);
        let reversed = is_late
            .then(|| reverse(forward).ok())
            .flatten()
            .filter(|dfa| decided(dfa).contains(&true));
        let index = Index::new(log, reversed.is_some());
        let dfa = reversed.unwrap_or_else(|| forward.clone());
        let ignores_others = dfa.states().all(|state| dfa.next(state, classes[0]) == state);
        let (is_decided, at_stake) = (decided(&dfa), (!is_plain).then_some(stakes));
        Ok(Self {
            log,
            formula,
            machine,
            dfa,
            index,
            classes,
            trigger_atoms,
            telling_atoms,
            at_stake,
            ignores_others,
            is_decided,
        })
    }

    /// The evidence for a name in each atom, unless its confidence cannot reach the minimum.
    pub fn tally<const ATOMS: usize>(
        &self,
        binding: &[usize],
        min_confidence: f64,
    ) -> Option<Tally> {
        let is_stream = self.log.semantics() == Semantics::Existential;
        let most_triggers = match self.trigger_atoms {
            Some(atoms) => (0..binding.len())
                .filter(|atom| atoms >> atom & 1 == 1)
                .map(|atom| self.index.names[binding[atom]].units)
                .sum(),
            None => {
                (self.log.trace_count() + if is_stream { self.log.event_count() } else { 0 }) as u64
            }
        };
        // On a stream a step can break the rule with no trigger pending, so only the support is bounded.
        let most_judged = if is_stream {
            most_triggers.max(1) as f64 / min_confidence
        } else {
            most_triggers as f64
        };
        let allowed = ((1.0 - min_confidence) * most_judged + 1e-9) as u64;

        let (mut cursor, mut tally, mut from) =
            (Cursor::<ATOMS>::new(&self.index, binding), Tally::default(), 0);
        loop {
            let number = self.trigger_atoms.map_or(from, |atoms| cursor.next_with(atoms, from));
            let Some(trace) = self.index.traces.get(number as usize) else { return Some(tally) };
            let (hits, violations) = (cursor.hits(number), tally.violations);
            if is_stream {
                Stream::new(self, hits, self.log.trace(trace.first)).judge(allowed, &mut tally);
            } else {
                let (holds, is_at_stake) = match self.log.semantics() {
                    Semantics::Lasso => (self.holds_on_lasso(binding, trace.first), true),
                    _ => self.run(hits.clone(), trace.length),
                };
                tally.violations += trace.weight * u64::from(!holds);
                tally.support += trace.weight
                    * u64::from(holds && is_at_stake && self.has_trigger(hits, trace.length));
            }
            if tally.violations > allowed {
                return None;
            }
            tally.counterexample =
                tally.counterexample.or((tally.violations > violations).then_some(trace.first));
            from = number + 1;
        }
    }

    /// Whether a trace satisfies the rule, and whether it puts it at stake.
    #[inline]
    fn run<const ATOMS: usize>(&self, hits: Hits<'_, ATOMS>, length: u32) -> (bool, bool) {
        let stake =
            |state: State| self.at_stake.as_ref().is_none_or(|at_stake| at_stake[state.index()]);
        let (mut state, mut read) = (State::START, 0);
        let mut is_at_stake = stake(state);
        let skip = |state: &mut State, is_at_stake: &mut bool, steps: u32| {
            for _ in 0..if self.ignores_others { 0 } else { steps } {
                if std::mem::replace(state, self.dfa.next(*state, self.classes[0])) == *state {
                    break;
                }
                *is_at_stake |= stake(*state);
            }
        };
        for (position, mask) in hits {
            skip(&mut state, &mut is_at_stake, position - read);
            (state, read) = (self.dfa.next(state, self.classes[mask]), position + 1);
            is_at_stake |= stake(state);
            if self.is_decided[state.index()] {
                break;
            }
        }
        skip(&mut state, &mut is_at_stake, length - read);
        (self.dfa.accepts(state), is_at_stake)
    }

    #[inline]
    fn has_trigger<const ATOMS: usize>(&self, hits: Hits<'_, ATOMS>, length: u32) -> bool {
        if self.machine.is_triggered_by_start() {
            // What no trace can break is vacuous.
            return self.machine.dfa().verdict(State::START) != Verdict::Settled;
        }
        if let Some(atoms) = self.trigger_atoms.filter(|_| !self.log.alphabet().is_boolean()) {
            return hits.atoms() & atoms != 0;
        }
        let is_trigger = |mask: usize| self.machine.is_trigger(self.classes[mask]);
        hits.clone().any(|(_, mask)| is_trigger(mask))
            || is_trigger(0) && hits.count() < length as usize
    }

    fn holds_on_lasso(&self, binding: &[usize], trace: usize) -> bool {
        let (alphabet, trace) = (self.log.alphabet(), self.log.trace(trace));
        let holds = |step: usize, atom: usize| {
            binding[atom] < alphabet.names().len()
                && alphabet.holds(trace.letters()[step], binding[atom])
        };
        self.formula.holds(trace.len(), trace.loop_start().or(Some(0)), holds)
    }
}

/// The automaton of the reversed traces.
fn reverse(dfa: &Dfa) -> Result<Dfa, TooLarge> {
    let accepting: Vec<bool> = dfa.states().map(|state| dfa.accepts(state)).collect();
    let before = |set: &Vec<bool>, letter| {
        dfa.states().map(|state| set[dfa.next(state, letter).index()]).collect()
    };
    Dfa::explore(dfa.letter_count(), accepting, before, |set| set[State::START.index()])
}
