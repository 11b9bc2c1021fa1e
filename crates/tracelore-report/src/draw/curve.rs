//! The description length of the training log as rules are added.

use maud::{Markup, html};
use tracelore_model::Model;
use tracelore_rules::Rule;

use super::plot::{Axis, Plot};

const PLOT: Plot = Plot([1100.0, 260.0]);

/// What is left of the baseline after each of one or more rules; without a baseline, what is saved.
pub fn curve(model: &Model, rules: &[&Rule]) -> Markup {
    let saved = rules.iter().scan(0.0, |saved, rule| {
        *saved += rule.bits;
        Some(*saved)
    });
    let saved: Vec<f64> = [0.0].into_iter().chain(saved).collect();
    let (total, baseline) = (saved[rules.len()], model.baseline_bits);
    let y =
        |saved: f64| if baseline > 0.0 { 1.0 - (saved / baseline).min(1.0) } else { saved / total };
    let point = |count: usize| (count as f64 / rules.len() as f64, y(saved[count]));
    let line = || (0..saved.len()).map(point);
    let marks = html! {
        polygon.under points=(PLOT.points(line().chain([(1.0, 0.0), (0.0, 0.0)]))) {}
        polyline.curve points=(PLOT.points(line())) {}
        @for (rule, (x, y)) in rules.iter().zip(line().skip(1)) {
            circle.dot cx=(PLOT.x(x)) cy=(PLOT.y(y)) r=(if rules.len() > 60 { 2 } else { 4 }) {
                title { (rule.id) " " (Model::worth(rule)) ": " (rule.text) }
            }
        }
    };
    let up = match baseline > 0.0 {
        true => Axis::of_shares("length of the description"),
        false => Axis::of_counts("bits saved", total),
    };
    let across = Axis::of_counts("rules used, best first", rules.len() as f64);
    PLOT.draw("The description length as rules are added", across, up, marks)
}
