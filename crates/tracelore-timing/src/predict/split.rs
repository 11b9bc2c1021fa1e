//! Grows a decision tree on binned histories, for as long as a question saves more bits than it
//! costs.

use std::sync::LazyLock;

use crate::evidence::ln_rising;

/// Outcomes that a tree tells apart; the last stands for all rarer ones.
pub(super) const CLASSES: usize = 16;
/// The most rows in a table.
pub(super) const MAX_ROWS: usize = 4096;
const MAX_DEPTH: usize = 24;
/// A question is chosen on about this many rows, and judged on all.
const ROWS_TO_CHOOSE: usize = 1024;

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
pub(super) struct Table<'a> {
    pub kinds: &'a [Kind],
    /// Column after column.
    pub bins: &'a [u8],
    pub classes: &'a [u8],
}

/// A question on one column.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub column: usize,
    pub bin: u8,
}

/// A node of a tree, in the order of [`super::Node`].
pub(super) enum Grown {
    Ask { cut: Cut, skip: u32 },
    Leaf { rows: Vec<u16> },
}

type Counts = [u16; CLASSES];

struct Grower<'a> {
    table: &'a Table<'a>,
    /// All zero between uses.
    histogram: Box<[Counts; 256]>,
    nodes: Vec<Grown>,
}

impl Table<'_> {
    pub fn grow(&self) -> Vec<Grown> {
        let mut grower =
            Grower { table: self, histogram: Box::new([[0; CLASSES]; 256]), nodes: Vec::new() };
        grower.grow((0..self.classes.len() as u16).collect(), (0..self.kinds.len()).collect(), 0);
        grower.nodes
    }

    fn column(&self, column: usize) -> &[u8] {
        &self.bins[column * self.classes.len()..][..self.classes.len()]
    }

    fn counts(&self, rows: &[u16]) -> Counts {
        let mut counts = [0; CLASSES];
        rows.iter().for_each(|&row| counts[usize::from(self.classes[usize::from(row)])] += 1);
        counts
    }
}

/// The log-likelihood of classes with these counts, when their probabilities must be learned too.
fn ln_evidence(counts: &Counts, among: &Counts) -> f64 {
    let possible = among.iter().filter(|&&count| count > 0).count() as f64;
    let total: u16 = counts.iter().sum();
    counts.iter().map(|&count| ln_rising(0.5, count.into())).sum::<f64>()
        - ln_rising(0.5 * possible, total.into())
}

impl Grower<'_> {
    fn grow(&mut self, rows: Vec<u16>, mut columns: Vec<usize>, depth: usize) {
        let found = if depth < MAX_DEPTH { self.split(&rows, &mut columns) } else { None };
        let Some((cut, yes, no)) = found else { return self.nodes.push(Grown::Leaf { rows }) };
        if self.table.kinds[cut.column] == Kind::Age {
            return self.grow(yes, columns, depth + 1);
        }
        let index = self.nodes.len();
        self.nodes.push(Grown::Ask { cut, skip: 0 });
        self.grow(yes, columns.clone(), depth + 1);
        self.nodes[index] = Grown::Ask { cut, skip: (self.nodes.len() - index - 1) as u32 };
        self.grow(no, columns, depth + 1);
    }

    /// The best cut and the rows on either side, if it pays. Drops columns that do not vary.
    fn split(
        &mut self,
        rows: &[u16],
        columns: &mut Vec<usize>,
    ) -> Option<(Cut, Vec<u16>, Vec<u16>)> {
        let all = self.table.counts(rows);
        if all.iter().filter(|&&count| count > 0).count() < 2 {
            return None;
        }
        let stride = rows.len().div_ceil(ROWS_TO_CHOOSE);
        let chosen: Vec<u16> = rows.iter().copied().step_by(stride).collect();
        let classes: Vec<u8> =
            chosen.iter().map(|&row| self.table.classes[usize::from(row)]).collect();
        let totals = self.table.counts(&chosen);
        let mut best: Option<(f32, Cut, usize)> = None;
        columns.retain(|&column| {
            let found = self.best_cut(column, &chosen, &classes, &totals);
            if found.is_some_and(|found| best.is_none_or(|best| found.0 > best.0)) {
                best = found;
            }
            found.is_some() || stride > 1
        });
        let (_, cut, alternatives) = best?;
        let (bins, is_nominal) =
            (self.table.column(cut.column), self.table.kinds[cut.column] == Kind::Nominal);
        let (yes, no): (Vec<u16>, Vec<u16>) = rows.iter().partition(|&&row| {
            let bin = bins[usize::from(row)];
            if is_nominal { bin == cut.bin } else { bin < cut.bin }
        });
        let side = |rows: &[u16]| ln_evidence(&self.table.counts(rows), &all);
        let saved = side(&yes) + side(&no) - ln_evidence(&all, &all);
        (saved > libm::log((columns.len() * alternatives) as f64)).then_some((cut, yes, no))
    }

    /// The cut of a column with the highest likelihood less its cost, and how many there are.
    fn best_cut(
        &mut self,
        column: usize,
        rows: &[u16],
        classes: &[u8],
        totals: &Counts,
    ) -> Option<(f32, Cut, usize)> {
        let (bins, n_ln_n) = (self.table.column(column), &N_LN_N[..]);
        let (mut lowest, mut highest) = (u8::MAX, 0);
        for (&row, &class) in rows.iter().zip(classes) {
            let bin = bins[usize::from(row)];
            self.histogram[usize::from(bin)][usize::from(class) % CLASSES] += 1;
            (lowest, highest) = (lowest.min(bin), highest.max(bin));
        }
        let width = totals.iter().rposition(|&count| count > 0)? + 1;
        let fit = |yes: &Counts| {
            let size = usize::from(yes.iter().sum::<u16>());
            let both = |(&yes, &all): (&u16, &u16)| {
                n_ln_n[usize::from(yes)] + n_ln_n[usize::from(all - yes)]
            };
            yes[..width].iter().zip(totals).map(both).sum::<f32>()
                - n_ln_n[size]
                - n_ln_n[rows.len() - size]
        };
        let is_nominal = self.table.kinds[column] == Kind::Nominal;
        let (mut below, mut previous, mut cuts) = ([0; CLASSES], None, 0);
        let mut best = (f32::MIN, 0);
        for bin in lowest..=highest {
            if self.histogram[usize::from(bin)] == [0; CLASSES] {
                continue;
            }
            let counts = std::mem::take(&mut self.histogram[usize::from(bin)]);
            let candidate = match previous {
                _ if is_nominal => (bin != u8::MAX).then(|| (fit(&counts), bin)),
                // Unseen values between two bins go to the nearer; the top bin is "never".
                Some(previous) if bin == u8::MAX => Some((fit(&below), previous + 1)),
                Some(previous) => Some((fit(&below), u8::midpoint(previous + 1, bin))),
                None => None,
            };
            if let Some(candidate) = candidate {
                cuts += 1;
                best = if candidate.0 > best.0 { candidate } else { best };
            }
            below = std::array::from_fn(|class| below[class] + counts[class]);
            previous = Some(bin);
        }
        (lowest < highest)
            .then(|| (best.0 - libm::logf(cuts as f32), Cut { column, bin: best.1 }, cuts))
    }
}
