//! A template as the user gave it: which of its names are variables.

use std::sync::Arc;

use tracelore_log::{Schema, text::unknown_names};
use tracelore_logic::Formula;

use super::MineError;
use crate::{Instance, Template, template::VARIABLES};

/// A formula whose variables are to be bound.
#[derive(Clone, Debug)]
pub struct Query {
    pub(super) formula: Formula,
    /// The variables, as places among the formula's atoms, by name.
    pub(super) variables: Vec<usize>,
    named: Option<Arc<Template>>,
}

impl Query {
    /// Reads a library name or a formula.
    ///
    /// A name in a formula is a constant if it is in double quotes or among `constants`. It is
    /// also one if the log has it, unless it is `x`, `y`, `z` or `w`, or no variable would be left.
    pub fn parse(text: &str, constants: &[String], schema: &Schema) -> Result<Self, MineError> {
        let named = match Template::named(text) {
            Ok(template) => Some(template),
            // A few words are a misspelt name; `G x` is a formula.
            Err(unknown)
                if text
                    .split([' ', '-', '_'])
                    .all(|word| word.len() > 1 && word.chars().all(char::is_alphanumeric))
                    && text.len() > 4 =>
            {
                return Err(unknown.into());
            }
            Err(_) => None,
        };
        let in_log = |name: &str| schema.alphabet.find(name).is_some();
        let formula = match &named {
            Some(template) => template.formula.clone(),
            None => Formula::parse_with_names(text, |name| name.len() > 1 && in_log(name))?,
        };
        let atoms = formula.atoms();
        if let Some(unused) = constants.iter().find(|constant| !atoms.contains(constant)) {
            return Err(MineError::NotInTemplate(unused.clone()));
        }
        let is_declared = |name: &String| {
            let printed = Formula::atom(name).to_string();
            constants.contains(name) || text.contains(&format!("\"{}\"", printed.trim_matches('"')))
        };
        let undeclared: Vec<usize> =
            (0..atoms.len()).filter(|&atom| !is_declared(&atoms[atom])).collect();
        let is_variable =
            |&atom: &usize| VARIABLES.contains(&&*atoms[atom]) || !in_log(&atoms[atom]);
        let mut variables: Vec<usize> = undeclared.iter().copied().filter(is_variable).collect();
        if variables.is_empty() {
            variables = undeclared;
        }
        variables.sort_by_key(|&atom| {
            (VARIABLES.iter().position(|name| *name == atoms[atom]), &atoms[atom])
        });
        Ok(Self { formula, variables, named })
    }

    /// The formula, with its variables.
    pub fn formula(&self) -> &Formula {
        &self.formula
    }

    /// The names of its variables.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.variables.iter().map(|&atom| &*self.formula.atoms()[atom])
    }

    /// The names that stand for themselves.
    pub fn constants(&self) -> impl Iterator<Item = &str> {
        let constants = self
            .formula
            .atoms()
            .iter()
            .enumerate()
            .filter(|(atom, _)| !self.variables.contains(atom));
        constants.map(|(_, name)| &**name)
    }

    /// What the user should know before it is mined from a log.
    pub fn notes(&self, schema: &Schema) -> Vec<String> {
        unknown_names(self.constants(), schema.alphabet.names())
    }

    /// The sentence of an instance, given the name that stands for each atom.
    pub(super) fn sentence(&self, instance: &Formula, names: &[&str], schema: &Schema) -> String {
        match self.named.as_ref().filter(|_| !schema.alphabet.is_boolean()) {
            Some(template) => {
                let in_slot = |slot| {
                    (0..names.len())
                        .find(|&atom| template.slot(atom) == slot)
                        .map(|atom| names[atom])
                };
                Instance::new(template.clone(), (0..names.len()).filter_map(in_slot)).sentence()
            }
            None => instance.english_for(schema) + ".",
        }
    }
}
