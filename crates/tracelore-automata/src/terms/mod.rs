//! Formulas up to propositional equivalence: diagrams over the letters and over temporal atoms.
//!
//! Negation is the diagram's own, so `U` and `X` are the only operators: `f W g` is a negated
//! until. The constructors simplify, and on infinite words they keep limit atoms (`GF`) outside
//! all other operators.

mod kind;
mod normal;
mod step;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use tracelore_logic::Formula;

pub(crate) use self::kind::Kind;
use crate::diagram::{Diagrams, FALSE, Id, MAX_VARIABLES, TRUE};
use crate::form::Form;
use crate::limit::{TooLarge, within};

/// What a variable stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Atom {
    Letter,
    /// On finite words: there is a step here.
    Alive,
    /// The value of a variable one step later.
    Next(u32),
    /// `left U right`, where `right` implies `left`.
    Until(Id, Id),
    /// `GF` of a formula whose untils all occur positively.
    Recurs(Id),
    /// A value that does not change along the word, known to the caller by its number.
    Opaque(u32),
}

pub(crate) struct Terms {
    pub diagrams: Diagrams,
    letters: u32,
    atoms: IndexSet<Atom, FxBuildHasher>,
    /// [`Atom::Alive`], or true on infinite words.
    alive: Id,
    kinds: Memo<Kind>,
    steps: Memo<Id>,
    shifts: Memo<Id>,
    saturations: Memo<Id>,
    recurrences: FxHashMap<Id, Id>,
    normal_forms: FxHashMap<Id, Id>,
}

/// Known results, by id.
struct Memo<T>(Vec<Option<T>>);

impl<T: Copy> Memo<T> {
    fn get(&self, id: Id) -> Option<T> {
        self.0.get(id as usize).copied().flatten()
    }

    fn put(&mut self, id: Id, value: T) -> T {
        if self.0.len() <= id as usize {
            self.0.resize(2 * id as usize + 64, None);
        }
        *self.0[id as usize].insert(value)
    }
}

impl Terms {
    /// The first variables are the letters'.
    pub fn on_infinite_words(letters: usize) -> Self {
        Self {
            diagrams: Diagrams::default(),
            letters: letters as u32,
            atoms: IndexSet::default(),
            alive: TRUE,
            kinds: Memo(Vec::new()),
            steps: Memo(Vec::new()),
            shifts: Memo(Vec::new()),
            saturations: Memo(Vec::new()),
            recurrences: FxHashMap::default(),
            normal_forms: FxHashMap::default(),
        }
    }

    pub fn on_finite_words(letters: usize) -> Self {
        let mut terms = Self::on_infinite_words(letters);
        terms.alive = terms.term(Atom::Alive);
        terms
    }

    pub fn check(&self) -> Result<(), TooLarge> {
        within(self.atoms.len(), MAX_VARIABLES, "temporal subformulas")?;
        self.diagrams.check()
    }

    pub fn atom(&self, variable: u32) -> Atom {
        variable.checked_sub(self.letters).map_or(Atom::Letter, |place| self.atoms[place as usize])
    }

    pub fn term(&mut self, atom: Atom) -> Id {
        let place = self.atoms.insert_full(atom).0;
        if place >= MAX_VARIABLES {
            self.diagrams.spend(usize::MAX);
        }
        self.diagrams.variable(self.letters + place as u32)
    }

    /// A formula about a whole word, given the guards of its atoms.
    pub fn read(&mut self, formula: &Formula, guards: &[Id]) -> Id {
        let mut terms: Vec<Id> = Vec::with_capacity(formula.size());
        for &node in formula.nodes() {
            let form =
                Form::of(node, &mut self.diagrams, |atom| guards[atom], |id| terms[id.index()]);
            terms.push(match form {
                Form::Now(term) => term,
                Form::Next(operand) => {
                    let strong = self.diagrams.and(terms[operand.index()], self.alive);
                    self.shift(strong)
                }
                Form::Until { hold, goal, is_strong: true } => self.until(hold, goal),
                Form::Until { hold, goal, is_strong: false } => self.weak_until(hold, goal),
            });
        }
        let on_empty = self.alive != TRUE && formula.holds_on_empty();
        self.diagrams.choose(self.alive, terms[formula.root().index()], on_empty.into())
    }

    /// The same function of the variables' next values.
    fn shift(&mut self, term: Id) -> Id {
        let node = self.diagrams[term];
        if node.is_leaf() {
            return term;
        }
        self.shifts.get(term).unwrap_or_else(|| {
            let next = match self.atom(node.variable) {
                Atom::Recurs(_) => self.diagrams.variable(node.variable),
                _ => self.term(Atom::Next(node.variable)),
            };
            let (low, high) = (self.shift(node.low), self.shift(node.high));
            let shifted = self.diagrams.choose(next, high, low);
            self.shifts.put(term, shifted)
        })
    }

    fn weak_until(&mut self, left: Id, right: Id) -> Id {
        let left = self.diagrams.or(left, right);
        let (not_left, not_right) = (self.diagrams.not(left), self.diagrams.not(right));
        let broken = self.until(not_right, not_left);
        self.diagrams.not(broken)
    }

    fn until(&mut self, left: Id, right: Id) -> Id {
        let left = self.diagrams.or(left, right);
        if right == FALSE || left == right || !self.diagrams.spend(1) {
            return right;
        }
        let simpler = if self.alive == TRUE { self.simpler_until(left, right) } else { None };
        simpler.unwrap_or_else(|| self.term(Atom::Until(left, right)))
    }

    /// Puts a term in the place of each variable for which `rule` gives one.
    pub fn compose(&mut self, term: Id, mut rule: impl FnMut(&mut Self, u32) -> Option<Id>) -> Id {
        self.compose_with(term, &mut rule, &mut FxHashMap::default())
    }

    fn compose_with(
        &mut self,
        term: Id,
        rule: &mut impl FnMut(&mut Self, u32) -> Option<Id>,
        done: &mut FxHashMap<Id, Id>,
    ) -> Id {
        let node = self.diagrams[term];
        if node.is_leaf() || !self.diagrams.spend(1) {
            return term;
        }
        done.get(&term).copied().unwrap_or_else(|| {
            let test = rule(self, node.variable);
            let test = test.unwrap_or_else(|| self.diagrams.variable(node.variable));
            let low = self.compose_with(node.low, rule, done);
            let high = self.compose_with(node.high, rule, done);
            let composed = self.diagrams.choose(test, high, low);
            done.insert(term, composed);
            composed
        })
    }
}

impl AsRef<Diagrams> for Terms {
    fn as_ref(&self) -> &Diagrams {
        &self.diagrams
    }
}
