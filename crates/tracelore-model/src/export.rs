//! A model in other tools' formats.

use std::str::FromStr;

use itertools::Itertools;
use tracelore_automata::{Finite, Notation, Parity, Steps, TooLarge};
use tracelore_log::{
    Semantics,
    text::{listed, printable, rounded},
};
use tracelore_logic::{Formula, Sva};
use tracelore_rules::{Deadline, Instance, Rule, Template};

use crate::Model;

/// A format to export to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Export {
    /// The listed rules as formulas, one a line, for `check --rules`.
    Ltl,
    /// The listed rules as Declare constraints.
    Decl,
    /// The listed rules of a waveform as SystemVerilog assertions.
    Sva,
    /// One automaton for each listed rule, in the Hanoi Omega-Automata format.
    Hoa,
    /// The compact timed automaton, for Graphviz.
    Dot,
    /// The timed trie, for Graphviz.
    TrieDot,
    /// One automaton for each listed rule, for Graphviz.
    RulesDot,
}

impl FromStr for Export {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(match text {
            "ltl" => Self::Ltl,
            "decl" => Self::Decl,
            "sva" => Self::Sva,
            "hoa" => Self::Hoa,
            "dot" => Self::Dot,
            "trie-dot" => Self::TrieDot,
            "rules-dot" => Self::RulesDot,
            _ => return Err("the formats are ltl, decl, sva, hoa, dot, trie-dot and rules-dot"),
        })
    }
}

/// An exported file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Exported {
    /// Its content.
    pub text: String,
    /// A sentence for each rule that the format cannot state.
    pub left_out: Vec<String>,
}

impl Model {
    /// The model in another format.
    pub fn export(&self, format: Export) -> Exported {
        let automata =
            |notation| self.each_rule(String::new(), |rule| self.automata(rule, notation));
        match format {
            Export::Ltl => {
                let steps =
                    if self.boolean { "any set of propositions" } else { "exactly one event" };
                let header = format!("# semantics: {}\n# steps: {steps}\n", self.semantics);
                self.each_rule(header, |rule| self.formula_lines(rule))
            }
            Export::Decl => {
                let names = self.training.event_types.keys().filter(|name| fits_decl(name));
                let header = names.map(|name| format!("activity {name}\n")).collect();
                let mut exported = self.each_rule(header, |rule| self.constraints(rule));
                exported.text = exported.text.split_inclusive('\n').unique().collect();
                exported
            }
            Export::Sva => self.each_rule(String::new(), |rule| self.assertion(rule)),
            Export::Hoa => automata(Notation::Hoa),
            Export::RulesDot => automata(Notation::Dot),
            Export::Dot => {
                Exported { text: self.timing.compact.to_dot(self.clock), left_out: Vec::new() }
            }
            Export::TrieDot => {
                Exported { text: self.timing.trie.to_dot(self.clock), left_out: Vec::new() }
            }
        }
    }

    fn each_rule(
        &self,
        header: String,
        state: impl Fn(&Rule) -> Result<String, String>,
    ) -> Exported {
        let mut exported = Exported { text: header, left_out: Vec::new() };
        let (stated, unstated): (Vec<_>, Vec<_>) =
            self.rules.iter().partition(|rule| rule.formula.is_some());
        if !unstated.is_empty() {
            let ids = listed(unstated.iter().map(|rule| &rule.id), "and");
            exported
                .left_out
                .push(format!("the format cannot state counts or periods, so it leaves out {ids}"));
        }
        for rule in stated {
            match state(rule) {
                Ok(text) => exported.text += &text,
                Err(reason) => exported
                    .left_out
                    .push(format!("{} is left out, because {reason}: {}", rule.id, rule.text)),
            }
        }
        exported
    }

    fn formula_lines(&self, rule: &Rule) -> Result<String, String> {
        let mut line = format!("{:#}", formula(rule)?);
        let deadline = self.checks.deadline(&rule.id).filter(|_| rule.deadline.is_some());
        if let (Some("Response"), [triggers, replies], Some(deadline)) =
            (rule.template.as_deref(), &rule.binding[..], deadline)
        {
            let bound = match deadline {
                Deadline::Steps(steps) => format!("{steps} steps"),
                Deadline::Time(seconds) if self.clock.is_some_and(|clock| clock.dated) => {
                    format!("{seconds}s")
                }
                Deadline::Time(units) => units.to_string(),
            };
            let [triggers, replies] =
                [triggers, replies].map(|events| Formula::any(events.iter().map(Formula::atom)));
            line = format!("G(({triggers}) -> F[0,{bound}] ({replies}))");
        }
        Ok(self.commented(rule, "#", &line))
    }

    fn assertion(&self, rule: &Rule) -> Result<String, String> {
        let is_prefix = self.semantics == Semantics::Existential;
        if !self.boolean || !is_prefix && self.semantics != Semantics::Lasso {
            return Err("assertions are about signals in runs that have no end".into());
        }
        let clock = self.reading.clock.as_deref().unwrap_or("clk");
        let sva = Sva { clock, reset: self.reading.reset.as_deref(), is_prefix };
        let line = sva.assertion(&rule.id, formula(rule)?).map_err(|error| error.to_string())?;
        Ok(self.commented(rule, "//", &line))
    }

    /// A rule's line under its sentence. One with exceptions is commented out, so that the file
    /// passes on the training log.
    fn commented(&self, rule: &Rule, comment: &str, line: &str) -> String {
        let title = format!("{comment} {}\n", title(rule));
        if rule.violations == 0 {
            return format!("{title}{line}\n");
        }
        let rate = rounded(100.0 * rule.violations as f64 / rule.triggers as f64);
        format!(
            "{title}{comment} It has {rate}% exceptions: {}.\n{comment} {line}\n",
            self.evidence(rule)
        )
    }

    fn automata(&self, rule: &Rule, notation: Notation) -> Result<String, String> {
        let steps = if self.boolean { Steps::Signals } else { Steps::Events };
        let automaton = |formula: &Formula| -> Result<String, TooLarge> {
            match self.semantics {
                Semantics::Complete | Semantics::Universal => {
                    Finite::new(formula, self.semantics, steps)?.write(notation, &title(rule))
                }
                Semantics::Existential | Semantics::Lasso => {
                    Parity::new(formula, steps)?.write(notation, &title(rule), false)
                }
            }
        };
        // "Each of these happens once" would take a state for every set of them.
        let formula = formula(rule)?;
        let parts =
            if formula.atoms().len() > 4 { formula.conjuncts() } else { vec![formula.clone()] };
        parts.iter().map(automaton).collect::<Result<_, _>>().map_err(|error| error.to_string())
    }

    fn constraints(&self, rule: &Rule) -> Result<String, String> {
        let no_template = || "Declare has no template for it".to_owned();
        let name = rule.template.as_deref().filter(|_| !self.boolean).ok_or_else(no_template)?;
        if let Some(name) = rule.binding.iter().flatten().find(|name| !fits_decl(name)) {
            return Err(format!("a .decl file cannot hold the name {name:?}"));
        }
        let time = match rule.deadline {
            Some(Deadline::Time(seconds)) if self.clock.is_some_and(|clock| clock.dated) => {
                format!("0,{seconds},s")
            }
            _ => String::new(),
        };
        let mut text = String::new();
        for (name, slots) in in_declare(name, &rule.binding) {
            let template = Template::named(name).ok().filter(|template| {
                template.is_declare() && template.variables().len() == slots.len()
            });
            let instance = Instance { template: template.ok_or_else(no_template)?, slots };
            for single in instance.split().ok_or("Declare cannot offer a choice of events")? {
                let (name, events) = (single.template.name(), single.slots.concat());
                let time = if name.ends_with("Response") || name.ends_with("Succession") {
                    &*time
                } else {
                    ""
                };
                text += &format!(
                    "{name}[{}]{}{time}\n",
                    events.join(", "),
                    " |".repeat(events.len() + 1)
                );
            }
        }
        Ok(text)
    }
}

/// The Declare templates that together say what one of the library's does.
fn in_declare<'a>(name: &'a str, slots: &[Vec<String>]) -> Vec<(&'a str, Vec<Vec<String>>)> {
    let same_slots = |names: &[&'a str]| names.iter().map(|&name| (name, slots.to_vec())).collect();
    let apart = |pair: &[String]| pair.iter().map(|event| vec![event.clone()]).collect::<Vec<_>>();
    match (name, slots) {
        ("multi-effect", _) => same_slots(&["Alternate Response", "Precedence"]),
        ("multi-cause", _) => same_slots(&["Response", "Alternate Precedence"]),
        ("one-of", [pair]) if pair.len() == 2 => vec![("Choice", apart(pair))],
        ("exactly-one-of", [pair]) if pair.len() == 2 => {
            vec![("Exclusive Choice", apart(pair)), ("Absence2", slots.to_vec())]
        }
        _ => same_slots(&[name]),
    }
}

/// The format has no escapes.
fn fits_decl(name: &str) -> bool {
    !name.is_empty()
        && name.trim() == name
        && !name.contains(|c: char| c.is_control() || "[],|".contains(c))
}

fn formula(rule: &Rule) -> Result<&Formula, String> {
    rule.formula.as_ref().ok_or_else(|| "LTL cannot state it".to_owned())
}

fn title(rule: &Rule) -> String {
    format!("{}: {}", printable(&rule.id), printable(&rule.text))
}
