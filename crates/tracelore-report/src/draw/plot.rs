//! The frame that charts share.

use itertools::Itertools;
use maud::{Markup, html};

use super::{picture, px};

const TOP: f64 = 12.0;
const RIGHT: f64 = 28.0;
const BOTTOM: f64 = 46.0;
const LEFT: f64 = 62.0;

/// A chart's size. Inside it, each coordinate runs from 0 to 1, from the bottom left.
#[derive(Clone, Copy)]
pub struct Plot(pub [f64; 2]);

/// A title, and labels at coordinates.
pub struct Axis<'a> {
    pub title: &'a str,
    pub ticks: Vec<(f64, String)>,
}

impl<'a> Axis<'a> {
    /// From 0% to 100%.
    pub fn of_shares(title: &'a str) -> Self {
        let tick = |quarter: u8| (f64::from(quarter) / 4.0, format!("{}%", 25 * quarter));
        Self { title, ticks: (0..=4).map(tick).collect() }
    }

    /// From 0 to `most`, with round whole numbers.
    pub fn of_counts(title: &'a str, most: f64) -> Self {
        let steps = (0..18).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
        let step = steps.into_iter().find(|&step| most / step as f64 <= 5.0).unwrap_or(u64::MAX);
        let counts = (0..=5).filter_map(|index| step.checked_mul(index));
        let tick = |count| (count as f64 / most, tracelore_log::text::grouped(count));
        Self { title, ticks: counts.filter(|&count| count as f64 <= most).map(tick).collect() }
    }
}

impl Plot {
    pub fn x(self, x: f64) -> f64 {
        px(LEFT + x * (self.0[0] - LEFT - RIGHT))
    }

    pub fn y(self, y: f64) -> f64 {
        px(TOP + (1.0 - y) * (self.0[1] - TOP - BOTTOM))
    }

    /// For the `points` of a polygon or polyline.
    pub fn points(self, points: impl IntoIterator<Item = (f64, f64)>) -> String {
        // A page may have 100,000, and whole numbers print several times faster.
        let tenths = |pixels: f64| (10.0 * pixels).round() as u32;
        let points = points.into_iter().map(|(x, y)| [self.x(x), self.y(y)].map(tenths));
        let points = points.format_with(" ", |[x, y], write| {
            write(&format_args!("{}.{},{}.{}", x / 10, x % 10, y / 10, y % 10))
        });
        points.to_string()
    }

    pub fn draw(self, description: &str, across: Axis, up: Axis, marks: Markup) -> Markup {
        let content = html! {
            @for (y, label) in &up.ticks {
                line.grid x1=(self.x(0.0)) x2=(self.x(1.0)) y1=(self.y(*y)) y2=(self.y(*y)) {}
                text.tick.end x=(LEFT - 7.0) y=(self.y(*y) + 4.0) { (label) }
            }
            (marks)
            @for (x, label) in &across.ticks {
                line.axis x1=(self.x(*x)) x2=(self.x(*x)) y1=(self.y(0.0)) y2=(self.y(0.0) + 5.0) {}
                text.tick x=(self.x(*x)) y=(self.y(0.0) + 19.0) { (label) }
            }
            line.axis x1=(self.x(0.0)) x2=(self.x(1.0)) y1=(self.y(0.0)) y2=(self.y(0.0)) {}
            text.tick x=(self.x(0.5)) y=(self.0[1] - 6.0) { (across.title) }
            text.tick transform="rotate(-90)" x=(-self.y(0.5)) y="11" { (up.title) }
        };
        picture("plot", self.0, description, content)
    }
}
