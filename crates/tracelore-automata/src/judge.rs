//! Which traces of a log satisfy a formula.

use std::sync::OnceLock;

use tracelore_log::{Log, Semantics, Trace};
use tracelore_logic::{Binary, Formula, Node, Unary};

use crate::{Finite, Steps, TooLarge};

/// Whether each trace of a log satisfies a formula under the log's semantics.
pub fn satisfied(formula: &Formula, log: &Log) -> Result<Vec<bool>, TooLarge> {
    Ok(Judge::new(log).verdicts(formula)?.collect())
}

/// A log made ready to be checked against many formulas, under its own semantics. A name that the
/// log lacks is false in it, though it may come after a prefix.
pub struct Judge<'a> {
    log: &'a Log,
    /// For lassos, the values of each name: 64 steps a word, the last step of a trace first.
    columns: Vec<OnceLock<Vec<u64>>>,
}

impl<'a> Judge<'a> {
    /// Takes no time; names are indexed when first used.
    pub fn new(log: &'a Log) -> Self {
        Self { log, columns: vec![OnceLock::new(); log.alphabet().names().len()] }
    }

    /// One verdict for each trace, worked out when asked for.
    pub fn verdicts(&self, formula: &Formula) -> Result<impl Iterator<Item = bool>, TooLarge> {
        Ok(match self.log.semantics() {
            Semantics::Lasso => itertools::Either::Left(self.on_lassos(formula)),
            semantics => {
                let automaton = Finite::new(formula, semantics, Steps::of(self.log.alphabet()))?;
                itertools::Either::Right(self.on_finite_traces(automaton))
            }
        })
    }

    fn on_finite_traces(&self, automaton: Finite) -> impl Iterator<Item = bool> {
        const UNKNOWN: u32 = u32::MAX;
        const MAX_TABLE: usize = 1 << 22;
        let (alphabet, Finite { graph, accepting, letters, .. }) = (self.log.alphabet(), automaton);
        let names: Vec<_> = letters.names.iter().map(|name| alphabet.find(name)).collect();
        let mut table = vec![UNKNOWN; (graph.len() * alphabet.len()).min(MAX_TABLE)];
        self.log.traces().map(move |trace| {
            let end = trace.letters().iter().fold(0, |state, &letter| {
                let mut untabled = UNKNOWN;
                let place = state as usize * alphabet.len() + letter.index();
                let next = table.get_mut(place).unwrap_or(&mut untabled);
                if *next == UNKNOWN {
                    let holds = |variable: u32| {
                        names[variable as usize].is_some_and(|name| alphabet.holds(letter, name))
                    };
                    *next = graph.next(state, holds).0;
                }
                *next
            });
            accepting[end as usize]
        })
    }

    fn on_lassos(&self, formula: &Formula) -> impl Iterator<Item = bool> {
        let column = |atom: &String| Some(self.column(self.log.alphabet().find(atom)?));
        let columns: Vec<Option<&[u64]>> = formula.atoms().iter().map(column).collect();
        let (mut values, mut offset) = (Vec::new(), 0);
        self.log.traces().map(move |trace| {
            let words = trace.len().div_ceil(64);
            offset += words;
            let atom =
                |atom: usize, word| columns[atom].map_or(0, |column| column[offset - words + word]);
            if trace.is_empty() {
                formula.holds_on_empty()
            } else {
                holds_on_lasso(formula, trace, atom, &mut values)
            }
        })
    }

    fn column(&self, name: usize) -> &[u64] {
        self.columns[name].get_or_init(|| {
            let pieces = self.log.traces().flat_map(|trace| trace.letters().rchunks(64));
            let push =
                |word: u64, &letter| word << 1 | u64::from(self.log.alphabet().holds(letter, name));
            pieces.map(|piece| piece.iter().fold(0, push)).collect()
        })
    }
}

/// With later steps in lower bits, an until's value passes to earlier steps like the carry of an
/// addition. Bits above the first step hold anything.
fn holds_on_lasso(
    formula: &Formula,
    trace: Trace<'_>,
    atom: impl Fn(usize, usize) -> u64,
    values: &mut Vec<u64>,
) -> bool {
    let (words, first) = (trace.len().div_ceil(64), trace.len() - 1);
    let loop_start = first - trace.loop_start().unwrap_or(0).min(first);
    let bit = |row: &[u64], place: usize| row[place / 64] >> (place % 64) & 1 == 1;
    values.resize(values.len().max(formula.size() * words), 0);
    for (index, &node) in formula.nodes().iter().enumerate() {
        let (done, out) = values.split_at_mut(index * words);
        let out = &mut out[..words];
        let row = |id: tracelore_logic::NodeId| &done[id.index() * words..][..words];
        let (a, b) = match node {
            Node::Unary(_, operand) => (row(operand), row(operand)),
            Node::Binary(_, left, right) => (row(left), row(right)),
            _ => (&[][..], &[][..]),
        };
        // One turn from the right guess gives the value at the loop's start, and a second all.
        let until = |out: &mut [u64], is_weak, parts: fn(u64, u64) -> (u64, u64)| {
            let mut carry = is_weak;
            for _ in 0..2 {
                for (word, out) in out.iter_mut().enumerate() {
                    let (hold, goal) = parts(a[word], b[word]);
                    let sum;
                    (sum, carry) = (hold | goal).carrying_add(goal, carry);
                    *out = goal | hold & !sum;
                }
                carry = bit(out, loop_start);
            }
        };
        match node {
            Node::Constant(value) => out.fill(if value { !0 } else { 0 }),
            Node::Atom(place) => fill(out, |word| atom(place as usize, word)),
            Node::Unary(Unary::Not, _) => fill(out, |word| !a[word]),
            Node::Unary(Unary::Next, _) => fill(out, |word| {
                a[word] << 1
                    | word.checked_sub(1).map_or(bit(a, loop_start).into(), |later| a[later] >> 63)
            }),
            Node::Unary(Unary::Eventually, _) => until(out, false, |a, _| (!0, a)),
            Node::Unary(Unary::Always, _) => until(out, true, |a, _| (a, 0)),
            Node::Binary(operator, ..) => match operator {
                Binary::And => fill(out, |word| a[word] & b[word]),
                Binary::Or => fill(out, |word| a[word] | b[word]),
                Binary::Implies => fill(out, |word| !a[word] | b[word]),
                Binary::Iff => fill(out, |word| !(a[word] ^ b[word])),
                Binary::Until | Binary::WeakUntil => {
                    until(out, operator == Binary::WeakUntil, |a, b| (a, b))
                }
                Binary::Release | Binary::StrongRelease => {
                    until(out, operator == Binary::Release, |a, b| (b, a & b))
                }
            },
        }
    }
    bit(&values[formula.root().index() * words..], first)
}

fn fill(row: &mut [u64], value: impl Fn(usize) -> u64) {
    row.iter_mut().enumerate().for_each(|(word, out)| *out = value(word));
}
