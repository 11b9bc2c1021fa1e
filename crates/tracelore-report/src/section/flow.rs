//! The timed automaton, and the strongest timed patterns.

use itertools::Itertools;
use maud::{Markup, html};
use rayon::prelude::*;
use tracelore_log::Clock;
use tracelore_log::text::{counted, grouped};
use tracelore_model::Model;
use tracelore_timing::{Bounds, Pattern};

use super::chooser;
use crate::draw::timed::timed;
use crate::words::percent;

/// The edges at each level of detail. More than the last cannot be read as a picture.
const LEVELS: [usize; 3] = [14, 28, 48];
const PATTERNS: usize = 8;

pub fn flow(model: &Model) -> Option<Markup> {
    let (automaton, patterns) = (&model.timing.compact, &model.timing.patterns);
    if automaton.edges().is_empty() {
        return None;
    }
    let levels = LEVELS.map(|edges| automaton.busiest(edges));
    let levels = levels.iter().dedup_by(|a, b| a.edges().len() == b.edges().len()).collect_vec();
    let views = levels.into_par_iter().map(|level| {
        let share: f64 = level.edges().iter().map(|edge| edge.share).sum();
        let moves = counted(level.edges().len() as u64, "move");
        let name = match level.omitted_edges() {
            0 => format!("all {moves}"),
            _ => format!("the busiest {moves} ({} of all steps)", percent(share)),
        };
        (name, html! { div.scroll tabindex="0" { (timed(level, model.clock)) } })
    });
    Some(html! {
        p.intro {
            "The timed automaton: a map of how the system moves. Each arrow names a step and its "
            "chance"
            @if model.clock.is_some() { ", and the usual wait since the step before" }
            ". Thicker arrows are taken more often, and “…” stands for rarer moves."
        }
        (chooser("Show", views.collect(), 0))
        @if !patterns.is_empty() {
            div.card.patterns {
                h3 {
                    "Strongest patterns"
                    @if let Some(events) = model.timing.sampled_events {
                        ", in a sample of " (counted(events, "event"))
                    }
                }
                @for pattern in patterns.iter().take(PATTERNS) {
                    div { b { (grouped(pattern.count)) " ×" } (steps(pattern, model.clock)) }
                }
            }
        }
    })
}

fn steps(pattern: &Pattern, clock: Option<Clock>) -> Markup {
    let wait = |step: usize| {
        let &[low, high] = pattern.bounds.get(step.checked_sub(1)?)?;
        let gap = pattern.between_modes.get(step - 1).copied().flatten();
        Some(Bounds { low, high, gap }.text(clock?))
    };
    html! {
        ol.steps {
            @for (step, event) in pattern.events.iter().enumerate() {
                li {
                    @if let Some(wait) = wait(step) { span.wait { (wait) } }
                    span.name { (event) }
                }
            }
        }
    }
}
