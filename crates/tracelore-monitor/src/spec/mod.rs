//! Rules that users write: formulas, with or without a deadline, and Declare constraints.

mod deadline;
mod decl;

use std::path::Path;

use tracelore_log::{Clock, Schema, Semantics, text::counted};
use tracelore_logic::{Formula, ParseError};
use tracelore_rules::UnknownTemplate;

use crate::wording::{condition, duration};

/// A rule that a user wrote.
#[derive(Clone, Debug)]
pub struct UserRule {
    pub(crate) source: String,
    /// Without its time condition.
    pub(crate) formula: Formula,
    /// Its own sentence, if it has a better one than its formula's.
    text: Option<String>,
    pub(crate) body: Body,
}

#[derive(Clone, Debug)]
pub(crate) enum Body {
    Untimed,
    /// The formula is about the events at this time after a trace's first.
    Within(Interval),
    /// These stand for the formula.
    Bounded(Interval, Vec<Bounded>),
}

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub low: f64,
    pub high: f64,
    pub unit: Unit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    Seconds,
    Steps,
    /// That of the log's times, or steps if it has none.
    Own,
}

/// Each trigger demands a target at a delay within an interval, or forbids one.
#[derive(Clone, Debug)]
pub(crate) struct Bounded {
    /// `None` is the first step.
    pub trigger: Option<Formula>,
    pub target: Formula,
    /// No trigger and target pair up across a step that satisfies this.
    pub cutoff: Option<Formula>,
    pub demand: Demand,
    /// Whether a step cannot be its own target.
    pub is_strict: bool,
}

/// Where a trigger wants its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Demand {
    Later,
    Earlier,
    Either,
    /// Not later.
    Never,
}

/// A rule that cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum RuleError {
    /// It is not LTL.
    #[error(transparent)]
    Formula(#[from] ParseError),
    /// It names no template.
    #[error(transparent)]
    Template(#[from] UnknownTemplate),
    /// Anything else, in words.
    #[error("{0}")]
    Other(String),
}

/// A line of a rules file that cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("line {line}")]
pub struct LineError {
    /// From 1.
    pub line: usize,
    /// What is wrong with it.
    pub source: RuleError,
}

impl UserRule {
    /// Reads a formula with at most one interval, as in `G(req -> F[0,200ms] ack)`. `is_name` is
    /// as in [`Formula::parse_with_names`].
    pub fn parse(text: &str, is_name: impl Fn(&str) -> bool) -> Result<Self, RuleError> {
        let (formula, body) = deadline::parse(text, is_name)?;
        Ok(Self { source: text.trim().to_owned(), formula, text: None, body })
    }

    /// Reads a file of formulas, one a line, or of Declare constraints if it is a `.decl` file by
    /// its name or by its first line.
    pub fn parse_file(
        path: &Path,
        content: &str,
        is_name: impl Fn(&str) -> bool,
    ) -> Result<Vec<Self>, LineError> {
        let lines = (1..)
            .zip(tracelore_log::text::lines(content))
            .map(|(number, line)| (number, line.trim()));
        let lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let is_decl =
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("decl"))
                || lines.clone().next().is_some_and(|(_, line)| decl::is_decl(line));
        let parse = |line: &str| {
            if is_decl {
                return decl::parse(line);
            }
            let formula = without_comments(line);
            (!formula.trim().is_empty()).then(|| Self::parse(&formula, &is_name)).transpose()
        };
        lines
            .filter_map(|(line, text)| {
                parse(text).map_err(|source| LineError { line, source }).transpose()
            })
            .collect()
    }

    /// The semantics that a rules file asks for with a line that starts with
    /// `# semantics: complete` or `/* semantics: complete`.
    pub fn semantics_of_file(content: &str) -> Result<Option<Semantics>, LineError> {
        let declared = |(line, text): (usize, &str)| {
            let comment = text.trim().strip_prefix('#').or(text.trim().strip_prefix("/*"))?;
            let name = comment
                .trim_start()
                .strip_prefix("semantics:")?
                .trim_start()
                .split([' ', ';', '*'])
                .next()?;
            Some(name.parse().map_err(|error: &str| LineError {
                line,
                source: RuleError::Other(error.to_owned()),
            }))
        };
        (1..).zip(tracelore_log::text::lines(content)).find_map(declared).transpose()
    }

    /// Stands in for `is_name` where the log's names are not yet known. `Fail` is a name, while
    /// `GFa`, `X` and `1` are not.
    pub fn looks_like_name(word: &str) -> bool {
        word.trim_start_matches(['F', 'G', 'X']).chars().count() > 1
            && !["true", "false", "xor"].contains(&&*word.to_lowercase())
    }

    /// The events or propositions that it mentions.
    pub fn names(&self) -> &[String] {
        self.formula.atoms()
    }

    pub(crate) fn sentence(&self, schema: &Schema) -> String {
        match (&self.body, &self.text) {
            (Body::Untimed, Some(text)) => text.clone(),
            (Body::Within(interval), Some(text)) => {
                format!(
                    "{}, counting the events {} of the first.",
                    text.trim_end_matches('.'),
                    interval.words(schema)
                )
            }
            (Body::Bounded(interval, _), Some(text)) => {
                format!("{}, {}.", text.trim_end_matches('.'), interval.words(schema))
            }
            (Body::Bounded(interval, parts), None) => {
                parts[0].sentence(&interval.words(schema), schema.alphabet.is_boolean())
            }
            (_, None) => self.formula.english_for(schema) + ".",
        }
    }
}

impl Bounded {
    fn sentence(&self, within: &str, boolean: bool) -> String {
        let target = condition(&self.target, boolean);
        let trigger = self.trigger.as_ref().map_or("the first step".to_owned(), |trigger| {
            format!("every {}", condition(trigger, boolean))
        });
        let manner = match &self.cutoff {
            None => String::new(),
            Some(cutoff) if cutoff.atoms().is_empty() => ", as the next step".to_owned(),
            Some(cutoff) => format!(", before any {}", condition(cutoff, boolean)),
        };
        format!(
            "After {trigger} there is {}{target} {within}{manner}.",
            if self.demand == Demand::Never { "no " } else { "" }
        )
    }
}

impl Interval {
    fn words(self, schema: &Schema) -> String {
        let length = |length: f64| match self.unit {
            Unit::Seconds => Clock { dated: true, decimals: 0 }.format_delay(length),
            Unit::Steps => counted(length as u64, "step"),
            Unit::Own => duration(schema.clock, length),
        };
        if self.low == 0.0 {
            format!("within {}", length(self.high))
        } else {
            format!("within {} to {}", length(self.low), length(self.high))
        }
    }
}

/// A line up to its `#`, with blanks for each `/* */`, so that errors keep their columns.
fn without_comments(line: &str) -> String {
    let (mut kept, mut rest) = (String::new(), line);
    while let Some((start, c)) =
        outside_quotes(rest).find(|&(at, c)| c == '#' || rest[at..].starts_with("/*"))
    {
        if c == '#' {
            return kept + &rest[..start];
        }
        let Some(length) = rest[start + 2..].find("*/") else { break };
        let (before, comment) = rest[..start + length + 4].split_at(start);
        kept.extend(before.chars().chain(comment.chars().map(|_| ' ')));
        rest = &rest[start + length + 4..];
    }
    kept + rest
}

/// The characters of a formula that are not part of a quoted name, with their offsets.
fn outside_quotes(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    text.char_indices().filter(move |&(_, c)| {
        let was_escaped = std::mem::replace(&mut is_escaped, false);
        is_escaped = is_quoted && c == '\\' && !was_escaped;
        is_quoted ^= c == '"' && !was_escaped;
        !is_quoted
    })
}
