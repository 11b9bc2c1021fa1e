//! Formulas with an interval on one operator, such as `G(req -> F[0,200ms] ack)`.

use tracelore_logic::{Binary, Formula, Node, NodeId, ParseError, Unary};
use tracelore_read::parse_duration;

use super::{Body, Bounded, Demand, Interval, RuleError, Unit, outside_quotes};

const SHAPES: &str = "an interval goes on one operator of `G(p -> F[a,b] q)`, `G(p -> G[a,b] q)`, \
    `G(p -> X[a,b] q)` or `G(p -> (r U[a,b] q))`, or of the part after `->` alone, where p, q and r \
    have no temporal operators; write other conditions as rules of their own";

/// The formula without its interval, and what the interval makes of it.
pub fn parse(text: &str, is_name: impl Fn(&str) -> bool) -> Result<(Formula, Body), RuleError> {
    let opens_interval = |&(at, c): &(usize, char)| {
        c == '['
            && text[at + 1..]
                .trim_start()
                .starts_with(|c: char| c.is_ascii_digit() || ".-<".contains(c))
    };
    let starts: Vec<_> = outside_quotes(text).filter(opens_interval).map(|(at, _)| at).collect();
    let start = match starts[..] {
        [] => return Ok((Formula::parse_with_names(text, is_name)?, Body::Untimed)),
        [start] => start,
        _ => return Err(RuleError::Other(SHAPES.to_owned())),
    };
    let (before, rest) = (&text[..start], &text[start + 1..]);
    let (inside, after) = rest
        .split_once(']')
        .ok_or_else(|| RuleError::Other("an interval lacks its `]`".to_owned()))?;
    let interval = interval(inside)?;
    // Blanks keep the columns of errors.
    let untimed = format!("{before}{}{after}", " ".repeat(inside.chars().count() + 2));
    let operator = before.trim_end();
    let is_name = |word: &str| {
        is_name(word) && !(operator.ends_with(word) && word.chars().all(|c| "FGXU".contains(c)))
    };
    let formula = Formula::parse_with_names(&untimed, is_name)
        .map_err(|error| ParseError { text: text.to_owned(), ..error })?;

    let last = operator.chars().next_back().unwrap_or_default();
    let is_first = operator.trim_start_matches(['(', ' ']).len() == last.len_utf8();
    let bounded = shape(&formula, is_first).filter(|(_, spellings)| spellings.contains(last));
    let (bounded, _) = bounded.ok_or_else(|| RuleError::Other(SHAPES.to_owned()))?;
    Ok((formula, Body::Bounded(interval, vec![bounded])))
}

/// `0,200ms`, `1..5 s` or `0,3 steps`. A bare lower end takes the unit of the upper.
fn interval(text: &str) -> Result<Interval, RuleError> {
    let problem = |why: &str| RuleError::Other(format!("the interval `[{text}]` {why}"));
    let ends = [",", "..", ":"].into_iter().find_map(|separator| text.split_once(separator));
    let (low, high) = ends.ok_or_else(|| problem("needs two ends, as in `[0,200ms]`"))?;
    let suffix = high.trim().trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let end = |text: &str, suffix: &str| {
        let text = text.trim();
        let text =
            if text.parse::<f64>().is_ok() { format!("{text}{suffix}") } else { text.to_owned() };
        let in_steps = text.strip_suffix("steps").or(text.strip_suffix("step")).map(str::trim);
        let in_days = text.strip_suffix('d').and_then(|days| days.trim().parse::<f64>().ok());
        match (in_steps, in_days, text.parse::<f64>()) {
            (Some(steps), ..) => steps.parse::<u64>().ok().map(|steps| (steps as f64, Unit::Steps)),
            (_, Some(days), _) => Some((days * 86_400.0, Unit::Seconds)),
            (.., Ok(number)) => Some((number, Unit::Own)),
            _ => parse_duration(&text).ok().map(|seconds| (seconds, Unit::Seconds)),
        }
    };
    let suffix = if high.trim().parse::<f64>().is_ok() { "" } else { suffix };
    let low = if low.trim() == "0" {
        end(high, "").map(|(_, unit)| (0.0, unit))
    } else {
        end(low, suffix)
    };
    match low.zip(end(high, "")) {
        Some(((_, first), (_, second))) if first != second => Err(problem("mixes kinds of unit")),
        Some(((low, unit), (high, _))) => Interval::new(low, high, unit)
            .ok_or_else(|| problem("needs finite ends from 0, the smaller first")),
        None => Err(problem("needs ends such as 200ms, 1.5s, 5min, 2h, 3d or 10 steps")),
    }
}

impl Interval {
    pub(super) fn new(low: f64, high: f64, unit: Unit) -> Option<Self> {
        (0.0 <= low && low <= high && high.is_finite()).then_some(Self { low, high, unit })
    }
}

/// The obligation that a formula states, and how its timed operator is spelt. `is_first` says that
/// this operator starts the formula.
fn shape(formula: &Formula, is_first: bool) -> Option<(Bounded, &'static str)> {
    let plain = |id: NodeId| {
        Some(formula.subformula(id))
            .filter(|part| !part.nodes().iter().any(|node| node.is_temporal()))
    };
    let (trigger, mut body) = match formula[formula.root()] {
        Node::Unary(Unary::Always, inner) if !is_first => match formula[inner] {
            Node::Binary(Binary::Implies, trigger, body) => (Some(plain(trigger)?), body),
            Node::Binary(Binary::Or, unless, body) => (Some(negation(plain(unless)?)), body),
            _ => (Some(Formula::constant(true)), inner),
        },
        _ => (None, formula.root()),
    };
    let mut is_negated = false;
    if let Node::Unary(Unary::Not, inner) = formula[body] {
        (body, is_negated) = (inner, true);
    }
    let wants = |wanted: bool| if wanted == is_negated { Demand::Never } else { Demand::Later };
    let (target, cutoff, demand, spellings) = match formula[body] {
        Node::Unary(Unary::Eventually, target) => (plain(target)?, None, wants(true), "F>◇◊"),
        Node::Unary(Unary::Always, kept) => (negation(plain(kept)?), None, wants(false), "G]□"),
        Node::Unary(Unary::Next, target) => {
            (plain(target)?, Some(Formula::constant(true)), wants(true), "X○◯")
        }
        Node::Binary(Binary::Until, kept, target) => {
            (plain(target)?, Some(negation(plain(kept)?)), wants(true), "U")
        }
        _ => return None,
    };
    let is_strict = matches!(formula[body], Node::Unary(Unary::Next, _));
    Some((Bounded { trigger, target, cutoff, demand, is_strict }, spellings))
}

fn negation(formula: Formula) -> Formula {
    match formula[formula.root()] {
        Node::Unary(Unary::Not, inner) => formula.subformula(inner),
        _ => !formula,
    }
}
