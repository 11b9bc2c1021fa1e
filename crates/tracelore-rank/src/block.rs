//! Evaluating a formula on hundreds of traces at once.
//!
//! A block has one row per step and one lane per trace, so an operator is one pass over the rows,
//! or two where there are loops. A trace with more steps than the block has rows takes several
//! lanes, and values cross between them as the carries of one addition.
//!
//! A prefix has three truth values, so in a block with prefixes every trace has a lane in each
//! half: the lower says "possibly", the upper "surely", and negation exchanges them. That misses
//! what only a look at all continuations shows, which automata then settle.

use std::cell::RefCell;

use crate::row::{LANES, Row, WORDS, vectorised};
use crate::term::{Symbol, Term};
use crate::word::{End, Word};

/// Traces side by side. Values are false below a lane's last step.
#[derive(Clone)]
pub struct Block {
    pub height: usize,
    /// The rows of atom 0, then of atom 1, and so on.
    pub atoms: Vec<Row>,
    /// For each word, the lane whose first row is its verdict.
    pub lanes: Vec<usize>,
    /// All of [`Self::lanes`].
    pub judged: Row,
    /// By row, the lanes that have a step there.
    pub present: Vec<Row>,
    pub three_valued: bool,
    /// By row, the lanes whose last step it is.
    last: Vec<Row>,
    /// By row, the lanes whose loop starts there.
    loop_start: Vec<Row>,
    looped: Row,
    /// The lanes that go on in the lane below.
    linked: Row,
    /// What `X`, `F` and `U`, and what `G` and `W`, are past the last step.
    beyond: [Row; 2],
}

impl Block {
    /// How many lanes there are for traces.
    pub fn capacity(three_valued: bool) -> usize {
        if three_valued { LANES / 2 } else { LANES }
    }

    /// The words must fit, and a lasso must fit in one lane.
    pub fn pack<'a>(
        words: impl IntoIterator<Item = &'a Word>,
        atoms: usize,
        height: usize,
    ) -> Self {
        let words: Vec<&Word> = words.into_iter().collect();
        let rows = vec![Row::NONE; height];
        let mut block = Self {
            height,
            atoms: vec![Row::NONE; atoms * height],
            lanes: Vec::new(),
            judged: Row::NONE,
            present: rows.clone(),
            three_valued: words.iter().any(|word| word.end.is_unknown()),
            last: rows.clone(),
            loop_start: rows,
            looped: Row::NONE,
            linked: Row::NONE,
            beyond: [Row::NONE; 2],
        };
        let (mut pieces, mut unknown) = (Vec::<&[u64]>::new(), Row::NONE);
        for word in words {
            let lane = pieces.len();
            match word.end {
                End::Stop => block.beyond[1].set(lane),
                End::Open | End::Proof => unknown.set(lane),
                End::Loop(start) => {
                    block.loop_start[start].set(lane);
                    block.looped.set(lane);
                }
            }
            pieces.extend(word.steps.chunks(height).rev());
            (lane + 1..pieces.len()).for_each(|lane| block.linked.set(lane));
            let verdict = pieces.len() - 1 + if word.end == End::Proof { LANES / 2 } else { 0 };
            block.lanes.push(verdict);
            block.judged.set(verdict);
        }
        assert!(pieces.len() <= Self::capacity(block.three_valued), "too many words for a block");
        transpose(&pieces, height, &mut block.atoms);
        for (lane, piece) in pieces.iter().enumerate() {
            block.last[piece.len() - 1].set(lane);
        }
        let mut present = Row::NONE;
        for row in (0..height).rev() {
            present = present | block.last[row];
            block.present[row] = present;
        }
        block.beyond[1] = block.beyond[1] | block.looped;
        if block.three_valued {
            let Self { atoms, present, last, loop_start, looped, linked, beyond, .. } = &mut block;
            let columns = [atoms, present, last, loop_start].into_iter().flatten();
            columns
                .chain([looped, linked])
                .chain(beyond)
                .for_each(|row| *row = *row | row.swapped());
            block.beyond = block.beyond.map(|row| row | unknown);
        }
        block
    }

    /// The verdict lanes of some of the words.
    pub fn lanes_of(&self, words: std::ops::Range<usize>) -> Row {
        let mut lanes = Row::NONE;
        self.lanes[words].iter().for_each(|&lane| lanes.set(lane));
        lanes
    }

    /// The lanes and, where there are two halves, their partners.
    #[inline(always)]
    pub fn with_partners(&self, lanes: Row) -> Row {
        if self.three_valued { lanes | lanes.swapped() } else { lanes }
    }

    pub fn atom(&self, atom: usize) -> &[Row] {
        &self.atoms[atom * self.height..][..self.height]
    }

    /// `!`, `&`, `|`, `->` or `<->` at one step. Lanes with no step there get any value.
    #[inline(always)]
    pub fn connect(&self, operator: Symbol, a: Row, b: Row) -> Row {
        let not = |row: Row| if self.three_valued { !row.swapped() } else { !row };
        match operator {
            Symbol::And => a & b,
            Symbol::Or => a | b,
            Symbol::Implies => not(a) | b,
            Symbol::Iff => (not(a) | b) & (not(b) | a),
            _ => not(a),
        }
    }

    /// The values of an operator at every step. A unary one ignores `b`.
    #[inline]
    pub fn apply(&self, operator: Symbol, a: &[Row], b: &[Row], out: &mut [Row]) {
        apply(self, operator, a, b, out);
    }

    /// The first row of `X`, `F` or `G`, which takes no pass backwards unless traces span lanes.
    #[inline(always)]
    pub fn first_under(&self, operator: Symbol, a: &[Row], scratch: &mut [Row]) -> Row {
        match operator {
            _ if !self.linked.is_empty() => {
                self.apply(operator, a, a, scratch);
                scratch[0]
            }
            Symbol::Next => a[1] | self.last[0] & (self.beyond[0] | a[0] & self.looped),
            Symbol::Eventually => a.iter().fold(self.beyond[0], |any, &row| any | row),
            _ => a
                .iter()
                .zip(&self.present)
                .fold(self.beyond[1], |all, (&row, &present)| all & (row | !present)),
        }
    }

    /// Hands the term's values at every step to a function.
    pub fn with_values<T>(&self, term: &Term, read: impl FnOnce(&[Row]) -> T) -> T {
        thread_local! {
            static SCRATCH: RefCell<(Vec<Row>, Vec<usize>)> = RefCell::default();
        }
        SCRATCH.with_borrow_mut(|(rows, stack)| {
            let height = self.height;
            rows.resize(rows.len().max(term.0.len() * height), Row::NONE);
            stack.clear();
            for (at, &symbol) in term.0.iter().enumerate() {
                if symbol.arity() > 0 {
                    let (done, out) = rows.split_at_mut(at * height);
                    let first = stack.len() - symbol.arity();
                    let [a, b] = [stack[first], at - 1].map(|at| self.values(term, at, done));
                    self.apply(symbol, a, b, &mut out[..height]);
                    stack.truncate(first);
                }
                stack.push(at);
            }
            read(self.values(term, term.0.len() - 1, rows))
        })
    }

    #[inline]
    fn values<'a>(&'a self, term: &Term, at: usize, done: &'a [Row]) -> &'a [Row] {
        match term.0[at] {
            Symbol::Atom(atom) => self.atom(atom.into()),
            _ => &done[at * self.height..][..self.height],
        }
    }

    /// The verdict lanes of the words that satisfy the term.
    pub fn verdicts(&self, term: &Term) -> Row {
        self.with_values(term, |rows| rows[0] & self.judged)
    }

    #[inline(always)]
    fn pointwise(&self, operator: Symbol, a: &[Row], b: &[Row], out: &mut [Row]) {
        for (((out, &a), &b), &present) in out.iter_mut().zip(a).zip(b).zip(&self.present) {
            *out = self.connect(operator, a, b) & present;
        }
    }

    #[inline(always)]
    fn next(&self, a: &[Row], out: &mut [Row]) {
        let mut beyond = self.beyond[0];
        if !self.looped.is_empty() {
            for (&a, &start) in a.iter().zip(&self.loop_start) {
                beyond = beyond | a & start;
            }
        }
        if !self.linked.is_empty() {
            beyond = beyond | a[0].carries(a[0]) & self.linked;
        }
        let mut later = Row::NONE;
        for ((out, &a), &last) in out.iter_mut().zip(a).zip(&self.last).rev() {
            *out = later | beyond & last;
            later = a;
        }
    }

    /// Solves `value = goal | keep & next value`, where `parts` gives `keep` and `goal`.
    #[inline(always)]
    fn until(
        &self,
        weak: bool,
        a: &[Row],
        b: &[Row],
        out: &mut [Row],
        parts: impl Fn(Row, Row) -> (Row, Row),
    ) {
        let mut beyond = self.beyond[usize::from(weak)];
        if !(self.looped | self.linked).is_empty() {
            // One pass from a guess is right at a loop's start, and at the top of a last lane.
            let (mut value, mut at_start, mut kept) = (Row::NONE, Row::NONE, self.linked);
            for (((&a, &b), &last), &start) in
                a.iter().zip(b).zip(&self.last).zip(&self.loop_start).rev()
            {
                let (keep, goal) = parts(a, b);
                value = goal | keep & (value | beyond & last);
                at_start = at_start | value & start;
                kept = kept & keep;
            }
            beyond = at_start.where_else(self.looped, beyond);
            if !self.linked.is_empty() {
                beyond = beyond | value.carries(value | kept) & self.linked;
            }
        }
        let mut value = Row::NONE;
        for (((out, &a), &b), &last) in out.iter_mut().zip(a).zip(b).zip(&self.last).rev() {
            let (keep, goal) = parts(a, b);
            value = goal | keep & (value | beyond & last);
            *out = value;
        }
    }
}

vectorised! {
    fn apply(block: &Block, operator: Symbol, a: &[Row], b: &[Row], out: &mut [Row]) {
        use Symbol::*;
        match operator {
            Atom(atom) => out.copy_from_slice(block.atom(atom.into())),
            Not => block.pointwise(Not, a, a, out),
            And => block.pointwise(And, a, b, out),
            Or => block.pointwise(Or, a, b, out),
            Implies => block.pointwise(Implies, a, b, out),
            Iff => block.pointwise(Iff, a, b, out),
            Next => block.next(a, out),
            Eventually => block.until(false, a, a, out, |a, _| (Row::ALL, a)),
            Always => block.until(true, a, a, out, |a, _| (a, Row::NONE)),
            Until | WeakUntil => block.until(operator == WeakUntil, a, b, out, |a, b| (a, b)),
        }
    }
}

vectorised! {
    fn transpose(pieces: &[&[u64]], height: usize, atoms: &mut [Row]) {
        for (word, pieces) in pieces.chunks(64).enumerate().take(WORDS) {
            for row in 0..height {
                let mut steps = [0; 64];
                for (step, piece) in steps.iter_mut().zip(pieces) {
                    *step = piece.get(row).copied().unwrap_or(0);
                }
                for (atom, rows) in atoms.chunks_exact_mut(height).enumerate() {
                    rows[row].0[word] = (0..64).fold(0, |bits, lane| bits | (steps[lane] >> atom & 1) << lane);
                }
            }
        }
    }
}
