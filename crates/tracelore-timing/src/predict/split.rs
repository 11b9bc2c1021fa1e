//! Grows decision trees on binned histories, for as long as a question saves more bits than it
//! costs.

use std::{ops::RangeInclusive, sync::LazyLock};

use itertools::Itertools;
use rand::{SeedableRng, seq::SliceRandom};
use rand_pcg::Pcg32;

use crate::evidence::ln_rising;

/// Outcomes that a tree tells apart; the last stands for all rarer ones.
pub(super) const CLASSES: usize = 16;
/// The most rows in a table.
pub(super) const MAX_ROWS: usize = 1 << 15;
const MAX_DEPTH: usize = 24;
/// Averaging more trees helps most where rows are few, and costs least there.
const TREES: usize = 8;
const TREES_IF_LARGE: usize = 4;
const LARGE: usize = 2048;

static N_LN_N: LazyLock<Vec<f32>> =
    LazyLock::new(|| (0..=MAX_ROWS).map(|n| n as f32 * libm::logf(n.max(1) as f32)).collect());

/// How a column may be cut.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// One value against the others.
    Nominal,
    /// The values below one against the others.
    Ordered,
    /// Like `Ordered`, on the age of the row. Older rows are then dropped: the future is like
    /// the recent ones.
    Age,
}

/// Histories as rows of bins, and the class of what followed each.
pub(super) struct Table {
    pub kinds: Vec<Kind>,
    /// Column after column.
    pub bins: Vec<u8>,
    pub classes: Vec<u8>,
}

/// A question on one column.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub column: usize,
    pub bin: u8,
}

/// A node of a tree, in the order of [`super::Node`].
pub(super) enum Grown {
    Ask {
        cut: Cut,
        skip: u32,
    },
    /// `older` are the rows that a cut by age dropped on the way.
    Leaf {
        rows: Vec<u16>,
        older: Vec<u16>,
    },
}

type Counts = [u16; CLASSES];

/// The best cut of one column.
#[derive(Clone, Copy)]
struct Offer {
    cut: Cut,
    /// Roughly, the log-likelihood that it adds, less its cost.
    gain: f32,
    /// How many cuts it was chosen from.
    rivals: usize,
}

/// The rows of one node.
struct Trial<'a> {
    rows: &'a [u16],
    classes: Vec<u8>,
    counts: Counts,
}

struct Grower<'a> {
    table: &'a Table,
    /// All zero between uses.
    histogram: Box<[Counts; 256]>,
    /// How many columns are tried together. With fewer than all, trees differ.
    batch: usize,
    rng: Pcg32,
    nodes: Vec<Grown>,
}

impl Table {
    /// The columns by how much each says about the class on its own; none if no cut pays.
    pub fn telling_columns(&self) -> Vec<usize> {
        let rows = self.rows();
        let (mut grower, trial) = (self.grower(), self.trial(&rows));
        let offers = (0..self.kinds.len()).filter_map(|column| grower.offer(column, &trial));
        let ranked: Vec<Offer> = offers.sorted_by(|a, b| b.gain.total_cmp(&a.gain)).collect();
        if ranked.first().is_none_or(|&best| self.accept(best, ranked.len(), &rows).is_none()) {
            return Vec::new();
        }
        // Equal gains come from columns that say the same, such as the times since two events that come together.
        ranked.into_iter().dedup_by(|a, b| a.gain == b.gain).map(|offer| offer.cut.column).collect()
    }

    /// First the tree that always asks the best question, then some that choose among a few.
    pub fn forest(&self) -> Vec<Vec<Grown>> {
        let (mut grower, mut trees) = (self.grower(), Vec::new());
        while trees.len() < if self.classes.len() < LARGE { TREES } else { TREES_IF_LARGE } {
            grower.grow(self.rows(), Vec::new(), (0..self.kinds.len()).collect(), 0);
            let tree = std::mem::take(&mut grower.nodes);
            if matches!(&tree[..], [Grown::Leaf { older, .. }] if older.is_empty()) {
                break;
            }
            trees.push(tree);
            grower.batch = self.kinds.len().isqrt();
        }
        trees
    }

    fn grower(&self) -> Grower<'_> {
        let histogram = Box::new([[0; CLASSES]; 256]);
        Grower {
            table: self,
            histogram,
            batch: usize::MAX,
            rng: Pcg32::seed_from_u64(0),
            nodes: Vec::new(),
        }
    }

    fn rows(&self) -> Vec<u16> {
        (0..self.classes.len() as u16).collect()
    }

    fn column(&self, column: usize) -> &[u8] {
        &self.bins[column * self.classes.len()..][..self.classes.len()]
    }

    /// The bins that answer yes.
    fn yes(&self, cut: Cut) -> RangeInclusive<u8> {
        if self.kinds[cut.column] == Kind::Nominal { cut.bin..=cut.bin } else { 0..=cut.bin - 1 }
    }

    fn trial<'a>(&self, rows: &'a [u16]) -> Trial<'a> {
        let classes: Vec<u8> = rows.iter().map(|&row| self.classes[usize::from(row)]).collect();
        let mut counts = [0; CLASSES];
        classes.iter().for_each(|&class| counts[usize::from(class) % CLASSES] += 1);
        Trial { rows, classes, counts }
    }

    /// The rows that answer yes and no, if that pays for naming the cut among so many columns.
    fn accept(
        &self,
        Offer { cut, rivals, .. }: Offer,
        columns: usize,
        rows: &[u16],
    ) -> Option<[Vec<u16>; 2]> {
        let bins = self.column(cut.column);
        let yes = self.yes(cut);
        let (mut sides, mut sizes) = ([(); 2].map(|()| vec![0; rows.len()]), [0; 2]);
        let mut counts = [[0; CLASSES]; 2];
        for &row in rows {
            let side = usize::from(!yes.contains(&bins[usize::from(row)]));
            sides[side][sizes[side]] = row;
            sizes[side] += 1;
            counts[side][usize::from(self.classes[usize::from(row)]) % CLASSES] += 1;
        }
        sides.iter_mut().zip(sizes).for_each(|(side, size)| side.truncate(size));
        let all: Counts = std::array::from_fn(|class| counts[0][class] + counts[1][class]);
        let possible = all.iter().filter(|&&count| count > 0).count() as f64;
        // The log-likelihood of the classes when their probabilities must be learned too.
        let evidence = |counts: &Counts| {
            let of_each: f64 = counts.iter().map(|&count| ln_rising(0.5, count.into())).sum();
            of_each - ln_rising(0.5 * possible, counts.iter().sum::<u16>().into())
        };
        let saved = evidence(&counts[0]) + evidence(&counts[1]) - evidence(&all);
        (saved > libm::log((columns * rivals) as f64)).then_some(sides)
    }
}

impl Grower<'_> {
    fn grow(&mut self, rows: Vec<u16>, older: Vec<u16>, mut columns: Vec<usize>, depth: usize) {
        let found = if depth < MAX_DEPTH { self.split(&rows, &mut columns) } else { None };
        let Some((cut, [yes, no])) = found else {
            return self.nodes.push(Grown::Leaf { rows, older });
        };
        if self.table.kinds[cut.column] == Kind::Age {
            return self.grow(yes, [older, no].concat(), columns, depth + 1);
        }
        let (bins, yes_bins) = (self.table.column(cut.column), self.table.yes(cut));
        let (older_yes, older_no) =
            older.iter().partition(|&&row| yes_bins.contains(&bins[usize::from(row)]));
        let index = self.nodes.len();
        self.nodes.push(Grown::Ask { cut, skip: 0 });
        self.grow(yes, older_yes, columns.clone(), depth + 1);
        self.nodes[index] = Grown::Ask { cut, skip: (self.nodes.len() - index - 1) as u32 };
        self.grow(no, older_no, columns, depth + 1);
    }

    /// The best cut in the first batch of columns that has one that pays.
    fn split(&mut self, rows: &[u16], columns: &mut [usize]) -> Option<(Cut, [Vec<u16>; 2])> {
        let trial = self.table.trial(rows);
        if trial.counts.iter().filter(|&&count| count > 0).count() < 2 {
            return None;
        }
        if self.batch < columns.len() {
            columns.shuffle(&mut self.rng);
        }
        columns.chunks(self.batch).find_map(|batch| {
            let offers = batch.iter().filter_map(|&column| self.offer(column, &trial));
            let best =
                offers.min_by(|a, b| b.gain.total_cmp(&a.gain)).filter(|best| best.gain > 0.0)?;
            Some((best.cut, self.table.accept(best, columns.len(), rows)?))
        })
    }

    fn offer(&mut self, column: usize, trial: &Trial<'_>) -> Option<Offer> {
        let (bins, n_ln_n) = (self.table.column(column), &N_LN_N[..]);
        let mut is_used = [false; 256];
        for (&row, &class) in trial.rows.iter().zip(&trial.classes) {
            let bin = usize::from(bins[usize::from(row)]);
            self.histogram[bin][usize::from(class) % CLASSES] += 1;
            is_used[bin] = true;
        }
        let width = trial.counts.iter().rposition(|&count| count > 0)? + 1;
        let fit = |yes: &Counts| {
            let size = usize::from(yes.iter().sum::<u16>());
            let both = |(&yes, &all): (&u16, &u16)| {
                n_ln_n[usize::from(yes)] + n_ln_n[usize::from(all - yes)]
            };
            yes[..width].iter().zip(&trial.counts).map(both).sum::<f32>()
                - n_ln_n[size]
                - n_ln_n[trial.rows.len() - size]
        };
        let is_nominal = self.table.kinds[column] == Kind::Nominal;
        let (mut below, mut previous, mut rivals) = ([0; CLASSES], None, 0);
        let mut best = (f32::MIN, 0);
        for bin in memchr::memchr_iter(1, &is_used.map(u8::from)) {
            let (counts, bin) = (std::mem::take(&mut self.histogram[bin]), bin as u8);
            // The top bin is "never", or an event too rare to name.
            let candidate = match previous {
                _ if is_nominal => {
                    (bin != u8::MAX && counts != trial.counts).then(|| (fit(&counts), bin))
                }
                Some(previous) if bin == u8::MAX => Some((fit(&below), previous + 1)),
                Some(previous) => Some((fit(&below), u8::midpoint(previous + 1, bin))),
                None => None,
            };
            if let Some(candidate) = candidate {
                rivals += 1;
                best = if candidate.0 > best.0 { candidate } else { best };
            }
            below = std::array::from_fn(|class| below[class] + counts[class]);
            previous = Some(bin);
        }
        let gain = best.0 - fit(&[0; CLASSES]) - libm::logf(rivals as f32);
        (rivals > 0).then_some(Offer { cut: Cut { column, bin: best.1 }, gain, rivals })
    }
}
