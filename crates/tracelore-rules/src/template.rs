//! Templates: a formula over variables, with an English sentence. Instances bind the variables.

use std::sync::Arc;

use itertools::Itertools;
use tracelore_automata::{Steps, Traces};
use tracelore_log::{Semantics, text::listed};
use tracelore_logic::Formula;

/// The variables of library templates, in the order of their slots.
pub(crate) const VARIABLES: [&str; 4] = ["x", "y", "z", "w"];

/// Which delay a rule is about, between the events of two slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Span {
    /// From each event of the first slot to the next of the second.
    ToNext(usize, usize),
    /// To each event of the second slot from the latest of the first.
    FromLatest(usize, usize),
}

/// A kind of rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template {
    pub(crate) name: String,
    pub(crate) formula: Formula,
    /// `{x}` becomes `"a" or "b"`, and `{each x}` becomes `each of "a" and "b"`.
    pub(crate) sentence: String,
    pub(crate) span: Option<Span>,
    pub(crate) is_declare: bool,
}

impl Template {
    /// # Panics
    /// If the formula, which is the library's own text, does not parse.
    pub(crate) fn new(name: impl Into<String>, formula: &str, sentence: impl Into<String>) -> Self {
        let formula = formula.parse().expect("library formulas parse");
        Self {
            name: name.into(),
            formula,
            sentence: sentence.into(),
            span: None,
            is_declare: false,
        }
    }

    /// Its name; for Declare's templates, the one used in `.decl` files.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its formula over [`Self::variables`].
    pub fn formula(&self) -> &Formula {
        &self.formula
    }

    /// One variable a slot: `x`, `y`, `z`, `w`.
    pub fn variables(&self) -> &'static [&'static str] {
        &VARIABLES[..self.formula.atoms().len()]
    }

    /// Its sentence about the variables themselves.
    pub fn sentence(&self) -> String {
        self.worded(|slot, _| VARIABLES[slot].to_owned())
    }

    /// The delay that it is about, if any.
    pub fn span(&self) -> Option<Span> {
        self.span
    }

    /// Whether it is one of Declare's.
    pub fn is_declare(&self) -> bool {
        self.is_declare
    }

    /// The slot of one of the formula's atoms.
    pub(crate) fn slot(&self, atom: usize) -> usize {
        let name = &self.formula.atoms()[atom];
        VARIABLES.iter().position(|variable| variable == name).expect("atoms are variables")
    }

    /// Whether a set of events in its only slot means one rule for each, instead of "any of them".
    pub(crate) fn repeats_for_each(&self) -> bool {
        self.variables().len() == 1 && self.sentence.contains("{each x}")
    }

    /// Whether a set of events in a slot says just what one rule for each of them would.
    pub(crate) fn distributes(&self, slot: usize) -> bool {
        let about = |events: &[&str]| {
            let set = Formula::any(events.iter().map(|&event| Formula::atom(event)));
            self.formula.substitute(|atom| {
                if self.slot(atom) == slot {
                    set.clone()
                } else {
                    Formula::atom(&self.formula.atoms()[atom])
                }
            })
        };
        let traces = Traces { semantics: Semantics::Complete, steps: Steps::Events };
        self.repeats_for_each()
            || traces.equivalent(&about(&["a", "b"]), &Formula::all([about(&["a"]), about(&["b"])]))
                == Ok(true)
    }

    fn worded(&self, phrase: impl Fn(usize, bool) -> String) -> String {
        // One pass, so that braces in an event's name are left alone.
        let mut pieces = self.sentence.split(['{', '}']);
        let mut text = pieces.next().unwrap_or_default().to_owned();
        while let (Some(hole), Some(words)) = (pieces.next(), pieces.next()) {
            let slot = VARIABLES.iter().position(|variable| hole.ends_with(variable));
            text += &phrase(slot.expect("holes name variables"), hole.starts_with("each"));
            text += words;
        }
        let starts_with_word = !self.sentence.starts_with('{') || text.starts_with("each of");
        if let Some(first) = text.get_mut(..1).filter(|_| starts_with_word) {
            first.make_ascii_uppercase();
        }
        text + "."
    }
}

/// A template with a set of events in each slot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instance {
    /// The template.
    pub template: Arc<Template>,
    /// The events of each of its variables; several make the rule a *family*.
    pub slots: Vec<Vec<String>>,
}

impl Instance {
    /// Binds one event to each variable.
    ///
    /// # Panics
    /// If their numbers differ.
    pub fn new(
        template: Arc<Template>,
        events: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let slots: Vec<_> = events.into_iter().map(|event| vec![event.into()]).collect();
        assert_eq!(slots.len(), template.variables().len(), "one event for each variable");
        Self { template, slots }
    }

    /// Its formula over the events.
    pub fn formula(&self) -> Formula {
        let template = &self.template;
        if template.repeats_for_each() {
            let about = |event| template.formula.substitute(|_| Formula::atom(event));
            return Formula::all(self.slots[0].iter().map(about));
        }
        template.formula.substitute(|atom| {
            Formula::any(self.slots[template.slot(atom)].iter().map(Formula::atom))
        })
    }

    /// Instances with one event a slot that together say the same; `None` if a set is a choice.
    pub fn split(&self) -> Option<Vec<Instance>> {
        let can_split =
            |slot: usize| self.slots[slot].len() == 1 || self.template.distributes(slot);
        let each = self
            .slots
            .iter()
            .multi_cartesian_product()
            .map(|events| Instance::new(self.template.clone(), events));
        (0..self.slots.len()).all(can_split).then(|| each.collect())
    }

    /// Its English sentence.
    pub fn sentence(&self) -> String {
        self.template.worded(|slot, each| {
            let names = self.slots[slot].iter().map(|event| format!("\"{event}\""));
            match names.len() {
                2.. if each => format!("each of {}", listed(names, "and")),
                _ => listed(names, "or"),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn instance(name: &str, slots: &[&[&str]]) -> Instance {
        let slots = slots.iter().map(|slot| slot.iter().map(|event| event.to_string()).collect());
        Instance { template: Template::named(name).unwrap(), slots: slots.collect() }
    }

    #[test]
    fn families_read_as_one_rule() {
        let precedence = instance("precedence", &[&["{y}"], &["b", "c"]]);
        assert_eq!(precedence.sentence(), r#"Each of "b" and "c" comes only after "{y}"."#);
        assert_eq!(precedence.formula().to_string(), r#"!(b | c) W "{y}""#);
        assert_eq!(instance("existence", &[&["a", "b"]]).formula().to_string(), "F a & F b");
    }
}
