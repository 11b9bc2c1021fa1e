//! Satisfiability, implication and equivalence, with short traces as evidence.

use tracelore_log::Semantics;
use tracelore_logic::{Binary, Formula};

use crate::letters::{Letters, Steps};
use crate::{Finite, Parity, TooLarge, Word};

/// All traces of one kind that have at least one step.
///
/// ```
/// use tracelore_automata::{Steps, Traces};
/// use tracelore_log::Semantics;
///
/// let lassos = Traces { semantics: Semantics::Lasso, steps: Steps::Signals };
/// assert!(lassos.equivalent(&"G(a -> G!b)".parse()?, &"!F(a & F b)".parse()?)?);
/// let word = lassos.difference(&"a U b".parse()?, &"a W b".parse()?)?;
/// assert_eq!(word.unwrap().to_string(), "({a}) for ever");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traces {
    /// What it means to satisfy a formula.
    pub semantics: Semantics,
    /// What a step holds.
    pub steps: Steps,
}

/// What a trace must do to the two formulas.
#[derive(Clone, Copy, PartialEq)]
enum Goal {
    OnlyFirst,
    OnlyOne,
}

impl Traces {
    /// Whether any trace satisfies the formula.
    pub fn satisfiable(self, formula: &Formula) -> Result<bool, TooLarge> {
        Ok(!self.implies(formula, &Formula::constant(false))?)
    }

    /// Whether every trace that satisfies the premise satisfies the conclusion.
    pub fn implies(self, premise: &Formula, conclusion: &Formula) -> Result<bool, TooLarge> {
        Ok(self.counterexample(premise, conclusion)?.is_none())
    }

    /// Whether the same traces satisfy both.
    pub fn equivalent(self, first: &Formula, second: &Formula) -> Result<bool, TooLarge> {
        Ok(first == second || self.difference(first, second)?.is_none())
    }

    /// A short trace that satisfies the premise and not the conclusion. A finite one is shortest.
    pub fn counterexample(
        self,
        premise: &Formula,
        conclusion: &Formula,
    ) -> Result<Option<Word>, TooLarge> {
        self.find(premise, conclusion, Goal::OnlyFirst)
    }

    /// A short trace that satisfies exactly one of two formulas. A finite one is shortest.
    pub fn difference(self, first: &Formula, second: &Formula) -> Result<Option<Word>, TooLarge> {
        self.find(first, second, Goal::OnlyOne)
    }

    fn find(self, first: &Formula, second: &Formula, goal: Goal) -> Result<Option<Word>, TooLarge> {
        let letters = Letters::new(first.atoms().iter().chain(second.atoms()), self.steps)?;
        if self.semantics == Semantics::Lasso {
            return Ok(Parity::unsimplified(&goal.formula(first, second), letters)?.example());
        }
        let first = Finite::over(first, self.semantics, letters.clone())?;
        let second = Finite::over(second, self.semantics, letters)?;
        first.compare(&second, |first, second| first != second && (first || goal == Goal::OnlyOne))
    }
}

impl Goal {
    fn formula(self, first: &Formula, second: &Formula) -> Formula {
        !first
            .clone()
            .binary(if self == Self::OnlyOne { Binary::Iff } else { Binary::Implies }, second)
    }
}
