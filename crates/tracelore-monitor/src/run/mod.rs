mod automata;
pub use automata::*;
