//! A short text of traces that have one event, on which rules that it triggers are first tried.

use itertools::Itertools;

use super::code::Code;
use super::corpus::{Corpus, Run, Symbol};

pub struct Probe<'a> {
    pub corpus: &'a Corpus,
    pub anchor: Symbol,
    /// About how many steps a trial may read; ticks are as fine as that allows.
    pub detail: usize,
    pub text: Vec<u32>,
    /// Its traces, as steps of `text`.
    pub runs: Vec<Run>,
    /// Each step's place among `runs`.
    run_of: Vec<u16>,
}

/// Some bits that a rule saves if it forbids the right thing at this step of the probe. Ticks are
/// evenly spaced in bits, so a few of them estimate a gain.
#[derive(Clone, Copy)]
pub struct Tick {
    pub step: u32,
    pub bits: f32,
}

impl<'a> Probe<'a> {
    pub fn new(corpus: &'a Corpus, anchor: Symbol, detail: usize) -> Self {
        let mut probe =
            Self { corpus, anchor, detail, text: Vec::new(), runs: Vec::new(), run_of: Vec::new() };
        for run in &corpus.events[anchor].probes {
            let start = probe.text.len();
            probe.text.extend(&corpus.text[run.steps.clone()]);

            probe.run_of.resize(probe.text.len(), probe.runs.len() as u16);
            probe.runs.push(Run { steps: start..probe.text.len(), weight: run.weight });
        }
        probe
    }

    /// A step's place in the corpus, and its trace's weight.
    #[inline]
    fn origin(&self, step: usize) -> (usize, u32) {
        let run = usize::from(self.run_of[step]);
        let in_corpus = &self.corpus.events[self.anchor].probes[run];
        (in_corpus.steps.start + step - self.runs[run].steps.start, in_corpus.weight)
    }

    /// For each of these events, one bit for each step that is that event.
    pub fn occurrences(&self, events: &[Symbol]) -> Vec<Vec<u64>> {
        let mut places = vec![usize::MAX; self.corpus.end() + 1];
        events.iter().enumerate().for_each(|(place, &event)| places[event] = place);
        let mut sets = vec![vec![0u64; self.text.len().div_ceil(64)]; events.len()];
        for (run, original) in self.runs.iter().zip(&self.corpus.events[self.anchor].probes) {
            let mut mark = |place: usize, offset: usize| {
                if let Some(set) = sets.get_mut(place) {
                    set[(run.steps.start + offset) / 64] |= 1 << ((run.steps.start + offset) % 64);
                }
            };
            if run.steps.len() < 20 * events.len() {
                self.text[run.steps.clone()]
                    .iter()
                    .enumerate()
                    .for_each(|(offset, &symbol)| mark(places[symbol as usize], offset));
                continue;
            }
            for (place, &event) in events.iter().enumerate() {
                let inside = self.corpus.events[event].within(&original.steps);
                inside.iter().for_each(|&at| mark(place, at as usize - original.steps.start));
            }
        }
        sets
    }

    /// Where forbidding a symbol would save bits, in ticks of at least `least`.
    pub fn ticks_of_forbidding(&self, code: &Code<'_>, symbol: Symbol, least: f32) -> Vec<Tick> {
        // An odd stride, because traces often alternate.
        let stride = (self.text.len()
            / if self.corpus.end() > 40 { self.detail / 2 } else { self.detail })
            | 1;
        self.ticks_at((0..self.text.len()).step_by(stride), stride, code, symbol, least)
    }

    /// The same for the end of a trace. Its last third stands for all of it: countless rules owe
    /// something early on, where no trace ends anyway, and would crowd out those that matter.
    pub fn ticks_of_ending(&self, code: &Code<'_>, least: f32) -> Vec<Tick> {
        let late = self
            .runs
            .iter()
            .flat_map(|run| run.steps.start + (run.steps.len() - 1) * 2 / 3..run.steps.end - 1);
        self.ticks_at(
            late.take(if self.corpus.is_stream { 0 } else { 2_000 }),
            2,
            code,
            self.corpus.end(),
            least,
        )
    }

    /// Each of the steps stands for `stride`.
    fn ticks_at(
        &self,
        steps: impl Iterator<Item = usize>,
        stride: usize,
        code: &Code<'_>,
        symbol: Symbol,
        least: f32,
    ) -> Vec<Tick> {
        let saved = |step: usize| {
            let (origin, weight) = self.origin(step);
            // −log2(1 − share), near enough. Where the symbol comes, forbidding it saves nothing.
            let share =
                if self.text[step] as usize == symbol { 0.0 } else { code.share(origin, symbol) };
            (step, (weight as usize * stride) as f32 * share * (1.44 + 2.0 * share))
        };
        self.ticks(&steps.map(saved).collect_vec(), least)
    }

    /// About how many bits are saved by forbidding the anchor in the traces that lack it.
    pub fn saved_elsewhere(&self, code: &Code<'_>) -> f64 {
        let (corpus, event) = (self.corpus, &self.corpus.events[self.anchor]);
        let lacks =
            |&(trace, _): &(usize, &Run)| event.traces.binary_search(&(trace as u32)).is_err();
        let steps = corpus
            .traces
            .iter()
            .enumerate()
            .take(200)
            .filter(lacks)
            .flat_map(|(_, run)| run.steps.clone())
            .take(200);
        let (sum, count) = steps.fold((0.0, 0.0f32), |(sum, count), step| {
            (sum + code.share(step, self.anchor), count + 1.0)
        });
        f64::from(1.44 * sum / count.max(1.0)) * f64::from(corpus.total() - event.steps)
    }

    /// Where knowing what comes directly after an event would save bits.
    pub fn ticks_after(&self, code: &Code<'_>, occurrences: &[u64], least: f32) -> Vec<Tick> {
        let saved = |step: usize| {
            let (origin, weight) = (step + 1 < self.text.len()).then(|| self.origin(step + 1))?;
            Some((step + 1, weight as f32 * code.paid(origin)))
        };
        self.ticks(&ones(occurrences.iter().copied()).filter_map(saved).collect_vec(), least)
    }

    fn ticks(&self, savings: &[(usize, f32)], least: f32) -> Vec<Tick> {
        let spacing = (savings.iter().map(|(_, bits)| bits).sum::<f32>() * 10.0
            / self.detail as f32)
            .max(least);
        let (mut ticks, mut owed) = (Vec::new(), spacing / 2.0);
        for &(step, bits) in savings {
            owed += bits;
            if owed >= spacing {
                ticks.push(Tick { step: step as u32, bits: owed - owed % spacing });
                owed %= spacing;
            }
        }
        ticks
    }
}

/// The places of the bits that are set.
#[inline]
pub fn ones(words: impl IntoIterator<Item = u64>) -> impl Iterator<Item = usize> {
    words.into_iter().enumerate().flat_map(|(index, mut word)| {
        std::iter::from_fn(move || {
            let bit = (word != 0).then(|| index * 64 + word.trailing_zeros() as usize);
            word &= word.wrapping_sub(1);
            bit
        })
    })
}
