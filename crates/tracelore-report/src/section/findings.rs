//! The frame that the script fills with findings.

use maud::{Markup, html};
use tracelore_log::text::{counted, grouped};

use super::{meter, pager};
use crate::Checked;

const TOP_CAUSES: usize = 6;
/// The script shows this many findings at once, and so few need no totals.
const PAGE: usize = 10;

pub fn findings(Checked { report, causes, .. }: &Checked) -> Option<Markup> {
    let most = causes.iter().map(|cause| cause.leads.len()).max()? as f64;
    let rest = causes.get(TOP_CAUSES..).unwrap_or_default();
    let unit = if report.is_of_streams { "finding" } else { "trace" };
    Some(html! {
        p.intro {
            "Each is a place where the log left normal behaviour. Open one to see it on a timeline."
        }
        @if report.findings.len() > PAGE {
            div.card.causes {
                h3 { "The commonest causes, by " (unit) "s" }
                @for (place, cause) in causes.iter().take(TOP_CAUSES).enumerate() {
                    button type="button" aria-pressed="false" data-cause=(place) {
                        b { (grouped(cause.leads.len() as u64)) }
                        (meter(cause.leads.len() as f64 / most))
                        span.sentence { (cause.title()) }
                    }
                }
                @if !rest.is_empty() {
                    p.note {
                        "… and " (counted(rest.iter().map(|cause| cause.leads.len() as u64).sum(), unit))
                        " with " (counted(rest.len() as u64, "other cause")) "."
                    }
                }
            }
        }
        div.card {
            div.tools {
                input type="search" aria-label="Search the findings"
                    placeholder="Search by case, event or rule";
                label {
                    "Order"
                    select {
                        option value="varied" { "each cause in turn" }
                        option value="telling" { "most telling first" }
                        option value="log" { "as in the log" }
                    }
                }
            }
            noscript { p.note { "The list of findings needs JavaScript." } }
            div.rows data-page=(PAGE) {}
            (pager())
        }
    })
}
