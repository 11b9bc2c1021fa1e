//! Text to formulas: Spot's syntax and precedence, and the usual other spellings.

use std::{fmt, str::FromStr};

use crate::{Binary, Formula, Unary};

/// The deepest nesting of operators and parentheses that is read.
pub const MAX_NESTING: usize = 200;
/// The most operators and leaves that are read.
pub const MAX_SIZE: usize = 20_000;

/// What is wrong with a formula, and where. It prints the text with a caret under the spot.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ParseError {
    /// What was expected.
    pub message: String,
    /// The whole formula.
    pub text: String,
    /// The spot, in characters from 1.
    pub column: usize,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let skipped = self.column.saturating_sub(60);
        let blank = |c: char| if c.is_control() { ' ' } else { c };
        let shown: String = self.text.chars().skip(skipped).take(90).map(blank).collect();
        let caret = self.column - skipped;
        write!(
            f,
            "{} at column {} of the formula\n  {shown}\n  {:>caret$}",
            self.message, self.column, '^'
        )
    }
}

impl FromStr for Formula {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Formula::parse_with_names(text, |_| false)
    }
}

impl Formula {
    /// Parses a formula about a known log. A word that `is_name` accepts is read as that name,
    /// where it would otherwise be operators (`Fail` is `F ail` to Spot) or a constant (`1`).
    pub fn parse_with_names(
        text: &str,
        is_name: impl Fn(&str) -> bool,
    ) -> Result<Self, ParseError> {
        let mut parser = Parser { text, rest: text.trim_start(), is_name: &is_name, depth: 0 };
        let formula = parser.expression(0)?;
        match parser.rest.chars().next() {
            None => Ok(formula),
            Some(')') => Err(parser.error("this `)` closes nothing")),
            Some(_) => Err(parser.error(EXPECTED_OPERATOR)),
        }
    }
}

const EXPECTED_OPERATOR: &str =
    "expected an operator (put a name with spaces or signs in double quotes)";

/// Spellings, longest first, with the operator and how tightly it binds. `None` is exclusive or.
const INFIX: &[(&[&str], Option<Binary>, u8)] = &[
    (&["<-->", "<->", "<=>", "↔", "⇔"], Some(Binary::Iff), 1),
    (&["-->", "->", "=>", "→", "⇒"], Some(Binary::Implies), 1),
    (&["xor", "^", "⊕"], None, 2),
    (&["||", "|", "\\/", "∨", "or"], Some(Binary::Or), 3),
    (&["&&", "&", "/\\", "∧", "and"], Some(Binary::And), 4),
    (&["U"], Some(Binary::Until), 5),
    (&["W"], Some(Binary::WeakUntil), 5),
    (&["R", "V"], Some(Binary::Release), 5),
    (&["M"], Some(Binary::StrongRelease), 5),
];

const PREFIX: &[(&[&str], Unary)] = &[
    (&["!", "~", "¬"], Unary::Not),
    (&["X[!]", "X", "()", "○", "◯"], Unary::Next),
    (&["F", "<>", "◇", "◊", "⋄", "♢"], Unary::Eventually),
    (&["G", "[]", "□", "◻", "⬜"], Unary::Always),
];

fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '.'
}

fn constant(word: &str) -> Option<bool> {
    let is =
        |spellings: [&str; 2]| spellings.iter().any(|spelling| spelling.eq_ignore_ascii_case(word));
    if is(["1", "true"]) { Some(true) } else { is(["0", "false"]).then_some(false) }
}

fn is_infix(word: &str) -> bool {
    INFIX.iter().any(|(spellings, ..)| spellings.contains(&word))
}

/// Whether both this parser and Spot read the name without quotes.
pub(crate) fn is_bare_name(name: &str) -> bool {
    name.starts_with(|c: char| (c.is_ascii_alphabetic() || c == '_') && !"FGX".contains(c))
        && name.chars().all(|c| c.is_ascii() && is_word_char(c))
        && !is_infix(name)
        && constant(name).is_none()
}

struct Parser<'a> {
    text: &'a str,
    /// What is still to read, without leading space.
    rest: &'a str,
    is_name: &'a dyn Fn(&str) -> bool,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn error(&self, message: impl Into<String>) -> ParseError {
        let column = self.text[..self.text.len() - self.rest.len()].chars().count() + 1;
        ParseError { message: message.into(), text: self.text.to_owned(), column }
    }

    fn skip(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start();
    }

    fn word(&self) -> &'a str {
        &self.rest[..self.rest.find(|c| !is_word_char(c)).unwrap_or(self.rest.len())]
    }

    fn nested(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<Formula, ParseError>,
    ) -> Result<Formula, ParseError> {
        if self.depth == MAX_NESTING {
            return Err(self.error(format!("nesting passes the limit of {MAX_NESTING}")));
        }
        self.depth += 1;
        let formula = read(self);
        self.depth -= 1;
        formula
    }

    /// Reads operands joined by operators that bind at least this tightly.
    fn expression(&mut self, loosest: u8) -> Result<Formula, ParseError> {
        let mut left = self.operand()?;
        while let Some((length, operator, tightness)) =
            self.infix().filter(|infix| infix.2 >= loosest)
        {
            self.skip(length);
            let groups_left = matches!(operator, Some(Binary::And | Binary::Or));
            let right =
                self.nested(|parser| parser.expression(tightness + u8::from(groups_left)))?;
            left = match operator {
                Some(operator) => left.binary(operator, &right),
                None => !left.binary(Binary::Iff, &right),
            };
            if left.size() > MAX_SIZE {
                return Err(self.error(format!("the size passes the limit of {MAX_SIZE}")));
            }
        }
        Ok(left)
    }

    fn infix(&self) -> Option<(usize, Option<Binary>, u8)> {
        let word = self.word();
        let is_next = |spelling: &&&str| {
            if word.is_empty() { self.rest.starts_with(**spelling) } else { word == **spelling }
        };
        INFIX.iter().find_map(|&(spellings, operator, tightness)| {
            spellings.iter().find(is_next).map(|spelling| (spelling.len(), operator, tightness))
        })
    }

    fn operand(&mut self) -> Result<Formula, ParseError> {
        let word = self.word();
        let before_operand = self.rest[word.len()..].trim_start().starts_with(['(', '!', '[', '"']);
        if !word.is_empty() && !before_operand && (self.is_name)(word) {
            self.skip(word.len());
            return Ok(Formula::atom(word));
        }
        if let Some(value) = constant(word) {
            self.skip(word.len());
            return Ok(Formula::constant(value));
        }
        // Spot reads `F1` as an operator and a constant, but `F10` as a name.
        let is_numbered =
            word.len() > 1 && word.as_bytes()[1].is_ascii_digit() && constant(&word[1..]).is_none();
        for &(spellings, operator) in PREFIX.iter().filter(|_| !is_numbered) {
            if let Some(spelling) =
                spellings.iter().find(|spelling| self.rest.starts_with(**spelling))
            {
                self.skip(spelling.len());
                return Ok(self.nested(Self::operand)?.unary(operator));
            }
        }
        if !word.is_empty() && !is_infix(word) {
            self.skip(word.len());
            return Ok(Formula::atom(word));
        }
        match self.rest.chars().next() {
            Some('(') => self.parenthesised(),
            Some('"') => self.quoted(),
            _ => Err(self.error("expected a name, `(` or one of `! X F G`")),
        }
    }

    fn parenthesised(&mut self) -> Result<Formula, ParseError> {
        self.skip(1);
        let formula = self.nested(|parser| parser.expression(0))?;
        if !self.rest.starts_with(')') {
            return Err(self.error(if self.rest.is_empty() {
                "expected `)`"
            } else {
                EXPECTED_OPERATOR
            }));
        }
        self.skip(1);
        Ok(formula)
    }

    fn quoted(&mut self) -> Result<Formula, ParseError> {
        let mut name = String::new();
        let mut chars = self.rest.char_indices().skip(1);
        while let Some((at, c)) = chars.next() {
            match c {
                '"' => {
                    self.skip(at + 1);
                    return Ok(Formula::atom(name));
                }
                '\\' => name.extend(chars.next().map(|(_, escaped)| match escaped {
                    'n' => '\n',
                    'r' => '\r',
                    other => other,
                })),
                _ => name.push(c),
            }
        }
        Err(self.error("this quote is never closed"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(text: &str) -> String {
        text.parse::<Formula>().unwrap().to_string()
    }

    #[test]
    fn spellings_and_precedence() {
        assert_eq!(printed("□(a && b => ◇¬c)"), "G((a & b) -> F!c)");
        assert_eq!(printed("GFa | b U c U d & e"), "GF a | ((b U (c U d)) & e)");
        assert_eq!(printed("a -> b -> c"), "a -> (b -> c)");
        assert_eq!(printed("a xor X[!]TRUE | F10"), "!(a <-> (X 1 | \"F10\"))");
        assert_eq!(format!("{:#}", "!X!a".parse::<Formula>().unwrap()), "!X[!]!a");
    }

    #[test]
    fn any_name_survives_printing() {
        for name in
            ["ER Triage", "Fail", "U", "or", "1", "True", "a\"b\\", "two\nlines", "é", "", "a.b"]
        {
            let formula = Formula::atom(name).unary(Unary::Always);
            assert_eq!(formula.to_string().parse(), Ok(formula));
        }
    }

    #[test]
    fn known_names_win_over_operators() {
        let formula =
            Formula::parse_with_names("G(Fail -> F 1)", |word| ["Fail", "1", "G"].contains(&word));
        assert_eq!(formula.unwrap().to_string(), "G(\"Fail\" -> F \"1\")");
    }

    #[test]
    fn errors_point_at_the_spot() {
        let error = |text: &str| text.parse::<Formula>().unwrap_err();
        assert!(error("G(a -> )").to_string().ends_with("\n  G(a -> )\n         ^"));
        assert_eq!(
            ["é b", "(a", "a)", "a & \"b", ""].map(|text| error(text).column),
            [3, 3, 2, 5, 1]
        );
        assert!(error(&"(".repeat(100_000)).message.contains("nesting"));
        assert!(error(&"a & ".repeat(100_000)).message.contains("size"));
    }
}
