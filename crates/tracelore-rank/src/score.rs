//! The exact two-part score: the bits that a formula saves, less those that it costs.

use itertools::Itertools;
use tracelore_automata::{Judge, Models, Shape, Steps, TooLarge, Traces};
use tracelore_log::Log;
use tracelore_logic::Formula;

use crate::background::{Background, Frequencies};
use crate::prior;
use crate::term::Term;

/// Scores formulas on one log, with automata.
pub struct Scorer<'a> {
    pub log: &'a Log,
    pub negatives: Option<&'a Log>,
    pub judge: Judge<'a>,
    judge_of_negatives: Option<Judge<'a>>,
    pub frequencies: Frequencies,
    shapes: Vec<Shape>,
    /// How many traces have each shape.
    counts: Vec<usize>,
}

impl<'a> Scorer<'a> {
    pub fn new(log: &'a Log, negatives: Option<&'a Log>) -> Self {
        let shapes = log.traces().map(|trace| Shape::of(trace, log.semantics()));
        let (counts, shapes) = shapes.sorted_unstable().dedup_with_count().unzip();
        let (judge, judge_of_negatives) = (Judge::new(log), negatives.map(Judge::new));
        let frequencies = Frequencies::of(log, judge.columns());
        Self { log, negatives, judge, judge_of_negatives, frequencies, shapes, counts }
    }

    /// The traces on which formulas are compared.
    pub fn traces(&self) -> Traces {
        Traces { semantics: self.log.semantics(), steps: Steps::of(self.log.alphabet()) }
    }

    /// The bits saved by knowing that every trace satisfies the formula.
    pub fn saved(&self, formula: &Formula, background: Background) -> Result<f64, TooLarge> {
        let Traces { semantics, steps } = self.traces();
        let rate =
            |name: &String| self.frequencies.rate(background, self.log.alphabet().find(name));
        let rates = formula.atoms().iter().map(rate).collect_vec();
        let each = Models::new(formula, semantics, steps)?.log2_probabilities(&rates, &self.shapes);
        Ok(each.iter().zip(&self.counts).map(|(log2, &count)| -log2 * count as f64).sum())
    }

    /// The bits of the formula as it is written.
    pub fn cost(&self, formula: &Formula) -> f64 {
        prior::cost(&Term::outline(formula), prior::name_bits(self.log.alphabet().names().len()))
    }

    pub fn bits(&self, formula: &Formula, background: Background) -> Result<f64, TooLarge> {
        Ok(self.saved(formula, background)? - self.cost(formula))
    }

    /// How many traces break the formula.
    pub fn violations(&self, formula: &Formula) -> Result<usize, TooLarge> {
        Ok(self.judge.verdicts(formula)?.filter(|holds| !holds).count())
    }

    /// Whether every trace satisfies the formula, and no negative does.
    pub fn fits(&self, formula: &Formula) -> Result<bool, TooLarge> {
        let negatives =
            self.judge_of_negatives.as_ref().map(|judge| judge.verdicts(formula)).transpose()?;
        Ok(negatives.into_iter().flatten().all(|holds| !holds)
            && self.judge.verdicts(formula)?.all(|holds| holds))
    }
}
