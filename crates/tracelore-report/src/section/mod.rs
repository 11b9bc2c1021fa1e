//! The parts of the page, from top to bottom.

mod findings;
mod flow;
mod next;
mod rules;
mod summary;
mod worth;

use maud::{Markup, html};
use tracelore_model::Model;

use crate::Checked;

pub fn body(model: &Model, checked: Option<&Checked>) -> Markup {
    let (rules, flow) = rayon::join(|| rules::rules(model), || flow::flow(model));
    let sections = [
        ("findings", "Findings", checked.and_then(findings::findings)),
        ("rules", "Rules", Some(rules)),
        ("flow", "Usual flow", flow),
        ("next", "What comes next", next::next(model)),
        ("worth", "What the rules explain", worth::worth(model)),
    ];
    let sections = sections.into_iter().filter_map(|(id, title, body)| Some((id, title, body?)));
    let sections: Vec<_> = sections.collect();
    html! {
        header {
            a.brand href="#summary" { "tracelore" }
            nav aria-label="Sections" {
                @for (id, title, _) in &sections { a href={ "#" (id) } { (title) } }
            }
            button #theme type="button" { "Light or dark" }
        }
        main {
            section #summary { (summary::summary(model, checked)) }
            @for (id, title, body) in &sections {
                section id=(id) { h2 { (title) } (body) }
            }
        }
        footer { "Made by tracelore " (env!("CARGO_PKG_VERSION")) "." }
    }
}

/// A bar filled to a share from 0 to 1.
fn meter(share: f64) -> Markup {
    html! { span.meter { span style={ "width: " (format!("{:.1}", 100.0 * share)) "%" } {} } }
}

/// Views of which the script shows the one chosen.
fn chooser(label: &str, views: Vec<(String, Markup)>, chosen: usize) -> Markup {
    html! {
        div.chooser.card {
            label.tools {
                (label)
                select {
                    @for (index, (name, _)) in views.iter().enumerate() {
                        option selected[index == chosen] { (name) }
                    }
                }
            }
            @for (index, (_, view)) in views.iter().enumerate() {
                div.view hidden[index != chosen] { (view) }
            }
        }
    }
}

/// The script's controls for a long list.
fn pager() -> Markup {
    html! {
        div.pager {
            span role="status" {}
            button.previous type="button" hidden { "Previous" }
            button.next type="button" hidden { "Next" }
        }
    }
}

/// What one of a model's traces is called.
fn trace_noun(model: &Model) -> &'static str {
    if model.counts_triggers() { "stream" } else { "trace" }
}
