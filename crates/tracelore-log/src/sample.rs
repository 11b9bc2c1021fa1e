//! A bounded sample of a log, for the searches that need many passes.

use serde::{Deserialize, Serialize};

use crate::{Log, Part, Round, Semantics, Trace};

/// The cases with the smallest hashes, in that order, until they hold `events` steps: all of a
/// small log. Of a longer stream it is the start. The sample is for learning only; the places of
/// its steps are not kept across machines.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sample {
    /// The sample stops with the first trace that reaches this many steps.
    pub events: usize,
}

impl Sample {
    fn draw<'a>(&self, like: &Log, traces: impl Iterator<Item = Trace<'a>>) -> Log {
        let mut traces: Vec<_> = traces.map(|trace| (trace.case_hash(), trace)).collect();
        let content = |trace: &Trace<'a>| (trace.letters(), trace.times(), trace.loop_start());
        traces
            .sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| content(&a.1).cmp(&content(&b.1))));
        let mut room = self.events;
        let taken = traces.into_iter().map(|(_, trace)| trace).take_while(|trace| {
            let before = room;
            room = room.saturating_sub(trace.len().max(1));
            before > 0
        });
        let can_cut = like.semantics() == Semantics::Existential;
        like.with_traces(taken, if can_cut { self.events } else { usize::MAX })
    }
}

impl Round for Sample {
    const NAME: &'static str = "sample";
    type Summary = Log;

    fn summarise(&self, part: &Part<'_>) -> Log {
        self.draw(part.log, part.traces())
    }

    fn merge(&self, a: Log, b: Log) -> Log {
        self.draw(&a, a.traces().chain(b.traces()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sample_does_not_depend_on_the_cut() {
        let log = Log::from_names((0..100).map(|length| vec!["a"; length % 7]));
        let sample = Sample { events: 50 };
        let cases =
            |log: Log| log.traces().map(|trace| trace.case().to_owned()).collect::<Vec<_>>();
        let of = |range| sample.summarise(&Part { log: &log, range });
        let whole = of(0..100);
        assert!((40..57).contains(&whole.event_count()));
        assert_eq!(cases(whole), cases(sample.merge(of(30..100), of(0..30))));
    }
}
