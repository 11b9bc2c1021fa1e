//! Finding the candidates of one size that hold, without storing any.
//!
//! A candidate that merely weakens one of its own operands is passed over: if `a` holds, then
//! `a | b`, `b U a` and `F a` save less and cost more.

use rustc_hash::FxHashMap;

use super::table::{Node, Run, Table};
use crate::prior::Place;
use crate::probes::Probes;
use crate::row::{Row, fingerprint, vectorised};
use crate::term::{Symbol, Symbol::*, UNARY};

/// A formula that holds on the user's traces among the probes, and fails on their negatives.
#[derive(Clone, Copy)]
pub struct Holder {
    pub(super) node: Node,
    /// An operator around the node.
    pub(super) outer: Option<Symbol>,
    /// The fingerprint of its verdicts.
    pub(super) verdicts: u64,
    /// Its bits under the prior.
    pub cost: f32,
    /// How many probes of each background satisfy it.
    pub passes: [u16; 2],
}

pub enum Job {
    /// The atoms, bare or under each unary operator.
    Atoms { wrapped: bool, count: u64 },
    /// Binary candidates.
    Bare(Run),
    /// Candidates one size smaller, under each unary operator.
    Wrapped(Run),
}

impl Job {
    pub fn candidates(&self) -> u64 {
        match self {
            Job::Atoms { count, .. } => *count,
            Job::Bare(run) => run.len(),
            Job::Wrapped(run) => run.len() * UNARY.len() as u64,
        }
    }
}

/// How many candidates of a size there are.
pub fn count(table: &Table, size: usize) -> u64 {
    if size < 3 { 0 } else { table.count(size) + UNARY.len() as u64 * table.count(size - 1) }
}

/// The cheapest candidates of a size: about so many at most. The table ends two sizes below.
pub fn jobs(table: &Table, size: usize, most: u64) -> Vec<Job> {
    if size < 3 {
        let each = if size == 2 { UNARY.len() } else { 1 };
        return vec![Job::Atoms {
            wrapped: size == 2,
            count: (each * table.atoms().count()) as u64,
        }];
    }
    let wrapped = table.runs(size - 1, most / 6).into_iter().map(Job::Wrapped);
    wrapped.chain(table.runs(size, most / 3).into_iter().map(Job::Bare)).collect()
}

struct Scanner<'a> {
    table: &'a Table,
    probes: &'a Probes,
    known: &'a FxHashMap<u64, Holder>,
    holders: Vec<Holder>,
    rows: Vec<Row>,
    outer_rows: Vec<Row>,
}

vectorised! {
    /// The job's holders, but for those no cheaper than a known one with the same verdicts.
    pub fn scan(job: &Job, table: &Table, probes: &Probes, known: &FxHashMap<u64, Holder>) -> Vec<Holder> {
        let rows = vec![Row::NONE; probes.block.height];
        let mut scanner =
            Scanner { table, probes, known, holders: Vec::new(), outer_rows: rows.clone(), rows };
        match job {
            Job::Atoms { wrapped: false, .. } => {
                for (entry, node) in table.atoms().enumerate() {
                    scanner.judge(table.first(entry as u32), node, None);
                }
            }
            Job::Atoms { wrapped: true, .. } => {
                for node in table.atoms() {
                    scanner.wrapped(node);
                }
            }
            Job::Wrapped(run) => {
                for node in run.nodes() {
                    scanner.wrapped(node);
                }
            }
            Job::Bare(run) => {
                for node in run.nodes() {
                    scanner.bare(node);
                }
            }
        }
        scanner.holders
    }
}

impl Scanner<'_> {
    #[inline(always)]
    fn holds(&self, first: Row) -> bool {
        first.covers(self.probes.positives)
    }

    #[inline(always)]
    fn bare(&mut self, node: Node) {
        let block = &self.probes.block;
        let (left, right) = (self.table.first(node.left), self.table.first(node.right));
        match node.symbol {
            Until | WeakUntil => {
                if self.holds(left | right) && !self.holds(right) {
                    self.table.evaluate(block, node, &mut self.rows);
                    self.judge(self.rows[0], node, None);
                }
            }
            Or if self.holds(left) || self.holds(right) => {}
            Implies if self.holds(block.connect(Not, left, left)) || self.holds(right) => {}
            symbol => self.judge(block.connect(symbol, left, right), node, None),
        }
    }

    #[inline(always)]
    fn wrapped(&mut self, node: Node) {
        let block = &self.probes.block;
        self.table.evaluate(block, node, &mut self.rows);
        let first = self.rows[0];
        self.judge(block.connect(Not, first, first), node, Some(Not));
        if self.holds(self.rows[1] | !block.present[1]) {
            self.under(Next, node);
        }
        if !self.holds(first) {
            self.under(Eventually, node);
        } else if self.holds(self.rows[1] | !block.present[1]) {
            self.under(Always, node);
        }
    }

    #[inline(always)]
    fn under(&mut self, outer: Symbol, node: Node) {
        let first = self.probes.block.first_under(outer, &self.rows, &mut self.outer_rows);
        self.judge(first, node, Some(outer));
    }

    #[inline(always)]
    fn judge(&mut self, first: Row, node: Node, outer: Option<Symbol>) {
        let Probes { block, negatives, backgrounds, .. } = self.probes;
        if !self.holds(first) || !(first & *negatives).is_empty() || first.covers(block.judged) {
            return;
        }
        let root = match outer {
            Some(outer) => Place::ROOT.bits(outer) + Place::first(outer).bits(node.symbol),
            None => Place::ROOT.bits(node.symbol),
        };
        let cost = root + self.table.inner_cost(node);
        let verdicts = fingerprint(&[first & block.judged]);
        if self.known.get(&verdicts).is_none_or(|known| cost < known.cost) {
            let passes =
                [(first & backgrounds[0]).count() as u16, (first & backgrounds[1]).count() as u16];
            self.holders.push(Holder { node, outer, verdicts, cost, passes });
        }
    }
}
