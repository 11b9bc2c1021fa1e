//! When a trace really puts a rule to the test.
//!
//! A trace *triggers* a rule if it has one of the automaton's triggers (see
//! [`Machine`](tracelore_automata::Machine)) and brings the rule as close to being broken as it
//! can come. The second part matters for nested conditions: `G((a & X b) -> F c)` is at stake only
//! once `b` has directly followed `a`.

use tracelore_automata::{Dfa, State, Verdict};

/// Marks the states from which the fewest named events break the rule, and the broken one. Letter
/// 0 is every other event.
pub fn at_stake(dfa: &Dfa, letters: usize) -> Vec<bool> {
    let mut distance: Vec<usize> =
        dfa.states().map(|state| if dfa.accepts(state) { usize::MAX } else { 0 }).collect();
    let mut is_final = false;
    while !std::mem::replace(&mut is_final, true) {
        for state in dfa.states() {
            let through = |letter: usize| {
                distance[dfa.next(state, letter).index()].saturating_add(letter.min(1))
            };
            let nearest = (0..letters).map(through).fold(distance[state.index()], usize::min);
            is_final &= std::mem::replace(&mut distance[state.index()], nearest) == nearest;
        }
    }
    let undecided = |&state: &State| matches!(dfa.verdict(state), Verdict::Open | Verdict::Holds);
    let least =
        dfa.states().filter(undecided).map(|state| distance[state.index()]).min().unwrap_or(0);
    distance.into_iter().map(|distance| distance <= least).collect()
}

/// Whether any trace with a trigger is at stake, so that only triggers need counting.
pub fn triggers_suffice(
    dfa: &Dfa,
    at_stake: &[bool],
    letters: usize,
    is_trigger: impl Fn(usize) -> bool,
) -> bool {
    let (mut calm, mut index) = (vec![State::START], 0);
    while let Some(&state) = calm.get(index).filter(|state| !at_stake[state.index()]) {
        for letter in (0..letters).filter(|&letter| !at_stake[dfa.next(state, letter).index()]) {
            if is_trigger(letter) {
                return false;
            }
            calm.extend(Some(dfa.next(state, letter)).filter(|next| !calm.contains(next)));
        }
        index += 1;
    }
    true
}
