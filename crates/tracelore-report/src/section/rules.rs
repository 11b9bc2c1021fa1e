//! The list of rules, each of which opens to its evidence.

use maud::{Markup, html};
use rayon::prelude::*;
use tracelore_log::{Semantics, text::grouped};
use tracelore_logic::Formula;
use tracelore_model::Model;
use tracelore_rules::{Example, Rule};

use super::{meter, pager};
use crate::draw::{histogram::histogram, machine::machine};
use crate::words::{NO_CLOCK, percent};

pub fn rules(model: &Model) -> Markup {
    if model.rules.is_empty() {
        return html! {
            p.intro {
                "No rule stands out from chance in this log. More traces, or fewer kinds of event, "
                "may show some."
            }
        };
    }
    let timed = model.rules.iter().any(|rule| model.delay(rule).is_some());
    let rows: Vec<_> = model.rules.par_iter().enumerate().map(|rule| row(model, rule)).collect();
    // Each column's key is a row's data attribute. The first click sorts it in this order.
    let columns = [
        ("rank", "Rank", "ascending"),
        ("text", "Rule", "ascending"),
        ("delay", "Timing", "ascending"),
        ("held", "Held", "ascending"),
        ("triggers", "Applied", "descending"),
        ("bits", "Bits saved", "descending"),
    ];
    html! {
        p.intro {
            "What the system does when all is well, best rule first. " b { "Applied" } " counts the "
            (if model.counts_triggers() { "times that" } else { "training traces in which" })
            " a rule came into play, and " b { "held" } " is the share of those that kept it. "
            "The more " b { "bits" } " it saves, the more of the log it explains."
        }
        div.card.untimed[!timed] {
            div.tools {
                input type="search" aria-label="Search the rules" placeholder="Search the rules";
            }
            div.columns {
                @for (key, title, order) in columns {
                    button class=(key) type="button" data-key=(key) data-first=(order) { (title) }
                }
            }
            div.rows data-page="25" { @for row in rows { (row) } }
            (pager())
        }
    }
}

fn row(model: &Model, (rank, rule): (usize, &Rule)) -> Markup {
    let held = 1.0 - rule.violations as f64 / rule.triggers.max(1) as f64;
    let delay = model.delay(rule);
    html! {
        details.rule data-id=(rule.id) data-rank=(rank) data-text=(rule.text) data-held=(held)
            data-delay=[rule.delay.map(|[_, high]| high)] data-triggers=(rule.triggers)
            data-bits=(rule.bits) {
            summary {
                span.rank { (rule.id) }
                span.text.sentence { (rule.text) }
                span.delay { @if let Some(delay) = &delay { (unbroken_units(delay)) } }
                span.held { (percent(held)) (meter(held)) }
                span.triggers { (grouped(rule.triggers)) }
                span.bits {
                    @if rule.is_thin() { "too few" } @else { (grouped(rule.bits.ceil() as u64)) }
                }
            }
            div.detail {
                dl.facts {
                    dt { "Evidence" }
                    dd { "In training it was " (model.evidence(rule)) ". It " (Model::worth(rule)) "." }
                    @if let Some(formula) = &rule.formula {
                        dt { "Formula" } dd { code tabindex="0" { (formula) } }
                    }
                    @if let Some(example) = &rule.example {
                        dt { "Example" } dd { (steps(example, rule, model)) }
                    }
                }
                div.figures {
                    @if let Some(formula) = &rule.formula { (automaton(formula, model)) }
                    @if let Some(histogram) = histogram(rule, model.clock.unwrap_or(NO_CLOCK)) {
                        figure {
                            h4 { "How long it takes" }
                            (histogram)
                            figcaption { "Solid bars are the usual range." }
                        }
                    }
                }
            }
        }
    }
}

/// Keeps each number on one line with the word after it.
fn unbroken_units(text: &str) -> String {
    let space =
        |word: &str| if word.ends_with(|c: char| c.is_ascii_digit()) { '\u{a0}' } else { ' ' };
    text.split(' ').map(|word| format!("{word}{}", space(word))).collect()
}

fn steps(example: &Example, rule: &Rule, model: &Model) -> Markup {
    let atoms = rule.formula.as_ref().map_or(&[][..], Formula::atoms);
    html! {
        ol.steps {
            @for event in &example.events { li { span.name.key[atoms.contains(event)] { (event) } } }
        }
        span.note {
            @if !model.counts_triggers() { "case " (example.case) ", " }
            "from step " (grouped(example.position))
        }
    }
}

/// The automaton of the whole rule, or else of its first part.
fn automaton(formula: &Formula, model: &Model) -> Markup {
    let parts = formula.conjuncts();
    let whole = machine(formula, model);
    let part = (whole.is_none() && parts.len() > 1).then(|| machine(&parts[0], model)).flatten();
    let Some(picture) = whole.as_ref().or(part.as_ref()) else {
        return html! { p.note { "Its automaton is too large to draw here." } };
    };
    html! {
        figure {
            h4 { "How it is checked" }
            div.scroll tabindex="0" { (picture) }
            figcaption {
                @if part.is_some() {
                    "This is the first of its " (parts.len()) " parts, " code { (parts[0]) } ". "
                }
                "Follow one arrow for each step. "
                @match model.semantics {
                    Semantics::Complete | Semantics::Universal => {
                        "A trace fails if it reaches “broken” or ends in “waiting”."
                    }
                    Semantics::Existential => "“Waiting” means that something is still owed.",
                    Semantics::Lasso => {
                        "The picture judges a run so far; an endless run can also fail by what it "
                        "repeats for ever."
                    }
                }
            }
        }
    }
}
