//! Learns a [`Predictor`]. For each last event, a few rows choose the columns that are worth
//! filling in, and trees grow on those.

use std::cmp::Reverse;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tracelore_log::Log;

use super::rows::{Column, END, MAX_EVENTS, Order, Rows, Sequel};
use super::split::{CLASSES, Grown, MAX_ROWS, Table};
use super::{Context, Delays, Leaf, Node, Outcome, Predictor, Tally};

/// Outcomes that a last event lists.
const MAX_LISTED: usize = 24;
/// The rows of one last event on which its columns are chosen.
const ROWS_TO_SCREEN: usize = 4096;
/// With more event types, few reach that many rows, so a quarter of each one's are screened.
const MANY_GROUPS: usize = 64;
/// How many of those that are about one event are kept.
const MAX_COLUMNS: usize = 28;
/// The delays that a last event needs for a range of its own, and those that a leaf needs.
const ENOUGH_DELAYS: [usize; 2] = [3, 60];
/// Quantiles come from at most this many delays.
const MAX_DELAYS: usize = 1024;

/// The histories that end in one event.
struct Group {
    tally: Tally,
    /// An even sample. The event of each is its place in the tally, or the one after the last.
    sequels: Vec<Sequel>,
}

impl Predictor {
    /// Learns from all of a log.
    pub fn learn(log: &Log) -> Self {
        let rows = &Rows::new(log);
        let sequels = rows.sequels();
        let anywhere = tally(rows, sequels.iter().flatten(), 1, usize::MAX).0;
        let groups: Vec<Group> =
            sequels.into_par_iter().map(|sequels| Group::new(rows, sequels)).collect();

        let all = rows.columns();
        let share = if groups.len() > MANY_GROUPS { 4 } else { 1 };
        let screened = |group: &Group| (group.sequels.len() / share).clamp(100, ROWS_TO_SCREEN);
        let ask = |group: &Group| {
            group.order(if group.varies() { all.clone() } else { Vec::new() }, screened(group))
        };
        let screens = rows.fill(&groups.iter().map(ask).collect::<Vec<_>>());
        let screen = |(group, bins): (&Group, Vec<u8>)| {
            let telling = group.table(&all, bins, screened(group)).telling_columns();
            let general = all.iter().filter(|column| !telling.is_empty() && column.is_general());
            let particular =
                telling.iter().map(|&column| &all[column]).filter(|column| !column.is_general());
            group.order(general.chain(particular.take(MAX_COLUMNS)).copied().collect(), MAX_ROWS)
        };
        let orders: Vec<Order> = groups.par_iter().zip(screens).map(screen).collect();
        let tables = rows.fill(&orders);

        let context = |(event, ((group, order), bins)): (usize, ((Group, Order), Vec<u8>))| {
            let trees = group.trees(rows, &order.columns, bins);
            (!group.tally.next.is_empty())
                .then(|| (rows.name(event as u32), Context { tally: group.tally, trees }))
        };
        let after = groups
            .into_par_iter()
            .zip(orders)
            .zip(tables)
            .enumerate()
            .filter_map(context)
            .collect();
        let mut predictor = Self { clock: log.clock(), back_off: [1.0; 2], anywhere, after };
        predictor.fit_back_off();
        predictor
    }

    /// Chooses the weights under which each observation is best predicted from all the others.
    fn fit_back_off(&mut self) {
        let anywhere: FxHashMap<_, _> = self.anywhere.shares().collect();
        // A count, the total beside it, and its share at the coarser level.
        let mut levels: [Vec<[f64; 3]>; 2] = Default::default();
        for Context { tally, trees } in self.after.values() {
            let observed = |outcome: &Outcome| {
                Some([
                    outcome.count.into(),
                    tally.total(),
                    *anywhere.get(&outcome.event.as_deref())?,
                ])
            };
            levels[0].extend(tally.next.iter().filter_map(observed));
            for node in trees.first().into_iter().flatten() {
                if let Node::Leaf(leaf) = node {
                    let seen =
                        leaf.counts.iter().zip(tally.shares()).filter(|(count, _)| **count > 0);
                    levels[1].extend(
                        seen.map(|(&count, (_, share))| [count.into(), leaf.total(), share]),
                    );
                }
            }
        }
        self.back_off = levels.map(|observed| {
            let fit = |weight: f64| -> f64 {
                let left_out = |&[count, total, share]: &[f64; 3]| {
                    count * libm::log((count - 1.0 + weight * share) / (total - 1.0 + weight))
                };
                observed.iter().map(left_out).sum()
            };
            let weights =
                (-3..12).map(|power| 2f64.powi(power)).map(|weight| (weight, fit(weight)));
            weights.min_by(|a, b| b.1.total_cmp(&a.1)).map_or(1.0, |(weight, _)| weight)
        });
    }
}

impl Group {
    fn new(rows: &Rows<'_>, sequels: Vec<Sequel>) -> Self {
        let (tally, listed) = tally(rows, sequels.iter(), ENOUGH_DELAYS[0], MAX_LISTED);
        let numbered = |sequel: &Sequel| {
            let place = listed.iter().position(|&event| event == sequel.event);
            Sequel { event: place.unwrap_or(listed.len()) as u32, ..*sequel }
        };
        Self { tally, sequels: spread(&sequels, MAX_ROWS).map(numbered).collect() }
    }

    fn varies(&self) -> bool {
        self.sequels.iter().any(|sequel| sequel.event != self.sequels[0].event)
    }

    fn order(&self, columns: Vec<Column>, max_rows: usize) -> Order {
        let max_rows = if columns.is_empty() { 0 } else { max_rows };
        Order {
            steps: spread(&self.sequels, max_rows).map(|sequel| sequel.step).collect(),
            columns,
        }
    }

    fn table(&self, columns: &[Column], bins: Vec<u8>, max_rows: usize) -> Table {
        let class = |sequel: &Sequel| sequel.event.min(CLASSES as u32 - 1) as u8;
        let kinds =
            columns.iter().filter(|_| !bins.is_empty()).map(|column| column.kind()).collect();
        Table { kinds, bins, classes: spread(&self.sequels, max_rows).map(class).collect() }
    }

    fn trees(&self, rows: &Rows<'_>, columns: &[Column], bins: Vec<u8>) -> Vec<Vec<Node>> {
        let forest = self.table(columns, bins, MAX_ROWS).forest();
        let tree = |(index, tree): (usize, Vec<Grown>)| {
            let node = |grown| match grown {
                Grown::Ask { cut, skip } => {
                    Node::Ask { question: rows.question(columns, cut), skip }
                }
                Grown::Leaf { rows: recent, older } => {
                    let counts = self.counts(&recent);
                    // Delays allow for drift in their own way, for which they need every period.
                    let delays = if index == 0 {
                        self.delays(rows, &[recent, older].concat())
                    } else {
                        Vec::new()
                    };
                    Node::Leaf(Leaf { counts, delays })
                }
            };
            tree.into_iter().map(node).collect()
        };
        forest.into_iter().enumerate().map(tree).collect()
    }

    fn counts(&self, members: &[u16]) -> Vec<u32> {
        let mut counts = vec![0; self.tally.next.len() + 1];
        members.iter().for_each(|&row| counts[self.sequels[usize::from(row)].event as usize] += 1);
        counts.truncate(counts.iter().rposition(|&count| count > 0).map_or(0, |last| last + 1));
        counts
    }

    fn delays(&self, rows: &Rows<'_>, members: &[u16]) -> Vec<Option<Delays>> {
        let mut steps = vec![Vec::new(); self.tally.next.len() + 1];
        for sequel in members.iter().map(|&row| self.sequels[usize::from(row)]) {
            steps[sequel.event as usize].push(sequel.step);
        }
        let of_outcome = |(outcome, steps): (&Outcome, Vec<u32>)| {
            let is_own = (ENOUGH_DELAYS[1]..outcome.count as usize).contains(&steps.len());
            outcome.delays.as_ref().filter(|_| is_own).and_then(|_| quantiles(rows, &steps))
        };
        let mut delays: Vec<_> = self.tally.next.iter().zip(steps).map(of_outcome).collect();
        delays.truncate(delays.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
        delays
    }
}

/// At most this many items, evenly spread.
fn spread<T>(items: &[T], most: usize) -> impl Iterator<Item = &T> {
    let count = most.min(items.len());
    let stride = ((items.len() as u64) << 16) / count.max(1) as u64;
    (0..count as u64).map(move |index| &items[((index * stride) >> 16) as usize])
}

/// Of the delays after some steps.
fn quantiles(rows: &Rows<'_>, steps: &[u32]) -> Option<Delays> {
    let (times, clock) = rows.log.times().zip(rows.log.clock())?;
    let ends =
        spread(steps, MAX_DELAYS).map(|&step| (times[step as usize + 1], times[step as usize]));
    // Where every case has its own clock, long delays end late; so they go by their start.
    let delays: Vec<u64> =
        ends.sorted_by_key(|&(_, start)| start).map(|(end, start)| end.abs_diff(start)).collect();
    Some(Delays::new(&delays, clock))
}

/// The tally of some sequels, and the events that it lists.
fn tally<'a>(
    rows: &Rows<'_>,
    sequels: impl Iterator<Item = &'a Sequel>,
    enough_delays: usize,
    max_listed: usize,
) -> (Tally, Vec<u32>) {
    let mut steps = FxHashMap::<u32, Vec<u32>>::default();
    sequels.for_each(|sequel| steps.entry(sequel.event).or_default().push(sequel.step));
    // Where there are too many to list, those seen once say little.
    let is_listed = |&event: &u32| {
        let is_known = event == END || (event as usize) < MAX_EVENTS;
        is_known && (steps[&event].len() > 1 || steps.len() <= max_listed)
    };
    let by_count = steps
        .keys()
        .copied()
        .filter(is_listed)
        .sorted_by_cached_key(|event| (Reverse(steps[event].len()), *event));
    let listed: Vec<u32> = by_count.take(max_listed).collect();
    let outcome = |&event: &u32| {
        let steps = steps.remove(&event).unwrap_or_default();
        let has_range = event != END && steps.len() >= enough_delays;
        Outcome {
            event: (event != END).then(|| rows.name(event)),
            count: steps.len() as u32,
            delays: has_range.then(|| quantiles(rows, &steps)).flatten(),
        }
    };
    let next = listed.iter().map(outcome).collect();
    (Tally { unlisted: steps.values().map(|steps| steps.len() as u32).sum(), next }, listed)
}
