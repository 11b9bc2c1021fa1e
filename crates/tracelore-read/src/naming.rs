//! Steps as written to event names: templates, lifecycle transitions and filters.

use std::borrow::Cow;
use std::collections::BTreeSet;

use tracelore_log::{Names, Valuations};

use crate::batch::{Batch, TRANSITION};
use crate::templates::Matcher;
use crate::{ReadOptions, Transitions};

/// Names steps. What the options leave open is decided once, from the steps seen by then.
pub(crate) struct Naming<'a> {
    options: &'a ReadOptions,
    pub transitions: Option<Transitions>,
    pub templates: Vec<String>,
}

fn parts(step: &str) -> (&str, Option<&str>) {
    step.rsplit_once(TRANSITION).map_or((step, None), |(name, transition)| (name, Some(transition)))
}

impl<'a> Naming<'a> {
    pub fn new(options: &'a ReadOptions) -> Self {
        let chosen_by_user = (!options.layout.event.is_empty()).then_some(Transitions::Ignored);
        Self {
            options,
            transitions: options.transitions.clone().or(chosen_by_user),
            templates: options.templates.clone(),
        }
    }

    fn admits_transition(&self, transition: &str) -> bool {
        let wanted = &self.options.lifecycle;
        wanted.is_empty() || wanted.iter().any(|wanted| wanted.eq_ignore_ascii_case(transition))
    }

    /// The event of each distinct step, unless a filter drops it. `counts` says how often each is
    /// there, and `messages` that they are masked messages.
    pub fn name_all<'s>(
        &mut self,
        steps: impl Iterator<Item = &'s str> + Clone,
        counts: impl FnOnce() -> Vec<u64>,
        messages: bool,
    ) -> Vec<Option<Cow<'s, str>>> {
        if !messages {
            self.decide_transitions(steps.clone());
            return steps.map(|step| self.name(step)).collect();
        }
        if self.templates.is_empty() {
            self.templates = crate::templates::mine(steps.clone().zip(counts()));
        }
        let matcher = Matcher::new(&self.templates);
        let admitted = |name: &str| self.options.admits(&[name]).then(|| name.to_owned().into());
        steps.map(|message| admitted(matcher.template(message))).collect()
    }

    fn decide_transitions<'s>(&mut self, steps: impl Iterator<Item = &'s str>) {
        if self.transitions.is_none() {
            let seen = steps.filter_map(|step| parts(step).1);
            let seen = seen.filter(|transition| self.admits_transition(transition));
            let mut seen: BTreeSet<String> = seen.map(str::to_lowercase).collect();
            self.transitions = match seen.len() {
                0 | 1 => seen.pop_first().map(Transitions::NamedExcept),
                _ => Some(Transitions::Named),
            };
        }
    }

    fn name<'s>(&self, step: &'s str) -> Option<Cow<'s, str>> {
        let (name, transition) = parts(step);
        let Some(transition) = transition else {
            return self.options.admits(&[name]).then_some(name.into());
        };
        let full = format!("{name}+{transition}");
        if !self.admits_transition(transition) || !self.options.admits(&[name, &full]) {
            return None;
        }
        Some(match &self.transitions {
            Some(Transitions::Ignored) => name.into(),
            Some(Transitions::NamedExcept(plain)) if *plain == transition.to_lowercase() => {
                name.into()
            }
            _ => full.into(),
        })
    }
}

/// The propositions of a Boolean batch that the filters let through, and its steps over those.
pub(crate) fn filtered<'b>(
    batch: &'b Batch,
    options: &ReadOptions,
) -> (Vec<&'b str>, Cow<'b, Valuations>) {
    let mut names = Vec::new();
    let place = |name| {
        options.admits(&[name]).then(|| {
            names.push(name);
            names.len() - 1
        })
    };
    let places: Vec<_> = batch.propositions.iter().flat_map(Names::iter).map(place).collect();
    (names, batch.valuations.moved(&places))
}
