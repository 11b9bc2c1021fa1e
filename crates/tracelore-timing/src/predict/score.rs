//! How well a predictor does on a test log.

use itertools::Itertools;
use serde::Serialize;
use tracelore_log::{Log, Semantics};

use super::Predictor;
use crate::bounds::units;

/// The result of predicting after every event of a log. A share is `None` if nothing counts for it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Score {
    /// The events after the first of each trace, and the ends of complete traces.
    pub predictions: u64,
    /// The share for which the likeliest prediction was right.
    pub accuracy: Option<f64>,
    /// The share for which one of the three likeliest was right.
    pub top_3_accuracy: Option<f64>,
    /// How many were not predicted at all, because the training log does not have them.
    pub unknown: u64,
    /// The mean of −log2 of the probability given to each of the others.
    pub bits: Option<f64>,
    /// The delays for which the event that came had a range.
    pub delays: u64,
    /// The share of them that lie inside it. It should be about 0.9.
    pub delay_coverage: Option<f64>,
}

impl Predictor {
    /// Predicts after every event, and compares with what came. Nothing is learned from the log.
    pub fn score(&self, log: &Log) -> Score {
        let forecaster = self.for_schema(log.schema());
        let names: Vec<_> =
            log.alphabet().letters().map(|letter| log.alphabet().label(letter)).collect();
        let [mut predictions, mut first, mut top_3, mut unknown, mut delays, mut covered] =
            [0u64; 6];
        let mut bits = 0.0;
        for trace in log.traces() {
            let events = trace.letters().iter().skip(1).map(|letter| Some(&*names[letter.index()]));
            let targets = events.chain((log.semantics() == Semantics::Complete).then_some(None));
            for (step, (forecast, target)) in forecaster.after_each(trace).zip(targets).enumerate()
            {
                predictions += 1;
                let Some((rank, next)) = forecast.iter().find_position(|next| next.event == target)
                else {
                    unknown += 1;
                    continue;
                };
                first += u64::from(rank == 0);
                top_3 += u64::from(rank < 3);
                bits -= next.probability.log2();
                if let (Some([low, high]), Some(clock), Some([now, then, ..])) =
                    (next.delay, forecaster.clock(), trace.times().map(|times| &times[step..]))
                {
                    delays += 1;
                    covered += u64::from((low..=high).contains(&units(clock, then.abs_diff(*now))));
                }
            }
        }
        let mean = |sum: f64, count: u64| (count > 0).then(|| sum / count as f64);
        Score {
            predictions,
            accuracy: mean(first as f64, predictions),
            top_3_accuracy: mean(top_3 as f64, predictions),
            unknown,
            bits: mean(bits, predictions - unknown),
            delays,
            delay_coverage: mean(covered as f64, delays),
        }
    }
}
