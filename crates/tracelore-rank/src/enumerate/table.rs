//! The stored formulas, by size and then by cost, and the candidates that they make.

use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::block::Block;
use crate::prior::{Place, typical_bits};
use crate::row::{Row, fingerprint, vectorised};
use crate::term::{BINARY, Symbol, UNARY, members};

/// The most candidates in one piece of parallel work; their operands fit in a core's cache.
const RUN: usize = 256;

/// An operator over stored formulas. A unary one has its operand on both sides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node {
    pub symbol: Symbol,
    pub left: u32,
    pub right: u32,
}

#[derive(Clone, Copy)]
struct Entry {
    node: Node,
    /// Its bits without those of its root, which depend on where it is put.
    inner: f32,
}

impl Entry {
    fn typical_cost(&self) -> f32 {
        self.inner + typical_bits(self.node.symbol)
    }
}

/// Candidates that share their operator and, if it is binary, one operand.
#[derive(Clone)]
pub struct Run {
    pub symbol: Symbol,
    fixed: Fixed,
    varied: Range<usize>,
}

#[derive(Clone, Copy)]
enum Fixed {
    Neither,
    Left(u32),
    Right(u32),
}

impl Run {
    pub fn len(&self) -> u64 {
        self.varied.len() as u64
    }

    #[inline(always)]
    pub fn nodes(&self) -> impl Iterator<Item = Node> {
        self.varied.clone().map(|varied| {
            let (left, right) = match self.fixed {
                Fixed::Neither => (varied as u32, varied as u32),
                Fixed::Left(left) => (left, varied as u32),
                Fixed::Right(right) => (varied as u32, right),
            };
            Node { symbol: self.symbol, left, right }
        })
    }
}

pub struct Table {
    entries: Vec<Entry>,
    /// The entries of each size.
    sizes: Vec<Range<usize>>,
    /// The rows of each entry, one vector per size, so that growing copies nothing.
    values: Vec<Vec<Row>>,
    /// The first row of each entry again, close together.
    firsts: Vec<Row>,
    seen: FxHashSet<u64>,
    height: usize,
    name_bits: f32,
}

impl Table {
    /// A table of the atoms.
    pub fn new(block: &Block, atoms: u64, name_bits: f32) -> Self {
        let mut table = Self {
            entries: Vec::new(),
            sizes: vec![Range::default()],
            values: vec![Vec::new()],
            firsts: Vec::new(),
            seen: FxHashSet::default(),
            height: block.height,
            name_bits,
        };
        let leaf = |atom| Node { symbol: Symbol::Atom(atom as u8), left: 0, right: 0 };
        let entries = members(atoms).map(|atom| Entry { node: leaf(atom), inner: name_bits });
        table.seen.extend(members(atoms).map(|atom| fingerprint(block.atom(atom))));
        table.store(block, entries.collect());
        table
    }

    pub fn rows(&self) -> usize {
        self.entries.len() * self.height
    }

    pub fn atoms(&self) -> impl Iterator<Item = Node> {
        self.entries[self.of_size(1)].iter().map(|entry| entry.node)
    }

    #[inline(always)]
    pub fn first(&self, entry: u32) -> Row {
        self.firsts[entry as usize]
    }

    #[inline(always)]
    fn values(&self, entry: u32) -> &[Row] {
        let size =
            self.sizes.iter().rposition(|entries| entries.start <= entry as usize).unwrap_or(0);
        &self.values[size][(entry as usize - self.sizes[size].start) * self.height..][..self.height]
    }

    #[inline(always)]
    pub fn evaluate(&self, block: &Block, node: Node, out: &mut [Row]) {
        match node.symbol {
            Symbol::Atom(_) => block.apply(node.symbol, &[], &[], out),
            symbol => block.apply(symbol, self.values(node.left), self.values(node.right), out),
        }
    }

    /// A candidate's bits without those of its root.
    #[inline]
    pub fn inner_cost(&self, node: Node) -> f32 {
        let at = |place: Place, entry: u32| {
            let entry = &self.entries[entry as usize];
            place.bits(entry.node.symbol) + entry.inner
        };
        match node.symbol.arity() {
            0 => self.name_bits,
            1 => at(Place::first(node.symbol), node.left),
            _ => {
                at(Place::first(node.symbol), node.left)
                    + at(Place::second(node.symbol), node.right)
            }
        }
    }

    pub fn write(&self, node: Node, symbols: &mut Vec<Symbol>) {
        for operand in [node.left, node.right].into_iter().take(node.symbol.arity()) {
            self.write(self.entries[operand as usize].node, symbols);
        }
        symbols.push(node.symbol);
    }

    pub fn forget_values(&mut self) {
        (self.values, self.firsts, self.seen) = Default::default();
    }

    fn of_size(&self, size: usize) -> Range<usize> {
        self.sizes.get(size).cloned().unwrap_or_default()
    }

    /// Visits the candidates of a size that typically cost at most so much.
    fn each_run(&self, size: usize, ceiling: f32, mut visit: impl FnMut(Run)) {
        let affordable = |entries: Range<usize>, bits: f32| {
            let count =
                self.entries[entries.clone()].partition_point(|entry| entry.typical_cost() <= bits);
            entries.start..entries.start + count
        };
        for symbol in UNARY {
            let varied = affordable(self.of_size(size - 1), ceiling - typical_bits(symbol));
            visit(Run { symbol, fixed: Fixed::Neither, varied });
        }
        for small in 1..size.div_ceil(2) {
            let large = size - 1 - small;
            for (fixed, symbol) in itertools::iproduct!(self.of_size(small), BINARY) {
                let spent = typical_bits(symbol) + self.entries[fixed].typical_cost();
                let mut varied = affordable(self.of_size(large), ceiling - spent);
                if small == large {
                    varied.start = (fixed + 1).min(varied.end);
                }
                if !matches!(symbol, Symbol::And | Symbol::Or | Symbol::Iff) {
                    visit(Run {
                        symbol,
                        fixed: Fixed::Right(fixed as u32),
                        varied: varied.clone(),
                    });
                }
                visit(Run { symbol, fixed: Fixed::Left(fixed as u32), varied });
            }
        }
    }

    fn count_within(&self, size: usize, ceiling: f32) -> u64 {
        let mut count = 0;
        self.each_run(size, ceiling, |run| count += run.len());
        count
    }

    /// How many candidates of a size, from 2, the table makes.
    pub fn count(&self, size: usize) -> u64 {
        self.count_within(size, f32::INFINITY)
    }

    /// The cheapest candidates of a size, from 2: at most so many.
    pub fn runs(&self, size: usize, most: u64) -> Vec<Run> {
        let mut ceiling = f32::INFINITY;
        if self.count(size) > most {
            ceiling = 0.0;
            for step in (-3..=7).rev().map(|power| 2f32.powi(power)) {
                if self.count_within(size, ceiling + step) <= most {
                    ceiling += step;
                }
            }
        }
        let mut runs = Vec::new();
        self.each_run(size, ceiling, |run| {
            let piece =
                |start: usize| Run { varied: start..run.varied.end.min(start + RUN), ..run };
            runs.extend(run.varied.clone().step_by(RUN).map(piece));
        });
        // Runs over the same operands follow each other, while those are in the cache.
        runs.sort_by_key(|run| run.varied.start);
        runs
    }

    /// Stores the next size: tries at most `most` candidates and keeps at most `room`, the
    /// cheapest for each new behaviour. Says whether that left none out.
    pub fn grow(&mut self, block: &Block, most: u64, room: usize) -> bool {
        let size = self.sizes.len();
        let runs = self.runs(size, most);
        let mut new: Vec<_> =
            runs.par_iter().flat_map_iter(|run| unseen(self, block, run)).collect();
        new.par_sort_unstable_by_key(|&(print, entry)| {
            (print, entry.typical_cost().to_bits(), entry.node)
        });
        new.dedup_by_key(|&mut (print, _)| print);
        new.par_sort_unstable_by_key(|&(_, entry)| (entry.typical_cost().to_bits(), entry.node));
        let whole = self.count(size) <= most && new.len() <= room;
        new.truncate(room);
        self.seen.extend(new.iter().map(|&(print, _)| print));
        self.store(block, new.into_iter().map(|(_, entry)| entry).collect());
        whole
    }

    fn store(&mut self, block: &Block, entries: Vec<Entry>) {
        let mut values = vec![Row::NONE; entries.len() * self.height];
        let rows = values.par_chunks_exact_mut(self.height).with_min_len(RUN);
        rows.zip(&entries).for_each(|(out, entry)| self.evaluate(block, entry.node, out));
        self.firsts.extend(values.iter().step_by(self.height));
        self.values.push(values);
        self.sizes.push(self.entries.len()..self.entries.len() + entries.len());
        self.entries.extend(entries);
    }
}

vectorised! {
    /// The candidates that behave like no smaller formula, with their fingerprints.
    fn unseen(table: &Table, block: &Block, run: &Run) -> Vec<(u64, Entry)> {
        let (mut rows, mut new) = (vec![Row::NONE; block.height], Vec::new());
        for node in run.nodes() {
            table.evaluate(block, node, &mut rows);
            let print = fingerprint(&rows);
            if !table.seen.contains(&print) {
                new.push((print, Entry { node, inner: table.inner_cost(node) }));
            }
        }
        new
    }
}
