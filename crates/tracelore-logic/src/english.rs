//! Any formula as an English sentence.
//!
//! Negations are pushed down to the names, common shapes have wordings of their own, and brackets
//! appear only where a sentence could otherwise be read in two ways.

use tracelore_log::{Schema, Semantics, text::listed};

use crate::{Binary, Formula, Node, NodeId, Unary};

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

/// A subformula, claimed to hold or to fail.
#[derive(Clone, Copy)]
struct Claim {
    id: NodeId,
    holds: bool,
}

impl Claim {
    fn denied(self) -> Self {
        Self { holds: !self.holds, ..self }
    }
}

/// What a claim says once its negation is pushed inwards.
enum Shape<'a> {
    Constant(bool),
    Name(&'a str, bool),
    All(Vec<Claim>),
    Any(Vec<Claim>),
    If(Claim, Claim),
    Iff(Claim, Claim),
    Next { what: Claim, steps: usize, optional: bool },
    Eventually(Claim),
    Always(Claim),
    Until { meanwhile: Claim, goal: Claim, optional: bool, inclusive: bool },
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
        let mut text = self.say(Claim { id: self.formula.root(), holds: true }, From::Start);
        // A name keeps its case.
        let starts_with = |name: &String| {
            text.strip_prefix(name).is_some_and(|rest| rest.starts_with([' ', ',']))
        };
        if !self.formula.atoms().iter().any(starts_with) {
            text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
        }
        text
    }

    fn shape(&self, Claim { id, holds }: Claim) -> Shape<'_> {
        let same = |id| Claim { id, holds };
        match self.formula[id] {
            Node::Constant(value) => Shape::Constant(value == holds),
            Node::Atom(atom) => Shape::Name(&self.formula.atoms()[atom as usize], holds),
            Node::Unary(Unary::Not, inner) => self.shape(same(inner).denied()),
            Node::Unary(Unary::Next, inner) => {
                let (mut what, mut steps) = (same(inner), 1);
                while let Node::Unary(Unary::Next, inner) = self.formula[what.id] {
                    (what.id, steps) = (inner, steps + 1);
                }
                Shape::Next { what, steps, optional: !holds && self.finite }
            }
            Node::Unary(operator, inner) if (operator == Unary::Always) == holds => {
                Shape::Always(same(inner))
            }
            Node::Unary(_, inner) => Shape::Eventually(same(inner)),
            Node::Binary(operator @ (Binary::And | Binary::Or), ..) => {
                let (mut pending, mut parts) = (vec![id], Vec::new());
                while let Some(id) = pending.pop() {
                    match self.formula[id] {
                        Node::Binary(inner, left, right) if inner == operator => {
                            pending.extend([right, left]);
                        }
                        _ => parts.push(same(id)),
                    }
                }
                if (operator == Binary::And) == holds {
                    Shape::All(parts)
                } else {
                    Shape::Any(parts)
                }
            }
            Node::Binary(Binary::Implies, left, right) if holds => {
                Shape::If(same(left), same(right))
            }
            Node::Binary(Binary::Implies, left, right) => {
                Shape::All(vec![same(left).denied(), same(right)])
            }
            Node::Binary(Binary::Iff, left, right) => {
                Shape::Iff(Claim { id: left, holds: true }, same(right))
            }
            Node::Binary(operator, left, right) => {
                let optional = matches!(operator, Binary::WeakUntil | Binary::Release) == holds;
                let inclusive =
                    matches!(operator, Binary::Release | Binary::StrongRelease) == holds;
                let (meanwhile, goal) = if inclusive { (right, left) } else { (left, right) };
                Shape::Until { meanwhile: same(meanwhile), goal: same(goal), optional, inclusive }
            }
        }
    }

    /// Whether a claim is about one step only.
    fn is_state(&self, claim: Claim) -> bool {
        !self.formula.subformula(claim.id).nodes().iter().any(|node| node.is_temporal())
    }

    fn say(&self, claim: Claim, from: From) -> String {
        if from == From::Start && self.is_state(claim) && !self.formula.atoms().is_empty() {
            return format!("at the first step, {}", self.say(claim, From::Then));
        }
        match self.shape(claim) {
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
            Shape::Next { what, steps, optional } => self.next(what, steps, optional, from),
            Shape::Eventually(what) => self.eventually(what, from),
            Shape::Always(what) => self.always(what, from),
            Shape::Until { meanwhile, goal, optional, inclusive } => {
                let meanwhile = match self.shape(meanwhile) {
                    Shape::Name(name, holds) if !self.events && !is_comparison(name) => {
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
    fn part(&self, claim: Claim, from: From) -> String {
        let text = self.say(claim, from);
        let compound = match self.shape(claim) {
            Shape::All(parts) | Shape::Any(parts) => {
                self.names(&parts).is_none() || text.contains("= ")
            }
            Shape::Iff(..) | Shape::Until { .. } => true,
            _ => text.contains(", "),
        };
        if compound { format!("({text})") } else { text }
    }

    /// A claim after "if" or "whenever", which a comma ends.
    fn condition(&self, claim: Claim, from: From) -> String {
        match self.shape(claim) {
            Shape::All(_) | Shape::Any(_) | Shape::Iff(..) => self.say(claim, from),
            _ => self.part(claim, from),
        }
    }

    fn name(&self, name: &str, holds: bool) -> String {
        match (self.events, holds) {
            (true, true) => format!("{} happens", quoted(name)),
            (true, false) => format!("{} does not happen", quoted(name)),
            (false, true) if is_comparison(name) => name.to_owned(),
            (false, false) if is_comparison(name) => name.replacen(" == ", " != ", 1),
            (false, _) => format!("{} is {holds}", quoted(name)),
        }
    }

    /// The names and their one sign, if that is all there is to the claims.
    fn names(&self, claims: &[Claim]) -> Option<(Vec<String>, bool)> {
        let Shape::Name(_, sign) = self.shape(*claims.first()?) else { return None };
        let name = |&claim| match self.shape(claim) {
            Shape::Name(name, holds) if holds == sign => Some(quoted(name)),
            _ => None,
        };
        Some((claims.iter().map(name).collect::<Option<_>>()?, sign))
    }

    fn join(&self, claims: &[Claim], word: &str, from: From) -> String {
        let Some((names, holds)) =
            self.names(claims).filter(|(names, _)| !names.iter().any(|name| name.contains(" == ")))
        else {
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

    fn next(&self, what: Claim, steps: usize, optional: bool, from: From) -> String {
        let step = match (from, steps) {
            (From::Then, 1) => "the next step".to_owned(),
            (From::Then, _) => format!("the step {steps} later"),
            (From::Start, _) => format!("step {}", steps + 1),
        };
        let unless = if optional { " (if there is one)" } else { "" };
        let later = from == From::Then && steps == 1;
        if let Some((goal, steps)) = self.deadline(what).filter(|_| later && !optional) {
            return format!("{} within the next {steps} steps", self.part(goal, From::Then));
        }
        match self.shape(what) {
            Shape::Constant(true) if !optional => format!("the trace reaches {step}"),
            Shape::Constant(false) if optional => format!("the trace ends before {step}"),
            _ if self.is_state(what) => {
                format!("{} at {step}{unless}", self.part(what, From::Then))
            }
            Shape::Eventually(goal) if later && self.is_state(goal) => {
                format!("{} at some later step{unless}", self.part(goal, From::Then))
            }
            Shape::Always(kept) if later && self.is_state(kept) => {
                let must = if self.finite && !optional { " (and there is one)" } else { "" };
                let every = if self.events && self.is_absence(kept) { "any" } else { "every" };
                format!("{} at {every} later step{must}", self.part(kept, From::Then))
            }
            _ => format!("starting at {step}{unless}, {}", self.say(what, From::Then)),
        }
    }

    /// The `a` of `a | X(a | X a)`, and the number of steps that it may take.
    fn deadline(&self, claim: Claim) -> Option<(Claim, usize)> {
        let Shape::Any(parts) = self.shape(claim) else { return None };
        let &[goal, rest] = &parts[..] else { return None };
        let Shape::Next { what, steps: 1, optional: false } = self.shape(rest) else { return None };
        let (last, steps) = self.deadline(what).unwrap_or((what, 1));
        let same = self.is_state(goal) && self.say(goal, From::Then) == self.say(last, From::Then);
        same.then_some((goal, steps + 1))
    }

    /// The names of `(a <-> b) & (a <-> c)`.
    fn equals(&self, claim: Claim) -> Option<Vec<String>> {
        let pair = |&claim| match self.shape(claim) {
            Shape::Iff(left, right) => self.names(&[left, right]).map(|(names, _)| names),
            _ => None,
        };
        let parts = if let Shape::All(parts) = self.shape(claim) { parts } else { vec![claim] };
        let pairs: Vec<Vec<String>> = parts.iter().map(pair).collect::<Option<_>>()?;
        let names = pairs[0][..1].iter().chain(pairs.iter().map(|pair| &pair[1])).cloned();
        pairs.iter().all(|pair| pair[0] == pairs[0][0]).then(|| names.collect())
    }

    fn is_absence(&self, claim: Claim) -> bool {
        match self.shape(claim) {
            Shape::Name(_, holds) => !holds,
            Shape::All(parts) => self.names(&parts).is_some_and(|(_, holds)| !holds),
            _ => false,
        }
    }

    fn eventually(&self, what: Claim, from: From) -> String {
        let when = if from == From::Start { "at some point" } else { "then or later" };
        match self.shape(what) {
            Shape::Always(kept) if self.is_state(kept) => {
                let when =
                    if self.finite { "at the last step" } else { "for good from some point on" };
                format!("{} {when}", self.part(kept, From::Then))
            }
            _ if self.is_state(what) => format!("{} {when}", self.part(what, From::Then)),
            _ if from == From::Start => format!("at some point, {}", self.say(what, From::Then)),
            _ => format!("at that step or a later one, {}", self.say(what, From::Then)),
        }
    }

    fn always(&self, what: Claim, from: From) -> String {
        let (before, after) =
            if from == From::Start { ("", "") } else { ("from then on, ", " from then on") };
        let never = if self.events { "never happen" } else { "are never true" };
        if let Some(names) = self.equals(what).filter(|_| !self.events) {
            return format!("{} are always equal{after}", listed(names, "and"));
        }
        let shape = self.shape(what);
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
            (Shape::Name(name, holds), _) if !is_comparison(name) => {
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
            (Shape::Eventually(goal), _) if self.is_state(goal) => {
                let when = if self.finite { "at the last step" } else { "again and again" };
                format!("{} {when}", self.part(goal, From::Then))
            }
            _ if from == From::Start => format!("at every step, {}", self.say(what, From::Then)),
            _ => format!("at every step from then on, {}", self.say(what, From::Then)),
        }
    }
}

/// A vector compared with a value, such as `state == 2`, is a clause by itself.
fn is_comparison(name: &str) -> bool {
    name.split_once(" == ").is_some_and(|(vector, value)| is_word(vector) && is_word(value))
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
