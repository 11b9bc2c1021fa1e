//! How long a rule took to be met.

use maud::{Markup, html};
use tracelore_log::{Clock, text::counted};
use tracelore_rules::Rule;

use super::plot::{Axis, Plot};
use super::px;

const PLOT: Plot = Plot([440.0, 190.0]);

/// Bars of equal width, with those outside the usual range faded. `None` if there are no delays.
pub fn histogram(rule: &Rule, clock: Clock) -> Option<Markup> {
    let bars = &rule.histogram;
    let tallest = bars.iter().map(|&(_, _, count)| count).max().filter(|&count| count > 0)? as f64;
    let x = |edge: usize| edge as f64 / bars.len() as f64;
    let usual = if rule.delay_modes.is_empty() { rule.delay.as_slice() } else { &rule.delay_modes };
    let is_usual = |from, to| usual.iter().any(|&[low, high]| from <= high && low < to);
    let marks = html! {
        @for (index, &(from, to, count)) in bars.iter().enumerate().filter(|(_, bar)| bar.2 > 0) {
            @let height = (PLOT.y(0.0) - PLOT.y(count as f64 / tallest)).max(1.5);
            rect.bar.rare[!is_usual(from, to)] x=(PLOT.x(x(index))) y=(px(PLOT.y(0.0) - height))
                width=(px(0.92 * (PLOT.x(x(1)) - PLOT.x(0.0)))) height=(px(height)) {
                title {
                    (clock.format_delay(from)) " to " (clock.format_delay(to)) ": "
                    (counted(count, "time"))
                }
            }
        }
    };
    let edges = bars.iter().map(|bar| bar.0).chain(bars.last().map(|bar| bar.1)).enumerate();
    let ticks = edges.step_by(bars.len().div_ceil(4));
    let ticks = ticks.map(|(edge, delay)| (x(edge), clock.format_delay(delay))).collect();
    let across = Axis { title: "delay (logarithmic scale)", ticks };
    Some(PLOT.draw("Histogram of delays", across, Axis::of_counts("times", tallest), marks))
}
