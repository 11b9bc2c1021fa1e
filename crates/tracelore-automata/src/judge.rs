//! Which traces of a log satisfy a formula.

use tracelore_log::{Log, Semantics, Trace};
use tracelore_logic::{Binary, Formula, Node, Unary};

use crate::symbols::Symbols;
use crate::{Columns, Finite, Machine, Steps, TooLarge};

/// Whether each trace of a log satisfies a formula under the log's semantics.
pub fn satisfied(formula: &Formula, log: &Log) -> Result<Vec<bool>, TooLarge> {
    Ok(Judge::new(log).verdicts(formula)?.collect())
}

/// A log made ready to be checked against many formulas, under its own semantics. A name that the
/// log lacks is false in it, though it may come after a prefix.
pub struct Judge<'a> {
    log: &'a Log,
    columns: Columns<'a>,
}

impl<'a> Judge<'a> {
    /// Reads no steps; names are indexed when first used.
    pub fn new(log: &'a Log) -> Self {
        Self { log, columns: Columns::new(log) }
    }

    /// The log's steps as bits.
    pub fn columns(&self) -> &Columns<'a> {
        &self.columns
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

    /// For each trace, how many of its steps trigger a machine.
    pub fn triggers(&self, machine: &Machine) -> impl Iterator<Item = usize> {
        let symbols = Symbols::new(self.log, &self.columns, machine.atoms());
        let is_trigger =
            |symbol| machine.is_trigger(machine.class(|atom| symbols.holds(symbol, atom)));
        let triggers: Vec<bool> = (0..symbols.len()).map(is_trigger).collect();
        (0..self.log.trace_count()).map(move |trace| {
            symbols.fold(trace, 0, |count, symbol| count + usize::from(triggers[symbol]))
        })
    }

    fn on_finite_traces(&self, automaton: Finite) -> impl Iterator<Item = bool> {
        const UNKNOWN: usize = usize::MAX;
        const MAX_TABLE: usize = 1 << 21;
        let Finite { graph, accepting, letters, .. } = automaton;
        let symbols = Symbols::new(self.log, &self.columns, &letters.names);
        // A state is known by the start of its row, which spares each step a multiplication.
        let width = symbols.len().max(1);
        let mut table = vec![UNKNOWN; (graph.len() * width).min(MAX_TABLE)];
        (0..self.log.trace_count()).map(move |trace| {
            let end = symbols.fold(trace, 0, |row, symbol| match table.get(row + symbol) {
                Some(&next) if next != UNKNOWN => next,
                _ => {
                    let holds = |variable: u32| symbols.holds(symbol, variable as usize);
                    let next = graph.next((row / width) as u32, holds).0 as usize * width;
                    table.get_mut(row + symbol).into_iter().for_each(|known| *known = next);
                    next
                }
            });
            accepting[end / width]
        })
    }

    fn on_lassos(&self, formula: &Formula) -> impl Iterator<Item = bool> {
        let column = |atom: &String| Some(self.columns.of(self.log.alphabet().find(atom)?));
        let columns: Vec<Option<&[u64]>> = formula.atoms().iter().map(column).collect();
        let mut values = Vec::new();
        self.log.traces().enumerate().map(move |(index, trace)| {
            let start = self.columns.span(index).start;
            let atom = |atom: usize, word| columns[atom].map_or(0, |column| column[start + word]);
            if trace.is_empty() {
                formula.holds_on_empty()
            } else {
                holds_on_lasso(formula, trace, atom, &mut values)
            }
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
