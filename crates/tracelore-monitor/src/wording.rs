//! The learned checks in English.

use tracelore_log::{
    Clock, Time,
    text::{counted, grouped, listed},
};
use tracelore_logic::{Binary, Formula, Node};
use tracelore_rules::{Instance, Rule, Template};

use crate::{
    Checks,
    checks::{CountCheck, DelayCheck, Limits, Relation, SumCheck},
    run::moment::{Scale, Ticks},
};

impl Checks {
    /// The counting rules and periods that save enough bits to be listed, best first. LTL cannot
    /// state them.
    pub fn notable(&self) -> Vec<Rule> {
        let rule = |id: &str, text, bits: Option<f64>, triggers| {
            Some(Rule { id: id.to_owned(), text, bits: bits?, triggers, ..Rule::default() })
        };
        let counts = self
            .counts
            .iter()
            .map(|check| rule(&check.id, check.sentence(), check.bits, check.traces));
        let sums = self
            .sums
            .iter()
            .map(|check| rule(&check.id, check.sentence(), check.bits, check.traces));
        let relations = self.relations.iter().filter(|check| check.bits.is_some()).map(|check| {
            rule(&check.id, at_most_as_often(&check.event, &check.others), check.bits, check.traces)
        });
        let periods = self.periods.iter().map(|check| {
            let rule =
                rule(&check.id, check.period_sentence(self.clock), check.bits, check.limits.times)?;
            Some(Rule { delay: Some(check.limits.seen), ..rule })
        });
        let mut rules: Vec<_> =
            counts.chain(sums).chain(relations).chain(periods).flatten().collect();
        rules.sort_by(|a, b| b.bits.total_cmp(&a.bits));
        rules
    }

    /// Only the notable checks that are among these rules, under the ids that they have there.
    pub(crate) fn only_listed(&self, rules: &[Rule]) -> Self {
        let notable = self.notable();
        let keep = |id: &mut String| {
            let text = notable.iter().find(|rule| rule.id == *id).map(|rule| &rule.text);
            let listed = rules.iter().find(|rule| Some(&rule.text) == text);
            listed.map(|rule| id.clone_from(&rule.id)).is_some()
        };
        let (delays, novelty, contexts) = Default::default();
        let mut checks =
            Self { flag_unseen_events: false, delays, novelty, contexts, ..self.clone() };
        checks.counts.retain_mut(|check| keep(&mut check.id));
        checks.sums.retain_mut(|check| keep(&mut check.id));
        checks.relations.retain_mut(|check| keep(&mut check.id));
        checks.periods.retain_mut(|check| keep(&mut check.id));
        checks
    }
}

pub fn quoted(name: impl AsRef<str>) -> String {
    format!("\"{}\"", name.as_ref())
}

pub fn times(count: u64) -> String {
    match count {
        1 => "once".to_owned(),
        2 => "twice".to_owned(),
        _ => format!("{} times", grouped(count)),
    }
}

/// A delay in a clock's unit, or in steps without one.
pub fn duration(clock: Option<Clock>, delay: f64) -> String {
    clock.map_or_else(|| counted(delay as u64, "step"), |clock| clock.format_delay(delay))
}

/// A time in full. Seconds of the first day count from the start of a simulation or a machine,
/// and are no date.
pub fn moment(clock: Clock, ticks: Ticks) -> String {
    const DAY: f64 = 86_400.0;
    let exact = |dated, mut ticks: Ticks, mut decimals| {
        while decimals > 0 && ticks % 10 == 0 {
            (ticks, decimals) = (ticks / 10, decimals - 1);
        }
        Clock { dated, decimals }.format_time(ticks as i64)
    };
    if !(clock.dated && (0.0..DAY).contains(&Scale::Time.units(ticks))) {
        return exact(clock.dated, ticks, Time::MAX_DECIMALS);
    }
    let units = [(18, "s"), (15, "ms"), (12, "µs"), (9, "ns"), (6, "ps")];
    let fits = |&(decimals, _): &(u8, _)| ticks >= Ticks::pow(10, decimals.into());
    let (decimals, unit) = units.into_iter().find(fits).unwrap_or(units[0]);
    format!("{} {unit}", exact(false, ticks, decimals))
}

fn at_most_as_often(event: &str, others: &[String]) -> String {
    format!(
        "{} never happens more often than {}.",
        quoted(event),
        listed(others.iter().map(quoted), "or")
    )
}

impl Relation {
    /// The library's rule for one pair, if it has one.
    pub fn instance(self, event: &str, other: &str) -> Option<Instance> {
        let (name, events) = match self {
            Self::Requires => ("Responded Existence", [event, other]),
            Self::Excludes => ("Not Co-Existence", [event, other]),
            Self::Follows => ("Precedence", [other, event]),
            Self::LeadsTo => ("Response", [event, other]),
            Self::RulesOut => ("Not Succession", [event, other]),
            Self::AtMostAsOften | Self::RepeatsAfter => return None,
        };
        Some(Instance::new(Template::named(name).ok()?, events))
    }

    pub fn sentence(self, event: &str, other: &str) -> String {
        match self.instance(event, other) {
            Some(instance) => instance.sentence(),
            None if self == Self::AtMostAsOften => at_most_as_often(event, &[other.to_owned()]),
            None => format!("Between any two {} there is {}.", quoted(event), quoted(other)),
        }
    }
}

impl CountCheck {
    /// How often the event may happen in a trace that has it.
    pub fn range(&self) -> String {
        match self.max {
            None => format!("at least {}", times(self.min)),
            Some(max) if max == self.min => format!("exactly {}", times(max)),
            Some(max) if self.min == 1 && !self.required => format!("at most {}", times(max)),
            Some(max) => format!("{} to {} times", grouped(self.min), grouped(max)),
        }
    }

    pub fn sentence(&self) -> String {
        let (event, range) = (quoted(&self.event), self.range());
        match (self.required, self.min, self.max) {
            (false, 1, Some(max)) => format!("{event} happens at most {}.", times(max)),
            (false, ..) => format!("{event} happens {range}, or not at all."),
            (true, ..) => format!("{event} happens {range}."),
        }
    }
}

impl SumCheck {
    pub fn sentence(&self) -> String {
        let side = |sign: i8| {
            let terms = self.terms.iter().filter(|(weight, _)| weight.signum() == sign);
            let term = |(weight, event): &(i8, String)| match weight.unsigned_abs() {
                1 => quoted(event),
                factor => format!("{factor} × {}", quoted(event)),
            };
            terms.map(term).collect::<Vec<_>>()
        };
        let (left, right) = (side(1), side(-1));
        let (all, are_single) =
            (left.join(" + "), self.terms.iter().all(|(weight, _)| weight.unsigned_abs() == 1));
        match (&left[..], &right[..], self.total) {
            ([a], [b], 0) if are_single => format!("{a} happens exactly as often as {b}."),
            ([a], _, 0) if are_single => {
                format!("{a} happens exactly as often as {} together.", listed(&right, "and"))
            }
            (_, [], total) => format!("The counts in a trace satisfy {all} = {total}."),
            (.., 0) => format!("The counts in a trace satisfy {all} = {}.", right.join(" + ")),
            (.., total) => {
                let sign = if total < 0 { '-' } else { '+' };
                format!(
                    "The counts in a trace satisfy {all} = {} {sign} {}.",
                    right.join(" + "),
                    total.unsigned_abs()
                )
            }
        }
    }
}

impl Limits {
    pub fn seen_range(&self, clock: Option<Clock>) -> String {
        match self.seen.map(|delay| duration(clock, delay)) {
            [min, max] if min == max => min,
            [min, max] => format!("{min} to {max}"),
        }
    }

    pub fn evidence(&self, clock: Option<Clock>) -> String {
        format!("took {} in training, {}", self.seen_range(clock), times(self.times))
    }
}

impl DelayCheck {
    pub fn period_sentence(&self, clock: Option<Clock>) -> String {
        format!("{} repeats every {}.", quoted(&self.from), self.limits.seen_range(clock))
    }

    pub fn neighbour_sentence(&self, clock: Option<Clock>) -> String {
        let range = self.limits.seen_range(clock);
        format!(
            "When {} directly follows {}, it takes {range}.",
            quoted(&self.to),
            quoted(&self.from)
        )
    }
}

/// A list that names at most six items.
pub fn few(items: impl Iterator<Item = String>, last_word: &str) -> String {
    const MOST: usize = 6;
    let mut items: Vec<_> = items.collect();
    if items.len() > MOST {
        let others = items.drain(MOST - 1..).len();
        items.push(counted(others as u64, "other"));
    }
    listed(items, last_word)
}

/// What a Boolean combination asks of a step.
pub fn condition(formula: &Formula, boolean: bool) -> String {
    let is_choice = formula
        .nodes()
        .iter()
        .all(|node| matches!(node, Node::Atom(_) | Node::Binary(Binary::Or, ..)));
    match formula.size() {
        _ if is_choice && !boolean => few(formula.atoms().iter().map(quoted), "or"),
        1 | 2 => formula.to_string(),
        _ => format!("({formula})"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::moment::ticks_of;

    #[test]
    fn moments_lose_no_digit() {
        let words = |dated, ticks, decimals| {
            moment(Clock { dated, decimals }, ticks_of(Time { ticks, decimals }))
        };
        assert_eq!(words(true, 2_735_001, 12), "2.735001 µs");
        assert_eq!(words(true, 0, 12), "0 s");
        assert_eq!(words(true, 1_704_067_200_123_456_789, 9), "2024-01-01T00:00:00.123456789Z");
        assert_eq!(words(false, -1_500, 1), "-150");
    }
}
