//! Tries all shapes at once on each pair or triple of events. What nearly holds on a probe, and
//! promises enough bits there, becomes a candidate.

use std::sync::LazyLock;

use itertools::Itertools;
use rayon::prelude::*;

use super::abreast::{self, Abreast, END, Trial};
use super::candidate::{Candidate, exception_cost, name_cost};
use super::corpus::Symbol;
use super::partners::partners;
use super::probe::{Probe, ones};
use super::select::Selector;
use super::shape::OTHER;
use super::shapes::SHAPES;

/// How many tuples are tried. Up to 40 event types that is all triples, and up to 120 all pairs;
/// beyond, each event meets its likeliest partners.
const TUPLES: usize = 15_000;
/// A short log cannot pay for a rule about events that are not near each other, so it gets fewer.
const TRIPLES_A_STEP: usize = 2;

static PAIRS: LazyLock<Vec<Abreast<1>>> = LazyLock::new(|| Abreast::all(&SHAPES.pairs));
static TRIPLES: LazyLock<Vec<Abreast<4>>> = LazyLock::new(|| Abreast::all(&SHAPES.triples));

/// The shapes over two events that promise more than `least` bits given the code.
pub fn pairs(selector: &Selector<'_>, least: f64) -> Vec<Candidate> {
    let events = selector.code.corpus.present().count();
    let search = Search {
        selector,
        refunds: selector.refunds(),
        least,
        partners: (TUPLES / events).max(6),
        steps: 500_000,
        per_tuple: 8,
        per_event: (2_500 / events).max(6),
    };
    search.run(&PAIRS, 1)
}

/// The same over three events.
pub fn triples(selector: &Selector<'_>) -> Vec<Candidate> {
    let corpus = selector.code.corpus;
    let events = corpus.present().count();
    let partners = if events <= 40 { events } else { (TUPLES / events).isqrt() };
    let partners =
        partners.min((2 * TRIPLES_A_STEP * corpus.total() as usize / events).isqrt()).max(3);
    let search = Search {
        selector,
        refunds: selector.refunds(),
        least: selector.least,
        partners,
        steps: 3_000_000,
        per_tuple: 5,
        per_event: (300 / events).max(2),
    };
    search.run(&TRIPLES, 2)
}

struct Search<'a> {
    selector: &'a Selector<'a>,
    refunds: Vec<(Vec<Symbol>, f64)>,
    least: f64,
    /// The events that each one meets.
    partners: usize,
    /// The steps that all trials may read, unless that leaves too few for each.
    steps: usize,
    /// The candidates that a tuple, and an event, may put forward.
    per_tuple: usize,
    per_event: usize,
}

impl Search<'_> {
    fn run<const WORDS: usize>(
        &self,
        screens: &[Abreast<WORDS>],
        partners_per_tuple: usize,
    ) -> Vec<Candidate> {
        let anchors = self.selector.code.corpus.present().collect_vec();
        anchors
            .par_iter()
            .flat_map_iter(|&anchor| self.around(anchor, screens, partners_per_tuple))
            .collect()
    }

    fn around<const WORDS: usize>(
        &self,
        anchor: Symbol,
        screens: &[Abreast<WORDS>],
        partners_per_tuple: usize,
    ) -> Vec<Candidate> {
        let (code, corpus) = (&self.selector.code, self.selector.code.corpus);
        let types = corpus.present().count();
        let tuples =
            types * self.partners.min(types).pow(partners_per_tuple as u32) / partners_per_tuple;
        let probe = Probe::new(corpus, anchor, (self.steps / tuples.max(1)).clamp(200, 3_000));
        let events = [
            vec![anchor],
            partners(corpus, anchor).on_either_side.iter().take(self.partners).copied().collect(),
        ]
        .concat();
        let occurrences = probe.occurrences(&events);

        let units = f64::from(corpus.events[anchor].units);
        let probed = match corpus.is_stream {
            true => ones(occurrences[0].iter().copied()).count() as u32,
            false => probe.runs.iter().map(|run| run.weight).sum(),
        };
        let needed = self.least + (1 + partners_per_tuple) as f64 * name_cost(corpus);
        let least_tick = ((self.least.max(0.0) + 5.0) * f64::from(probed) / units / 4.0) as f32;
        let refunds = self
            .refunds
            .iter()
            .filter(|(events, _)| events.len() <= 3 && events.contains(&anchor))
            .collect_vec();
        let forbidding = events
            .iter()
            .map(|&event| probe.ticks_of_forbidding(code, event, least_tick))
            .collect_vec();
        let following = occurrences
            .iter()
            .map(|steps| probe.ticks_after(code, steps, least_tick))
            .collect_vec();
        let (ending, elsewhere) =
            (probe.ticks_of_ending(code, least_tick), probe.saved_elsewhere(code));

        let (mut trial, mut gains, mut found) =
            (Trial::new(probe.detail), vec![0.0; 64 * WORDS], Vec::new());
        for (partners, screen) in
            (1..events.len()).combinations(partners_per_tuple).cartesian_product(screens)
        {
            // A pair names its partner twice, which changes nothing.
            let places = [0, partners[0], partners[partners_per_tuple - 1]];
            let tuple = places.map(|place| events[place]);
            abreast::run(
                screen,
                &probe,
                places.map(|place| &occurrences[place][..]),
                self.selector.tolerance,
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
                let gain = scale * f64::from(gains[shape])
                    + if waits_from_start { elsewhere } else { 0.0 };
                // Leaves room for `Code::confinement`.
                let is_confined = screen.shapes[shape].0.confined.is_some() && units < 100.0;
                (gain + if is_confined { (2.0 * gain).min(needed + 5.0) } else { 0.0 }, shape)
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
            let replaceable = refunds
                .iter()
                .filter(|(events, _)| events.iter().all(|event| tuple.contains(event)));
            let refund: f64 = replaceable.map(|(_, bits)| bits).sum();
            let enough = (needed + 5.0 - refund).max(self.least.min(0.0) + 1.0);
            if gains.iter().fold(0.0f32, |most, &gain| most.max(gain)) == 0.0 && elsewhere < 1.0 {
                continue;
            }
            let promising = ones(trial.holding)
                .map(gain)
                .filter(|&(gain, _)| gain > enough)
                .map(net)
                .filter(|&(net, _)| net + refund > needed);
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
