//! What follows each event, and when.

use itertools::Itertools;
use maud::{Markup, html};
use tracelore_log::{Clock, text::counted};
use tracelore_model::Model;
use tracelore_timing::{Bounds, Next};

use super::{chooser, meter};
use crate::draw::forecast::forecast;
use crate::words::{percent, shortened};

const MAX_EVENTS: usize = 100;
/// The style sheet has a colour for each, and grey for the rest.
const NAMED: usize = 6;

pub fn next(model: &Model) -> Option<Markup> {
    let events = model.timing.predictor.by_last_event();
    let has_more = events.len() > MAX_EVENTS;
    let view = |(event, times, outcomes): (&str, u64, Vec<Next>)| {
        let name = format!("{} ({})", shortened(event, 70), counted(times, "time"));
        (name, outlook(&outcomes, model.clock))
    };
    let views = events.take(MAX_EVENTS).map(view).collect_vec();
    (!views.is_empty()).then(|| {
        html! {
            p.intro {
                "Choose a step to see what followed it in training."
                @if model.clock.is_some() {
                    " The chart shows how the chance that each next step has come grows with the wait."
                }
                @if has_more { " The " (MAX_EVENTS) " most common are listed." }
            }
            (chooser("After", views, 0))
        }
    })
}

fn outlook(outcomes: &[Next], clock: Option<Clock>) -> Markup {
    let (named, rest) = outcomes.split_at(outcomes.len().min(NAMED));
    let groups = named.chunks(1).chain([rest]).collect_vec();
    let others = 1.0 - named.iter().map(|next| next.probability).sum::<f64>();
    let wait = |next: &Next| {
        let [low, high] = next.delay?;
        Some(Bounds { low, high, gap: None }.text(clock?))
    };
    let row = |series: usize, name: Markup, chance: f64, wait: Option<String>| {
        html! {
            tr class={ "series" (series) } {
                th scope="row" { (name) }
                td.chance { (meter(chance)) (percent(chance)) }
                @if clock.is_some() { td { (wait.unwrap_or_default()) } }
            }
        }
    };
    html! {
        div.outlook {
            @if let Some(chart) = clock.and_then(|clock| forecast(&groups, clock)) { (chart) }
            table {
                thead { tr {
                    th { "Next" } th { "Chance" } @if clock.is_some() { th { "Usual wait" } }
                } }
                tbody {
                    @for (series, next) in named.iter().enumerate() {
                        @match next.event {
                            Some(event) => (row(series, html! { (event) }, next.probability, wait(next))),
                            None => (row(NAMED + 1, html! { em { "the trace ends" } }, next.probability, None)),
                        }
                    }
                    @if others >= 0.005 { (row(NAMED, html! { em { "anything else" } }, others, None)) }
                }
            }
        }
    }
}
