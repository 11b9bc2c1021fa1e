//! A model as one offline HTML page.
//!
//! The model's part of the page, pictures included, is written here and needs no script. Findings
//! may be too many for that, so they travel as JSON and a script draws those in view. Users' text
//! reaches the page only through `maud`'s escaping or as a DOM text node.
//!
//! ```
//! use tracelore_log::Log;
//! use tracelore_model::Model;
//!
//! let normal = Log::from_names(vec![["open", "read", "close"]; 50]);
//! let model = Model::learn(&normal, Default::default())?;
//! let page = tracelore_report::page(&model, Some(&Log::from_names([["open", "read"]])))?;
//! assert!(page.contains("1 of 1 trace flagged"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod data;
mod draw;
mod notebook;
mod section;
mod words;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use tracelore_log::{Log, text::printable};
use tracelore_model::Model;
use tracelore_monitor::{Cause, CheckError, Report};

pub use notebook::fragment;

const STYLE: &str =
    concat!(include_str!("../assets/page.css"), include_str!("../assets/pictures.css"));
const SCRIPT: &str = concat!(
    include_str!("../assets/common.js"),
    include_str!("../assets/model.js"),
    include_str!("../assets/timeline.js"),
    include_str!("../assets/findings.js"),
);
/// The browser itself then refuses every request.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// A log, and what checking it found.
struct Checked<'a> {
    log: &'a Log,
    report: &'a Report,
    causes: Vec<Cause<'a>>,
}

/// The whole page. If there is a log, it shows what the model's calibrated checks find in it.
pub fn page(model: &Model, log: Option<&Log>) -> Result<String, CheckError> {
    let report = log.map(|log| model.check(log)).transpose()?;
    let checked = log.zip(report.as_ref());
    let checked = checked.map(|(log, report)| Checked { log, report, causes: report.causes() });
    let checked = checked.as_ref();
    let (body, data) =
        rayon::join(|| section::body(model, checked), || data::script_json(model, checked));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { "tracelore report" }
                style { (PreEscaped(STYLE)) }
            }
            body {
                (PreEscaped(finish(body)))
                script #data type="application/json" { (PreEscaped(data)) }
                script type="module" { (PreEscaped(SCRIPT)) }
            }
        }
    };
    Ok(page.into_string())
}

/// Our markup has no control characters, so any are a name's, and would hide or reorder text.
fn finish(markup: Markup) -> String {
    printable(&markup.0).into_owned()
}
