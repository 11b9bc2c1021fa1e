//! The columns of a log, and views of its traces.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Alphabet, Clock, Letter, Semantics};

/// What all parts of one log share.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schema {
    /// What a step can be.
    pub alphabet: Alphabet,
    /// What times mean, if steps have them.
    pub clock: Option<Clock>,
    /// What a trace stands for. `Existential` marks streams.
    pub semantics: Semantics,
}

/// Traces, stored one after another in columns.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Log {
    pub(crate) schema: Schema,
    pub(crate) letters: Vec<Letter>,
    /// Empty without a clock.
    pub(crate) times: Vec<i64>,
    /// Lines are numbered through all files, so one column gives both the file and the line.
    pub(crate) lines: Vec<u32>,
    pub(crate) files: Vec<File>,
    pub(crate) heads: Vec<Head>,
    /// All case ids, joined.
    pub(crate) cases: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct File {
    pub name: String,
    pub lines_before: u32,
}

/// Where a trace ends in the columns; it starts where the one before it ends.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Head {
    pub steps_end: u32,
    pub case_end: u32,
    /// The line that declared the trace, which an empty trace has too.
    pub line: u32,
    pub loop_start: Option<u32>,
}

/// Where a step was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place<'a> {
    /// The file's name as the user gave it.
    pub file: &'a str,
    /// Counts from 1.
    pub line: u64,
}

impl Log {
    /// What all parts of the log share.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// What a step can be.
    pub fn alphabet(&self) -> &Alphabet {
        &self.schema.alphabet
    }

    /// What times mean, if steps have them.
    pub fn clock(&self) -> Option<Clock> {
        self.schema.clock
    }

    /// What a trace stands for.
    pub fn semantics(&self) -> Semantics {
        self.schema.semantics
    }

    /// Reads the same traces under other semantics.
    pub fn set_semantics(&mut self, semantics: Semantics) {
        self.schema.semantics = semantics;
    }

    /// The number of traces.
    pub fn trace_count(&self) -> usize {
        self.heads.len()
    }

    /// The number of steps in all traces.
    pub fn event_count(&self) -> usize {
        self.letters.len()
    }

    /// The steps of all traces; [`Trace::span`] says which are whose.
    pub fn letters(&self) -> &[Letter] {
        &self.letters
    }

    /// How many steps each letter has.
    pub fn letter_counts(&self) -> Vec<u64> {
        let mut counts = vec![0; self.alphabet().len()];
        self.letters.iter().for_each(|letter| counts[letter.index()] += 1);
        counts
    }

    /// At how many steps each of the alphabet's names is true.
    pub fn name_counts(&self) -> Vec<u64> {
        let (alphabet, steps) = (self.alphabet(), self.letter_counts());
        if !alphabet.is_boolean() {
            return steps;
        }
        // The steps with each value of each byte: a few sums a letter, however many bits are set.
        let mut bytes = vec![[0; 256]; alphabet.names().len().div_ceil(8)];
        for (letter, steps) in alphabet.letters().zip(steps) {
            for (word, tables) in alphabet.bits(letter).iter().zip(bytes.chunks_mut(8)) {
                for (table, byte) in tables.iter_mut().zip(word.to_le_bytes()) {
                    table[usize::from(byte)] += steps;
                }
            }
        }
        let count = |name: usize| {
            let values = (0..256).filter(|value| value >> (name % 8) & 1 == 1);
            values.map(|value| bytes[name / 8][value]).sum()
        };
        (0..alphabet.names().len()).map(count).collect()
    }

    /// The ticks of [`Self::letters`], if there is a clock.
    pub fn times(&self) -> Option<&[i64]> {
        self.schema.clock.map(|_| &self.times[..])
    }

    /// One trace. They are in the order in which their cases first appeared.
    #[inline]
    pub fn trace(&self, index: usize) -> Trace<'_> {
        let before = index.checked_sub(1).map_or_else(Head::default, |before| self.heads[before]);
        Trace {
            log: self,
            head: &self.heads[index],
            start: before.steps_end,
            case_start: before.case_end,
        }
    }

    /// All traces.
    pub fn traces(&self) -> impl ExactSizeIterator<Item = Trace<'_>> + DoubleEndedIterator + Clone {
        (0..self.heads.len()).map(|index| self.trace(index))
    }

    /// A log of the same schema and files that holds copies of these traces, each cut to at most
    /// `max_steps`.
    pub fn with_traces<'a>(
        &self,
        traces: impl IntoIterator<Item = Trace<'a>>,
        max_steps: usize,
    ) -> Log {
        let mut log = Log {
            schema: self.schema.clone(),
            letters: Vec::new(),
            times: Vec::new(),
            lines: Vec::new(),
            files: self.files.clone(),
            heads: Vec::new(),
            cases: String::new(),
        };
        for trace in traces {
            let steps = trace.span().start..trace.span().start + trace.len().min(max_steps);
            log.letters.extend(&trace.log.letters[steps.clone()]);
            log.times.extend(trace.log.times.get(steps.clone()).unwrap_or_default());
            log.lines.extend(&trace.log.lines[steps]);
            log.cases.push_str(trace.case());
            let (steps_end, case_end) = (log.letters.len() as u32, log.cases.len() as u32);
            log.heads.push(Head { steps_end, case_end, ..*trace.head });
        }
        log
    }

    fn place(&self, line: u32) -> Place<'_> {
        let file =
            &self.files[self.files.partition_point(|file| file.lines_before < line).max(1) - 1];
        Place { file: &file.name, line: (line - file.lines_before).into() }
    }
}

/// One case, stream or lasso of a [`Log`].
#[derive(Clone, Copy)]
pub struct Trace<'a> {
    log: &'a Log,
    head: &'a Head,
    start: u32,
    case_start: u32,
}

impl<'a> Trace<'a> {
    /// The case id.
    pub fn case(&self) -> &'a str {
        &self.log.cases[self.case_start as usize..self.head.case_end as usize]
    }

    /// A hash of the case id that is the same on every machine, for folds and samples.
    pub fn case_hash(&self) -> u64 {
        // FNV-1a, then the SplitMix64 finaliser, because ids often differ in one last digit.
        let fold = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        let hash = self.case().bytes().fold(0xcbf2_9ce4_8422_2325, fold);
        let hash = (hash ^ hash >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let hash = (hash ^ hash >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        hash ^ hash >> 31
    }

    /// Where its steps are in the log's columns.
    #[inline]
    pub fn span(&self) -> Range<usize> {
        self.start as usize..self.head.steps_end as usize
    }

    /// The number of steps.
    #[inline]
    pub fn len(&self) -> usize {
        self.span().len()
    }

    /// Whether it has no steps.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Its steps.
    #[inline]
    pub fn letters(&self) -> &'a [Letter] {
        &self.log.letters[self.span()]
    }

    /// The ticks of its steps, never decreasing, if the log has a clock.
    #[inline]
    pub fn times(&self) -> Option<&'a [i64]> {
        self.log.times().map(|times| &times[self.span()])
    }

    /// The step, from 0, at which a lasso's loop starts.
    pub fn loop_start(&self) -> Option<usize> {
        self.head.loop_start.map(|step| step as usize)
    }

    /// Where a step, from 0, was read. Past the end it is the last step's place, and for an empty
    /// trace the place that declared it.
    pub fn place(&self, step: usize) -> Place<'a> {
        let lines = &self.log.lines[self.span()];
        self.log.place(*lines.get(step).or(lines.last()).unwrap_or(&self.head.line))
    }
}
