//! One walk over the training traces, which both rounds share.

use serde::{Deserialize, Serialize};
use tracelore_log::{Part, Semantics, Trace, interrupt::checkpoint};
use tracelore_logic::Formula;

use super::{
    delays::Delay,
    suspects::Oddities,
    tally::Tally,
    witness::{Witness, Witnesses},
};
use crate::{
    run::CHECKPOINT_STEPS,
    run::automata::{Automata, Outcome, Runner, Runs},
    window::{LONGEST, Packing},
};

/// Hears what a trace shows, in order.
pub trait Observer {
    /// A trace that looks faulty. Nothing else is told of it.
    fn suspect(&mut self, trace: Trace<'_>);
    /// A trace starts.
    fn trace(&mut self, trace: Trace<'_>, tally: &Tally, witness: Witness);
    /// A step of a stream, or a whole case, is over.
    fn unit_ends(&mut self, witness: Witness);
    /// A step of a stream.
    fn event(&mut self, event: usize, witness: Witness);
    /// The last few events. At the start of a stream they are not all there.
    fn window(&mut self, window: u64, is_whole: bool, witness: Witness);
    fn neighbours(&mut self, pair: u64, delay: i64, witness: Witness);
    fn repeat(&mut self, event: usize, delay: Delay, witness: Witness);
    /// The time that two repeats took, in a stream.
    fn two_repeats(&mut self, event: usize, delay: i64, witness: Witness);
    fn answer(&mut self, rule: usize, delay: Delay, witness: Witness);
    fn broken(&mut self, rule: usize, witness: Witness);
}

/// What to watch, and which traces to leave out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Walk {
    pub oddities: Oddities,
    pub rules: Vec<Formula>,
}

impl Walk {
    pub fn over(&self, part: &Part<'_>, observer: &mut impl Observer) {
        let alphabet = part.log.alphabet();
        // A rule that is too large for an automaton was left out before the rounds.
        let conjuncts = self.rules.iter().enumerate().flat_map(|(rule, formula)| {
            formula.conjuncts().into_iter().map(move |formula| (rule, formula))
        });
        let place = |name: &str| alphabet.find(name).unwrap_or(alphabet.len()) as u32;
        let runners =
            conjuncts.filter_map(|(rule, formula)| Runner::for_events(rule, &formula, place).ok());
        let automata = Automata::new(runners.collect(), Some(alphabet.len()));
        let mut walker = Walker {
            is_stream: part.log.semantics() != Semantics::Complete,
            packing: Packing::new(alphabet.len()),
            runs: automata.start(),
            automata,
            latest: vec![[None; 2]; alphabet.len()],
        };
        let mut tally = Tally::new(alphabet.len());
        for trace in part.traces() {
            tally.count(trace.letters());
            if self.oddities.mark(trace, &tally) {
                observer.suspect(trace);
            } else {
                walker.trace(trace, &tally, observer);
            }
        }
    }
}

struct Walker {
    is_stream: bool,
    packing: Packing,
    automata: Automata,
    runs: Runs<i64>,
    /// When each event last happened, and the time before.
    latest: Vec<[Option<i64>; 2]>,
}

impl Walker {
    fn trace(&mut self, trace: Trace<'_>, tally: &Tally, observer: &mut impl Observer) {
        let Self { is_stream, packing, ref automata, ref mut runs, ref mut latest } = *self;
        let (witnesses, times) = (Witnesses::of(trace, is_stream), trace.times());
        observer.trace(trace, tally, witnesses.at(0));
        automata.restart(runs);
        tally.present.iter().for_each(|&event| latest[event] = [None; 2]);
        let (mut window, mut now) = (packing.start(), 0i64);
        for (step, letter) in trace.letters().iter().enumerate() {
            if step % CHECKPOINT_STEPS == 0 {
                checkpoint();
            }
            let (event, witness, before) = (letter.index(), witnesses.at(step), now);
            now = times.map_or(step as i64, |times| times[step].saturating_sub(times[0]));
            window = packing.push(window, letter.0);
            observer.window(window, !is_stream || step >= LONGEST - 1, witness);
            if times.is_some() {
                if step > 0 {
                    observer.neighbours(packing.suffix(window, 2), now - before, witness);
                }
                let [previous, earlier] = latest[event];
                latest[event] = [Some(now), previous];
                match previous {
                    Some(previous) => {
                        observer.repeat(event, Delay::Exactly(now - previous), witness)
                    }
                    None if is_stream => observer.repeat(event, Delay::AtLeast(now), witness),
                    None => {}
                }
                if let Some(earlier) = earlier.filter(|_| is_stream) {
                    observer.two_repeats(event, now - earlier, witness);
                }
            }
            automata.step_event(
                runs,
                letter.0,
                &now,
                |_| false,
                |runner, outcome| match outcome {
                    Outcome::Broken { .. } => observer.broken(runner.rule, witness),
                    Outcome::Met { since } => {
                        observer.answer(runner.rule, Delay::Exactly(now - since), witness)
                    }
                    Outcome::Opened => {}
                },
            );
            if is_stream {
                observer.event(event, witness);
                observer.unit_ends(witness);
            }
        }

        let witness = witnesses.at(trace.len());
        for (runner, run) in automata.open(runs) {
            match run.trigger() {
                _ if !is_stream => observer.broken(runner.rule, witness),
                Some(since) => observer.answer(runner.rule, Delay::AtLeast(now - since), witness),
                None => {}
            }
        }
        if !is_stream {
            observer.window(packing.push(window, packing.boundary), true, witness);
        } else if times.is_some() {
            for (event, &count) in tally.counts.iter().enumerate() {
                observer.repeat(
                    event,
                    Delay::AtLeast(now - latest[event][0].filter(|_| count > 0).unwrap_or(0)),
                    witness,
                );
            }
        }
        observer.unit_ends(witness);
    }
}
