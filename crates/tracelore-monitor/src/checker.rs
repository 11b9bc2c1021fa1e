//! Checks or rules, made ready to run on logs of one kind.

use indexmap::IndexSet;
use tracelore_automata::{Machine, Steps, TooLarge};
use tracelore_log::{Clock, Schema, Semantics, text::unknown_names};
use tracelore_logic::Formula;
use tracelore_rules::{Deadline, Rule};

use crate::{
    CheckError, Checks, Symbol, UserRule,
    checks::Limits,
    run::{
        automata::{Automata, Runner},
        learned::Learned,
        moment::{NEVER, Scale, Span, Ticks},
        timed::{Test, Timed},
        violation::Breach,
    },
    spec::{Body, Bounded, Interval, Unit},
};

/// A stream is taken to be under way for as long as a rule usually takes to trigger this often.
const WARM_UP: u64 = 4;

/// A rule in LTL, listed or the user's.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stated {
    pub id: String,
    pub text: String,
    pub formula: Option<Formula>,
    /// Its triggers in training, and how many broke it; none for a user's rule.
    pub record: Option<(u64, u64)>,
    /// How long it may take to be met, and how long it took in training.
    pub delay: Option<Span>,
    pub limits: Option<Limits>,
    /// The time after a trace's first event outside which it ignores events.
    pub window: Option<Span>,
    /// For so many steps, what it lacks from the past may lie before the start of a stream.
    pub warm_up: u64,
}

/// Checks or rules, ready for [`Checker::check`] or a [`Monitor`](crate::Monitor). The schema that
/// it is built for says what kind of log will come; the event types in it do not matter.
#[derive(Clone, Debug)]
pub struct Checker {
    pub(crate) names: IndexSet<String>,
    pub(crate) boolean: bool,
    pub(crate) semantics: Semantics,
    pub(crate) clock: Option<Clock>,
    pub(crate) rules: Vec<Stated>,
    pub(crate) automata: Automata,
    pub(crate) timed: Vec<Timed>,
    pub(crate) learned: Option<Learned>,
    /// By scale, the automata with a deadline.
    pub(crate) deadlines: [Vec<(usize, Ticks)>; 2],
    pub(crate) has_windows: bool,
    /// Whether the violations of one cause make one finding.
    pub(crate) merges: bool,
    notes: Vec<String>,
}

impl Checks {
    /// Refuses checks that contradict themselves, as those of a damaged file may.
    pub fn validate(&self) -> Result<(), CheckError> {
        if self.clock.is_some_and(|clock| clock.decimals > tracelore_log::Time::MAX_DECIMALS) {
            return Err(CheckError::Damaged("their clock has too many decimals".to_owned()));
        }
        Learned::new(self.clone(), &self.events.iter().cloned().collect(), true).map(drop)
    }
}

impl Checker {
    /// A model's calibrated checks. The violations of one cause make one finding.
    pub fn calibrated(checks: &Checks, schema: &Schema) -> Result<Self, CheckError> {
        let mut builder = Builder::for_model(checks.clone(), schema)?;
        let is_cut = checks.calibration.per_event && !checks.boolean;
        for rule in &checks.rules {
            let scale = if checks.clock.is_some() { Scale::Time } else { Scale::Steps };
            builder.add_listed(Stated {
                id: rule.id.clone(),
                text: rule.text.clone(),
                formula: Some(rule.formula.clone()),
                record: Some((rule.triggers, 0)),
                delay: rule.delay.map(|limits| Span::new(limits.low, limits.high, scale)),
                limits: rule.delay,
                window: None,
                warm_up: if is_cut {
                    WARM_UP.saturating_mul(checks.calibration.tried) / rule.triggers.max(1)
                } else {
                    0
                },
            })?;
        }
        Ok(Self { merges: true, ..builder.finish() })
    }

    /// Exactly a model's listed rules, those with exceptions included.
    pub fn listed(rules: &[Rule], checks: &Checks, schema: &Schema) -> Result<Self, CheckError> {
        let mut builder = Builder::for_model(checks.only_listed(rules), schema)?;
        for rule in rules.iter().filter(|rule| rule.formula.is_some()) {
            let span = |deadline| match deadline {
                Deadline::Time(limit) => Span::new(None, Some(limit), Scale::Time),
                Deadline::Steps(limit) => Span::new(None, Some(limit as f64), Scale::Steps),
            };
            builder.add_listed(Stated {
                id: rule.id.clone(),
                text: rule.text.clone(),
                formula: rule.formula.clone(),
                record: Some((rule.triggers, rule.violations)),
                delay: rule.deadline.map(span),
                ..Stated::default()
            })?;
        }
        Ok(builder.finish())
    }

    /// A user's own rules, under the schema's semantics. Every violation is a finding.
    pub fn of_rules(rules: &[UserRule], schema: &Schema) -> Result<Self, CheckError> {
        let mut builder = Builder::new(schema);
        rules.iter().try_for_each(|rule| builder.add_user_rule(rule, schema))?;
        Ok(builder.finish())
    }

    /// Makes every violation a finding, also where several have one cause.
    pub fn with_every_violation(self) -> Self {
        Self { merges: false, ..self }
    }

    /// What the user should know about how the checks apply to this kind of log.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// A note for each name in a user's rules that a log never has, with the nearest that it has.
    pub fn unknown_names(&self, known: &[String]) -> Vec<String> {
        let formulas = self.rules.iter().filter(|rule| rule.record.is_none());
        let names = formulas.flat_map(|rule| &rule.formula).flat_map(Formula::atoms);
        unknown_names(names.map(String::as_str), known)
    }

    /// Looks up an event.
    pub fn event(&self, name: &str) -> Symbol {
        if self.boolean {
            return self.signals(&[name]);
        }
        let event = self.names.get_index_of(name).unwrap_or(self.names.len()) as u32;
        Symbol { event, label: name.into(), values: None }
    }

    /// Looks up a Boolean step by its true propositions. For event logs the first is the event.
    pub fn signals(&self, true_names: &[&str]) -> Symbol {
        if !self.boolean {
            return self.event(true_names.first().unwrap_or(&""));
        }
        let mut values = vec![false; self.names.len()];
        true_names
            .iter()
            .filter_map(|&name| self.names.get_index_of(name))
            .for_each(|name| values[name] = true);
        Symbol { event: self.names.len() as u32, label: "".into(), values: Some(values.into()) }
    }

    /// The context which says that nothing comes after this event, so that its case can close.
    #[inline]
    pub(crate) fn ending(&self, symbol: &Symbol) -> Option<usize> {
        self.learned
            .as_ref()
            .filter(|_| self.semantics == Semantics::Complete)?
            .sequences
            .ending(symbol.event)
    }

    /// The stated rule that a breach is of, if it is of one.
    pub(crate) fn rule_of(&self, breach: &Breach) -> Option<usize> {
        match *breach {
            Breach::Automaton { runner, .. }
            | Breach::Overdue { runner, .. }
            | Breach::Hasty { runner, .. } => Some(self.automata.runners[runner].rule),
            Breach::Timed { timed, .. } => Some(self.timed[timed].rule),
            Breach::Loop { rule } => Some(rule),
            _ => None,
        }
    }

    pub(crate) fn id_of(&self, breach: &Breach) -> &str {
        match (*breach, self.learned.as_ref().map(|learned| &learned.checks)) {
            (Breach::Relation(link), Some(checks)) => &checks.relations[link.check].id,
            (Breach::Count { check, .. }, Some(checks)) => &checks.counts[check].id,
            (Breach::Sum { check }, Some(checks)) => &checks.sums[check].id,
            (Breach::Period { check, .. } | Breach::Crowding { check, .. }, Some(checks)) => {
                &checks.periods[check].id
            }
            (Breach::Neighbour { check, .. }, Some(checks)) => &checks.delays[check].id,
            (Breach::Novelty { check, .. }, Some(checks)) => &checks.novelty[check].id,
            (Breach::Context { context }, Some(checks)) => {
                checks.contexts[context].id.as_deref().unwrap_or_default()
            }
            _ => self.rule_of(breach).map_or("events", |rule| &self.rules[rule].id),
        }
    }
}

struct Builder {
    checker: Checker,
    runners: Vec<Runner>,
}

impl Builder {
    fn new(schema: &Schema) -> Self {
        let checker = Checker {
            names: IndexSet::new(),
            boolean: schema.alphabet.is_boolean(),
            semantics: schema.semantics,
            clock: schema.clock,
            rules: Vec::new(),
            automata: Automata::new(Vec::new(), None),
            timed: Vec::new(),
            learned: None,
            deadlines: Default::default(),
            has_windows: false,
            merges: false,
            notes: Vec::new(),
        };
        Self { checker, runners: Vec::new() }
    }

    fn for_model(checks: Checks, schema: &Schema) -> Result<Self, CheckError> {
        let mut builder = Self::new(schema);
        let checker = &mut builder.checker;
        if checks.boolean != checker.boolean {
            return Err(CheckError::OtherKind { boolean: checks.boolean });
        }
        match (checks.clock, schema.clock) {
            (Some(_), None) => checker
                .notes
                .push("the input has no times, so the model's delays are not checked".to_owned()),
            (Some(learned), Some(given)) if learned.dated != given.dated => {
                checker.notes.push("only one of the model and the input has dates; the other's numbers are taken as seconds".to_owned());
            }
            _ => {}
        }
        if !checks.boolean
            && matches!(checks.semantics, Semantics::Complete | Semantics::Existential)
        {
            // An end can be judged only if both the model and the input know where traces end.
            if checks.semantics != schema.semantics {
                checker.semantics = Semantics::Existential;
            }
            if checks.semantics == Semantics::Complete && schema.semantics != Semantics::Complete {
                checker.notes.push("the model is of whole cases and the input is not, so the ends of traces are not judged".to_owned());
            }
            checker.names = checks.events.iter().cloned().collect();
            checker.learned = Some(Learned::new(checks, &checker.names, schema.clock.is_some())?);
        }
        Ok(builder)
    }

    fn add_listed(&mut self, mut rule: Stated) -> Result<(), CheckError> {
        rule.delay.take_if(|span| span.scale == Scale::Time && self.checker.clock.is_none());
        // The rules of event logs were learned, and their violations counted, as LTLf.
        let semantics = if self.checker.learned.is_some() {
            Semantics::Complete
        } else {
            self.checker.semantics
        };
        let added =
            rule.formula.iter().try_for_each(|formula| self.add_formula(formula, semantics));
        self.close_rule(rule, added)
    }

    fn add_user_rule(&mut self, rule: &UserRule, schema: &Schema) -> Result<(), CheckError> {
        let mut stated = Stated {
            id: rule.source.clone(),
            text: rule.sentence(schema),
            formula: Some(rule.formula.clone()),
            ..Stated::default()
        };
        let added = match &rule.body {
            Body::Untimed => self.add_formula(&rule.formula, schema.semantics),
            Body::Within(interval) => {
                stated.window = Some(self.span(rule, *interval)?);
                self.add_formula(&rule.formula, schema.semantics)
            }
            Body::Bounded(interval, parts) => {
                let span = self.span(rule, *interval)?;
                parts.iter().try_for_each(|part| self.add_bounded(part, span))
            }
        };
        self.close_rule(stated, added)
    }

    fn close_rule(&mut self, rule: Stated, added: Result<(), TooLarge>) -> Result<(), CheckError> {
        added.map_err(|source| CheckError::TooLarge { rule: rule.id.clone(), source })?;
        self.checker.rules.push(rule);
        Ok(())
    }

    fn span(
        &mut self,
        rule: &UserRule,
        Interval { low, high, unit }: Interval,
    ) -> Result<Span, CheckError> {
        const AS_SECONDS: &str = "the input's times are plain numbers, and are taken as seconds; if they are not, give their unit with --time-format";
        let checker = &mut self.checker;
        if matches!(checker.semantics, Semantics::Universal | Semantics::Lasso) {
            return Err(CheckError::TimedSemantics(rule.source.clone(), checker.semantics));
        }
        let scale = match (unit, checker.clock) {
            (Unit::Seconds, None) => return Err(CheckError::NoTimes(rule.source.clone())),
            (Unit::Steps, _) | (Unit::Own, None) => Scale::Steps,
            _ => Scale::Time,
        };
        if unit == Unit::Seconds
            && checker.clock.is_some_and(|clock| !clock.dated)
            && checker.notes.is_empty()
        {
            checker.notes.push(AS_SECONDS.to_owned());
        }
        Ok(Span::new(Some(low), Some(high), scale))
    }

    fn runner(&mut self, formula: &Formula, semantics: Semantics) -> Result<Runner, TooLarge> {
        let Checker { names, rules, boolean, .. } = &mut self.checker;
        let machine = Machine::new(
            formula,
            semantics,
            if *boolean { Steps::Signals } else { Steps::Events },
        )?;
        Ok(Runner::new(rules.len(), formula, machine, |name| {
            names.insert_full(name.to_owned()).0 as u32
        }))
    }

    fn add_formula(&mut self, formula: &Formula, semantics: Semantics) -> Result<(), TooLarge> {
        // A prefix can be bad for a conjunction and for none of its parts, so there the parts stand
        // in only for a whole that is too large.
        if semantics == Semantics::Existential
            && let Ok(whole) = self.runner(formula, semantics)
        {
            self.runners.push(whole);
            return Ok(());
        }
        for part in formula.conjuncts() {
            match self.runner(&part, semantics) {
                Ok(runner) => self.runners.push(runner),
                // A lasso's verdict needs no automaton; one only tells where it went wrong.
                Err(_) if semantics == Semantics::Lasso => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn add_bounded(&mut self, part: &Bounded, span: Span) -> Result<(), TooLarge> {
        let mut test = |formula: &Formula| self.runner(formula, Semantics::Complete).map(Test);
        let (trigger, cutoff) = (
            part.trigger.as_ref().map(&mut test).transpose()?,
            part.cutoff.as_ref().map(&mut test).transpose()?,
        );
        let target = test(&part.target)?;
        let (rule, wanted) = (
            self.checker.rules.len(),
            crate::wording::condition(&part.target, self.checker.boolean),
        );
        self.checker.timed.push(Timed {
            rule,
            trigger,
            target,
            cutoff,
            wanted,
            demand: part.demand,
            is_strict: part.is_strict,
            span,
        });
        Ok(())
    }

    fn finish(self) -> Checker {
        let Self { mut checker, mut runners } = self;
        for runner in &mut runners {
            runner.is_timed = checker.rules[runner.rule].delay.is_some();
        }
        for (place, runner) in runners.iter().enumerate().filter(|(_, runner)| runner.can_owe()) {
            if let Some(span) = checker.rules[runner.rule].delay.filter(|span| span.high < NEVER) {
                checker.deadlines[span.scale as usize].push((place, span.high));
            }
        }
        checker.has_windows = checker.rules.iter().any(|rule| rule.window.is_some());
        checker.automata =
            Automata::new(runners, (!checker.boolean).then_some(checker.names.len()));
        checker
    }
}
