//! Pictures, as inline SVG. Their colours come from the style sheet.

pub mod curve;
pub mod forecast;
mod graph;
pub mod histogram;
pub mod machine;
mod plot;
pub mod timed;

use maud::{Markup, html};

/// A coordinate to a tenth of a pixel.
fn px(coordinate: f64) -> f64 {
    (coordinate * 10.0).round() / 10.0
}

/// A picture of this natural size, and what it says to those who cannot see it.
fn picture(class: &str, [width, height]: [f64; 2], description: &str, content: Markup) -> Markup {
    let [width, height] = [width.ceil(), height.ceil()];
    html! {
        svg class=(class) role="img" aria-label=(description) viewBox={ "0 0 " (width) " " (height) }
            style={ "--width: " (width) "px" } { (content) }
    }
}
