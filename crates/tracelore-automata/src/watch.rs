//! One run of a machine that counts triggers and carries on after a violation, as a stream needs.

use crate::{Class, Machine, State, Verdict};

/// Where a run is, and how many triggers are not yet judged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Watch {
    /// The state; never a broken one, unless no trace satisfies the rule.
    pub state: State,
    /// The triggers since the rule was last met or broken.
    pub pending: u32,
}

/// What one step did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Step {
    /// Whether it is a trigger.
    pub triggered: bool,
    /// How many triggers it met, itself included.
    pub met: u32,
    /// How many triggers it broke; at least 1 if the step is a violation.
    pub broken: u32,
}

impl Watch {
    /// Takes one step. A violation breaks the pending triggers; the run then starts afresh with
    /// this step as its first, or after it if no run can start that way.
    #[inline]
    pub fn step(&mut self, machine: &Machine, class: Class) -> Step {
        let dfa = machine.dfa();
        let mut step = Step { triggered: machine.is_trigger(class), ..Step::default() };
        let mut next = dfa.next(self.state, class);
        if dfa.verdict(next) == Verdict::Broken {
            let pending = std::mem::take(self).pending;
            next = dfa.next(State::START, class);
            if dfa.verdict(next) == Verdict::Broken {
                return Step {
                    broken: pending.saturating_add(step.triggered.into()).max(1),
                    ..step
                };
            }
            step.broken = pending.max(1);
        }
        self.pending = self.pending.saturating_add(step.triggered.into());
        let is_at_rest = next == State::START || dfa.verdict(next) == Verdict::Settled;
        if dfa.accepts(next) && (is_at_rest || self.is_open(machine)) {
            step.met = std::mem::take(&mut self.pending);
        }
        self.state = next;
        step
    }

    /// Whether something is still owed: a complete trace that ended here would break the rule.
    #[inline]
    pub fn is_open(&self, machine: &Machine) -> bool {
        !machine.dfa().accepts(self.state)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Triggers met, broken and pending.
    fn judge(formula: &str, word: &str) -> [u32; 3] {
        let machine = Machine::for_events(&formula.parse().unwrap()).unwrap();
        let (mut watch, mut met, mut broken) = (Watch::default(), 0, 0);
        for event in word.split("").filter(|event| !event.is_empty()) {
            let step = watch.step(&machine, machine.class(|atom| machine.atoms()[atom] == event));
            (met, broken) = (met + step.met, broken + step.broken);
        }
        [met, broken, watch.pending]
    }

    #[test]
    fn each_trigger_is_judged_once() {
        assert_eq!(judge("G(a -> F b)", "aacbca"), [2, 0, 1]);
        assert_eq!(judge("G(a -> X b)", "aabacab"), [2, 2, 0]);
        assert_eq!(judge("!b W a", "bbab"), [1, 2, 0]);
        assert_eq!(judge("G(a -> (!b W c))", "aabacb"), [1, 2, 0]);
    }
}
