//! Automata as text: the Hanoi Omega-Automata format, and Graphviz.

mod guards;

use std::fmt::Write;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracelore_log::text::printable;

use self::guards::Guards;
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

/// The part of an automaton that is written.
struct Page<'a> {
    names: &'a [String],
    diagrams: Diagrams,
    /// The old number of each state.
    states: Vec<usize>,
    /// With the new numbers, and their guards.
    arcs: Vec<(Arc, Id)>,
    is_complete: bool,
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
        Ok(Self { names: &letters.names, diagrams, states, arcs, is_complete })
    }

    /// Without `accepting` states, the arcs show their colours.
    fn write(
        self,
        notation: Notation,
        title: &str,
        header: &str,
        caption: &str,
        accepting: Option<&[bool]>,
    ) -> String {
        let mut guards = Guards::new(self.names, notation, self.diagrams);
        let mut labels: FxHashMap<Id, String> = FxHashMap::default();
        for &(_, guard) in &self.arcs {
            labels.entry(guard).or_insert_with(|| guards.label(guard));
        }
        let colour = |arc: &Arc| {
            if accepting.is_some() { String::new() } else { format!(" {{{}}}", arc.label) }
        };
        let accepts =
            |state: usize| accepting.is_some_and(|accepting| accepting[self.states[state]]);
        let mut arcs = self.arcs.iter().map(|(arc, guard)| (arc, &labels[guard])).peekable();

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
            guards
                .aliases
                .iter()
                .for_each(|(id, guard)| line(format_args!("Alias: @g{id} {guard}")));
            let complete = if self.is_complete { " complete" } else { "" };
            line(format_args!(
                "{header} trans-labels explicit-labels deterministic{complete}\n--BODY--"
            ));
        } else {
            let aliases = guards.aliases.iter().map(|(id, guard)| format!("@g{id} = {guard}"));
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
}

/// A HOA string, in which a backslash protects the next character.
fn quoted(text: &str) -> String {
    format!("\"{}\"", printable(text).replace('\\', "\\\\").replace('"', "\\\""))
}

/// Graphviz reads both backslash escapes and HTML entities in a label.
fn dot_text(text: &str) -> String {
    printable(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
