//! The best single formulas for a log.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::time::Instant;

use itertools::{Either, Itertools};
use rayon::prelude::*;
use tracelore_automata::TooLarge;
use tracelore_log::text::{counted, unknown_names};
use tracelore_log::{Log, interrupt::checkpoint};
use tracelore_logic::Formula;

use crate::contest::{Contest, Field, Scored};
use crate::corpus::{Corpus, MAX_ATOMS};
use crate::enumerate::{Enumeration, Limits};
use crate::probes::Probes;
use crate::score::Scorer;
use crate::{
    Background, Candidates, CloseCall, Coverage, Error, MAX_SIZE, Options, Ranked, Ranking,
    ThesisScore, clauses, learn, thesis,
};

/// The default work: the most candidates of one size. It covers size 9 over 3 propositions.
const CANDIDATES: u64 = 12_000_000;
/// The most candidates of one size when a size or a time is given: under a minute of work.
const MAX_CANDIDATES: u64 = 2_000_000_000;
/// The most random candidates, and the largest size of one.
pub(crate) const MAX_RANDOM: (usize, usize) = (1_000_000, 200);
/// Mined clauses join the contest where enumeration stops short of this size.
const DEEP_ENOUGH: usize = 8;
/// Odds of less than 8 to 1 decide nothing.
const CLOSE_BITS: f64 = 3.0;
/// How many of a search's best formulas the thesis's functions put in order.
const SHORTLIST: usize = 200;

/// Ranks the formulas that every trace satisfies and no negative trace does.
pub fn rank(log: &Log, negatives: Option<&Log>, options: &Options) -> Result<Ranking, Error> {
    rank_with_progress(log, negatives, options, &|_| ())
}

/// [`rank`], which says now and then how far the search is.
pub fn rank_with_progress(
    log: &Log,
    negatives: Option<&Log>,
    options: &Options,
    progress: &dyn Fn(Coverage),
) -> Result<Ranking, Error> {
    let names = log.alphabet().names();
    if log.event_count() == 0 || names.is_empty() {
        return Err(Error::NoSteps);
    }
    let by_thesis = options.simplicity.is_some() || options.specificity.is_some();
    // Two at least, to see whether the first is a close call.
    let top = options.top.max(if by_thesis { SHORTLIST } else { 2 });
    let mut ranker = Ranker {
        scorer: Scorer::new(log, negatives),
        options,
        top,
        coverage: None,
        notes: Vec::new(),
    };
    let mut searched = None;
    let candidates: Cow<'_, [Formula]> = match &options.candidates {
        Candidates::Search => {
            let (_, found) = searched.insert(ranker.search(progress)?);
            found.iter().map(|scored| scored.formula.clone()).collect()
        }
        &Candidates::Random { count, seed } => {
            let size = options.max_size.unwrap_or(thesis::RANDOM_SIZE);
            if count > MAX_RANDOM.0 || size > MAX_RANDOM.1 {
                return Err(Error::RandomLimit);
            }
            thesis::random_candidates(names, count, size, seed).into()
        }
        Candidates::Given(formulas) => {
            let atoms = formulas.iter().flat_map(Formula::atoms).map(String::as_str);
            ranker.notes.extend(unknown_names(atoms, names));
            let fits =
                |formula: &&Formula| options.max_size.is_none_or(|most| formula.size() <= most);
            formulas.iter().filter(fits).cloned().collect()
        }
    };
    let ranked = |formula: Formula, bits, thesis| Ranked {
        text: formula.english_for(log.schema()),
        formula,
        bits,
        thesis,
    };
    let (background, formulas, close_call) = if by_thesis {
        let ranking = thesis::rank(
            log,
            negatives,
            &candidates,
            options.simplicity,
            options.specificity,
            options.top,
        )?;
        ranker.note_too_large(&ranking.too_large);
        let (background, _) =
            ranker.given(&ranking.rows.iter().map(|row| row.formula.clone()).collect_vec());
        let row = |thesis::Row { formula, score, simplicity, specificity }| {
            let bits = ranker.scorer.bits(&formula, background)?;
            Ok(ranked(formula, bits, Some(ThesisScore { score, simplicity, specificity })))
        };
        (background, ranking.rows.into_iter().map(row).collect::<Result<_, Error>>()?, None)
    } else {
        let (background, scored) = searched.unwrap_or_else(|| ranker.given(&candidates));
        let close_call = close_call(&ranker.scorer, &scored);
        let best = scored.into_iter().take(options.top);
        (
            background,
            best.map(|scored| ranked(scored.formula, scored.bits, None)).collect(),
            close_call,
        )
    };
    Ok(Ranking { formulas, background, search: ranker.coverage, close_call, notes: ranker.notes })
}

struct Ranker<'a> {
    scorer: Scorer<'a>,
    options: &'a Options,
    top: usize,
    coverage: Option<Coverage>,
    notes: Vec<String>,
}

impl Ranker<'_> {
    /// The backgrounds to try, each with what the log costs under it.
    fn backgrounds(&self) -> Vec<(Background, f64)> {
        let all = self
            .options
            .background
            .map_or(vec![Background::Uniform, Background::Fitted], |only| vec![only]);
        all.into_iter()
            .map(|background| (background, self.scorer.frequencies.code_length(background)))
            .collect()
    }

    fn search(&mut self, progress: &dyn Fn(Coverage)) -> Result<(Background, Vec<Scored>), Error> {
        let (scorer, &Options { max_size, time_limit, .. }) = (&self.scorer, self.options);
        if max_size.is_some_and(|size| size > MAX_SIZE) {
            return Err(Error::SizeLimit);
        }
        let limits = Limits {
            candidates: if max_size.is_some() || time_limit.is_some() {
                MAX_CANDIDATES
            } else {
                CANDIDATES
            },
            max_size: max_size.unwrap_or(MAX_SIZE),
            deadline: time_limit.and_then(|limit| Instant::now().checked_add(limit)),
            progress,
        };
        let counts = &scorer.frequencies.counts;
        if counts.len() > MAX_ATOMS {
            self.notes.push(format!(
                "only the {MAX_ATOMS} most frequent of {} names were searched",
                counts.len()
            ));
        }
        let names =
            (0..counts.len()).sorted_by_key(|&name| Reverse(counts[name])).take(MAX_ATOMS).sorted();
        let corpus = &Corpus::new(scorer.log, &scorer.frequencies, &names.collect_vec());
        let probes = &Probes::new(
            corpus,
            &scorer.negatives.map(|log| corpus.words_of(log)).unwrap_or_default(),
        );
        let enumeration = &Enumeration::run(probes, corpus.atoms(), corpus.name_bits, limits);
        self.coverage = Some(enumeration.coverage);
        let mut clauses = Vec::new();
        if enumeration.coverage.complete_to_size < DEEP_ENOUGH.min(limits.max_size) {
            clauses = clauses::mine(corpus, 0.0);
        }
        let field = Field {
            corpus,
            scorer,
            probes,
            enumeration,
            clauses: &clauses,
            max_size: max_size.unwrap_or(usize::MAX),
        };
        let mut best: Option<(Background, Contest<'_>, f64)> = None;
        for (background, data) in self.backgrounds() {
            let to_beat = best.as_ref().map_or(f64::INFINITY, |&(.., total)| total);
            let mut contest = Contest::new(&field, background);
            contest.rank(1, data - to_beat);
            let total = total(data, &contest.ranked);
            if total < to_beat {
                best = Some((background, contest, total));
            }
        }
        let (background, mut contest, _) = best.expect("there is a background");
        contest.rank(self.top, f64::NEG_INFINITY);
        let ranked = contest.ranked;
        if ranked.is_empty() && scorer.negatives.is_some() && max_size.is_none() {
            // No small formula rejects all the negatives, but several together do.
            let rules = learn(scorer.log, scorer.negatives, 0.0)?
                .into_iter()
                .filter_map(|rule| rule.formula);
            return Ok(self.given(&[Formula::all(rules)]));
        }
        Ok((background, ranked))
    }

    /// Scores the candidates that fit, as they are written, and keeps the best of equivalent ones.
    fn given(&mut self, candidates: &[Formula]) -> (Background, Vec<Scored>) {
        let (scorer, backgrounds) = (&self.scorer, self.backgrounds());
        let scores = |formula: &Formula| {
            checkpoint();
            let score = |&(background, _): &(Background, f64)| {
                let saved = scorer.saved(formula, background)?;
                Ok(Scored { formula: formula.clone(), saved, bits: saved - scorer.cost(formula) })
            };
            scorer.fits(formula)?.then(|| backgrounds.iter().map(score).collect()).transpose()
        };
        let (scores, too_large): (Vec<Option<Vec<Scored>>>, Vec<_>) =
            candidates.par_iter().partition_map(|formula| {
                scores(formula)
                    .map_or_else(|why| Either::Right((formula.clone(), why)), Either::Left)
            });
        let rankings = backgrounds.iter().enumerate().map(|(at, &(background, data))| {
            let scored = scores.iter().flatten().map(|each| each[at].clone());
            let scored = scored.sorted_by(|a, b| b.bits.total_cmp(&a.bits)).collect_vec();
            (total(data, &scored), background, scored)
        });
        let (_, background, scored) =
            rankings.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a background");
        let mut distinct: Vec<Scored> = Vec::new();
        for next in scored {
            if distinct.len() < self.top
                && !distinct.iter().any(|known| known.repeats(&next, scorer))
            {
                distinct.push(next);
            }
        }
        self.note_too_large(&too_large);
        (background, distinct)
    }

    fn note_too_large(&mut self, formulas: &[(Formula, TooLarge)]) {
        if let Some((formula, why)) = formulas.first() {
            let count = counted(formulas.len() as u64, "candidate");
            self.notes.push(format!("left out {count}, such as `{formula}`: {why}"));
        }
    }
}

/// What the log costs with the first formula, or with none if that is less.
fn total(data: f64, ranked: &[Scored]) -> f64 {
    data - ranked.first().map_or(0.0, |best| best.bits.max(0.0))
}

fn close_call(scorer: &Scorer<'_>, scored: &[Scored]) -> Option<CloseCall> {
    let [first, second, ..] = scored else { return None };
    let pairs = [(1, first, second), (2, second, first)]
        .into_iter()
        .filter(|_| first.bits - second.bits < CLOSE_BITS);
    let witnesses = pairs.filter_map(|(satisfies, holds, fails)| {
        Some((satisfies, scorer.traces().counterexample(&holds.formula, &fails.formula).ok()??))
    });
    let (satisfies, word) = witnesses.min_by_key(|(_, word)| word.len())?;
    Some(CloseCall { trace: word.to_string(), satisfies })
}
