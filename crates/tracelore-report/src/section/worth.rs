//! The description-length curve.

use maud::{Markup, html};
use tracelore_model::Model;

use crate::draw::curve::curve;

pub fn worth(model: &Model) -> Option<Markup> {
    // Only these rules were chosen by what each saves after those before it.
    let chosen = model.rules.iter().filter(|rule| !rule.is_thin() && rule.formula.is_some());
    let chosen: Vec<_> = chosen.collect();
    (!chosen.is_empty()).then(|| {
        html! {
            p.intro {
                "Whoever knows a true rule can write the log down in fewer bits, because less of "
                "it comes as a surprise. A rule is listed if it saves more than it takes to state. "
                "Where the curve flattens, further rules add little."
            }
            div.card { figure { (curve(model, &chosen)) figcaption { (model.headline()) } } }
        }
    })
}
