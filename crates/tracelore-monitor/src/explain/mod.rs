//! Violations to findings that a person can act on.

mod automaton;
mod learned;

use tracelore_log::{
    Semantics,
    text::{counted, grouped},
};
use tracelore_logic::Formula;

use self::automaton::Reader;
use crate::{
    Checker, Finding, Kind, Trigger,
    run::{
        case::{Case, When},
        moment::{Scale, Span, Spot, Ticks},
        timed::Timed,
        violation::{Breach, Violation},
    },
    spec::Demand,
    wording::{duration, moment, quoted, times},
};

/// A trace at the moment of a violation.
pub struct Scene<'a> {
    pub checker: &'a Checker,
    pub case: &'a Case,
    pub files: &'a [String],
    pub when: When<'a>,
}

/// The words of a finding.
struct Account {
    kind: Kind,
    text: String,
    formula: Option<Formula>,
    expected: String,
    seen: String,
    /// How many observations speak for the rule, and that in words.
    evidence: Option<(u64, String)>,
}

impl Scene<'_> {
    pub fn finding(&self, violation: &Violation) -> Finding {
        let account = match (&self.checker.learned, self.checker.rule_of(&violation.breach)) {
            (Some(learned), None) => self.learned_account(learned, &violation.breach),
            (_, rule) => self.rule_account(rule.unwrap_or_default(), &violation.breach),
        };
        // A deadline is pinned to its trigger, because when it is noticed depends on what comes next.
        let at = violation
            .trigger
            .filter(|_| matches!(self.when, When::Silence))
            .unwrap_or(self.case.last);
        self.complete(account, &violation.breach, at, violation.trigger)
    }

    /// What is still owed to `count` triggers at the end of a stream, the oldest of them given.
    pub fn open(&self, breach: Breach, trigger: Spot, count: u64) -> Finding {
        let scale = if self.checker.clock.is_some() { Scale::Time } else { Scale::Steps };
        let age = self.case.last.since(&trigger, scale);
        let others = if count > 1 {
            format!(", for this and {}", counted(count - 1, "later trigger"))
        } else {
            String::new()
        };
        let account = Account {
            kind: Kind::Open,
            seen: format!("still open after {}{others}", self.delay(age, scale)),
            ..self.rule_account(self.checker.rule_of(&breach).unwrap_or_default(), &breach)
        };
        Finding {
            age: Some(scale.units(age)),
            at_end: false,
            ..self.complete(account, &breach, trigger, Some(trigger))
        }
    }

    fn complete(
        &self,
        account: Account,
        breach: &Breach,
        at: Spot,
        trigger: Option<Spot>,
    ) -> Finding {
        let Account { kind, text, formula, expected, seen, evidence } = account;
        let file = |spot: Spot| self.files.get(spot.file as usize).cloned().unwrap_or_default();
        let strength = evidence.as_ref().map_or(0.0, |(count, _)| {
            (*count as f64 + 1.0).log2() - 4.0 * f64::from(breach.precedence())
        });
        Finding {
            case: self.case.id.clone(),
            position: at.position,
            file: file(at),
            line: at.line,
            time: self
                .checker
                .clock
                .filter(|_| at.position > 0)
                .map(|clock| moment(clock, at.time)),
            kind,
            rule: self.checker.id_of(breach).to_owned(),
            message: format!("{text} Expected: {expected}. Seen: {seen}."),
            text,
            formula,
            expected,
            seen,
            evidence: evidence.map(|(_, words)| words),
            at_end: matches!(self.when, When::End),
            trigger: trigger.map(|spot| Trigger {
                position: spot.position,
                file: file(spot),
                line: spot.line,
                event: self.checker.names.get_index(spot.event as usize).cloned(),
            }),
            also: Vec::new(),
            age: None,
            trace: None,
            sequel: None,
            noticed: matches!(self.when, When::Silence).then_some(self.case.last.position as usize),
            weight: strength,
        }
    }

    fn delay(&self, ticks: Ticks, scale: Scale) -> String {
        duration(self.checker.clock.filter(|_| scale == Scale::Time), scale.units(ticks))
    }

    fn within(&self, Span { low, high, scale }: Span) -> String {
        match low {
            0 => format!("within {}", self.delay(high, scale)),
            _ => format!("within {} to {}", self.delay(low, scale), self.delay(high, scale)),
        }
    }

    /// The step or the end that is being judged.
    fn happening(&self) -> String {
        let last = self.case.last.event;
        let is_ending = self
            .checker
            .learned
            .as_ref()
            .is_some_and(|learned| learned.sequences.ending(last).is_some());
        match self.when {
            When::Step(_) if self.checker.boolean => "this step".to_owned(),
            When::Step(symbol) => quoted(&symbol.label),
            _ if self.case.last.position == 0 => "an empty trace".to_owned(),
            _ if is_ending => {
                format!("{}, which ends a trace", quoted(&self.checker.names[last as usize]))
            }
            _ => "the end of the trace".to_owned(),
        }
    }

    fn rule_account(&self, rule: usize, breach: &Breach) -> Account {
        let (checker, rule) = (self.checker, &self.checker.rules[rule]);
        let reader = |runner: usize| Reader {
            runner: &checker.automata.runners[runner],
            boolean: checker.boolean,
        };
        let (kind, expected, seen) = match (*breach, self.when, rule.delay) {
            (Breach::Automaton { runner, state, class: Some(class) }, When::Step(symbol), _) => {
                let expected = reader(runner).instead_of(
                    state,
                    class,
                    &symbol.label,
                    checker.semantics == Semantics::Complete,
                );
                (
                    Kind::Rule,
                    expected,
                    if checker.boolean {
                        reader(runner).valuation(symbol)
                    } else {
                        self.happening()
                    },
                )
            }
            (Breach::Automaton { runner, state, .. }, ..) => {
                (Kind::Rule, reader(runner).owed(state), self.happening())
            }
            (Breach::Overdue { runner, state }, _, Some(span)) => {
                let expected = format!(
                    "{} {}",
                    reader(runner).owed(state),
                    self.within(Span { low: 0, ..span })
                );
                (Kind::Deadline, expected, "none in that time".to_owned())
            }
            (Breach::Hasty { delay, .. }, _, Some(span)) => {
                let seen = format!("{} after {}", self.happening(), self.delay(delay, span.scale));
                (
                    Kind::Delay,
                    format!("a delay of at least {}", self.delay(span.low, span.scale)),
                    seen,
                )
            }
            (Breach::Timed { timed, is_overdue }, ..) => {
                self.timed_account(&checker.timed[timed], is_overdue)
            }
            _ => (
                Kind::Rule,
                "a loop that meets the rule".to_owned(),
                "one that goes round for ever without".to_owned(),
            ),
        };
        let expected = match checker.semantics {
            _ if !expected.is_empty() => expected,
            Semantics::Universal => {
                "a trace that guarantees the rule, which no finite trace does".to_owned()
            }
            _ => "a trace that satisfies the rule, which none does".to_owned(),
        };
        let record = |(triggers, violations): (u64, u64)| {
            let words = match (rule.limits, violations) {
                (Some(limits), _) if kind != Kind::Rule => limits.evidence(
                    checker
                        .clock
                        .filter(|_| rule.delay.is_some_and(|span| span.scale == Scale::Time)),
                ),
                (_, 0)
                    if checker
                        .learned
                        .as_ref()
                        .is_some_and(|learned| learned.checks.calibration.set_aside > 0) =>
                {
                    format!(
                        "triggered {} in training, and broken by no trace kept as normal",
                        times(triggers)
                    )
                }
                (_, 0) => format!("triggered {} in training, and never broken", times(triggers)),
                _ => format!(
                    "triggered {} in training, and broken in {}",
                    times(triggers),
                    grouped(violations)
                ),
            };
            (triggers / violations.saturating_add(1), words)
        };
        Account {
            kind,
            text: rule.text.clone(),
            formula: rule.formula.clone(),
            expected,
            seen,
            evidence: rule.record.map(record),
        }
    }

    fn timed_account(&self, timed: &Timed, is_overdue: bool) -> (Kind, String, String) {
        let (wanted, within) = (&timed.wanted, self.within(timed.span));
        match timed.demand {
            _ if is_overdue => {
                (Kind::Deadline, format!("{wanted} {within}"), "none in that time".to_owned())
            }
            Demand::Never => (Kind::Rule, format!("no {wanted} {within}"), self.happening()),
            Demand::Earlier => (
                Kind::Rule,
                format!("{wanted} {within} before"),
                format!("{} without it", self.happening()),
            ),
            Demand::Later | Demand::Either => {
                (Kind::Rule, format!("{wanted} {within}"), self.happening())
            }
        }
    }
}
