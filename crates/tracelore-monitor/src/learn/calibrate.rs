//! Choosing each family's level from the alarms that it raises in cross-validation.
//!
//! Every training trace is scored by the checks that the other traces would have given. Choosing
//! levels on those scores and then counting the alarms that remain would flatter the choice, so the
//! rate comes from a second cross-validation, of the choice itself.

use std::fmt;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tracelore_log::text::{counted, grouped, listed, rounded};

use super::family::{FAMILIES, Family, Levels, NOVELTY, OFF};

/// The folds of the second cross-validation, and the blocks into which a stream is cut.
pub const FOLDS: usize = 10;

/// The margins that are tried, boldest first.
const MARGINS: [u8; 4] = [2, 3, 4, 6];

/// How many traces, or events of a stream, had each set of scores, by fold. Zeros are left out.
pub type Scores = FxHashMap<Levels, [u64; FOLDS]>;

/// How often the checks should flag normal data. It prints as a sentence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// The expected share of normal traces, or of a stream's events, that is flagged.
    pub rate: f64,
    /// The ceiling that was asked for.
    pub ceiling: f64,
    /// Whether rates are shares of events instead of traces.
    pub per_event: bool,
    /// The traces or events in cross-validation.
    pub tried: u64,
    /// How many of them were flagged.
    pub alarms: u64,
    /// The training traces that looked faulty and were not learned from. They count in the rate,
    /// because they may be normal, unless `faulty` was given.
    pub set_aside: u64,
    /// Some of their cases.
    pub set_aside_cases: Vec<String>,
    /// The share of the training traces that the user said may have failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub faulty: Option<f64>,
}

impl Calibration {
    /// Whether the data supports the rate asked for.
    pub fn is_supported(&self) -> bool {
        self.rate <= self.ceiling
    }
}

impl fmt::Display for Calibration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = |share: f64| format!("{}%", rounded(100.0 * share));
        let unit = if self.per_event { "event" } else { "trace" };
        let (rate, ceiling, tried) =
            (percent(self.rate), percent(self.ceiling), counted(self.tried, unit));
        let alarms = grouped(self.alarms);
        write!(
            f,
            "Expect `check` to flag about {rate} of normal {unit}s ({alarms} of {tried} in cross-validation)."
        )?;
        if self.set_aside > 0 {
            let more = (self.set_aside > self.set_aside_cases.len() as u64).then_some("others");
            let cases = listed(self.set_aside_cases.iter().map(|case| &**case).chain(more), "and");
            let traces = counted(self.set_aside, "training trace");
            match self.faulty {
                None => {
                    write!(f, " That includes {traces} set aside as faulty, which `check` flags")?
                }
                Some(_) => {
                    write!(f, " It also flags {traces} set aside as unusual, and any like them")?
                }
            }
            write!(f, ": {cases}.")?;
        }
        if self.is_supported() {
            return Ok(());
        }
        write!(f, " The data cannot support the ceiling of {ceiling}")?;
        if self.ceiling > 0.0 && allowed_alarms(self.ceiling, self.tried).is_none() {
            let needed = (1.0 / self.ceiling).ceil() as u64 - 1;
            write!(f, ": that takes at least {}", counted(needed, unit))?;
        }
        write!(f, ".")
    }
}

/// The rate that some alarms speak for: Jeffreys' estimate, but never less than one in all tried.
pub fn rate(alarms: u64, tried: u64) -> f64 {
    (alarms as f64 + 0.5).max(1.0) / (tried + 1) as f64
}

/// The most alarms among `tried` that keep under a rate, if even none does.
fn allowed_alarms(rate: f64, tried: u64) -> Option<u64> {
    let expected = rate * (tried + 1) as f64;
    (expected >= 1.0).then_some((expected - 0.5) as u64)
}

/// The levels to run at, and what to expect of them.
pub fn calibrate(
    scores: &Scores,
    tried: u64,
    set_aside: u64,
    per_event: bool,
    asked: Option<f64>,
) -> (Levels, Calibration) {
    let ceiling = asked.unwrap_or(if per_event { 0.0001 } else { 0.001 });
    let total = tried + set_aside;
    let allowed = allowed_alarms(ceiling, total);
    let budget = allowed.unwrap_or(0).saturating_sub(if asked.is_some() { set_aside } else { 0 });
    // A monitor that lets an unknown event pass is of no use, nor is one that ignores the listed
    // rules only because the log is small. Those may cost a few alarms, and the rate says so.
    let few = (tried / 50).clamp(2, 10).max(budget);
    let essential = if allowed.is_some() && asked.is_some() { 0 } else { few };
    let trial = Trial::new(scores, few);
    let outcome = |(spend, margin)| {
        let policy = Policy { essential, spend, margin, favours_novelty: asked.is_some() };
        let levels = trial.choose(policy, None);
        (levels, trial.nested_alarms(policy).max(trial.alarms(&levels, |_| true)))
    };

    // Nobody asked for the default ceiling to be used up. But some alarms no caution spares, such as
    // a lone faulty trace's, and to switch its families off for those would only blind them.
    let wariest = outcome((0, OFF));
    let spend = asked
        .map_or(allowed_alarms(ceiling / 3.0, total).unwrap_or(0).max(wariest.1.min(few)), |_| {
            budget
        });
    let limit = spend.max(wariest.1 + u64::from(allowed.is_none()));
    let spends = std::iter::successors(Some(spend), |&spend| (spend > 0).then(|| spend * 7 / 8));
    let policies = spends
        .map(|spend| (spend, MARGINS[0]))
        .chain(MARGINS[1..].iter().map(|&margin| (0, margin)));
    let (levels, alarms) =
        policies.map(outcome).find(|&(_, alarms)| alarms <= limit).unwrap_or(wariest);

    let alarms = alarms + set_aside;
    let rate = rate(alarms, total);
    (
        levels,
        Calibration {
            rate,
            ceiling,
            per_event,
            tried: total,
            alarms,
            set_aside,
            set_aside_cases: Vec::new(),
            faulty: None,
        },
    )
}

/// A way to choose levels.
#[derive(Clone, Copy)]
struct Policy {
    /// The alarms that unseen events and the listed rules may each raise, whatever else is allowed.
    essential: u64,
    /// The alarms that all families may raise together.
    spend: u64,
    /// How many levels a noisy family stays above the one at which it is quiet enough.
    margin: u8,
    /// Whether the limits on novelty spend first, with no margin. Nearly any fault makes new
    /// sequences, so an alarm buys the most there; the other families explain a fault better.
    favours_novelty: bool,
}

/// The scores that can matter to a choice.
struct Trial {
    rows: Vec<(Levels, [u64; FOLDS])>,
    /// For each family and level, by fold, the alarms that it raises.
    tails: Vec<Vec<[u64; FOLDS]>>,
}

impl Trial {
    /// No family will be allowed more than `most` alarms.
    fn new(scores: &Scores, most: u64) -> Self {
        let mut tails = vec![vec![[0; FOLDS]; 2]; FAMILIES];
        for (row, counts) in scores {
            for (tail, &score) in tails.iter_mut().zip(&row.0).filter(|(_, score)| **score > 0) {
                tail.resize(tail.len().max(usize::from(score) + 2), [0; FOLDS]);
                tail[1..=score.into()].iter_mut().for_each(|sum| add(sum, counts));
            }
        }
        let mut trial = Self { rows: Vec::new(), tails };
        let lowest = |family| (0..FOLDS).map(|fold| trial.level(family, most, 0, Some(fold))).min();
        let lowest = Levels(std::array::from_fn(|family| lowest(family).unwrap_or(1)));
        trial.rows = scores
            .iter()
            .filter(|(row, _)| lowest.flags(row))
            .map(|(&row, &counts)| (row, counts))
            .collect();
        trial
    }

    /// The tightest level at which a family raises at most `quota` alarms, with its margin.
    fn level(&self, family: usize, quota: u64, margin: u8, left_out: Option<usize>) -> u8 {
        let alarms = |counts: &[u64; FOLDS]| {
            counts.iter().sum::<u64>() - left_out.map_or(0, |fold| counts[fold])
        };
        match self.tails[family][1..].partition_point(|counts| alarms(counts) > quota) as u8 {
            0 => 1,
            noisy => (noisy + 1).saturating_add(margin),
        }
    }

    /// Starts where no family raises an alarm, then raises all families' quotas in step.
    fn choose(&self, policy: Policy, left_out: Option<usize>) -> Levels {
        let is_favoured = |family: &usize| policy.favours_novelty && NOVELTY.contains(family);
        let level = |family, quota| {
            self.level(
                family,
                quota,
                if is_favoured(&family) { 0 } else { policy.margin },
                left_out,
            )
        };
        let mut levels = Levels(std::array::from_fn(|family| level(family, 0)));
        for family in [Family::Events, Family::Rules] {
            levels[family] = level(family as usize, policy.essential);
        }
        let (first, second): (Vec<_>, Vec<_>) = (0..FAMILIES).partition(is_favoured);
        let quotas = std::iter::successors(Some(1), |quota| Some(quota + 1 + quota / 8));
        let quotas = quotas.take_while(|&quota| quota <= policy.spend);
        for families in [first, second] {
            for (quota, &family) in
                quotas.clone().flat_map(|quota| families.iter().map(move |family| (quota, family)))
            {
                let mut tighter = levels;
                tighter.0[family] = level(family, quota).min(levels.0[family]);
                if tighter != levels
                    && self.alarms(&tighter, |fold| Some(fold) != left_out) <= policy.spend
                {
                    levels = tighter;
                }
            }
        }
        levels
    }

    fn alarms(&self, levels: &Levels, in_fold: impl Fn(usize) -> bool) -> u64 {
        let mut sums = [0; FOLDS];
        self.rows
            .iter()
            .filter(|(row, _)| levels.flags(row))
            .for_each(|(_, counts)| add(&mut sums, counts));
        (0..FOLDS).filter(|&fold| in_fold(fold)).map(|fold| sums[fold]).sum()
    }

    /// The alarms in each fold at the levels that the other folds choose.
    fn nested_alarms(&self, policy: Policy) -> u64 {
        let scaled = Policy { spend: policy.spend - policy.spend / FOLDS as u64, ..policy };
        (0..FOLDS)
            .map(|fold| self.alarms(&self.choose(scaled, Some(fold)), |other| other == fold))
            .sum()
    }
}

pub fn add(sums: &mut [u64; FOLDS], more: &[u64; FOLDS]) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum = sum.wrapping_add(*more));
}
