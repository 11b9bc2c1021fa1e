//! The frame that the script fills with findings.

use maud::{Markup, html};
use tracelore_log::text::{counted, grouped};

use super::{meter, pager};
use crate::Checked;

const TOP_RULES: usize = 5;
/// The script shows this many findings at once, and so few need no totals.
const PAGE: usize = 10;

pub fn findings(checked: &Checked) -> Option<Markup> {
    let totals = checked.report.summary.by_rule();
    let most = totals.first()?.findings as f64;
    let rest = totals.get(TOP_RULES..).unwrap_or_default();
    Some(html! {
        p.intro {
            "Each is a place where the log left normal behaviour. Open one to see it on a timeline."
        }
        @if checked.report.findings.len() > PAGE {
            div.card.causes {
                h3 { "Broken most often" }
                @for total in totals.iter().take(TOP_RULES) {
                    button type="button" aria-pressed="false" data-rule=(total.rule) {
                        b { (grouped(total.findings)) }
                        (meter(total.findings as f64 / most))
                        span.sentence { (total.text) }
                    }
                }
                @if !rest.is_empty() {
                    p.note {
                        "… and " (counted(rest.iter().map(|total| total.findings).sum(), "finding"))
                        " of " (counted(rest.len() as u64, "other check")) "."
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
                        option value="varied" { "each rule in turn" }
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
