//! Behavioural templates, matched on the dominant paths of a trie.

mod expression;
mod holding;
mod template;

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde::Serialize;
use tracelore_log::{Letter, Semantics};

pub use holding::Holding;
use holding::{Index, Product};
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
    /// For each binding, the row whose template is likeliest to hold; among equals the last, which
    /// in the library is the strictest. The likeliest come first.
    pub fn best_of_each_binding(behaviours: &[Behaviour]) -> Vec<&Behaviour> {
        let chance = |row: &Behaviour| row.holds.map_or(0.0, Holding::chance);
        let mut best = IndexMap::<Vec<&String>, &Behaviour, FxBuildHasher>::default();
        for row in behaviours {
            let known = best.entry(row.binding.values().collect()).or_insert(row);
            if chance(row) >= chance(known) {
                *known = row;
            }
        }
        best.into_values().sorted_by(|a, b| chance(b).total_cmp(&chance(a))).collect()
    }
}

/// The letters of a template's names.
type Binding = Vec<Letter>;

/// A node, the place of a template that matches its path, and how.
type Match = (usize, usize, Binding);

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
        self.behaviours(templates, self.matches(templates, filter).iter().collect())
    }

    /// For each template and binding, the match with the highest count.
    pub fn main_behaviours(
        &self,
        templates: &[BehaviourTemplate],
        filter: Filter,
    ) -> Vec<Behaviour> {
        let matches = self.matches(templates, filter);
        let mut seen = FxHashSet::default();
        let firsts =
            matches.iter().filter(|(_, template, binding)| seen.insert((template, binding)));
        self.behaviours(templates, firsts.collect())
    }

    fn matches(&self, templates: &[BehaviourTemplate], filter: Filter) -> Vec<Match> {
        let of_node = |node| {
            let path = self.letters(node);
            templates.iter().enumerate().flat_map(move |(index, template)| {
                template.bindings(&path).into_iter().map(move |binding| (node, index, binding))
            })
        };
        self.ranked(filter).into_par_iter().flat_map_iter(of_node).collect()
    }

    /// For each binding of the matches, how the templates with that many names fare.
    fn holdings<'m>(
        &self,
        templates: &[BehaviourTemplate],
        matches: &[&'m Match],
    ) -> FxHashMap<&'m Binding, Vec<Holding>> {
        let semantics = self.log.semantics();
        if matches.is_empty() || semantics == Semantics::Lasso {
            return FxHashMap::default();
        }
        let index = Index::new(self.log);
        let bindings: FxHashSet<&Binding> = matches.iter().map(|(.., binding)| binding).collect();
        Vec::from_iter(bindings)
            .into_par_iter()
            .map_init(FxHashMap::default, |products, binding| {
                let new = || Product::new(templates, binding.len(), semantics);
                let product = products.entry(binding.len()).or_insert_with(new);
                (binding, product.holdings(&index, binding))
            })
            .collect()
    }

    fn behaviours(&self, templates: &[BehaviourTemplate], matches: Vec<&Match>) -> Vec<Behaviour> {
        let holdings = self.holdings(templates, &matches);
        let row = |(node, index, binding): &Match| {
            let (template, path) = (&templates[*index], self.path(*node));
            let effect = template
                .effect(binding)
                .and_then(|effect| path.iter().find(|node| node.letter == effect));
            let earlier =
                templates[..*index].iter().filter(|other| other.name_count() == binding.len());
            let holds = holdings.get(binding).map(|holdings| holdings[earlier.count()]);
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
        matches.into_par_iter().map(row).collect()
    }
}
