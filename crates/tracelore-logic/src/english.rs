//! Any formula as an English sentence.
//!
//! Common shapes have wordings of their own, and brackets appear only where a sentence could
//! otherwise be read in two ways.

use tracelore_log::{Schema, Semantics, text::listed};

use crate::claim::{Claim, Shape};
use crate::{Formula, Signal};

impl Formula {
    /// A sentence about signals, with no full stop.
    ///
    /// ```
    /// let rule: tracelore_logic::Formula = "G((valid & !ready) -> X valid)".parse()?;
    /// assert_eq!(
    ///     rule.english(),
    ///     "Whenever valid is true and ready is false, valid is true at the next step"
    /// );
    /// # Ok::<(), tracelore_logic::ParseError>(())
    /// ```
    pub fn english(&self) -> String {
        Speaker { formula: self, events: false, finite: false }.sentence()
    }

    /// A sentence in the words that suit a log: events happen, and complete traces have a last step.
    pub fn english_for(&self, schema: &Schema) -> String {
        let (events, finite) =
            (!schema.alphabet.is_boolean(), schema.semantics == Semantics::Complete);
        Speaker { formula: self, events, finite }.sentence()
    }
}

/// The step from which a claim is read.
#[derive(Clone, Copy, PartialEq)]
enum From {
    Start,
    Then,
}

struct Speaker<'a> {
    formula: &'a Formula,
    events: bool,
    finite: bool,
}

impl Speaker<'_> {
    fn sentence(&self) -> String {
        let mut text = self.say(Claim::of(self.formula), From::Start);
        // A name keeps its case.
        let starts_with =
            |name: &str| text.strip_prefix(name).is_some_and(|rest| rest.starts_with([' ', ',']));
        let vector = |name| match Signal::of(name) {
            Signal::Bit(name) | Signal::Equals(name, _) | Signal::Changed(name) => name,
        };
        if !self.formula.atoms().iter().any(|name| starts_with(name) || starts_with(vector(name))) {
            text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
        }
        text
    }

    fn say(&self, claim: Claim<'_>, from: From) -> String {
        if from == From::Start && claim.is_state() && !self.formula.atoms().is_empty() {
            return format!("at the first step, {}", self.say(claim, From::Then));
        }
        match claim.shape() {
            Shape::Constant(true) => "anything may happen".into(),
            Shape::Constant(false) => "the impossible happens".into(),
            Shape::Name(name, holds) => self.name(name, holds),
            Shape::All(parts) => self.join(&parts, "and", from),
            Shape::Any(parts) => self.join(&parts, "or", from),
            Shape::If(cause, effect) => {
                format!("if {}, then {}", self.condition(cause, from), self.say(effect, from))
            }
            Shape::Iff(left, right) => {
                format!("{} exactly when {}", self.part(left, from), self.part(right, from))
            }
            Shape::Next { what, steps, weak } => self.next(what, steps, weak && self.finite, from),
            Shape::Eventually(what) => self.eventually(what, from),
            Shape::Always(what) => self.always(what, from),
            Shape::Until { meanwhile, goal, optional, inclusive } => {
                let meanwhile = match meanwhile.shape() {
                    Shape::Name(name, holds) if !self.events && Signal::of(name).is_bit() => {
                        format!("{} stays {holds}", quoted(name))
                    }
                    Shape::Name(name, true) if self.events => {
                        format!("only {} happens", quoted(name))
                    }
                    _ => self.part(meanwhile, From::Then),
                };
                let until =
                    if inclusive { "up to and including the step at which" } else { "until" };
                let ending = if optional { "if that ever comes" } else { "which must come" };
                format!("{meanwhile} {until} {} ({ending})", self.part(goal, From::Then))
            }
        }
    }

    /// A claim inside a longer one, in brackets if it has parts of its own.
    fn part(&self, claim: Claim<'_>, from: From) -> String {
        let text = self.say(claim, from);
        let compound = match claim.shape() {
            Shape::All(parts) | Shape::Any(parts) => self.names(&parts).is_none(),
            Shape::Iff(..) | Shape::Until { .. } => true,
            _ => text.contains(", "),
        };
        if compound { format!("({text})") } else { text }
    }

    /// A claim after "if" or "whenever", which a comma ends.
    fn condition(&self, claim: Claim<'_>, from: From) -> String {
        match claim.shape() {
            Shape::All(_) | Shape::Any(_) | Shape::Iff(..) => self.say(claim, from),
            _ => self.part(claim, from),
        }
    }

    fn name(&self, name: &str, holds: bool) -> String {
        match (Signal::of(name), holds) {
            (_, true) if self.events => format!("{} happens", quoted(name)),
            (_, false) if self.events => format!("{} does not happen", quoted(name)),
            (Signal::Bit(_), _) => format!("{} is {holds}", quoted(name)),
            (Signal::Equals(vector, value), true) => format!("{} == {value}", quoted(vector)),
            (Signal::Equals(vector, value), false) => format!("{} != {value}", quoted(vector)),
            (Signal::Changed(vector), true) => format!("{} has a new value", quoted(vector)),
            (Signal::Changed(vector), false) => format!("{} is unchanged", quoted(vector)),
        }
    }

    /// The names and their one sign, if that is all there is to the claims.
    fn names(&self, claims: &[Claim<'_>]) -> Option<(Vec<String>, bool)> {
        let Shape::Name(_, sign) = claims.first()?.shape() else { return None };
        let name = |claim: &Claim<'_>| match claim.shape() {
            Shape::Name(name, holds)
                if holds == sign && (self.events || Signal::of(name).is_bit()) =>
            {
                Some(quoted(name))
            }
            _ => None,
        };
        Some((claims.iter().map(name).collect::<Option<_>>()?, sign))
    }

    fn join(&self, claims: &[Claim<'_>], word: &str, from: From) -> String {
        let Some((names, holds)) = self.names(claims) else {
            return listed(claims.iter().map(|&claim| self.part(claim, from)), word);
        };
        let subject = listed(&names, word);
        match (self.events, word == "and", holds) {
            (false, true, _) => format!("{subject} are {holds}"),
            (false, false, _) => format!("{subject} is {holds}"),
            (true, true, true) => format!("{subject} happen together"),
            (true, true, false) => format!("{subject} do not happen"),
            (true, false, true) => format!("{subject} happens"),
            (true, false, false) => format!("{subject} does not happen"),
        }
    }

    fn next(&self, what: Claim<'_>, steps: usize, optional: bool, from: From) -> String {
        let step = match (from, steps) {
            (From::Then, 1) => "the next step".to_owned(),
            (From::Then, _) => format!("the step {steps} later"),
            (From::Start, _) => format!("step {}", steps + 1),
        };
        let unless = if optional { " (if there is one)" } else { "" };
        let later = from == From::Then && steps == 1;
        if let Some((goal, steps)) = what.deadline().filter(|_| later && !optional) {
            return format!("{} within the next {steps} steps", self.part(goal, From::Then));
        }
        match what.shape() {
            Shape::Constant(true) if !optional => format!("the trace reaches {step}"),
            Shape::Constant(false) if optional => format!("the trace ends before {step}"),
            _ if what.is_state() => {
                format!("{} at {step}{unless}", self.part(what, From::Then))
            }
            Shape::Eventually(goal) if later && goal.is_state() => {
                format!("{} at some later step{unless}", self.part(goal, From::Then))
            }
            Shape::Always(kept) if later && kept.is_state() => {
                let must = if self.finite && !optional { " (and there is one)" } else { "" };
                let every = if self.events && self.is_absence(kept) { "any" } else { "every" };
                format!("{} at {every} later step{must}", self.part(kept, From::Then))
            }
            _ => format!("starting at {step}{unless}, {}", self.say(what, From::Then)),
        }
    }

    /// The names of `(a <-> b) & (a <-> c)`.
    fn equals<'a>(&self, claim: Claim<'a>) -> Option<Vec<&'a str>> {
        let pair = |claim: &Claim<'a>| match claim.shape() {
            Shape::Iff(left, right) => match (left.shape(), right.shape()) {
                (Shape::Name(left, true), Shape::Name(right, true)) => Some([left, right]),
                _ => None,
            },
            _ => None,
        };
        let parts = if let Shape::All(parts) = claim.shape() { parts } else { vec![claim] };
        let pairs: Vec<[&str; 2]> = parts.iter().map(pair).collect::<Option<_>>()?;
        let names = pairs[0][..1].iter().chain(pairs.iter().map(|pair| &pair[1])).cloned();
        pairs.iter().all(|pair| pair[0] == pairs[0][0]).then(|| names.collect())
    }

    fn is_absence(&self, claim: Claim<'_>) -> bool {
        match claim.shape() {
            Shape::Name(_, holds) => !holds,
            Shape::All(parts) => self.names(&parts).is_some_and(|(_, holds)| !holds),
            _ => false,
        }
    }

    fn eventually(&self, what: Claim<'_>, from: From) -> String {
        let when = if from == From::Start { "at some point" } else { "then or later" };
        match what.shape() {
            Shape::Always(kept) if kept.is_state() => {
                let when =
                    if self.finite { "at the last step" } else { "for good from some point on" };
                format!("{} {when}", self.part(kept, From::Then))
            }
            _ if what.is_state() => format!("{} {when}", self.part(what, From::Then)),
            _ if from == From::Start => format!("at some point, {}", self.say(what, From::Then)),
            _ => format!("at that step or a later one, {}", self.say(what, From::Then)),
        }
    }

    fn always(&self, what: Claim<'_>, from: From) -> String {
        let (before, after) =
            if from == From::Start { ("", "") } else { ("from then on, ", " from then on") };
        let never = if self.events { "never happen" } else { "are never true" };
        if let Some(names) = self.equals(what).filter(|_| !self.events) {
            let vectors = names.iter().map(|name| match Signal::of(name) {
                Signal::Changed(vector) => Some(quoted(vector)),
                _ => None,
            });
            return match vectors.collect::<Option<Vec<_>>>() {
                Some(vectors) => {
                    format!("{} always change together{after}", listed(vectors, "and"))
                }
                None => format!(
                    "{} are always equal{after}",
                    listed(names.into_iter().map(quoted), "and")
                ),
            };
        }
        let shape = what.shape();
        let names = match &shape {
            Shape::All(parts) | Shape::Any(parts) => self.names(parts),
            Shape::If(cause, effect) => self.names(&[cause.denied(), *effect]),
            _ => None,
        };
        match (shape, names) {
            (Shape::Name(name, false), _) if self.events => {
                format!("{} never happens{after}", quoted(name))
            }
            (Shape::Name(name, true), _) if self.events => {
                format!("only {} happens{after}", quoted(name))
            }
            (Shape::Name(name, holds), _) if Signal::of(name).is_bit() => {
                let is = if from == From::Start { "is always" } else { "stays" };
                format!("{} {is} {holds}{after}", quoted(name))
            }
            (Shape::All(_), Some((names, false))) => {
                format!("{} {never}{after}", listed(names, "and"))
            }
            (_, Some((names, false))) => {
                format!("{} {never} together{after}", listed(names, "and"))
            }
            (Shape::If(cause, effect), _) => {
                let cause = self.condition(cause, From::Then);
                format!("{before}whenever {cause}, {}", self.say(effect, From::Then))
            }
            (Shape::Eventually(goal), _) if goal.is_state() => {
                let when = if self.finite { "at the last step" } else { "again and again" };
                format!("{} {when}", self.part(goal, From::Then))
            }
            _ if from == From::Start => format!("at every step, {}", self.say(what, From::Then)),
            _ => format!("at every step from then on, {}", self.say(what, From::Then)),
        }
    }
}

fn is_word(name: &str) -> bool {
    !name.is_empty() && !name.contains(|c: char| c.is_whitespace() || "\"(),".contains(c))
}

fn quoted(name: &str) -> String {
    if is_word(name) { name.to_owned() } else { format!("\"{name}\"") }
}

#[cfg(test)]
mod tests {
    use tracelore_log::Log;

    use super::*;
    use crate::Unary;

    fn check(table: &str, english: impl Fn(&Formula) -> String) {
        for (formula, sentence) in table.lines().filter_map(|line| line.split_once(": ")) {
            assert_eq!(english(&formula.parse().unwrap()), sentence);
        }
    }

    #[test]
    fn signals_are_true_or_false() {
        let table = r#"
            G!a: a is always false
            G((a <-> b) & (a <-> c)): a, b and c are always equal
            G(a -> X(!b | X(!b | X!b))): Whenever a is true, b is false within the next 3 steps
            !F(a & b): a and b are never true together
            G(a -> !b): a and b are never true together
            G(a -> (b | c | d)): Whenever a is true, b, c or d is true
            G(a -> G!b): Whenever a is true, b stays false from then on
            GF(!a & !b): a and b are false again and again
            F a -> (!b U a): If a is true at some point, then b stays false until a is true (which must come)
            !(a U b): b stays false up to and including the step at which a is false (if that ever comes)
            a & XX b: (at the first step, a is true) and b is true at step 3
            G(a <-> X!b): At every step, a is true exactly when b is false at the next step
            G(go -> X!"state == 2"): Whenever go is true, state != 2 at the next step
            G(a -> X(!"$changed(x)" & !"$changed(y)")): Whenever a is true, (x is unchanged and y is unchanged) at the next step
            G("$changed(x)" <-> "$changed(y)"): x and y always change together
            G((a & !b) | c): At every step, (a is true and b is false) or c is true"#;
        check(table, Formula::english);
    }

    #[test]
    fn events_happen() {
        let table = r#"
            G(open -> F close): Whenever open happens, close happens then or later
            G("ER Triage" -> !X!b): Whenever "ER Triage" happens, b happens at the next step (if there is one)
            G(a -> !XF(b | c)): Whenever a happens, b and c do not happen at any later step
            !read W open: read does not happen until open happens (if that ever comes)
            GF exit: exit happens at the last step
            F a -> G!b: If a happens at some point, then b never happens
            0: The impossible happens"#;
        let log = Log::from_names([["a"]]);
        check(table, |formula| formula.english_for(log.schema()));
    }

    #[test]
    fn a_long_family_is_one_list() {
        let family = Formula::any((0..2000).map(|event| Formula::atom(format!("e{event}"))));
        let sentence = family.unary(Unary::Eventually).english();
        assert!(sentence.ends_with("e1998 or e1999 is true at some point"));
    }
}
