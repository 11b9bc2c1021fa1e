//! The words for a breach of a learned check.

use tracelore_log::text::{counted, grouped, nearest};

use super::{Account, Scene};
use crate::{
    Kind,
    checks::{Context, Limits, NoveltyAlarm, Relation},
    run::{
        case::When,
        learned::{Learned, Link},
        moment::{Scale, Ticks},
        violation::Breach,
    },
    wording::{duration, few, quoted, times},
};

fn held(traces: u64) -> (u64, String) {
    (traces, format!("held in all {} that triggered it", counted(traces, "training trace")))
}

impl Scene<'_> {
    pub(super) fn learned_account(&self, learned: &Learned, breach: &Breach) -> Account {
        let (checks, clock) = (&learned.checks, self.checker.clock);
        let training = counted(
            checks.calibration.tried,
            if learned.is_stream() { "training event" } else { "training trace" },
        );
        let account = |kind, text, expected, seen, evidence| Account {
            kind,
            text,
            formula: None,
            expected,
            seen,
            evidence: Some(evidence),
        };
        match *breach {
            Breach::Relation(link) => {
                self.relation_account(link, checks.relations[link.check].traces)
            }
            Breach::Count { check, event } => {
                let check = &checks.counts[check];
                let seen = match (self.case.history.count(event), self.when) {
                    (0, _) if self.case.last.position == 0 => self.happening(),
                    (0, _) => format!("none before {}", self.happening()),
                    (count, When::End) => self.tally(event, count),
                    (count, _) => format!("{} number {}", quoted(&check.event), grouped(count)),
                };
                account(
                    Kind::Count,
                    check.sentence(),
                    format!("{} {}", quoted(&check.event), check.range()),
                    seen,
                    held(check.traces),
                )
            }
            Breach::Sum { check } => {
                let seen = few(
                    learned.sums[check]
                        .iter()
                        .map(|&(_, event)| self.tally(event, self.case.history.count(event))),
                    "and",
                );
                account(
                    Kind::Count,
                    checks.sums[check].sentence(),
                    "counts that agree".to_owned(),
                    seen,
                    held(checks.sums[check].traces),
                )
            }
            Breach::Period { check, delay, .. } => {
                let check = &checks.periods[check];
                self.delay_account(
                    Kind::Period,
                    check.period_sentence(clock),
                    &check.to,
                    check.limits,
                    delay,
                )
            }
            Breach::Crowding { check, delay, .. } => {
                let check = &checks.periods[check];
                let expected = format!(
                    "three {} to take at least {}",
                    quoted(&check.to),
                    duration(clock, check.low_for_two.unwrap_or_default())
                );
                let seen = format!("three in {}", self.delay(delay, Scale::Time));
                account(
                    Kind::Period,
                    check.period_sentence(clock),
                    expected,
                    seen,
                    (check.limits.times, check.limits.evidence(clock)),
                )
            }
            Breach::Neighbour { check, delay } => {
                let check = &checks.delays[check];
                self.delay_account(
                    Kind::Delay,
                    check.neighbour_sentence(clock),
                    &check.to,
                    check.limits,
                    Some(delay),
                )
            }
            Breach::Context { context } => {
                let context = &checks.contexts[context];
                let (text, expected) = context_words(context);
                let evidence = format!("held {} in training", times(context.times));
                account(Kind::Sequence, text, expected, self.happening(), (context.times, evidence))
            }
            Breach::Novelty { check, new, steps } => {
                let (length, packing) = (checks.novelty[check].length, learned.sequences.packing);
                let text =
                    format!("Most sequences of {length} events are ones that training showed.");
                let (expected, seen) = match checks.novelty[check].alarm {
                    NoveltyAlarm::Percent(percent) => (
                        format!("under {percent}% new ones"),
                        format!("{} of {}", grouped(new), grouped(steps)),
                    ),
                    NoveltyAlarm::Burst(size) => {
                        let symbols = packing
                            .symbols(self.case.history.recent.window, length)
                            .filter(|&symbol| symbol != packing.boundary);
                        let latest: Vec<_> = symbols
                            .map(|symbol| {
                                checks
                                    .events
                                    .get(symbol as usize)
                                    .map_or("an unseen event".to_owned(), quoted)
                            })
                            .collect();
                        let expected = if size == 1 {
                            "no new one".to_owned()
                        } else {
                            format!("fewer than {size} new ones close together")
                        };
                        (
                            expected,
                            format!(
                                "{new} in {}, the last being {}",
                                counted(steps, "step"),
                                latest.join(" then ")
                            ),
                        )
                    }
                };
                account(
                    Kind::Sequence,
                    text,
                    expected,
                    seen,
                    (checks.calibration.tried, format!("calibrated on {training}")),
                )
            }
            _ => {
                let name = if let When::Step(symbol) = self.when { &*symbol.label } else { "" };
                // Long messages all look somewhat alike, so only those that start alike compete.
                let starts_alike = |known: &&str| {
                    known.bytes().zip(name.bytes()).take(4).all(|(a, b)| a.eq_ignore_ascii_case(&b))
                };
                let similar =
                    nearest(name, checks.events.iter().map(String::as_str).filter(starts_alike))
                        .map(|known| format!(", such as {}", quoted(known)));
                let expected = format!(
                    "one of {}{}",
                    counted(checks.events.len() as u64, "known event"),
                    similar.unwrap_or_default()
                );
                let text = format!("{} is an event that training never showed.", quoted(name));
                account(
                    Kind::UnseenEvent,
                    text,
                    expected,
                    self.happening(),
                    (checks.calibration.tried, format!("not seen in {training}")),
                )
            }
        }
    }

    fn tally(&self, event: u32, count: u64) -> String {
        let name = quoted(&self.checker.names[event as usize]);
        if count == 0 { format!("no {name}") } else { format!("{name} {}", times(count)) }
    }

    fn relation_account(&self, link: Link, traces: u64) -> Account {
        let [event, other] =
            [link.event, link.other].map(|event| &*self.checker.names[event as usize]);
        let [count, other_count] =
            [link.event, link.other].map(|event| self.case.history.count(event));
        let (kind, expected, seen) = match link.relation {
            Relation::Requires | Relation::LeadsTo => (Kind::Rule, quoted(other), self.happening()),
            Relation::Excludes | Relation::RulesOut => {
                (Kind::Rule, format!("no {} here", self.happening()), self.happening())
            }
            Relation::Follows | Relation::RepeatsAfter => {
                (Kind::Rule, format!("{} first", quoted(other)), self.happening())
            }
            Relation::AtMostAsOften => {
                let seen = format!(
                    "{} and {}",
                    self.tally(link.event, count),
                    self.tally(link.other, other_count)
                );
                (Kind::Count, format!("{} at least {}", quoted(other), times(count)), seen)
            }
        };
        let formula = link.relation.instance(event, other).map(|instance| instance.formula());
        Account {
            kind,
            text: link.relation.sentence(event, other),
            formula,
            expected,
            seen,
            evidence: Some(held(traces)),
        }
    }

    fn delay_account(
        &self,
        kind: Kind,
        text: String,
        event: &str,
        limits: Limits,
        delay: Option<Ticks>,
    ) -> Account {
        let (clock, event) = (self.checker.clock, quoted(event));
        let expected = match limits
            .low
            .filter(|&low| delay.is_some_and(|delay| Scale::Time.units(delay) <= low))
        {
            Some(low) => format!("{event} after at least {}", duration(clock, low)),
            None => format!("{event} within {}", duration(clock, limits.high.unwrap_or_default())),
        };
        let seen = delay.map_or("none in that time".to_owned(), |delay| {
            format!("{event} after {}", self.delay(delay, Scale::Time))
        });
        Account {
            kind,
            text,
            formula: None,
            expected,
            seen,
            evidence: Some((limits.times, limits.evidence(clock))),
        }
    }
}

/// A context's rule, and what it expects.
fn context_words(context: &Context) -> (String, String) {
    let expected = few(
        context
            .next
            .iter()
            .map(|next| next.as_ref().map_or("the end of the trace".to_owned(), quoted)),
        "or",
    );
    let after = context.after.iter().flatten().map(quoted).collect::<Vec<_>>().join(" then ");
    let text = match context.after.first() {
        _ if after.is_empty() => format!("Every trace starts with {expected}."),
        Some(None) => format!("When a trace starts with {after}, next comes {expected}."),
        _ if context.next == [None] => format!("Nothing comes after {after}."),
        _ => format!("Directly after {after} comes {expected}."),
    };
    (text, expected)
}
