//! Candidates about one event, and those that offer a choice: "a reply or an error".

use std::{cmp::Reverse, ops::Range, sync::Arc};

use itertools::Itertools;
use rayon::prelude::*;

use super::candidate::Candidate;
use super::corpus::{Corpus, Symbol};
use super::shape::Shape;

/// The most alternatives for a neighbouring step, and for a whole window of steps.
const MAX_NEIGHBOURS: usize = 12;
const MAX_ALTERNATIVES: usize = 5;
/// The events, of those in most windows, that may be alternatives.
const MAX_CONSIDERED: usize = 48;
/// The highest count that a rule states.
const MAX_COUNT: usize = 6;

/// The steps around an occurrence of an event in which one of the alternatives must be.
#[derive(Clone, Copy)]
enum Window {
    AfterLast,
    UntilNext,
    BeforeFirst,
    SincePrevious,
    WholeTrace,
}

/// Each window's templates, and the slot of the alternatives.
const WINDOWS: [(Window, &[&str], usize); 5] = [
    (Window::UntilNext, &["Alternate Response", "Alternate Succession"], 1),
    (Window::SincePrevious, &["Alternate Precedence"], 0),
    (Window::AfterLast, &["Response", "Succession"], 1),
    (Window::BeforeFirst, &["Precedence"], 0),
    (Window::WholeTrace, &["Responded Existence", "Co-Existence"], 1),
];

pub fn propose(corpus: &Corpus, tolerance: f64) -> Vec<Candidate> {
    let shapes = |names: &[&str]| names.iter().map(|name| Shape::named(name)).collect_vec();
    let kinds = if corpus.is_stream { &WINDOWS[..2] } else { &WINDOWS };
    let kinds =
        kinds.iter().map(|&(window, names, slot)| (window, shapes(names), slot)).collect_vec();
    let neighbours = shapes(&["Chain Response", "next-or-end", "Chain Precedence", "last"]);

    let about = |event: Symbol| {
        let mut found = next_to(event, corpus, tolerance, &neighbours);
        for (window, shapes, slot) in &kinds {
            for set in covers(corpus, windows(*window, event, corpus), Some(event), tolerance) {
                let mut slots = vec![vec![event]];
                slots.insert(*slot, set);
                found.extend(
                    shapes
                        .iter()
                        .map(|shape| Candidate { shape: shape.clone(), slots: slots.clone() }),
                );
            }
        }
        found
    };
    let mut found: Vec<_> =
        corpus.present().collect_vec().into_par_iter().flat_map_iter(about).collect();
    if !corpus.is_stream {
        found.extend(counts(corpus, tolerance));
        found.extend(of_whole_traces(corpus, tolerance));
    }
    found
}

/// How often each event happens in a trace.
fn counts(corpus: &Corpus, tolerance: f64) -> Vec<Candidate> {
    let mut shapes = rustc_hash::FxHashMap::default();
    let mut found = Vec::new();
    for event in corpus.present() {
        let occurrences = &corpus.events[event];
        let (mut cases, mut rest) = ([0u32; MAX_COUNT + 2], &occurrences.positions[..]);
        cases[0] = corpus.cases.len() as u32 - occurrences.units;
        for trace in occurrences.traces.iter().map(|&trace| &corpus.traces[trace as usize]) {
            let count = rest.iter().take_while(|&&at| (at as usize) < trace.steps.end).count();
            cases[count.min(MAX_COUNT + 1)] += trace.weight;
            rest = &rest[count..];
        }
        let few = |some: &[u32], of: u32| {
            f64::from(some.iter().sum::<u32>()) <= tolerance * f64::from(of)
        };
        for count in (1..=MAX_COUNT).filter(|&count| cases[count] > 0) {
            let (at_least, at_most) = (
                few(&cases[..count], corpus.cases.len() as u32),
                few(&cases[count + 1..], occurrences.units),
            );
            let kinds = [
                ("Existence", count, at_least),
                ("Absence", count + 1, at_most),
                ("Exactly", count, at_least && at_most),
            ];
            for (kind, count, _) in kinds.into_iter().filter(|kind| kind.2) {
                let shape = shapes
                    .entry((kind, count))
                    .or_insert_with(|| Shape::named(&format!("{kind}{count}")));
                found.push(Candidate::new(shape, [event]));
            }
        }
    }
    found
}

/// How traces start and end, and what one of which they all have.
fn of_whole_traces(corpus: &Corpus, tolerance: f64) -> Vec<Candidate> {
    let edge = |step: fn(&Range<usize>) -> usize| {
        let symbols = corpus
            .traces
            .iter()
            .map(|trace| (corpus.text[step(&trace.steps)] as usize, trace.weight));
        commonest(symbols, corpus, tolerance)
    };
    let traces = corpus.traces.iter().map(|trace| trace.steps.clone()).collect();
    let outcomes = covers(corpus, traces, None, tolerance);
    let kinds = [
        ("Init", edge(|steps| steps.start)),
        ("End", edge(|steps| steps.end.saturating_sub(2).max(steps.start))),
        ("one-of", outcomes.clone()),
        ("exactly-one-of", outcomes),
    ];
    let candidates = |(name, sets): (&str, Vec<Vec<Symbol>>)| {
        let shape = Shape::named(name);
        let sets = sets.into_iter().filter(|set| !set.contains(&corpus.end()));
        sets.map(move |set| Candidate { shape: shape.clone(), slots: vec![set] })
    };
    kinds.into_iter().flat_map(candidates).collect()
}

/// What comes directly after an event, and directly before it.
fn next_to(
    event: Symbol,
    corpus: &Corpus,
    tolerance: f64,
    shapes: &[Arc<Shape>],
) -> Vec<Candidate> {
    let [response, or_end, precedence, last] = shapes else { unreachable!("four shapes") };
    let beside = |offset: isize| {
        let occurrences = &corpus.events[event];
        let mut traces =
            occurrences.traces.iter().map(|&trace| &corpus.traces[trace as usize]).peekable();
        let symbols = occurrences.positions.iter().filter_map(move |&at| {
            while traces.next_if(|trace| trace.steps.end <= at as usize).is_some() {}
            let (trace, step) = (traces.peek()?, (at as usize).checked_add_signed(offset)?);
            trace.steps.contains(&step).then(|| (corpus.text[step] as usize, trace.weight))
        });
        commonest(symbols, corpus, tolerance)
    };
    let after =
        beside(1).into_iter().map(|mut set| match set.pop_if(|last| *last == corpus.end()) {
            None => Candidate { shape: response.clone(), slots: vec![vec![event], set] },
            Some(_) if set.is_empty() => Candidate::new(last, [event]),
            Some(_) => Candidate { shape: or_end.clone(), slots: vec![vec![event], set] },
        });
    let before = beside(-1)
        .into_iter()
        .map(|set| Candidate { shape: precedence.clone(), slots: vec![set, vec![event]] });
    after.chain(before).collect()
}

/// The sets of the commonest symbols that leave out no more than the tolerance.
fn commonest(
    symbols: impl Iterator<Item = (Symbol, u32)>,
    corpus: &Corpus,
    tolerance: f64,
) -> Vec<Vec<Symbol>> {
    // Beyond half of all events, it is shorter to say which never come.
    let most = (corpus.end() / 2).clamp(3, MAX_NEIGHBOURS);
    let mut counts = rustc_hash::FxHashMap::<Symbol, u32>::default();
    symbols.for_each(|(symbol, weight)| *counts.entry(symbol).or_default() += weight);
    let total: u32 = counts.values().sum();
    let (mut set, mut left_out, mut sets) = (Vec::new(), total, Vec::new());
    for (symbol, count) in
        counts.into_iter().sorted_by_key(|&(symbol, count)| (Reverse(count), symbol)).take(most)
    {
        set.push(symbol);
        left_out -= count;
        if f64::from(left_out) <= tolerance * f64::from(total) {
            sets.push(set.iter().copied().sorted().collect());
        }
    }
    sets
}

fn windows(window: Window, event: Symbol, corpus: &Corpus) -> Vec<Range<usize>> {
    let mut windows = Vec::new();

    for probe in &corpus.events[event].probes {
        let Range { start, end } = probe.steps;
        let here = || corpus.events[event].within(&probe.steps).iter().map(|&at| at as usize);
        // Where a probe is cut short, the last window is unknown.
        let end_of_trace = (corpus.text[end - 1] as usize == corpus.end()).then_some(end);
        let between = |(from, to)| from..to;
        match window {
            Window::AfterLast => windows.extend(here().next_back().zip(end_of_trace).map(between)),
            Window::UntilNext => {
                windows.extend(here().chain(end_of_trace).tuple_windows().map(between))
            }
            Window::BeforeFirst => windows.extend(here().next().map(|first| start..first)),
            Window::SincePrevious => {
                windows.extend([start].into_iter().chain(here()).tuple_windows().map(between))
            }
            Window::WholeTrace => windows.push(start..end),
        }
    }
    windows
}

/// Small sets of events of which nearly every window has one, by greedy cover: once taking the
/// event that covers most, and once the one that is least often repeated or covered already.
fn covers(
    corpus: &Corpus,
    mut windows: Vec<Range<usize>>,
    except: Option<Symbol>,
    tolerance: f64,
) -> Vec<Vec<Symbol>> {
    windows.truncate(u128::BITS as usize);
    // For each event in them, the windows that have it and its count.
    let (mut found, mut places) =
        (Vec::<(Symbol, u128, u32)>::new(), vec![u32::MAX; corpus.end() + 1]);
    for (bit, window) in windows.iter().enumerate() {
        for symbol in corpus.text[window.clone()].iter().map(|&symbol| symbol as usize) {
            if places[symbol] == u32::MAX {
                places[symbol] = found.len() as u32;
                found.push((symbol, 0, 0));
            }
            let (_, windows, count) = &mut found[places[symbol] as usize];
            (*windows, *count) = (*windows | 1 << bit, *count + 1);
        }
    }
    let all = u128::MAX.checked_shr(u128::BITS - windows.len() as u32).unwrap_or(0);
    let is_enough = |covered: u128| {
        f64::from((all & !covered).count_ones()) <= tolerance * windows.len() as f64
    };
    // An event that is enough alone makes a plain rule, which the screen finds.
    found.retain(|&(event, windows, _)| {
        event != corpus.end() && Some(event) != except && !is_enough(windows)
    });
    if found.len() > MAX_CONSIDERED {
        found.select_nth_unstable_by_key(MAX_CONSIDERED, |&(event, windows, _)| {
            (Reverse(windows.count_ones()), event)
        });
        found.truncate(MAX_CONSIDERED);
    }
    let mut sets = Vec::new();
    for prefers_precise in [false, true] {
        let (mut set, mut covered) = (Vec::new(), 0u128);
        while set.len() < MAX_ALTERNATIVES && covered != all {
            let merit = |&(event, windows, count): &(Symbol, u128, u32)| {
                let fresh = (windows & !covered).count_ones();
                let precision = if prefers_precise { (fresh << 20) / (count + 4) } else { 0 };
                (precision, fresh, Reverse((corpus.frequency[event], event)), windows)
            };
            let Some((_, 1.., Reverse((_, best)), windows)) = found.iter().map(merit).max() else {
                break;
            };
            set.push(best);
            covered |= windows;
            if is_enough(covered) {
                sets.push(set.iter().copied().sorted().collect_vec());
            }
        }
    }
    sets.into_iter().unique().collect()
}
