//! Automata as text: the Hanoi Omega-Automata format, and Graphviz.

use std::fmt::Write;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracelore_log::text::printable;

use crate::diagram::{Diagrams, FALSE, Id, TRUE};
use crate::graph::{Arc, Graph};
use crate::letters::{Letters, Steps};
use crate::parity::{Outlook, outlooks};
use crate::{Finite, Parity, TooLarge};

/// How to write an automaton.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// The Hanoi Omega-Automata format, version 1.
    Hoa,
    /// The language of Graphviz.
    Dot,
}

impl Parity {
    /// The automaton under a title. Unless it is to be `complete`, the state that rejects
    /// everything is left out, with the transitions to it.
    pub fn write(
        &self,
        notation: Notation,
        title: &str,
        complete: bool,
    ) -> Result<String, TooLarge> {
        let kept = outlooks(&self.graph)
            .iter()
            .map(|&outlook| complete || outlook != Outlook::Empty)
            .collect();
        let mut page = Page::new(&self.graph, &self.letters, kept)?;
        let colours = page.arcs.iter().map(|(arc, _)| arc.label).minmax().into_option();
        let (least, greatest) = colours.unwrap_or((1, 1));
        let (shift, count) = (least, greatest - least + 1);
        page.arcs.iter_mut().for_each(|(arc, _)| arc.label -= shift);
        let name = format!("parity min {} {count}", if shift % 2 == 0 { "even" } else { "odd" });
        let condition = (0..count).rev().fold(String::new(), |rest, colour| {
            let (test, join) = if (colour + shift) % 2 == 0 { ("Inf", '|') } else { ("Fin", '&') };
            match count - colour {
                1 => format!("{test}({colour})"),
                2 => format!("{test}({colour}) {join} {rest}"),
                _ => format!("{test}({colour}) {join} ({rest})"),
            }
        });
        let header = format!(
            "acc-name: {name}\nAcceptance: {count} {condition}\nproperties: trans-acc colored"
        );
        Ok(page.write(notation, title, &header, &name, None))
    }
}

impl Finite {
    /// The automaton under a title, without the state that rejects everything. In HOA it is a
    /// Büchi automaton whose accepting states are those in which a trace may end, as Spot writes
    /// automata on finite words.
    pub fn write(&self, notation: Notation, title: &str) -> Result<String, TooLarge> {
        self.write_with(notation, title, false)
    }

    /// As [`Self::write`], but a `complete` one keeps the state that rejects everything.
    pub fn write_with(
        &self,
        notation: Notation,
        title: &str,
        complete: bool,
    ) -> Result<String, TooLarge> {
        let ends = self.accepting.iter().positions(|&accepts| accepts).map(|state| state as u32);
        let kept = self.graph.reaching(ends).iter().map(|&useful| useful || complete).collect();
        let page = Page::new(&self.graph, &self.letters, kept)?;
        let steps = if self.letters.steps == Steps::Events { "one-event" } else { "any-set" };
        let header = format!(
            "acc-name: Buchi\nAcceptance: 1 Inf(0)\nfinite-semantics: {}\nsteps: {steps}\nproperties: state-acc",
            self.semantics
        );
        Ok(page.write(
            notation,
            title,
            &header,
            &format!("{} traces", self.semantics),
            Some(&self.accepting),
        ))
    }
}

/// A conjunction of variables with their values.
type Cube = Vec<(u32, bool)>;

/// The part of an automaton that is written.
struct Page<'a> {
    names: &'a [String],
    diagrams: Diagrams,
    /// The old number of each state.
    states: Vec<usize>,
    /// With the new numbers, and their guards.
    arcs: Vec<(Arc, Id)>,
    is_complete: bool,
    covers: FxHashMap<(Id, Id), Option<(Id, Vec<Cube>)>>,
    /// Guards too long to spell out are defined node by node, each after those that it uses.
    aliases: indexmap::IndexMap<Id, String>,
}

impl<'a> Page<'a> {
    fn new(graph: &Graph, letters: &'a Letters, kept: Vec<bool>) -> Result<Self, TooLarge> {
        let (mut diagrams, guards) = graph.guards()?;
        let mut possible = TRUE;
        if letters.steps == Steps::Events {
            let mut none = TRUE;
            for variable in (0..letters.len() as u32).rev() {
                possible = diagrams.branch(variable, possible, none);
                none = diagrams.branch(variable, none, FALSE);
            }
        }
        let states: Vec<usize> =
            (0..graph.len()).filter(|&state| state == 0 || kept[state]).collect();
        let number = |state: u32| states.partition_point(|&other| other < state as usize) as u32;
        let arcs = graph.arcs.iter().zip(guards).filter(|(arc, _)| kept[arc.to as usize]);
        let arcs = arcs.map(|(&arc, guard)| {
            (
                Arc { from: number(arc.from), to: number(arc.to), ..arc },
                diagrams.and(guard, possible),
            )
        });
        let arcs = arcs.collect();
        diagrams.check()?;
        let is_complete = possible == TRUE && !kept.contains(&false);
        let (covers, aliases) = Default::default();
        Ok(Self { names: &letters.names, diagrams, states, arcs, is_complete, covers, aliases })
    }

    /// Without `accepting` states, the arcs show their colours.
    fn write(
        mut self,
        notation: Notation,
        title: &str,
        header: &str,
        caption: &str,
        accepting: Option<&[bool]>,
    ) -> String {
        let arcs = std::mem::take(&mut self.arcs);
        let mut labels: FxHashMap<Id, String> = FxHashMap::default();
        for &(_, guard) in &arcs {
            labels.entry(guard).or_insert_with(|| self.label(guard, notation));
        }
        let colour = |arc: &Arc| {
            if accepting.is_some() { String::new() } else { format!(" {{{}}}", arc.label) }
        };
        let accepts =
            |state: usize| accepting.is_some_and(|accepting| accepting[self.states[state]]);
        let mut arcs = arcs.iter().map(|(arc, guard)| (arc, &labels[guard])).peekable();

        let mut text = String::new();
        let mut line = |line: std::fmt::Arguments<'_>| {
            let _ = writeln!(text, "{line}");
        };
        if notation == Notation::Hoa {
            line(format_args!(
                "HOA: v1\nname: {}\nStates: {}\nStart: 0",
                quoted(title),
                self.states.len()
            ));
            let names: String =
                self.names.iter().map(|name| format!(" {}", quoted(name))).collect();
            line(format_args!("AP: {}{names}", self.names.len()));
            self.aliases.iter().for_each(|(id, guard)| line(format_args!("Alias: @g{id} {guard}")));
            let complete = if self.is_complete { " complete" } else { "" };
            line(format_args!(
                "{header} trans-labels explicit-labels deterministic{complete}\n--BODY--"
            ));
        } else {
            let aliases = self.aliases.iter().map(|(id, guard)| format!("@g{id} = {guard}"));
            let caption = [title.to_owned(), caption.to_owned()].into_iter().chain(aliases);
            let caption = caption.map(|line| dot_text(&line)).join("\\n");
            line(format_args!("digraph {{\n  label=\"{caption}\"\n  labelloc=t\n  rankdir=LR"));
            line(format_args!(
                "  node [shape=circle]\n  start [shape=point, style=invis]\n  start -> 0"
            ));
        }
        for state in 0..self.states.len() {
            match (notation, accepts(state)) {
                (Notation::Hoa, accepts) => {
                    line(format_args!("State: {state}{}", if accepts { " {0}" } else { "" }))
                }
                (Notation::Dot, true) => line(format_args!("  {state} [shape=doublecircle]")),
                (Notation::Dot, false) => {}
            }
            while let Some((arc, guard)) = arcs.next_if(|(arc, _)| arc.from as usize == state) {
                let (to, colour) = (arc.to, colour(arc));
                match notation {
                    Notation::Hoa => line(format_args!("[{guard}] {to}{colour}")),
                    Notation::Dot => line(format_args!(
                        "  {state} -> {to} [label=\"{}{colour}\"]",
                        dot_text(guard)
                    )),
                }
            }
        }
        text + if notation == Notation::Hoa { "--END--\n" } else { "}\n" }
    }

    fn label(&mut self, guard: Id, notation: Notation) -> String {
        let names = self.names;
        let literal = |&(variable, value): &(u32, bool)| {
            let sign = if value { "" } else { "!" };
            match notation {
                Notation::Hoa => format!("{sign}{variable}"),
                Notation::Dot => {
                    format!("{sign}{}", tracelore_logic::Formula::atom(&names[variable as usize]))
                }
            }
        };
        if guard <= TRUE {
            return (if notation == Notation::Hoa { ["f", "t"] } else { ["0", "1"] })
                [guard as usize]
                .to_owned();
        }
        if !self.aliases.contains_key(&guard) {
            if let Some((_, cubes)) = self.cover(guard, guard) {
                return cubes
                    .iter()
                    .map(|cube| cube.iter().rev().map(literal).join(" & "))
                    .join(" | ");
            }
            let node = self.diagrams[guard];
            let cases = [(false, node.low), (true, node.high)]
                .into_iter()
                .filter(|&(_, rest)| rest != FALSE);
            let cases = cases.map(|(value, rest)| {
                format!("{} & ({})", literal(&(node.variable, value)), self.label(rest, notation))
            });
            let definition = cases.collect_vec().join(" | ");
            self.aliases.insert(guard, definition);
        }
        format!("@g{guard}")
    }

    /// An irredundant sum of products between two bounds, and its function (Minato 1992); `None`
    /// if it is long.
    fn cover(&mut self, lower: Id, upper: Id) -> Option<(Id, Vec<Cube>)> {
        const MAX_CUBES: usize = 64;
        if lower == FALSE || upper == TRUE {
            return Some(if lower == FALSE {
                (FALSE, Vec::new())
            } else {
                (TRUE, vec![Vec::new()])
            });
        }
        if let Some(known) = self.covers.get(&(lower, upper)) {
            return known.clone();
        }
        self.covers.insert((lower, upper), None);
        let variable = self.diagrams[lower].variable.min(self.diagrams[upper].variable);
        let (needed, allowed) =
            (self.diagrams.branches(lower, variable), self.diagrams.branches(upper, variable));
        let (mut cubes, mut sides, mut rest) = (Vec::new(), [FALSE; 2], FALSE);
        for (value, needed, here, there) in
            [(true, needed.1, allowed.1, allowed.0), (false, needed.0, allowed.0, allowed.1)]
        {
            let only_here = self.diagrams.and_not(needed, there);
            self.diagrams.check().ok()?;
            let (covered, found) = self.cover(only_here, here)?;
            cubes.extend(found.into_iter().map(|cube| [cube, vec![(variable, value)]].concat()));
            let left = self.diagrams.and_not(needed, covered);
            (sides[usize::from(value)], rest) = (covered, self.diagrams.or(rest, left));
        }
        let both = self.diagrams.and(allowed.0, allowed.1);
        self.diagrams.check().ok()?;
        let (covered, found) = self.cover(rest, both)?;
        cubes.extend(found);
        let sides = self.diagrams.branch(variable, sides[0], sides[1]);
        let function = self.diagrams.or(sides, covered);
        let cover = (cubes.len() <= MAX_CUBES && self.diagrams.check().is_ok())
            .then_some((function, cubes));
        self.covers.insert((lower, upper), cover.clone());
        cover
    }
}

/// A HOA string, in which a backslash protects the next character.
fn quoted(text: &str) -> String {
    format!("\"{}\"", printable(text).replace('\\', "\\\\").replace('"', "\\\""))
}

/// Graphviz reads both backslash escapes and HTML entities in a label.
fn dot_text(text: &str) -> String {
    printable(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
