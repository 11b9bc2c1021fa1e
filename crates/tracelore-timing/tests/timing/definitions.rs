//! The trie against a plain transcription of its definitions.

use std::collections::{BTreeMap, HashMap};

use itertools::{Itertools, iproduct};
use num_bigint::BigInt;
use rand::{Rng, SeedableRng, seq::IndexedRandom};
use rand_pcg::Pcg64;
use tracelore_log::{Letter, Log, Semantics};
use tracelore_timing::{BoundRule, Filter, Pattern, Trie, TrieError, TrieOptions};

use crate::{read_shared, timed};

#[derive(Default)]
struct Node {
    n: BigInt,
    sum: BigInt,
    squares: BigInt,
    delays: Vec<i64>,
    occurrences: u64,
    count: u64,
    probability: f64,
}

impl Node {
    /// `(x − μ)² ≤ 4σ²`, times `n²`.
    fn admits(&self, delay: i64) -> bool {
        !self.delays.is_empty()
            && (&self.n * delay - &self.sum).pow(2)
                <= 4 * (&self.n * &self.squares - self.sum.pow(2))
    }

    fn bounds(&self, unit: f64) -> [f64; 2] {
        let n = self.delays.len() as f64;
        let mean = self.delays.iter().map(|&delay| delay as f64).sum::<f64>() / n;
        let sigma = (self.delays.iter().map(|&delay| (delay as f64 - mean).powi(2)).sum::<f64>()
            / n)
            .sqrt();
        [(mean - 2.0 * sigma).max(0.0) / unit, (mean + 2.0 * sigma) / unit]
    }
}

/// Slides a window over the log once for each depth, and builds every node.
fn by_definition(log: &Log, depth: usize, threshold: f64) -> Vec<Pattern> {
    let mut nodes = BTreeMap::<&[Letter], Node>::new();
    let mut totals = vec![0.0; depth + 1];
    for (length, total) in totals.iter_mut().enumerate().skip(1) {
        let windows = log.traces().flat_map(|trace| {
            trace.letters().windows(length).zip(trace.times().unwrap_or_default().windows(length))
        });
        for (events, times) in windows {
            *total += 1.0;
            let is_timely = (2..length)
                .all(|end| nodes[&events[..end]].admits(times[end - 1] - times[end - 2]));
            let node = nodes.entry(events).or_default();
            node.occurrences += 1;
            if let ([.., before, last], true) = (times, is_timely) {
                node.delays.push(last - before);
                node.n += 1;
                node.sum += last - before;
                node.squares += BigInt::from(last - before).pow(2);
            }
        }
    }
    let mut siblings = HashMap::<&[Letter], u64>::new();
    for (events, node) in &mut nodes {
        node.count = node.delays.iter().filter(|&&delay| node.admits(delay)).count() as u64;
        *siblings.entry(&events[..events.len() - 1]).or_default() += node.count;
    }
    for (events, node) in &mut nodes {
        node.probability = node.count as f64 / siblings[&events[..events.len() - 1]] as f64;
    }
    let unit = log.clock().map_or(1.0, |clock| clock.ticks_per_unit() as f64);
    let pattern = |(events, node): (&&[Letter], &Node)| {
        let steps = || (2..=events.len()).map(|end| &nodes[&events[..end]]);
        (!node.delays.is_empty() && steps().all(|step| step.probability >= threshold)).then(|| {
            Pattern {
                events: events.iter().map(|&letter| log.alphabet().label(letter).into()).collect(),
                bounds: steps().map(|step| step.bounds(unit)).collect(),
                between_modes: Vec::new(),
                count: node.count,
                probability: node.probability,
                support: node.occurrences as f64 / totals[events.len()],
                confidence: node.occurrences as f64
                    / nodes[&events[..events.len() - 1]].occurrences as f64,
            }
        })
    };
    nodes.iter().filter_map(pattern).collect()
}

/// Gives the number of patterns.
fn compare(log: &Log, depth: usize, threshold: f64) -> usize {
    let trie =
        Trie::build(log, &TrieOptions { depth, threshold, ..TrieOptions::default() }).unwrap();
    let found =
        trie.all_patterns(Filter::default()).into_iter().sorted_by(|a, b| a.events.cmp(&b.events));
    let compare = |(found, expected): (Pattern, Pattern)| {
        assert_eq!(found, Pattern { bounds: found.bounds.clone(), ..expected });
        for (found, expected) in found.bounds.iter().zip_eq(&expected.bounds) {
            assert!(
                (0..2).all(|end| (found[end] - expected[end]).abs() <= 1e-9 * expected[1]),
                "{found:?} {expected:?}"
            );
        }
    };
    found.zip_eq(by_definition(log, depth, threshold)).map(compare).count()
}

fn random_log(rng: &mut Pcg64) -> Log {
    let events = &["a", "a", "b", "c", "d"][..rng.random_range(1..=5)];
    // Mostly equal delays give ties, and many a node with four of a kind and one on its bound.
    let delays = [[0, 0, 0, 0, 1], [3, 3, 3, 3, 10], [0, 1, 2, 7, 90], [7, 7, 7, 7, (1 << 56) + 1]]
        .choose(rng)
        .unwrap();
    let traces = rng.random_range(1..12);
    let trace = |_| {
        (0..rng.random_range(0..40))
            .map(|_| (*events.choose(rng).unwrap(), *delays.choose(rng).unwrap()))
            .collect()
    };
    timed((0..traces).map(trace), Semantics::Complete)
}

#[test]
fn all_patterns_follow_the_definitions() {
    let rng = &mut Pcg64::seed_from_u64(1);
    let settings = iproduct!(0..20, [1, 3, 6], [0.0, 0.25, 0.5, 1.0]);
    let patterns: usize =
        settings.map(|(_, depth, threshold)| compare(&random_log(rng), depth, threshold)).sum();
    assert!(patterns > 3000, "{patterns}");
}

#[test]
fn real_data_patterns_follow_the_definitions() {
    let sepsis = read_shared("data/process/sepsis.csv");
    assert!(compare(&sepsis, 10, 0.1) > 1000);
    assert!(compare(&sepsis, 10, 0.5) > 5);
    assert!(compare(&read_shared("data/can/train.csv.gz"), 6, 0.05) > 1000);
}

fn pair(delays: &[i64], bounds: BoundRule) -> Pattern {
    let log = timed(delays.iter().map(|&delay| vec![("a", 0), ("b", delay)]), Semantics::Complete);
    let trie = Trie::build(&log, &TrieOptions { bounds, threshold: 0.0, ..TrieOptions::default() })
        .unwrap();
    trie.all_patterns(Filter::default()).remove(0)
}

#[test]
fn a_delay_on_a_bound_is_inside() {
    for (usual, other) in [(1, 8), (8, 1), (0, 3), (1 << 61, (1 << 61) + 1), (0, i64::MAX - 9)] {
        assert_eq!(pair(&[usual, usual, usual, usual, other], BoundRule::default()).count, 5);
        assert_eq!(
            pair(&[usual, usual, usual, usual, usual, other], BoundRule::default()).count,
            5
        );
    }
}

#[test]
fn each_bound_rule_gives_its_bounds() {
    let delays: Vec<i64> = (1..=100).collect();
    let rules = [
        ("min-max", [1.0, 100.0], 100),
        ("quantiles:0.07,0.9", [7.0, 90.0], 84),
        ("modes", [3.0, 99.0], 97),
        ("sigma:0", [50.5, 50.5], 0),
    ];
    for (rule, bounds, count) in rules {
        let found = pair(&delays, rule.parse().unwrap());
        assert_eq!((found.bounds[0], found.count), (bounds, count), "{rule}");
    }
    assert_eq!(pair(&delays, "sigma:1".parse().unwrap()).count, 58);
    assert_eq!(
        pair(&delays, BoundRule::custom(|delays| [9.5, delays.len() as f64 / 5.0])).count,
        11
    );

    let cache: Vec<i64> =
        (0..100).map(|i| i % 3 + if i < 60 { 10 } else { 500 }).chain([200]).collect();
    let found = pair(&cache, BoundRule::Modes);
    assert_eq!((&found.between_modes[..], found.count), (&[Some([12.0, 500.0])][..], 100));
    for rule in ["sigma:-1", "sigma:nan", "quantiles:0.9,0.1", "median"] {
        assert!(rule.parse::<BoundRule>().is_err());
    }
}

#[test]
fn the_short_list_repeats_nothing_and_misses_no_strong_step() {
    let rng = &mut Pcg64::seed_from_u64(2);
    for log in (0..100).map(|_| random_log(rng)) {
        let trie = Trie::build(
            &log,
            &TrieOptions { threshold: 0.2, min_count: 3, ..TrieOptions::default() },
        )
        .unwrap();
        let (all, main) =
            (trie.all_patterns(Filter::default()), trie.main_patterns(Filter::default()));
        let contains = |long: &Pattern, short: &Pattern| {
            long.events.windows(short.events.len()).any(|part| part == short.events)
        };
        assert!(main.iter().all(|pattern| pattern.count >= 3 && all.contains(pattern)));
        assert!(main.iter().permutations(2).all(|pair| !contains(pair[0], pair[1])));
        assert!(
            all.iter()
                .filter(|step| step.events.len() == 2)
                .all(|step| main.iter().any(|shown| contains(shown, step)))
        );
    }
}

#[test]
fn a_depth_out_of_range_is_refused() {
    let log = Log::from_names([["a"]]);
    for depth in [0, usize::MAX] {
        assert_eq!(
            Trie::build(&log, &TrieOptions { depth, ..TrieOptions::default() }).err(),
            Some(TrieError::Depth(depth))
        );
    }
}
