//! Cutting traces at silences or start events.

use tracelore_log::{Log, Time};

use crate::options::matches_any;
use crate::{Problem, ReadOptions};

impl ReadOptions {
    pub(crate) fn splits(&self) -> bool {
        self.split_gap.is_some() || !self.split_at.is_empty()
    }

    pub(crate) fn starts_trace(&self, name: &str) -> bool {
        matches_any(&self.split_at, name)
    }

    pub(crate) fn is_silence(&self, from: Time, to: Time) -> bool {
        self.split_gap.is_some_and(|gap| to.since(from) > gap)
    }

    pub(crate) fn check_split(&self, timed: bool) -> Result<(), Problem> {
        if self.split_gap.is_some() && !timed {
            return Err(Problem::Options("--split-gap needs a log with times".into()));
        }
        Ok(())
    }

    /// Cuts the traces of a log as `split_gap` and `split_at` say.
    pub fn split(&self, log: &mut Log) -> Result<(), Problem> {
        if !self.splits() {
            return Ok(());
        }
        let (alphabet, clock) = (log.alphabet(), log.clock());
        self.check_split(clock.is_some())?;
        let named: Vec<bool> =
            alphabet.names().iter().map(|name| self.starts_trace(name)).collect();
        let starts = |letter| alphabet.true_places(letter).any(|name| named[name]);
        let starts: Vec<bool> = alphabet.letters().map(starts).collect();
        log.split(|trace, step| {
            starts[trace.letters()[step].index()]
                || clock.zip(trace.times()).is_some_and(|(clock, times)| {
                    self.is_silence(clock.time(times[step - 1]), clock.time(times[step]))
                })
        });
        Ok(())
    }
}
