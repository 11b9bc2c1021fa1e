//! Behavioural templates, matched on the dominant paths of a trie.

mod expression;
mod holding;
mod template;

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;
use serde::Serialize;
use tracelore_log::Letter;

pub use holding::Holding;
pub use template::{BehaviourTemplate, TemplateError};

use crate::{Bounds, Filter, Pattern, Trie};

/// A dominant path that matches a template.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Behaviour {
    /// The template's name, or its text.
    pub template: String,
    /// The event that each variable stands for.
    pub binding: IndexMap<String, String>,
    /// The path.
    #[serde(flatten)]
    pub pattern: Pattern,
    /// On the time from `P` to its `S` in the path's windows; with other variables, from the
    /// first event to the last.
    #[serde(serialize_with = "as_range")]
    pub delay: Option<Bounds>,
    /// How often the template is true of whole traces. Lassos have no such count.
    pub holds: Option<Holding>,
}

fn as_range<S: serde::Serializer>(
    bounds: &Option<Bounds>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    bounds.map(|bounds| bounds.range()).serialize(serializer)
}

impl Behaviour {
    /// For each binding, the row whose template holds in most traces; among equals the last, which
    /// in the library is the strictest. Those that hold most often come first.
    pub fn best_of_each_binding(behaviours: &[Behaviour]) -> Vec<&Behaviour> {
        let share = |row: &Behaviour| row.holds.map_or(0.0, Holding::share);
        let mut best = IndexMap::<Vec<&String>, &Behaviour, FxBuildHasher>::default();
        for row in behaviours {
            let known = best.entry(row.binding.values().collect()).or_insert(row);
            if share(row) >= share(known) {
                *known = row;
            }
        }
        best.into_values().sorted_by(|a, b| share(b).total_cmp(&share(a))).collect()
    }
}

/// The letters of a template's names.
type Binding = Vec<Letter>;

impl Trie<'_> {
    /// Every match of a template on a dominant path, by falling count.
    ///
    /// A path matches if the template accepts it, each variable is a different event in it, and it
    /// starts and ends with events that the template names. It starts with `P` if there is one.
    pub fn all_behaviours(
        &self,
        templates: &[BehaviourTemplate],
        filter: Filter,
    ) -> Vec<Behaviour> {
        self.behaviours(templates, self.matches(templates, filter).collect())
    }

    /// For each template and binding, the match with the highest count.
    pub fn main_behaviours(
        &self,
        templates: &[BehaviourTemplate],
        filter: Filter,
    ) -> Vec<Behaviour> {
        let matches = self.matches(templates, filter);
        self.behaviours(
            templates,
            matches.unique_by(|(_, template, binding)| (*template, binding.clone())).collect(),
        )
    }

    /// The node, the template and the binding of each match.
    fn matches(
        &self,
        templates: &[BehaviourTemplate],
        filter: Filter,
    ) -> impl Iterator<Item = (usize, usize, Binding)> {
        self.ranked(filter).into_iter().flat_map(move |node| {
            let path = self.letters(node);
            let of_template = |(index, template): (usize, &BehaviourTemplate)| {
                template.bindings(&path).into_iter().map(move |binding| (node, index, binding))
            };
            templates.iter().enumerate().flat_map(of_template).collect::<Vec<_>>()
        })
    }

    fn behaviours(
        &self,
        templates: &[BehaviourTemplate],
        matches: Vec<(usize, usize, Binding)>,
    ) -> Vec<Behaviour> {
        // Templates with the same binding share one walk over its events.
        let mut walks = IndexMap::<&Binding, Vec<usize>, FxBuildHasher>::default();
        for (template, binding) in matches.iter().map(|(_, template, binding)| (*template, binding))
        {
            let walk = walks.entry(binding).or_default();
            walk.extend((!walk.contains(&template)).then_some(template));
        }
        let judge = holding::Judge::new(self.log, &self.places);
        let walk = |index: usize| {
            let (binding, members) = walks.get_index(index)?;
            judge.holdings(
                binding,
                &members.iter().map(|&member| &templates[member]).collect::<Vec<_>>(),
            )
        };
        let holdings: Vec<_> = (0..walks.len()).into_par_iter().map(walk).collect();

        let row = |(node, index, binding): &(usize, usize, Binding)| {
            let (template, path) = (&templates[*index], self.path(*node));
            let effect = template
                .effect(binding)
                .and_then(|effect| path.iter().find(|node| node.letter == effect));
            let holds = walks.get_full(binding).and_then(|(walk, _, members)| {
                Some(holdings[walk].as_ref()?[members.iter().position(|member| member == index)?])
            });
            let name = |letter| self.log.alphabet().label(letter).into_owned();
            Behaviour {
                template: template.name().to_owned(),
                binding: template
                    .variables(binding)
                    .map(|(variable, letter)| (variable.to_owned(), name(letter)))
                    .collect(),
                pattern: self.pattern(*node),
                delay: effect.map_or(self.nodes[*node].span, |effect| effect.span),
                holds,
            }
        };
        matches.iter().map(row).collect()
    }
}
