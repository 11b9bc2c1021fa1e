//! Bottom-up enumeration: every formula up to a size, one for each behaviour on the probes.
//!
//! Formulas of the two largest sizes are nearly all of them, and are never stored: only their
//! verdicts are needed, which for most take one instruction. When a size has more candidates than
//! the budget allows, the cheapest under the prior are tried.

mod scan;
mod table;

use std::time::Instant;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;
use tracelore_log::interrupt::checkpoint;

pub use scan::Holder;
use table::Table;

use crate::probes::Probes;
use crate::row::Row;
use crate::term::Term;

/// The largest size that a search may be asked for.
pub const MAX_SIZE: usize = 16;
/// The most memory that stored behaviours take.
const MAX_TABLE_BYTES: usize = 1 << 30;
/// The most formulas that hold that are kept; past it the costlier half goes.
const MAX_HOLDERS: usize = 1 << 21;
/// How many sizes are searched in part after the last complete one.
const PARTIAL_SIZES: usize = 3;
/// How many runs of candidates go by between two looks at the clock.
const BATCH: usize = 2048;

/// When to stop.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    /// The most candidates of one size, if all of them fit; a fraction of it otherwise.
    pub candidates: u64,
    pub max_size: usize,
    pub deadline: Option<Instant>,
    pub progress: &'a dyn Fn(Coverage),
}

impl Limits<'_> {
    /// An amount of work, and no other limit.
    pub fn work(candidates: u64) -> Self {
        Self { candidates, max_size: MAX_SIZE, deadline: None, progress: &|_| () }
    }
}

/// How far a search went.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Coverage {
    /// Every formula up to this size was tried, or one that behaves alike.
    pub complete_to_size: usize,
    /// The cheapest formulas up to this size were tried too.
    pub largest_size: usize,
    /// How many formulas were evaluated on the traces.
    pub candidates: u64,
    /// Whether the time limit ended the search.
    pub timed_out: bool,
}

/// The formulas that hold on the user's traces among the probes.
pub struct Enumeration {
    table: Table,
    pub holders: Vec<Holder>,
    pub coverage: Coverage,
}

impl Enumeration {
    /// Searches the formulas over a set of atoms.
    pub fn run(probes: &Probes, atoms: u64, name_bits: f32, limits: Limits<'_>) -> Self {
        let mut table = Table::new(&probes.block, atoms, name_bits);
        let mut found: FxHashMap<u64, Holder> = FxHashMap::default();
        let mut coverage = Coverage::default();
        // The sizes of which every behaviour is in the table.
        let mut stored_whole = 1;
        for size in 1..=limits.max_size {
            let partial = limits.candidates / 16;
            if size > 3 {
                let whole = coverage.complete_to_size == size - 1
                    && table.count(size - 2) <= limits.candidates / 24;
                let room = (MAX_TABLE_BYTES / size_of::<Row>()).saturating_sub(table.rows());
                let room = (room / probes.block.height) as u64;
                // About one candidate in three has a new behaviour.
                let most = if whole { 3 * room } else { room.min(partial / 32) };
                if table.grow(&probes.block, most, room as usize) && stored_whole == size - 3 {
                    stored_whole = size - 2;
                }
            }
            let whole = coverage.complete_to_size == size - 1
                && stored_whole + 2 >= size
                && scan::count(&table, size) <= limits.candidates;
            let jobs = scan::jobs(&table, size, if whole { u64::MAX } else { partial });
            for batch in jobs.chunks(BATCH) {
                checkpoint();
                coverage.timed_out = limits.deadline.is_some_and(|end| Instant::now() > end);
                if coverage.timed_out {
                    break;
                }
                let scan = |job| scan::scan(job, &table, probes, &found);
                let holders: Vec<Vec<Holder>> = batch.par_iter().map(scan).collect();
                keep_cheapest(&mut found, holders.into_iter().flatten());
                coverage.candidates += batch.iter().map(scan::Job::candidates).sum::<u64>();
                coverage.largest_size = size;
                (limits.progress)(coverage);
            }
            if whole && !coverage.timed_out {
                coverage.complete_to_size = size;
            }
            if coverage.timed_out || size >= coverage.complete_to_size + PARTIAL_SIZES {
                break;
            }
        }
        table.forget_values();
        let mut holders: Vec<Holder> = found.into_values().collect();
        holders.sort_unstable_by_key(|holder| (holder.cost.to_bits(), holder.verdicts));
        Self { table, holders, coverage }
    }

    pub fn term(&self, holder: &Holder) -> Term {
        let mut symbols = Vec::with_capacity(16);
        self.table.write(holder.node, &mut symbols);
        symbols.extend(holder.outer);
        Term(symbols)
    }
}

fn keep_cheapest(found: &mut FxHashMap<u64, Holder>, holders: impl Iterator<Item = Holder>) {
    for holder in holders {
        let known = found.entry(holder.verdicts).or_insert(holder);
        if holder.cost < known.cost {
            *known = holder;
        }
    }
    if found.len() > MAX_HOLDERS {
        let mut costs: Vec<f32> = found.values().map(|holder| holder.cost).collect();
        let median = *costs.select_nth_unstable_by(MAX_HOLDERS / 2, f32::total_cmp).1;
        found.retain(|_, holder| holder.cost <= median);
    }
}
