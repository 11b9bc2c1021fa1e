//! The main job.

use itertools::Itertools;
use tracelore_log::{Log, Parts, PartsError, Sample, Semantics};
use tracelore_monitor::{Allowance, Checks};
use tracelore_read::{Input, ReadOptions};
use tracelore_rules::Learned;
use tracelore_timing::Timing;

use crate::{Census, Model};

/// The search for formulas wants Boolean traces in one place; this is far more than it needs.
const BOOLEAN_SAMPLE: Sample = Sample { events: 20_000_000 };

/// How strict learning is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LearnOptions {
    /// The share of the traces that trigger a listed rule that may break it; on a stream, the
    /// share of its triggers.
    pub tolerance: f64,
    /// The ceiling on the share of normal traces that `check` flags, or of a stream's events.
    /// `None` is 0.001 and 0.0001, of which as little as possible is used.
    pub false_alarms: Option<f64>,
    /// Where good and failed runs are mixed, the most traces that may have failed, as a share. The
    /// most unusual are set aside, so that `check` flags them.
    pub faulty: Option<f64>,
}

impl Default for LearnOptions {
    fn default() -> Self {
        Self { tolerance: 0.1, false_alarms: None, faulty: None }
    }
}

/// Why there is no model.
#[derive(Debug, thiserror::Error)]
pub enum LearnError {
    /// The log is empty.
    #[error("there are no events to learn from")]
    NoEvents,
    /// An option is out of range.
    #[error("{0} must be a share from 0 to 1")]
    NotAShare(&'static str),
    /// An event log has no loops, and a good prefix cannot show a rule about all its steps.
    #[error("event logs are learned under the complete or the existential semantics, not {0}")]
    Semantics(Semantics),
    /// Only whole cases can be set aside.
    #[error(
        "faulty traces can be set aside only in an event log with cases; name them with --case"
    )]
    FaultyNeedsCases,
    /// The search for formulas refused the traces.
    #[error(transparent)]
    Search(#[from] tracelore_rank::Error),
    /// A round failed.
    #[error(transparent)]
    Parts(#[from] PartsError),
}

impl Model {
    /// Learns from files as they were read. The model remembers how.
    pub fn learn_from(input: &Input, options: LearnOptions) -> Result<Self, LearnError> {
        let model = Self::learn_with(&input.log, input.negatives.as_ref(), options)?;
        Ok(Self { reading: input.options.clone(), ..model })
    }

    /// Learns from a [`Log`], or from a log in parts elsewhere.
    pub fn learn(parts: &impl Parts, options: LearnOptions) -> Result<Self, LearnError> {
        Self::learn_with(parts, None, options)
    }

    fn learn_with(
        parts: &impl Parts,
        negatives: Option<&Log>,
        options: LearnOptions,
    ) -> Result<Self, LearnError> {
        for (name, share) in [
            ("the tolerance", Some(options.tolerance)),
            ("the false-alarm rate", options.false_alarms),
            ("the share of faulty traces", options.faulty),
        ] {
            if share.is_some_and(|share| !(0.0..=1.0).contains(&share)) {
                return Err(LearnError::NotAShare(name));
            }
        }
        let schema = parts.schema();
        let boolean = schema.alphabet.is_boolean();
        if !boolean && matches!(schema.semantics, Semantics::Universal | Semantics::Lasso) {
            return Err(LearnError::Semantics(schema.semantics));
        }
        if options.faulty.is_some() && (boolean || schema.semantics != Semantics::Complete) {
            return Err(LearnError::FaultyNeedsCases);
        }
        let training = parts.run(&Census)?;
        if training.events == 0 {
            return Err(LearnError::NoEvents);
        }
        let LearnOptions { tolerance, false_alarms, faulty } = options;
        let rules_and_checks = || -> Result<_, LearnError> {
            if boolean {
                let rules =
                    tracelore_rank::learn(&parts.run(&BOOLEAN_SAMPLE)?, negatives, tolerance)?;
                let checks = Checks::of_rules(
                    schema,
                    &rules,
                    training.traces,
                    training.events,
                    false_alarms,
                );
                return Ok((Learned { rules, baseline_bits: 0.0 }, checks));
            }
            let learned = tracelore_rules::learn(parts, tolerance)?;
            let checks = Checks::learn(parts, &learned.rules, Allowance { false_alarms, faulty })?;
            Ok((learned, checks))
        };
        let (rules_and_checks, timing) = rayon::join(rules_and_checks, || Timing::learn(parts));
        let (learned, checks) = rules_and_checks?;
        // The counts and periods take their places by bits; each list keeps its own order and ids.
        let rules = learned
            .rules
            .into_iter()
            .merge_by(checks.notable(), |rule, count| rule.bits >= count.bits)
            .collect();
        Ok(Self {
            semantics: schema.semantics,
            boolean,
            clock: schema.clock,
            training,
            baseline_bits: learned.baseline_bits,
            rules,
            timing: timing?,
            checks,
            reading: ReadOptions::default(),
        })
    }
}
