//! Formulas to automata; counting, sampling and equivalence on them.
