//! The thesis's evaluation (chapter 5 and appendix A), run again.

use std::fmt;

use itertools::Itertools;
use rand::SeedableRng;
use rand_pcg::Pcg64;
use serde::{Serialize, Serializer};
use tracelore_automata::{Method, Sampler, Steps, Traces, Word};
use tracelore_log::Semantics::{self, Existential, Lasso, Universal};
use tracelore_logic::Formula;

use super::Simplicity::{self, Linear, Mapped};
use super::Specificity::{self, AsymptoticDensity, BoundedDensity, Count};
use super::{RANDOM_SIZE, distinct, measure, random_candidates};

const LENGTH: usize = 10;
/// The thesis shows this many formulas.
const TOP: usize = 5;

// The targets are spelt as in the tables of results, because their size counts.
const EHLERS: [&str; 10] = [
    "G(a -> (b | c | d))",
    "G(a -> (b | c))",
    "G(X!a -> (!b <-> X!b))",
    "G!(a & b)",
    "G(a -> !(b | c))",
    "G a",
    "G(a -> F b)",
    "G((a & b) -> XF!c)",
    "GF a",
    "GF!(a | b)",
];
const ROY: [&str; 9] = [
    "G!a",
    "G(a -> G!b)",
    "F a -> (!b U a)",
    "G a",
    "G(a -> G b)",
    "F a -> (b U a)",
    "F a",
    "G!a | F(a & F b)",
    "G(a & (!b -> (!b U (!b & c))))",
];
const GOOD_PREFIXES: [&str; 5] = ["F a", "a U b", "!a U b", "a U (b U c)", "!(a U (b U c))"];

/// The table, its setting, the number of traces, the targets and one character for each: its
/// rank, `-` beyond the top five, `o` for overflow, `t` for timeout, a space if it has no row.
type Table = (
    &'static str,
    Semantics,
    Simplicity,
    Specificity,
    usize,
    &'static [&'static str],
    &'static str,
);
const TABLES: [Table; 14] = [
    ("5.3", Existential, Mapped, Count, 50, &ROY, "111111---"),
    ("5.4", Existential, Mapped, Count, 50, &EHLERS, "o11111----"),
    ("5.5", Universal, Mapped, Count, 50, &GOOD_PREFIXES, "-12-2"),
    ("5.6", Lasso, Linear, BoundedDensity(5), 50, &EHLERS, "-1-151--11"),
    ("5.7", Lasso, Linear, BoundedDensity(5), 50, &ROY, "111111---"),
    ("5.8", Lasso, Linear, AsymptoticDensity, 50, &ROY, "2-1141---"),
    ("5.9", Lasso, Linear, AsymptoticDensity, 50, &EHLERS, "2152-1----"),
    ("A.11", Lasso, Linear, BoundedDensity(10), 50, &EHLERS, "ot41t1"),
    ("A.12", Lasso, Linear, BoundedDensity(10), 50, &EHLERS, "      -t1-"),
    ("A.13", Lasso, Linear, BoundedDensity(5), 100, &EHLERS, "- 1   --"),
    ("A.14", Lasso, Linear, BoundedDensity(5), 1000, &EHLERS, "2 1   11"),
    ("A.15", Lasso, Linear, BoundedDensity(10), 50, &ROY, "151121"),
    ("A.16", Lasso, Linear, BoundedDensity(10), 50, &ROY, "      --t"),
    ("A.17", Lasso, Linear, BoundedDensity(5), 1000, &ROY, "      31-"),
];

/// What the thesis reports for a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Published {
    /// Its place in a list in which equivalent formulas are not merged.
    Rank(u32),
    /// It is not among the best five.
    Unranked,
    /// The counts passed 32 bits.
    Overflow,
    /// There was no answer in 30 minutes.
    Timeout,
}

/// One row of a table: traces are sampled from a target, and candidates ranked on them.
#[derive(Clone, Debug, Serialize)]
pub struct Experiment {
    /// Its number in the thesis.
    pub table: &'static str,
    /// What the traces stand for.
    pub semantics: Semantics,
    /// One half of the ranking function.
    #[serde(serialize_with = "as_text")]
    pub simplicity: Simplicity,
    /// The other half.
    #[serde(serialize_with = "as_text")]
    pub specificity: Specificity,
    /// How many traces are sampled.
    pub traces: usize,
    /// The formula to find.
    pub target: Formula,
    /// The thesis's result, for which the target was added to the candidates.
    #[serde(serialize_with = "as_text")]
    pub thesis: Published,
}

/// The rank of a formula equivalent to the target, if it is among the best five. Equivalent
/// formulas take one place.
#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    /// With the target added to the candidates, as the thesis had it.
    pub with_target: Option<usize>,
    /// Among the random candidates alone.
    pub without_target: Option<usize>,
    /// The best of those.
    pub best: Option<Formula>,
}

/// All rows of Tables 5.3 to 5.9 and A.11 to A.17; of A.11, A.12, A.15 and A.16, those for bound 10.
pub fn experiments() -> impl Iterator<Item = Experiment> {
    TABLES.into_iter().flat_map(
        |(table, semantics, simplicity, specificity, traces, targets, ranks)| {
            targets.iter().zip(ranks.chars()).filter(|&(_, rank)| rank != ' ').map(
                move |(target, rank)| {
                    let thesis = match rank {
                        'o' => Published::Overflow,
                        't' => Published::Timeout,
                        _ => rank.to_digit(10).map_or(Published::Unranked, Published::Rank),
                    };
                    let target = target.parse().expect("the targets are formulas");
                    Experiment { table, semantics, simplicity, specificity, traces, target, thesis }
                },
            )
        },
    )
}

impl Experiment {
    /// Samples traces the thesis's way, and ranks so many random formulas and their subformulas.
    pub fn run(
        &self,
        formulas: usize,
        seed: u64,
    ) -> Result<Outcome, Box<dyn std::error::Error + Send + Sync>> {
        let names =
            ["a", "b"].map(String::from).into_iter().chain(self.target.atoms().iter().cloned());
        let names: Vec<String> = names.sorted().dedup().collect();
        let sampler = Sampler::new(&self.target, &names, self.semantics, LENGTH, Method::Walk)?;
        let mut rng = Pcg64::seed_from_u64(!seed);
        let log = Word::log(
            &Vec::from_iter((0..self.traces).map(|_| sampler.draw(&mut rng))),
            self.semantics,
        )?;

        let candidates = random_candidates(&names, formulas, RANDOM_SIZE, seed);
        let without = measure(&log, None, &candidates, self.specificity)?.0;
        let with = [
            &without[..],
            &measure(&log, None, std::slice::from_ref(&self.target), self.specificity)?.0,
        ]
        .concat();
        let traces = Traces { semantics: self.semantics, steps: Steps::Signals };
        let [with, without] = [&with, &without].map(|measured| {
            distinct(self.simplicity.sort(measured), traces).take(TOP).collect_vec()
        });
        // A target has not been found if it says nothing about such traces, or has no finite score.
        let is_telling = !traces.equivalent(&self.target, &Formula::constant(true))?;
        let rank = |rows: &[super::Row]| {
            let is_target = |row: &super::Row| {
                row.score.is_finite() && traces.equivalent(&row.formula, &self.target) == Ok(true)
            };
            rows.iter().position(is_target).filter(|_| is_telling).map(|place| place + 1)
        };
        let best = without.first().map(|row| row.formula.clone());
        Ok(Outcome { with_target: rank(&with), without_target: rank(&without), best })
    }
}

impl fmt::Display for Published {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rank(rank) => rank.fmt(f),
            Self::Unranked => f.pad("-"),
            Self::Overflow => f.pad("overflow"),
            Self::Timeout => f.pad("timeout"),
        }
    }
}

fn as_text<S: Serializer>(value: &impl fmt::Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}
