//! Learning checks from normal traces, in three rounds: a sample to find the faulty ones, a walk
//! that gathers facts, and a walk that tries each trace on the facts of the others.

mod basis;
mod bits;
mod calibrate;
mod counts;
mod delays;
mod family;
mod matrix;
mod observe;
mod rehearse;
mod relations;
mod sequences;
mod sums;
mod suspects;
mod tally;
mod walk;
mod witness;

pub use calibrate::Calibration;
pub use observe::Observe;
pub use rehearse::Rehearse;
use tracelore_automata::{Machine, Verdict};
use tracelore_log::{Parts, PartsError, Sample, Schema, Semantics};
use tracelore_logic::Formula;
use tracelore_rules::Rule;

use self::{
    calibrate::{Scores, calibrate},
    counts::Bounds,
    delays::{ANSWER, NEIGHBOUR, REPEAT},
    family::{Family, Levels},
    observe::Facts,
    sums::Sum,
    suspects::Oddities,
    walk::Walk,
};
use crate::{
    Checks,
    checks::{CountCheck, DelayCheck, RuleCheck, SumCheck},
    window::Packing,
};

/// The steps among which faulty traces are sought.
const SAMPLE: Sample = Sample { events: 200_000 };
/// A rule with this many violations in a stream may have them all in one block.
const ONE_GLITCH: u64 = 3;

/// How much may be wrong: with the checks, and with the training traces.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allowance {
    /// A ceiling on the share of normal traces flagged, or of a stream's events: by default 0.001
    /// and 0.0001, of which as little as possible is used.
    pub false_alarms: Option<f64>,
    /// The share of the training cases that may have failed. By default only a few are set aside,
    /// and only if they stand out plainly.
    pub faulty: Option<f64>,
}

impl Checks {
    /// Learns checks from a normal event log and its listed rules.
    ///
    /// # Panics
    ///
    /// On Boolean traces, whose checks come from [`Checks::of_rules`].
    pub fn learn(
        parts: &impl Parts,
        rules: &[Rule],
        Allowance { false_alarms, faulty }: Allowance,
    ) -> Result<Self, PartsError> {
        let schema = parts.schema();
        assert!(!schema.alphabet.is_boolean(), "these checks are for event logs");
        let is_stream = schema.semantics != Semantics::Complete;
        let share = faulty.unwrap_or(false_alarms.unwrap_or(1.0).min(suspects::MOST));
        let oddities = match faulty {
            _ if is_stream => Oddities::default(),
            None => Oddities::plain(&parts.run(&SAMPLE)?, share),
            Some(_) => Oddities::rarest(&parts.run(&SAMPLE)?, share),
        };

        // Only a rule that is nearly exact can be so without the suspects, or without one trace.
        let is_nearly_exact = |rule: &Rule| {
            let by_suspects =
                if oddities.is_empty() { 0.0 } else { 2.0 * share * rule.triggers as f64 };
            rule.violations <= by_suspects as u64 + if is_stream { ONE_GLITCH } else { 1 }
        };
        // Once a rule such as "only after" is settled, it says how one stream began. Another may
        // begin anywhere.
        let can_settle = |machine: &Machine| {
            machine.dfa().states().any(|state| machine.dfa().verdict(state) == Verdict::Settled)
        };
        let can_run = |formula: &Formula| {
            let machines: Result<Vec<_>, _> =
                formula.conjuncts().iter().map(Machine::for_events).collect();
            machines.is_ok_and(|machines| !(is_stream && machines.iter().all(can_settle)))
        };
        let mut watched: Vec<_> =
            rules.iter().filter(|rule| is_nearly_exact(rule)).filter_map(RuleCheck::of).collect();
        watched.retain(|rule| can_run(&rule.formula));
        let walk =
            Walk { oddities, rules: watched.iter().map(|rule| rule.formula.clone()).collect() };

        let mut facts =
            parts.run(&Observe { walk: walk.clone(), events: schema.alphabet.len() })?;
        let sums = facts.fingerprints.sums(&facts.counts, None);
        let periodic = if is_stream { facts.forget_order_by_phase() } else { Vec::new() };
        let is_periodic = |name: &String| {
            schema.alphabet.find(name).is_some_and(|event| periodic.contains(&event))
        };
        let is_by_phase = |rule: &RuleCheck| rule.formula.atoms().iter().all(is_periodic);
        let watched: Vec<_> =
            watched.into_iter().map(|rule| (!is_by_phase(&rule)).then_some(rule)).collect();
        let triggers = watched.iter().map(|rule| Some(rule.as_ref()?.triggers)).collect();
        let rehearsal = Rehearse::new(walk, facts, triggers, &sums);
        let scores = parts.run(&rehearsal)?.into_iter().collect();
        let facts = rehearsal.facts;
        let tried = if is_stream { facts.steps } else { facts.counts.traces };
        let doubtful = if faulty.is_some() { 0 } else { facts.suspects };
        let (levels, mut calibration) =
            calibrate(&scores, tried, doubtful, is_stream, false_alarms);
        (calibration.set_aside, calibration.faulty) = (facts.suspects, faulty);
        calibration.set_aside_cases = facts.suspect_cases.iter().cloned().collect();

        let mut checks = Self::empty(schema, calibration);
        checks.add_events(schema, &facts, &levels);
        checks.add_rules(watched, &facts, &levels);
        checks.add_counts(schema, &facts, &levels, sums);
        checks.add_delays(schema, &facts, &levels);
        checks.number();
        Ok(checks)
    }

    /// The checks for Boolean traces and lassos: the rules that so many traces and steps never
    /// broke. Those that one trace broke stand for the exact ones that the next trace may break.
    pub fn of_rules(
        schema: &Schema,
        rules: &[Rule],
        traces: u64,
        steps: u64,
        false_alarms: Option<f64>,
    ) -> Self {
        let is_stream = schema.semantics == Semantics::Existential && traces == 1;
        let (_, mut calibration) = calibrate(
            &Scores::default(),
            if is_stream { steps } else { traces },
            0,
            is_stream,
            false_alarms,
        );
        calibration.alarms = (rules.iter().filter(|rule| rule.violations == 1).count() as u64)
            .min(calibration.tried);
        calibration.rate = calibrate::rate(calibration.alarms, calibration.tried);
        let exact = rules.iter().filter(|rule| rule.violations == 0).filter_map(RuleCheck::of);
        Self { rules: exact.collect(), ..Self::empty(schema, calibration) }
    }

    fn empty(schema: &Schema, calibration: Calibration) -> Self {
        Self {
            calibration,
            semantics: schema.semantics,
            clock: schema.clock,
            boolean: schema.alphabet.is_boolean(),
            events: Vec::new(),
            flag_unseen_events: false,
            longest_pause: None,
            rules: Vec::new(),
            relations: Vec::new(),
            counts: Vec::new(),
            sums: Vec::new(),
            delays: Vec::new(),
            periods: Vec::new(),
            novelty: Vec::new(),
            contexts: Vec::new(),
        }
    }

    fn unit(&self) -> f64 {
        self.clock.map_or(1.0, |clock| clock.ticks_per_unit() as f64)
    }

    fn add_events(&mut self, schema: &Schema, facts: &Facts, levels: &Levels) {
        let names = schema.alphabet.names();
        let seen = names.iter().zip(&facts.events).filter(|(_, sightings)| sightings.times > 0);
        self.events = seen.map(|(name, _)| name.clone()).collect();
        self.flag_unseen_events = levels[Family::Events] == 1;
        self.novelty = facts.sequences.novelty(levels, self.calibration.per_event);
        self.contexts =
            facts.sequences.contexts(Packing::new(names.len()), levels, &self.novelty, names);
    }

    fn add_rules(&mut self, watched: Vec<Option<RuleCheck>>, facts: &Facts, levels: &Levels) {
        for ((rule, violations), answers) in
            watched.into_iter().zip(&facts.violations).zip(&facts.answers)
        {
            if let Some(rule) = rule
                && violations.times == 0
                && levels.admits(Family::Rules, rule.triggers)
            {
                // The steps between two events of a case say little; a stream has no other end.
                let is_timed = self.clock.is_some() || self.calibration.per_event;
                let delay = answers.limits(ANSWER, levels, self.unit()).filter(|_| is_timed);
                self.rules.push(RuleCheck { delay, ..rule });
            }
        }
    }

    fn add_counts(&mut self, schema: &Schema, facts: &Facts, levels: &Levels, mut sums: Vec<Sum>) {
        let (names, counts) = (schema.alphabet.names(), &facts.counts);
        let bounds: Vec<_> = (0..names.len()).map(|event| counts.bounds(event, levels)).collect();
        for (event, &bounds) in
            bounds.iter().enumerate().filter(|(_, bounds)| **bounds != Bounds::ANY)
        {
            let (Bounds { required, min, max }, bits) =
                (bounds, bits::exact_count(counts, event, bounds));
            let (id, traces) = (String::new(), counts.support(event));
            self.counts.push(CountCheck {
                id,
                event: names[event].clone(),
                required,
                min,
                max,
                traces,
                bits,
            });
        }
        sums.retain(|sum| levels.admits(Family::Sums, sum.evidence(counts)));
        if let Some(breaks) = &facts.breaks {
            let (relations, equalities) = basis::basis(breaks, counts, &bounds, levels, names);
            self.relations = relations;
            sums.splice(0..0, equalities);
        }
        let named = |sum: &Sum| SumCheck {
            id: String::new(),
            terms: sum
                .terms
                .iter()
                .map(|&(weight, event)| (weight, names[event].clone()))
                .collect(),
            total: sum.total,
            traces: sum.terms.iter().map(|&(_, event)| counts.support(event)).max().unwrap_or(0),
            bits: bits::sum(counts, sum),
        };
        self.sums = sums.iter().map(named).collect();
    }

    fn add_delays(&mut self, schema: &Schema, facts: &Facts, levels: &Levels) {
        let (names, unit) = (schema.alphabet.names(), self.unit());
        let check = |from: usize, to: usize, limits| DelayCheck {
            id: String::new(),
            from: names[from].clone(),
            to: names[to].clone(),
            limits,
            low_for_two: None,
            bits: None,
        };
        for (pair, range) in facts.neighbours.sorted() {
            let (from, to) = Packing::new(names.len()).split(pair);
            let limits = range.limits(NEIGHBOUR, levels, unit);
            self.delays.extend(limits.map(|limits| check(from as usize, to as usize, limits)));
        }
        for (event, range) in facts.repeats.iter().enumerate() {
            let limits = range.limits(REPEAT, levels, unit);
            self.periods.extend(limits.map(|limits| DelayCheck {
                low_for_two: facts.two_repeats[event].lower_limit(Family::Crowding, levels, unit),
                bits: bits::period(&facts.counts, range),
                ..check(event, event, limits)
            }));
        }
        self.longest_pause = self.clock.map(|clock| clock.units(facts.longest_pause));
    }

    /// Gives every check that is not a listed rule its id.
    fn number(&mut self) {
        let ids = (self.counts.iter_mut().map(|check| &mut check.id))
            .chain(self.sums.iter_mut().map(|check| &mut check.id))
            .chain(self.relations.iter_mut().map(|check| &mut check.id))
            .chain(self.periods.iter_mut().chain(&mut self.delays).map(|check| &mut check.id))
            .chain(self.novelty.iter_mut().map(|check| &mut check.id))
            .chain(self.contexts.iter_mut().filter_map(|context| context.id.as_mut()));
        ids.zip(1..).for_each(|(id, number)| *id = format!("C{number}"));
    }
}

impl RuleCheck {
    fn of(rule: &Rule) -> Option<Self> {
        let (id, text) = (rule.id.clone(), rule.text.clone());
        Some(Self {
            id,
            formula: rule.formula.clone()?,
            text,
            triggers: rule.triggers,
            delay: None,
        })
    }
}
