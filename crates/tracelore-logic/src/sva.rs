//! Formulas as SystemVerilog assertions (IEEE 1800).
//!
//! A rule that looks a bounded number of steps ahead needs only `|->`, `|=>`, `##` and `$past`,
//! which more tools know than the temporal operators.

use itertools::Itertools;

use crate::claim::{Claim, Shape};
use crate::{Formula, Signal};

/// When assertions are sampled, and what a trace stands for.
#[derive(Clone, Copy, Debug)]
pub struct Sva<'a> {
    /// The signal at whose rising edges a step is taken; `!clk` for falling edges.
    pub clock: &'a str,
    /// The signal that is high between traces; `!resetn` for low.
    pub reset: Option<&'a str>,
    /// Whether a trace is a run cut short, which `U` cannot fault for ending early.
    pub is_prefix: bool,
}

/// A name that SystemVerilog cannot hold.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is no SystemVerilog name")]
pub struct NotAName(String);

type Text = Result<String, NotAName>;

impl Sva<'_> {
    /// One statement, for a module that sees the signals.
    ///
    /// ```
    /// let sva = tracelore_logic::Sva { clock: "clk", reset: Some("!rst_n"), is_prefix: true };
    /// assert_eq!(
    ///     sva.assertion("held", &"G((valid & !ready) -> X valid)".parse()?)?,
    ///     "held: assert property (@(posedge clk) disable iff (!rst_n) valid && !ready |=> valid);"
    /// );
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn assertion(&self, label: &str, formula: &Formula) -> Text {
        let edge = if self.clock.starts_with('!') { "negedge" } else { "posedge" };
        let mut head = format!("@({edge} {})", path(self.clock.trim_start_matches('!'))?);
        if let Some(reset) = self.reset {
            path(reset.strip_prefix('!').unwrap_or(reset))?;
            head += &format!(" disable iff ({reset})");
        }
        let claim = Claim::of(formula);
        let (start, property) = match (claim.shape(), self.reset) {
            // An assertion is tried at every step.
            (Shape::Always(body), _) => ("", self.property(body)?),
            (_, Some(reset)) => ("", self.implication(vec![format!("$past({reset})")], claim)?),
            (_, None) => ("initial ", self.property(claim)?),
        };
        Ok(format!("{start}{}: assert property ({head} {property});", path(label)?))
    }

    fn property(&self, claim: Claim<'_>) -> Text {
        match claim.shape() {
            Shape::If(cause, effect) if claim.is_state() => {
                Ok(format!("{} |-> {}", expression(cause, 0)?, expression(effect, 0)?))
            }
            _ if claim.is_state() => expression(claim, 0),
            _ => self.implication(Vec::new(), claim),
        }
    }

    /// A claim under some conditions, which its alternatives about the present step join.
    fn implication(&self, mut conditions: Vec<String>, claim: Claim<'_>) -> Text {
        let is_now = |part: &Claim<'_>| part.is_state() && !claim.is_state();
        let (now, later): (Vec<_>, Vec<_>) = alternatives(claim).into_iter().partition(is_now);
        for part in now {
            conditions.push(operand(part.denied(), 0)?);
        }
        let condition =
            if conditions.is_empty() { "1".to_owned() } else { conditions.join(" && ") };
        let next = match later.iter().exactly_one().map(|only| only.shape()) {
            Ok(Shape::Next { what, steps: 1, .. }) => Some(what),
            _ => None,
        };
        let depth = later.iter().try_fold(0, |most, part| Some(part.depth()?.max(most)));
        Ok(match (next, next.and_then(Claim::deadline), depth) {
            (_, Some((goal, steps)), _) => {
                format!("{condition} |-> ##[1:{steps}] {}", operand(goal, 0)?)
            }
            (_, _, Some(0)) => format!("{condition} |-> {}", joined(&later, "||", 0)?),
            (_, _, Some(1)) => format!("{condition} |=> {}", joined(&later, "||", 1)?),
            (_, _, Some(depth)) => {
                format!("{condition} |-> ##{depth} ({})", joined(&later, "||", depth)?)
            }
            (Some(what), ..) => format!("{condition} |=> ({})", self.property(what)?),
            _ => {
                let parts: Vec<_> = later.iter().map(|&part| self.temporal(part)).try_collect()?;
                match (conditions.is_empty(), &parts[..]) {
                    (true, [only]) => only.clone(),
                    (true, _) => format!("({})", parts.join(") or (")),
                    (false, _) => format!("{condition} |-> ({})", parts.join(") or (")),
                }
            }
        })
    }

    /// A claim that is no choice.
    fn temporal(&self, claim: Claim<'_>) -> Text {
        let inner = |claim: Claim<'_>| match claim.is_state() {
            true => operand(claim, 0),
            false => Ok(format!("({})", self.property(claim)?)),
        };
        Ok(match claim.shape() {
            Shape::All(parts) => {
                parts.into_iter().map(inner).collect::<Result<Vec<_>, _>>()?.join(" and ")
            }
            Shape::Iff(left, right) => format!("{} iff {}", inner(left)?, inner(right)?),
            Shape::Next { what, steps, .. } => format!("nexttime[{steps}] {}", inner(what)?),
            Shape::Eventually(what) => format!("s_eventually {}", inner(what)?),
            Shape::Always(what) => format!("always {}", inner(what)?),
            Shape::Until { meanwhile, goal, optional, inclusive } => {
                let strong = if optional || self.is_prefix { "" } else { "s_" };
                let with = if inclusive { "_with" } else { "" };
                format!("{} {strong}until{with} {}", inner(meanwhile)?, inner(goal)?)
            }
            Shape::Constant(_) | Shape::Name(..) | Shape::Any(_) | Shape::If(..) => {
                self.property(claim)?
            }
        })
    }
}

/// The claims of which one must hold.
fn alternatives(claim: Claim<'_>) -> Vec<Claim<'_>> {
    let parts = match claim.shape() {
        Shape::Any(parts) => parts,
        Shape::If(cause, effect) => vec![cause.denied(), effect],
        _ => return vec![claim],
    };
    parts.into_iter().flat_map(alternatives).collect()
}

/// The value that a claim had so many steps ago. It looks no further ahead than that.
fn expression(claim: Claim<'_>, ago: usize) -> Text {
    Ok(match claim.shape() {
        Shape::Constant(value) => u8::from(value).to_string(),
        Shape::Name(name, holds) => match (signal(name, holds)?, ago) {
            (now, 0) => now,
            (now, 1) => format!("$past({now})"),
            (now, _) => format!("$past({now}, {ago})"),
        },
        Shape::All(parts) => joined(&parts, "&&", ago)?,
        Shape::Any(_) | Shape::If(..) => joined(&alternatives(claim), "||", ago)?,
        Shape::Iff(left, right) => {
            let side = |claim| {
                operand(claim, ago)
                    .map(|text| if text.contains("= ") { format!("({text})") } else { text })
            };
            format!("{} == {}", side(left)?, side(right)?)
        }
        Shape::Next { what, steps, .. } => expression(what, ago - steps)?,
        Shape::Eventually(_) | Shape::Always(_) | Shape::Until { .. } => {
            unreachable!("its depth has a bound")
        }
    })
}

fn operand(claim: Claim<'_>, ago: usize) -> Text {
    match claim.shape() {
        Shape::Constant(_) | Shape::Name(..) => expression(claim, ago),
        Shape::Next { what, steps, .. } => operand(what, ago - steps),
        _ => Ok(format!("({})", expression(claim, ago)?)),
    }
}

fn joined(claims: &[Claim<'_>], operator: &str, ago: usize) -> Text {
    if let [only] = claims {
        return expression(*only, ago);
    }
    let operands: Vec<_> = claims.iter().map(|&claim| operand(claim, ago)).try_collect()?;
    Ok(operands.join(&format!(" {operator} ")))
}

fn signal(name: &str, holds: bool) -> Text {
    Ok(match Signal::of(name) {
        Signal::Bit(name) => format!("{}{}", if holds { "" } else { "!" }, path(name)?),
        Signal::Changed(vector) => {
            format!("${}({})", if holds { "changed" } else { "stable" }, path(vector)?)
        }
        Signal::Equals(vector, value) => {
            let value: u64 = value.parse().map_err(|_| NotAName(name.to_owned()))?;
            // A number without a size has 32 bits and a sign.
            let size = if i32::try_from(value).is_ok() { "" } else { "64'd" };
            format!("{} {}= {size}{value}", path(vector)?, if holds { '=' } else { '!' })
        }
    })
}

/// A name such as `bank[1].grant[0]`, as it is.
fn path(name: &str) -> Result<&str, NotAName> {
    let is_part = |part: &str| {
        let mut pieces = part.split('[');
        let is_word = |word: &str| {
            word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
                && word.chars().all(|c| c.is_ascii_alphanumeric() || "_$".contains(c))
        };
        let is_index =
            |index: &str| index.strip_suffix(']').is_some_and(|index| index.parse::<i32>().is_ok());
        pieces.next().is_some_and(is_word) && pieces.all(is_index)
    };
    if name.split('.').all(is_part) { Ok(name) } else { Err(NotAName(name.to_owned())) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SVA: Sva<'_> = Sva { clock: "!clk", reset: None, is_prefix: false };

    #[test]
    fn rules_read_as_people_write_them() {
        let table = r#"
            G(gnt -> req): gnt |-> req
            G!(a & "u.g[1]"): !a || !u.g[1]
            G(a <-> !"state == 0"): a == (state != 0)
            G((a & X b) -> X!"$changed(addr)"): a |=> !b || $stable(addr)
            G(X irq -> (error | irq)): !error && !irq |=> !irq
            G(a <-> X b): 1 |=> $past(a) == b
            G(a -> (X b | XX c)): a |-> ##2 ($past(b) || c)
            G(a -> X(!b | X(!b | X!b))): a |-> ##[1:3] !b
            G(a -> X(a W b)): a |=> (a until b)
            G(a -> !(b W c)): a |-> (!c s_until_with !b)
            G(a -> (F b | G c)): a |-> (s_eventually b) or (always c)"#;
        for (formula, property) in table.lines().filter_map(|line| line.split_once(": ")) {
            let expected = format!("R1: assert property (@(negedge clk) {property});");
            assert_eq!(SVA.assertion("R1", &formula.parse().unwrap()), Ok(expected));
        }
    }

    #[test]
    fn a_rule_about_the_start_is_tried_once_a_trace() {
        let formula = "!a U b".parse().unwrap();
        let with_reset = Sva { reset: Some("rst"), is_prefix: true, ..SVA };
        assert_eq!(
            [SVA, with_reset].map(|sva| sva.assertion("R1", &formula).unwrap()),
            [
                "initial R1: assert property (@(negedge clk) !a s_until b);",
                "R1: assert property (@(negedge clk) disable iff (rst) $past(rst) |-> (!a until b));"
            ]
        );
    }

    #[test]
    fn names_cannot_become_code() {
        for name in ["a); $finish; (", "a b", "a == 1||b", "$changed(a,b)", "a[", "9", ""] {
            assert!(SVA.assertion("R1", &Formula::atom(name)).is_err(), "{name}");
        }
    }
}
