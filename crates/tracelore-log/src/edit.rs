//! Renaming, dropping and splitting in a finished log.

use std::fmt::Write;

use crate::log::Head;
use crate::{Alphabet, Letter, Log, Semantics, Trace};

impl Log {
    /// Gives each event type, in order, a new name, or drops its steps for `None`. Types may merge.
    /// Boolean traces stay as they are.
    pub fn rename_events(&mut self, rename: impl FnMut(&str) -> Option<String>) {
        if self.alphabet().is_boolean() {
            return;
        }
        let names: Vec<_> =
            self.alphabet().names().iter().map(String::as_str).map(rename).collect();
        let alphabet = Alphabet::of_events(names.iter().flatten().cloned().collect());
        let letter = |name: &Option<String>| Some(Letter(alphabet.find(name.as_ref()?)? as u32));
        let renamed: Vec<Option<Letter>> = names.iter().map(letter).collect();
        let (mut start, mut kept) = (0, 0);
        for head in &mut self.heads {
            for row in start..head.steps_end as usize {
                let Some(letter) = renamed[self.letters[row].index()] else { continue };
                (self.letters[kept], self.lines[kept]) = (letter, self.lines[row]);
                if !self.times.is_empty() {
                    self.times[kept] = self.times[row];
                }
                kept += 1;
            }
            start = std::mem::replace(&mut head.steps_end, kept as u32) as usize;
        }
        self.letters.truncate(kept);
        self.times.truncate(kept);
        self.lines.truncate(kept);
        self.schema.alphabet = alphabet;
    }

    /// Keeps only some propositions of Boolean traces. An event log stays as it is.
    pub fn retain_propositions(&mut self, keep: impl Fn(&str) -> bool) {
        if !self.alphabet().is_boolean() {
            return;
        }
        let names: Vec<String> =
            self.alphabet().names().iter().filter(|name| keep(name)).cloned().collect();
        if names.len() == self.alphabet().names().len() {
            return;
        }
        let valuations = self.alphabet().over(&names);
        let (alphabet, renamed) = Alphabet::numbering(names, valuations);
        self.letters.iter_mut().for_each(|letter| *letter = renamed[letter.index()]);
        self.schema.alphabet = alphabet;
    }

    /// Cuts each trace before every step, from 1, at which `cuts` holds. The pieces of case `c` are
    /// the complete traces `c#1`, `c#2` and so on.
    pub fn split(&mut self, cuts: impl Fn(Trace<'_>, usize) -> bool) {
        let (mut heads, mut cases) = (Vec::new(), String::new());
        for trace in self.traces().filter(|trace| !trace.is_empty()) {
            let ends = (1..trace.len()).filter(|&step| cuts(trace, step)).chain([trace.len()]);
            for (number, end) in (1..).zip(ends) {
                let _ = write!(cases, "{}#{number}", trace.case());
                let end = trace.span().start + end;
                let (steps_end, case_end) = (end as u32, cases.len() as u32);
                heads.push(Head {
                    steps_end,
                    case_end,
                    line: self.lines[end - 1],
                    loop_start: None,
                });
            }
        }
        (self.heads, self.cases, self.schema.semantics) = (heads, cases, Semantics::Complete);
    }
}
