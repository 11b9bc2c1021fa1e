//! Tries all shapes at once on each pair or triple of events.
//!
//! The shapes' automata run side by side, one bit each, over only those steps of a probe that
//! are the tuple's events. What nearly holds there becomes a candidate.

use std::{array::from_fn, sync::Arc};

use itertools::Itertools;
use rayon::prelude::*;
use tracelore_automata::{Dfa, State, Verdict};

use super::candidate::{Candidate, exception_cost, name_cost};
use super::code::Code;
use super::corpus::{Corpus, Symbol};
use super::probe::{Probe, Tick, ones};
use super::shape::{OTHER, Shape};

/// How many tuples are tried. Up to 40 event types that is all triples, and up to 170 all pairs;
/// beyond, each event meets its likeliest partners.
const TUPLES: usize = 30_000;
/// The steps after which a tuple's trial stops at the end of a trace.
const TRIAL_STEPS: usize = 400;

/// The states, besides the broken one, that a shape may have.
const STATES: usize = 4;

/// One bit for each shape.
type Mask<const WORDS: usize> = [u64; WORDS];

#[inline(always)]
fn union<const WORDS: usize>(
    states: &[Mask<WORDS>; STATES],
    masks: &[Mask<WORDS>; STATES],
) -> Mask<WORDS> {
    from_fn(|word| (0..STATES).fold(0, |any, state| any | states[state][word] & masks[state][word]))
}

/// Up to `64 * WORDS` automata over the anchor (letter 1) and its partners.
struct Screen<const WORDS: usize> {
    /// Each bit's shape, and the slot of the anchor and of each partner.
    shapes: Vec<(Arc<Shape>, Vec<usize>)>,
    /// By letter, state after and state before. A broken automaton starts afresh.
    moves: [[[Mask<WORDS>; STATES]; STATES]; 4],
    /// By letter and state. Letter 4 is the end of the trace.
    forbids: [[Mask<WORDS>; STATES]; 5],
    /// After this many other events in a row, more change nothing.
    settling: usize,
}

const END: usize = 4;

/// What a tuple's trial found.
struct Trial<const WORDS: usize> {
    holding: Mask<WORDS>,
    violations: Vec<u32>,
    /// The cases tried; on a stream, the occurrences of the anchor.
    units: u32,
    /// The states in which the steps up to each of these were read.
    trail: Vec<(u32, [Mask<WORDS>; STATES])>,
}

impl<const WORDS: usize> Screen<WORDS> {
    /// Each shape stands once for each distinct way to make the anchor one of its triggers.
    fn all(shapes: &[Arc<Shape>]) -> Vec<Self> {
        let orders = |shape: &Arc<Shape>| {
            let anchor = shape.triggers.first().copied().unwrap_or(0);
            let orders =
                (0..shape.arity()).permutations(shape.arity()).filter(|order| order[0] == anchor);
            orders.map(|order| (shape.reordered(&order), shape.clone(), order)).collect_vec()
        };
        let is_live = |dfa: &Dfa, state| dfa.verdict(state) != Verdict::Broken;
        let fits = |dfa: &Dfa| dfa.states().filter(|&state| is_live(dfa, state)).count() <= STATES;
        let entries = shapes
            .iter()
            .flat_map(orders)
            .filter(|entry| fits(&entry.0))
            .unique_by(|entry| entry.0.clone())
            .collect_vec();

        let screen = |entries: &[(Dfa, Arc<Shape>, Vec<usize>)]| {
            let shapes =
                entries.iter().map(|(_, shape, order)| (shape.clone(), order.clone())).collect();
            let mut screen = Self {
                shapes,
                moves: [[[[0; WORDS]; STATES]; STATES]; 4],
                forbids: [[[0; WORDS]; STATES]; 5],
                settling: 1,
            };
            for (index, (dfa, ..)) in entries.iter().enumerate() {
                let (word, bit) = (index / 64, 1 << (index % 64));
                let live = dfa.states().filter(|&state| is_live(dfa, state)).collect_vec();
                let place = |state: State| live.iter().position(|&known| known == state);
                for (from, &state) in live.iter().enumerate() {
                    for letter in 0..dfa.letter_count() {
                        let next = place(dfa.next(state, letter));
                        let to = next.or(place(dfa.next(State::START, letter))).unwrap_or(0);
                        screen.moves[letter][to][from][word] |= bit;
                        screen.forbids[letter][from][word] |= if next.is_none() { bit } else { 0 };
                    }
                    screen.forbids[END][from][word] |= if dfa.accepts(state) { 0 } else { bit };
                    let once = dfa.next(state, OTHER);
                    screen.settling =
                        screen.settling.max(if dfa.next(once, OTHER) == once { 1 } else { 2 });
                }
            }
            screen
        };
        entries.chunks(64 * WORDS).map(screen).collect()
    }

    fn candidate(&self, index: usize, tuple: &[Symbol]) -> Candidate {
        let (shape, order) = &self.shapes[index];
        Candidate::new(shape, order.iter().zip(tuple).sorted().map(|(_, &event)| event))
    }

    /// Runs all shapes over the steps marked in `hits`, dropping each as soon as it is broken too
    /// often to be within the tolerance.
    fn run(
        &self,
        corpus: &Corpus,
        probe: &Probe<'_>,
        tuple: &[Symbol],
        hits: impl Iterator<Item = usize>,
        tolerance: f64,
        trial: &mut Trial<WORDS>,
    ) {
        let everything: Mask<WORDS> = from_fn(|word| {
            u64::MAX
                .checked_shr(64 - self.shapes.len().saturating_sub(64 * word).min(64) as u32)
                .unwrap_or(0)
        });
        (trial.holding, trial.units) = (everything, 0);
        trial.violations.fill(0);
        trial.trail.clear();
        let mut hits = hits.peekable();
        for run in &probe.runs {
            let (mut states, mut broken) =
                (from_fn(|state| if state == 0 { everything } else { [0; WORDS] }), [0; WORDS]);
            let mut from = run.steps.start;
            let is_whole = probe.text[run.steps.end - 1] as usize == corpus.end();
            while from < run.steps.end {
                let hit = hits.next_if(|&step| step < run.steps.end);
                let at = hit.unwrap_or(run.steps.end - 1);
                let letter = match hit {
                    Some(step) => tuple
                        .iter()
                        .enumerate()
                        .map(|(place, &event)| {
                            (place + 1) * usize::from(event == probe.text[step] as usize)
                        })
                        .sum(),
                    None if is_whole => END,
                    None => OTHER,
                };
                let mut read = |step: usize, letter: usize| {
                    trial.trail.push((step as u32, states));
                    let forbidden = union(&states, &self.forbids[letter]);
                    broken = from_fn(|word| broken[word] | forbidden[word]);
                    if letter != END {
                        states = from_fn(|to| union(&states, &self.moves[letter][to]));
                    }
                };
                (from..at.min(from + self.settling)).for_each(|step| read(step, OTHER));
                read(at, letter);
                from = at + 1;
                if if corpus.is_stream { letter == 1 } else { from == run.steps.end } {
                    trial.judge(std::mem::replace(&mut broken, [0; WORDS]), run.weight, tolerance);
                    if trial.holding == [0; WORDS]
                        || trial.trail.len() > TRIAL_STEPS && trial.units > 12
                    {
                        return;
                    }
                } else if letter == 1
                    && (0..WORDS).all(|word| trial.holding[word] & !broken[word] == 0)
                    && !corpus.is_stream
                {
                    // Nothing is left to learn from this trace.
                    while hits.next_if(|&step| step < run.steps.end).is_some() {}
                    trial.judge(broken, run.weight, tolerance);
                    from = run.steps.end;
                }
            }
            if trial.holding == [0; WORDS] {
                return;
            }
        }
    }
}

impl<const WORDS: usize> Trial<WORDS> {
    fn new() -> Self {
        Self { holding: [0; WORDS], violations: vec![0; 64 * WORDS], units: 0, trail: Vec::new() }
    }

    fn judge(&mut self, broken: Mask<WORDS>, weight: u32, tolerance: f64) {
        self.units += weight;
        // Two standard deviations above what a rule right at the tolerance would show.
        let expected = tolerance as f32 * self.units as f32;
        let allowed = (expected + 2.0 * expected.sqrt() + f32::from(tolerance > 0.0)) as u32;
        let holding = self.holding;
        for shape in ones((0..WORDS).map(|word| broken[word] & holding[word])) {
            self.violations[shape] += weight;
            self.holding[shape / 64] &=
                !(u64::from(self.violations[shape] > allowed) << (shape % 64));
        }
    }

    /// Credits each tick to the shapes that hold and forbid the letter at its step.
    fn credit(&self, ticks: &[Tick], forbids: &[Mask<WORDS>; STATES], gains: &mut [f32]) {
        for tick in ticks {
            let Some((_, states)) =
                self.trail.get(self.trail.partition_point(|&(step, _)| step < tick.step))
            else {
                return;
            };
            let forbidding = union(states, forbids);
            ones((0..WORDS).map(|word| forbidding[word] & self.holding[word]))
                .for_each(|shape| gains[shape] += tick.bits);
        }
    }
}

/// The shapes over two events that promise more than `least` bits given the code.
pub fn pairs(code: &Code<'_>, shapes: &[Arc<Shape>], tolerance: f64, least: f64) -> Vec<Candidate> {
    let events = code.corpus.present().count();
    let search = Search {
        code,
        tolerance,
        least,
        partners: (TUPLES / events).max(6),
        per_tuple: 8,
        per_event: (2_500 / events).max(6),
    };
    search.run(&Screen::<1>::all(shapes), 1)
}

/// The same over three events.
pub fn triples(
    code: &Code<'_>,
    shapes: &[Arc<Shape>],
    tolerance: f64,
    least: f64,
) -> Vec<Candidate> {
    let events = code.corpus.present().count();
    let partners = if events <= 40 { events } else { (TUPLES / events).isqrt().max(3) };
    let search =
        Search { code, tolerance, least, partners, per_tuple: 3, per_event: (300 / events).max(2) };
    search.run(&Screen::<4>::all(shapes), 2)
}

struct Search<'a> {
    code: &'a Code<'a>,
    tolerance: f64,
    least: f64,
    /// The events that each one meets.
    partners: usize,
    /// The candidates that a tuple, and an event, may put forward.
    per_tuple: usize,
    per_event: usize,
}

impl Search<'_> {
    fn run<const WORDS: usize>(
        &self,
        screens: &[Screen<WORDS>],
        partners_per_tuple: usize,
    ) -> Vec<Candidate> {
        let anchors = self.code.corpus.present().collect_vec();
        anchors
            .par_iter()
            .flat_map_iter(|&anchor| self.around(anchor, screens, partners_per_tuple))
            .collect()
    }

    fn around<const WORDS: usize>(
        &self,
        anchor: Symbol,
        screens: &[Screen<WORDS>],
        partners_per_tuple: usize,
    ) -> Vec<Candidate> {
        let (code, corpus) = (self.code, self.code.corpus);
        let probe = Probe::new(corpus, anchor);
        let events = [vec![anchor], probe.partners(self.partners, true)].concat();
        let occurrences = probe.occurrences(&events);

        let units = f64::from(corpus.events[anchor].units);
        let probed = match corpus.is_stream {
            true => ones(occurrences[0].iter().copied()).count() as u32,
            false => probe.runs.iter().map(|run| run.weight).sum(),
        };
        let needed = self.least + (1 + partners_per_tuple) as f64 * name_cost(corpus);
        let least_tick = ((needed + 5.0).abs() * f64::from(probed) / units / 5.0) as f32;
        let forbidding = events
            .iter()
            .map(|&event| probe.ticks_of_forbidding(code, event, least_tick))
            .collect_vec();
        let following = occurrences
            .iter()
            .map(|steps| probe.ticks_after(code, steps, least_tick))
            .collect_vec();
        let (ending, elsewhere) = (
            probe.ticks_of_forbidding(code, corpus.end(), least_tick),
            probe.saved_elsewhere(code),
        );

        let (mut trial, mut gains, mut found) = (Trial::new(), vec![0.0; 64 * WORDS], Vec::new());
        for (partners, screen) in
            (1..events.len()).combinations(partners_per_tuple).cartesian_product(screens)
        {
            // A pair names its partner twice, which changes nothing.
            let places = [0, partners[0], partners[partners_per_tuple - 1]];
            let tuple = places.map(|place| events[place]);
            let hits =
                itertools::izip!(&occurrences[0], &occurrences[places[1]], &occurrences[places[2]])
                    .map(|(a, b, c)| a | b | c);
            screen.run(
                corpus,
                &probe,
                &tuple[..=partners_per_tuple],
                ones(hits),
                self.tolerance,
                &mut trial,
            );
            if trial.holding == [0; WORDS] {
                continue;
            }
            gains.fill(0.0);
            trial.credit(&ending, &screen.forbids[END], &mut gains);
            for (letter, &place) in (1..).zip(&places[..=partners_per_tuple]) {
                trial.credit(&forbidding[place], &screen.forbids[letter], &mut gains);
                trial.credit(&following[place], &screen.forbids[OTHER], &mut gains);
            }
            let scale = units / f64::from(trial.units.max(1));
            let gain = |shape: usize| {
                let waits_from_start = screen.forbids[1][0][shape / 64] >> (shape % 64) & 1 == 1;
                (
                    scale * f64::from(gains[shape])
                        + if waits_from_start { elsewhere } else { 0.0 },
                    shape,
                )
            };
            let net = |(gain, shape): (f64, usize)| {
                let broken = scale * f64::from(trial.violations[shape]);
                (
                    gain * (1.0 - broken / units)
                        - exception_cost(broken, units)
                        - screen.shapes[shape].0.cost,
                    shape,
                )
            };
            let promising = ones(trial.holding)
                .map(gain)
                .filter(|&(gain, _)| gain > needed + 5.0)
                .map(net)
                .filter(|&(net, _)| net > needed);
            let merit = |(net, shape): (f64, usize)| {
                (net / screen.shapes[shape].0.effort(tuple.len()), screen, shape, tuple)
            };
            found.extend(
                promising.map(merit).k_largest_by(self.per_tuple, |a, b| a.0.total_cmp(&b.0)),
            );
        }
        let best = found.into_iter().k_largest_by(self.per_event, |a, b| a.0.total_cmp(&b.0));
        best.map(|(_, screen, shape, tuple)| screen.candidate(shape, &tuple)).collect()
    }
}
