//! The regular expressions of MINTS, compiled by Glushkov's construction.
//!
//! ```text
//! choice   = sequence { "|" sequence }
//! sequence = repeat { [";"] repeat }
//! repeat   = ( "(" choice ")" | "." | name | "[" ["-"] name { "," name } "]" ) { "*" | "+" | "?" }
//! ```

use indexmap::IndexSet;
use tracelore_automata::Dfa;

use super::TemplateError;

/// A set of the expression's steps. Bit 0 is the start.
type Steps = u128;

/// A name, and whether it was in quotes.
type Name = (String, bool);

const MAX_NESTING: usize = 50;

/// The automaton, whose letter `i + 1` is name `i` and whose letter 0 is any other event.
pub(super) fn compile(text: &str) -> Result<(Dfa, Vec<Name>), TemplateError> {
    let start = Step { is_negated: false, letters: Vec::new(), followers: 0 };
    let mut parser =
        Parser { text, rest: text.trim_start(), names: IndexSet::new(), steps: vec![start] };
    let whole = parser.choice(0)?;
    if !parser.rest.is_empty() {
        return Err(parser.error("this `)` closes nothing"));
    }
    parser.link(1, whole.first);
    let Parser { names, steps, .. } = parser;
    let union = |set: &dyn Fn(usize, &Step) -> Steps| {
        steps.iter().enumerate().fold(0, |all, (index, step)| all | set(index, step))
    };
    let next = |&current: &Steps, letter: usize| {
        union(&|index, step| step.followers * (current >> index & 1))
            & union(&|index, step| {
                Steps::from(step.letters.contains(&letter) != step.is_negated) << index
            })
    };
    let accepting = whole.last | Steps::from(whole.may_be_empty);
    let dfa = Dfa::explore(names.len() + 1, 1, next, |current| current & accepting != 0)?;
    Ok((dfa, names.into_iter().collect()))
}

/// A place in the expression that reads one event.
struct Step {
    is_negated: bool,
    letters: Vec<usize>,
    followers: Steps,
}

struct Fragment {
    may_be_empty: bool,
    first: Steps,
    last: Steps,
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    names: IndexSet<Name>,
    steps: Vec<Step>,
}

type Parsed<T> = Result<T, TemplateError>;

impl Parser<'_> {
    fn error(&self, problem: &'static str) -> TemplateError {
        TemplateError::Expression {
            problem,
            column: self.text.chars().count() - self.rest.chars().count() + 1,
        }
    }

    fn eat(&mut self, signs: &[char]) -> bool {
        self.rest.strip_prefix(signs).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn link(&mut self, from: Steps, to: Steps) {
        for (index, step) in self.steps.iter_mut().enumerate() {
            step.followers |= to * (from >> index & 1);
        }
    }

    fn choice(&mut self, nesting: usize) -> Parsed<Fragment> {
        let mut all = self.sequence(nesting)?;
        while self.eat(&['|']) {
            let Fragment { may_be_empty, first, last } = self.sequence(nesting)?;
            all = Fragment {
                may_be_empty: all.may_be_empty || may_be_empty,
                first: all.first | first,
                last: all.last | last,
            };
        }
        Ok(all)
    }

    fn sequence(&mut self, nesting: usize) -> Parsed<Fragment> {
        let mut all = self.repeat(nesting)?;
        while self.eat(&[';']) || !(self.rest.is_empty() || self.rest.starts_with(['|', ')'])) {
            let next = self.repeat(nesting)?;
            self.link(all.last, next.first);
            all = Fragment {
                may_be_empty: all.may_be_empty && next.may_be_empty,
                first: all.first | if all.may_be_empty { next.first } else { 0 },
                last: next.last | if next.may_be_empty { all.last } else { 0 },
            };
        }
        Ok(all)
    }

    fn repeat(&mut self, nesting: usize) -> Parsed<Fragment> {
        let mut fragment = if self.eat(&['(']) { self.group(nesting + 1)? } else { self.step()? };
        while let Some(sign) = ['*', '+', '?'].into_iter().find(|&sign| self.eat(&[sign])) {
            if sign != '?' {
                self.link(fragment.last, fragment.first);
            }
            fragment.may_be_empty |= sign != '+';
        }
        Ok(fragment)
    }

    fn group(&mut self, nesting: usize) -> Parsed<Fragment> {
        if nesting > MAX_NESTING {
            return Err(self.error("more than 50 parentheses are open"));
        }
        let inside = self.choice(nesting)?;
        if self.eat(&[')']) { Ok(inside) } else { Err(self.error("expected `)`")) }
    }

    fn step(&mut self) -> Parsed<Fragment> {
        let bit = Steps::checked_shl(1, self.steps.len() as u32)
            .ok_or_else(|| self.error("the 128th step is one too many"))?;
        let mut step = Step { is_negated: self.eat(&['.']), letters: Vec::new(), followers: 0 };
        if !step.is_negated {
            let is_set = self.eat(&['[']);
            step.is_negated = is_set && self.eat(&['-', '^', '−']);
            step.letters.push(self.name()?);
            while is_set && self.eat(&[',']) {
                step.letters.push(self.name()?);
            }
            if is_set && !self.eat(&[']']) {
                return Err(self.error("expected `,` or `]`"));
            }
        }
        self.steps.push(step);
        Ok(Fragment { may_be_empty: false, first: bit, last: bit })
    }

    fn name(&mut self) -> Parsed<usize> {
        let quoted = self.rest.strip_prefix('"');
        let (name, rest) = match quoted {
            Some(inside) => {
                inside.split_once('"').ok_or_else(|| self.error("this quote is never closed"))?
            }
            None => self.rest.split_at(
                self.rest
                    .find(|c: char| !c.is_alphanumeric() && c != '_')
                    .unwrap_or(self.rest.len()),
            ),
        };
        if name.is_empty() {
            return Err(self.error("expected a name"));
        }
        self.rest = rest.trim_start();
        // Quotes only matter round a single letter, which is otherwise a variable.
        Ok(self.names.insert_full((name.to_owned(), quoted.is_some() && name.len() == 1)).0 + 1)
    }
}
