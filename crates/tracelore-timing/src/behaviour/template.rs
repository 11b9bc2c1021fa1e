//! Templates from the library, from regular expressions and from formulas.

use itertools::Itertools;
use tracelore_automata::{Dfa, Machine, TooLarge};
use tracelore_log::{Alphabet, Letter, text::did_you_mean};
use tracelore_logic::{Formula, ParseError};

use super::expression;

const MAX_VARIABLES: usize = 4;

/// The eight of Yang and Evans, each before the stricter ones. Table I of MINTS has `response`,
/// `multi-effect`, `multi-cause` and `alternating`.
const LIBRARY: [(&str, &str); 8] = [
    ("response", "[-P]*; (P; [-S]*; S; [-P]*)*"),
    ("cause-first", "[-P,S]*; (P; [-S]*; S; [-P]*)*"),
    ("one-cause", "[-P]*; (P; [-P,S]*; S; [-P]*)*"),
    ("one-effect", "[-P]*; (P; [-S]*; S; [-P,S]*)*"),
    ("effect-first", "[-P]*; (P; [-P,S]*; S; [-P,S]*)*"),
    ("multi-effect", "[-P,S]*; (P; [-P,S]*; S; [-P]*)*"),
    ("multi-cause", "[-P,S]*; (P; [-S]*; S; [-P,S]*)*"),
    ("alternating", "[-P,S]*; (P; [-P,S]*; S; [-P,S]*)*"),
];

/// A template that cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum TemplateError {
    /// A regular expression is malformed.
    #[error("{problem} at column {column} of the template")]
    Expression {
        /// What is wrong.
        problem: &'static str,
        /// Counts from 1.
        column: usize,
    },
    /// A formula is malformed.
    #[error(transparent)]
    Formula(#[from] ParseError),
    /// Its automaton is too large.
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
    /// The name that it uses, and a hint at the one that may be meant.
    #[error("`{0}` is no template, event of the log or variable (a single letter){1}")]
    Unknown(String, String),
    /// The number of variables that it has.
    #[error("the template has {0} variables; the limit is {MAX_VARIABLES}")]
    Variables(usize),
}

/// A set of sequences, over variables and events of one log.
#[derive(Clone, Debug)]
pub struct BehaviourTemplate {
    name: String,
    /// Its letter 0 is any event that the template does not name.
    dfa: Dfa,
    names: Vec<Name>,
}

#[derive(Clone, Debug)]
struct Name {
    text: String,
    /// Its letter in the automaton.
    class: usize,
    /// `None` for a variable.
    event: Option<Letter>,
}

impl BehaviourTemplate {
    /// The eight templates of Yang and Evans, over a cause `P` and an effect `S`.
    pub fn library() -> Vec<Self> {
        let compile = |(name, _)| {
            Self::parse(name, &Alphabet::default()).expect("the library is well formed")
        };
        LIBRARY.map(compile).into()
    }

    /// Reads a name from the library, a regular expression such as `[-P]*; (P; S)*`, or a formula.
    /// A single letter is a variable; any other name is an event of the log.
    pub fn parse(text: &str, alphabet: &Alphabet) -> Result<Self, TemplateError> {
        let plain = |name: &str| name.to_lowercase().replace(['-', '_', ' '], "");
        let known = LIBRARY.into_iter().find(|(name, _)| plain(name) == plain(text));
        let (name, text) = known.unwrap_or((text, text));
        let find = |name: &str| alphabet.letters().find(|&letter| alphabet.label(letter) == name);
        let is_letter =
            |name: &str| matches!(name.as_bytes(), [byte] if byte.is_ascii_alphabetic());

        let mut outside_quotes = text.split('"').step_by(2);
        let (dfa, names): (Dfa, Vec<(String, bool, usize)>) =
            if outside_quotes.any(|part| part.contains([';', '*', '+', '?'])) {
                let (dfa, names) = expression::compile(text)?;
                (
                    dfa,
                    names
                        .into_iter()
                        .zip(1..)
                        .map(|((name, is_quoted), class)| (name, is_quoted, class))
                        .collect(),
                )
            } else {
                let is_word = text.chars().all(|c| c.is_alphabetic() || c == '-' || c == '_');
                let formula = match is_word {
                    true => Formula::atom(text),
                    false => Formula::parse_with_names(text, |name| {
                        !is_letter(name) && find(name).is_some()
                    })?,
                };
                let machine = Machine::for_events(&formula)?;
                let name = |(atom, name): (usize, &String)| {
                    (
                        name.clone(),
                        text.contains(&format!("\"{name}\"")),
                        machine.class(|other| other == atom),
                    )
                };
                (machine.dfa().clone(), machine.atoms().iter().enumerate().map(name).collect())
            };

        let resolve = |(text, is_quoted, class): (String, bool, usize)| match find(&text) {
            _ if is_letter(&text) && !is_quoted => Ok(Name { text, class, event: None }),
            event @ Some(_) => Ok(Name { text, class, event }),
            None => {
                let known = LIBRARY
                    .iter()
                    .map(|(name, _)| *name)
                    .chain(alphabet.names().iter().map(String::as_str));
                let meant = did_you_mean(&text, known);
                Err(TemplateError::Unknown(text, meant))
            }
        };
        let names: Vec<Name> = names.into_iter().map(resolve).try_collect()?;
        match names.iter().filter(|name| name.event.is_none()).count() {
            ..=MAX_VARIABLES => Ok(Self { name: name.to_owned(), dfa, names }),
            variables => Err(TemplateError::Variables(variables)),
        }
    }

    /// Its name in the library, or its text.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn dfa(&self) -> &Dfa {
        &self.dfa
    }

    #[inline]
    pub(super) fn class(&self, name: usize) -> usize {
        self.names[name].class
    }

    pub(super) fn name_count(&self) -> usize {
        self.names.len()
    }

    /// Whether some of its names include all that are variables.
    pub(super) fn has_all_variables(&self, some: &[bool]) -> bool {
        self.names.iter().zip(some).all(|(name, &has)| has || name.event.is_some())
    }

    pub(super) fn variables<'a>(
        &'a self,
        binding: &'a [Letter],
    ) -> impl Iterator<Item = (&'a str, Letter)> {
        let variables = self.names.iter().zip(binding).filter(|(name, _)| name.event.is_none());
        variables.map(|(name, &letter)| (name.text.as_str(), letter))
    }

    /// The event that `S` stands for, if there is a `P` too.
    pub(super) fn effect(&self, binding: &[Letter]) -> Option<Letter> {
        let bound = |wanted| self.variables(binding).find(|&(variable, _)| variable == wanted);
        bound("P").and(bound("S")).map(|(_, letter)| letter)
    }

    /// The letters of its names, for each way in which it matches a path.
    pub(super) fn bindings(&self, path: &[Letter]) -> Vec<Vec<Letter>> {
        let mut found = Vec::new();
        self.bind(path, &mut Vec::new(), &mut found);
        found
    }

    fn bind(&self, path: &[Letter], bound: &mut Vec<Letter>, found: &mut Vec<Vec<Letter>>) {
        let (first, last) = (path[0], path[path.len() - 1]);
        let unnamed_ends = usize::from(!bound.contains(&first))
            + usize::from(last != first && !bound.contains(&last));
        if unnamed_ends > self.names.len() - bound.len() {
            return;
        }
        let Some(name) = self.names.get(bound.len()) else {
            let class = |letter| {
                bound.iter().position(|known| known == letter).map_or(0, |name| self.class(name))
            };
            if self.dfa.accepts(self.dfa.run(path.iter().map(class))) {
                found.push(bound.clone());
            }
            return;
        };
        let candidates = match &name.event {
            Some(event) => std::slice::from_ref(event),
            None if name.text == "P" => &path[..1],
            None => path,
        };
        for (place, letter) in candidates.iter().enumerate() {
            if !bound.contains(letter) && !candidates[..place].contains(letter) {
                bound.push(*letter);
                self.bind(path, bound, found);
                bound.pop();
            }
        }
    }
}
