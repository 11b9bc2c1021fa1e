//! A model in a few lines of HTML.

use maud::html;
use tracelore_log::text::counted;
use tracelore_model::Model;

const RULES: usize = 20;
/// Notebooks set table cells flush right, and may strip style sheets.
const CELL: &str = "text-align: left; vertical-align: top";

/// The headline and the best rules as a table, with no script and no colours of its own, for a
/// notebook or another page.
pub fn fragment(model: &Model) -> String {
    let more = model.rules.len().saturating_sub(RULES) as u64;
    crate::finish(html! {
        div {
            p { (model.headline()) }
            @if !model.rules.is_empty() {
                table {
                    thead { tr {
                        @for title in ["", "Rule", "Timing", "Evidence"] {
                            th style=(CELL) { (title) }
                        }
                    } }
                    tbody {
                        @for rule in model.rules.iter().take(RULES) {
                            tr {
                                th style=(CELL) { (rule.id) }
                                td style=(CELL) {
                                    (rule.text)
                                    @if let Some(formula) = &rule.formula { br; code { (formula) } }
                                }
                                td style=(CELL) { (model.delay(rule).unwrap_or_default()) }
                                td style=(CELL) { (model.evidence(rule)) "; " (Model::worth(rule)) }
                            }
                        }
                    }
                }
            }
            @if more > 0 { p { "… and " (counted(more, "more rule")) "." } }
            p { (model.checks.calibration()) }
        }
    })
}

#[cfg(test)]
mod tests {
    use tracelore_log::Log;

    use super::*;

    #[test]
    fn a_fragment_lists_the_rules_as_text() {
        let log = Log::from_names(vec![["<script>", "read", "close"]; 50]);
        let model = Model::learn(&log, Default::default()).unwrap();
        let fragment = fragment(&model);
        assert_eq!(fragment.matches("<tr>").count(), 1 + model.rules.len());
        assert!(fragment.contains("&lt;script&gt;") && !fragment.contains("<script"));
    }
}
