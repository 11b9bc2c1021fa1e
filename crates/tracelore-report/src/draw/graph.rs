//! States and labelled arrows, laid out in layers.

use dagre::layout::types::LabelPos;
use dagre::{EdgeLabel, GraphLabel, LayoutOptions, NodeLabel, RankDir};
use itertools::Itertools;
use maud::{Markup, html};

use super::{picture, px};
use crate::words::shortened;

const LOOP_REACH: f64 = 26.0;
const LINE_HEIGHT: f64 = 15.0;
/// On the wide side, because the reader's font is not known.
const CHARACTER_WIDTH: f64 = 6.7;
const MAX_CHARACTERS: usize = 36;
/// Between layers, left to right.
const RANK_GAP: f64 = 44.0;
/// A graph with more arrows hardly ever fits from left to right, and trying is slow.
const MAX_ARROWS_ACROSS: usize = 20;
const MARGIN: f64 = 8.0;
/// The room for the arrow into the start state.
const ENTRY: f64 = 22.0;

type Point = [f64; 2];
/// A centre and a radius.
type Circle = (Point, f64);

/// State 0 is the start. There is at most one arrow from one state to another.
pub struct Graph {
    pub states: Vec<State>,
    pub arrows: Vec<Arrow>,
}

pub struct State {
    pub class: &'static str,
    pub lines: Vec<String>,
    pub radius: f64,
}

pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub class: &'static str,
    /// Each with its class.
    pub lines: Vec<(&'static str, String)>,
    pub thickness: f64,
}

/// Where everything goes.
struct Layout {
    size: Point,
    /// The direction of the flow, as a unit vector.
    flow: Point,
    centres: Vec<Point>,
    /// The bends of each arrow and the centre of its label; `None` for a loop.
    routes: Vec<Option<(Vec<Point>, Point)>>,
}

impl Arrow {
    fn label_size(&self) -> Point {
        let longest = self.lines.iter().map(|(_, line)| line.chars().count()).max().unwrap_or(0);
        let width = longest.min(MAX_CHARACTERS) as f64 * CHARACTER_WIDTH + 12.0;
        [width, self.lines.len() as f64 * LINE_HEIGHT + 6.0]
    }
}

impl Graph {
    /// Left to right if it is small and then at most this wide, or else top to bottom.
    pub fn draw(&self, description: &str, width: f64) -> Markup {
        let across = (self.arrows.len() <= MAX_ARROWS_ACROSS).then(|| self.layout(RankDir::LR));
        let across = across.filter(|across| across.size[0] <= width);
        let Layout { size, flow, centres, routes } =
            across.unwrap_or_else(|| self.layout(RankDir::TB));
        let routed = self.arrows.iter().zip(routes).map(|(arrow, route)| {
            let [from, to] = [arrow.from, arrow.to].map(|at| (centres[at], self.states[at].radius));
            let (points, label) = match route {
                Some((bends, label)) => (between(from, &bends, to), label),
                None => around(from, flow, arrow.label_size()),
            };
            (arrow, points, label)
        });
        let routed = routed.collect_vec();
        let entry = [ENTRY, 0.0].map(|back| moved(centres[0], flow, -back - self.states[0].radius));
        let content = html! {
            g.arrow { (line_with_head(&entry, 1.4)) }
            @for (arrow, points, _) in &routed {
                g class={ "arrow " (arrow.class) } { (line_with_head(points, arrow.thickness)) }
            }
            @for (state, &[x, y]) in self.states.iter().zip(&centres) {
                g class={ "state " (state.class) } {
                    circle cx=(px(x)) cy=(px(y)) r=(state.radius) {}
                    (lines([x, y], state.lines.iter().map(|line| ("", &**line))))
                }
            }
            @for &(arrow, _, [x, y]) in &routed {
                @let [width, height] = arrow.label_size();
                g class={ "label " (arrow.class) } {
                    rect x=(px(x - width / 2.0)) y=(px(y - height / 2.0)) width=(px(width))
                        height=(height) rx="6" {}
                    (lines([x, y], arrow.lines.iter().map(|(class, line)| (*class, &**line))))
                }
            }
        };
        picture("graph", size, description, content)
    }

    fn layout(&self, direction: RankDir) -> Layout {
        let flow = if direction == RankDir::LR { [1.0, 0.0] } else { [0.0, 1.0] };
        let mut sizes = self.states.iter().map(|state| [2.0 * state.radius; 2]).collect_vec();
        // A loop goes beside its state, whose box grows on both sides so that it stays central.
        for arrow in self.arrows.iter().filter(|arrow| arrow.from == arrow.to) {
            let (label, side) = (arrow.label_size(), usize::from(direction == RankDir::LR));
            sizes[arrow.from][side] += 2.0 * (LOOP_REACH + label[side]);
            sizes[arrow.from][1 - side] = label[1 - side].max(sizes[arrow.from][1 - side]);
        }
        let mut graph = dagre::graph::Graph::with_options(dagre::graph::GraphOptions {
            directed: true,
            multigraph: true,
            compound: false,
        });
        let name = |state: usize| state.to_string();
        for (state, [width, height]) in sizes.into_iter().enumerate() {
            graph.set_node(name(state), Some(NodeLabel { width, height, ..Default::default() }));
        }
        for arrow in self.arrows.iter().filter(|arrow| arrow.from != arrow.to) {
            let ([width, height], weight) = (arrow.label_size(), arrow.thickness.round() as i32);
            let labelpos = LabelPos::Center;
            let label = EdgeLabel { width, height, weight, labelpos, ..Default::default() };
            graph.set_edge(name(arrow.from), name(arrow.to), Some(label), None);
        }
        let [marginx, marginy] = moved([MARGIN; 2], flow, ENTRY);
        let options = LayoutOptions {
            rankdir: direction,
            nodesep: 20.0,
            edgesep: 14.0,
            ranksep: if direction == RankDir::LR { RANK_GAP } else { 34.0 },
            marginx,
            marginy,
            ..Default::default()
        };
        dagre::layout(&mut graph, Some(options));

        let point = |x: Option<f64>, y: Option<f64>| [x, y].map(Option::unwrap_or_default);
        let centre = |state| graph.node(&name(state)).map(|node| point(node.x, node.y));
        let route = |arrow: &Arrow| {
            let edge = graph.edge(&name(arrow.from), &name(arrow.to), None)?;
            let [_, bends @ .., _] = &edge.points[..] else { return None };
            Some((bends.iter().map(|bend| [bend.x, bend.y]).collect(), point(edge.x, edge.y)))
        };
        let size = graph.graph_label::<GraphLabel>().map(|label| [label.width, label.height]);
        Layout {
            size: size.unwrap_or_default(),
            flow,
            centres: (0..self.states.len())
                .map(|state| centre(state).unwrap_or_default())
                .collect(),
            routes: self.arrows.iter().map(route).collect(),
        }
    }
}

fn moved([x, y]: Point, [dx, dy]: Point, distance: f64) -> Point {
    [x + dx * distance, y + dy * distance]
}

fn direction(from: Point, to: Point) -> Point {
    let [dx, dy] = [to[0] - from[0], to[1] - from[1]];
    [dx, dy].map(|part| part / dx.hypot(dy).max(f64::EPSILON))
}

/// From the rim of one state, by way of some bends, to the rim of another.
fn between(from: Circle, bends: &[Point], to: Circle) -> Vec<Point> {
    let rim = |(centre, radius): Circle, towards| moved(centre, direction(centre, towards), radius);
    let (first, last) = (bends.first().unwrap_or(&to.0), bends.last().unwrap_or(&from.0));
    [&[rim(from, *first)], bends, &[rim(to, *last)]].concat()
}

/// A loop above a state or to its right, and the centre of its label.
fn around((centre, radius): Circle, flow: Point, label: Point) -> (Vec<Point>, Point) {
    let side = [flow[1], -flow[0]];
    let at = |(along, out)| moved(moved(centre, flow, along), side, out);
    let (foot, rim, top) = (0.45 * radius, 0.9 * radius, radius + LOOP_REACH - 3.0);
    let points = [(-foot, rim), (-12.0, top - 9.0), (0.0, top), (12.0, top - 9.0), (foot, rim)];
    let depth = label[0] * flow[1] + label[1] * flow[0];
    (points.map(at).into(), at((0.0, radius + LOOP_REACH + depth / 2.0)))
}

/// A smooth line through two or more points, with an arrowhead at the last.
fn line_with_head(points: &[Point], thickness: f64) -> Markup {
    let text = |[x, y]: Point| format!("{},{}", px(x), px(y));
    let (last, mut points) = (points.len() - 1, points.to_vec());
    let (tip, heading) = (points[last], direction(points[last - 1], points[last]));
    points[last] = moved(tip, heading, -6.0 - thickness);
    let tangent = |at: usize| match at == last {
        true => heading,
        false => direction(points[at.saturating_sub(1)], points[at + 1]),
    };
    let curve = |at: usize| {
        let (from, to) = (points[at], points[at + 1]);
        let pull = (to[0] - from[0]).hypot(to[1] - from[1]) / 3.0;
        let handles = [moved(from, tangent(at), pull), moved(to, tangent(at + 1), -pull), to];
        format!("C{}", handles.map(text).join(" "))
    };
    let across = [heading[1], -heading[0]];
    let wing = |sign: f64| moved(points[last], across, sign * (3.0 + 0.7 * thickness));
    html! {
        path d={ "M" (text(points[0])) ((0..last).map(curve).join("")) } stroke-width=(px(thickness)) {}
        polygon points=([tip, wing(1.0), wing(-1.0)].map(text).join(" ")) {}
    }
}

/// Lines of text around a centre. One that is cut short shows in full under the pointer.
fn lines<'a>([x, y]: Point, lines: impl ExactSizeIterator<Item = (&'a str, &'a str)>) -> Markup {
    let first = y + 4.0 - (lines.len() as f64 - 1.0) * LINE_HEIGHT / 2.0;
    html! {
        @for (row, (class, line)) in lines.enumerate() {
            @let short = shortened(line, MAX_CHARACTERS);
            text class=(class) x=(px(x)) y=(px(first + row as f64 * LINE_HEIGHT)) {
                (short)
                @if short != line { title { (line) } }
            }
        }
    }
}
