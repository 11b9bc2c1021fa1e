//! LTLf to a DFA.
//!
//! Read from its end, a trace determines the value of every subformula at every step, so the
//! backward automaton is deterministic. A forward state is then the set of backward states that
//! describe an acceptable rest of the trace (Brzozowski 1962).

use tracelore_logic::{Formula, Node, Unary};

use crate::dfa::{Dfa, TooLarge, reach};

impl Dfa {
    /// The complete traces that satisfy a formula. `holds(letter, atom)` says which of
    /// [`Formula::atoms`] are true in each letter.
    pub fn of_formula(
        formula: &Formula,
        letters: usize,
        holds: impl Fn(usize, usize) -> bool,
    ) -> Result<Dfa, TooLarge> {
        let root = formula.root().index();
        let mut remembered = vec![false; formula.size()];
        for (index, &node) in formula.nodes().iter().enumerate() {
            match node {
                Node::Unary(Unary::Next, operand) => remembered[operand.index()] = true,
                _ => remembered[index] = node.is_temporal(),
            }
        }
        remembered[root] = true;

        // `None` is the empty rest.
        let (rests, earlier) = reach(letters, None::<Vec<bool>>, |rest, letter| {
            let mut values = Vec::with_capacity(formula.size());
            formula.values_at(|atom| holds(letter, atom), rest.as_deref(), &mut values);
            values.iter_mut().zip(&remembered).for_each(|(value, remembered)| *value &= remembered);
            Some(values)
        })?;
        let satisfies = |rest: &Option<Vec<bool>>| {
            rest.as_ref().map_or_else(|| formula.holds_on_empty(), |values| values[root])
        };
        Dfa::explore(
            letters,
            rests.iter().map(satisfies).collect::<Vec<bool>>(),
            |acceptable, letter| {
                earlier.chunks(letters).map(|row| acceptable[row[letter].index()]).collect()
            },
            |acceptable| acceptable[0],
        )
    }
}
