//! Formulas as text, with Spot's operators and quoting.

use std::fmt::{self, Write};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Binary, Formula, Node, NodeId, Unary, parse::is_bare_name};

impl Binary {
    /// How it is printed.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::And => "&",
            Self::Or => "|",
            Self::Implies => "->",
            Self::Iff => "<->",
            Self::Until => "U",
            Self::WeakUntil => "W",
            Self::Release => "R",
            Self::StrongRelease => "M",
        }
    }
}

/// `{}` prints next as `X`. `{:#}` prints it as `X[!]`, which Spot reads as strong on finite
/// traces, where its bare `X` is weak.
impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(self.root(), f)
    }
}

impl Formula {
    fn write(&self, id: NodeId, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self[id] {
            Node::Constant(value) => f.write_char(if value { '1' } else { '0' }),
            Node::Atom(atom) => write_name(&self.atoms()[atom as usize], f),
            Node::Unary(operator, operand) => {
                f.write_str(match operator {
                    Unary::Not => "!",
                    Unary::Next if f.alternate() => "X[!]",
                    Unary::Next => "X",
                    Unary::Eventually => "F",
                    Unary::Always => "G",
                })?;
                if operator != Unary::Not && self[operand].operands().next().is_none() {
                    f.write_char(' ')?;
                }
                self.write_operand(operand, f)
            }
            Node::Binary(operator, ..) => {
                // A loop, because a family of thousands of events is one long chain of `|`.
                let chains = matches!(operator, Binary::And | Binary::Or);
                let (mut pending, mut first) = (vec![id], true);
                while let Some(next) = pending.pop() {
                    match self[next] {
                        Node::Binary(inner, left, right)
                            if next == id || chains && inner == operator =>
                        {
                            pending.extend([right, left]);
                        }
                        _ => {
                            if !std::mem::take(&mut first) {
                                write!(f, " {} ", operator.symbol())?;
                            }
                            self.write_operand(next, f)?;
                        }
                    }
                }
                Ok(())
            }
        }
    }

    fn write_operand(&self, id: NodeId, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !matches!(self[id], Node::Binary(..)) {
            return self.write(id, f);
        }
        f.write_char('(')?;
        self.write(id, f)?;
        f.write_char(')')
    }
}

fn write_name(name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    if is_bare_name(name) {
        return f.write_str(name);
    }
    let escaped = name.replace('\\', "\\\\").replace('"', "\\\"");
    // Files of formulas hold one a line.
    write!(f, "\"{}\"", escaped.replace('\n', "\\n").replace('\r', "\\r"))
}

impl Serialize for Formula {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Formula {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
