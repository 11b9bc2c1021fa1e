//! Rules over many atoms: the minimal disjunctions of small formulas that hold, at every step or
//! at the first.
//!
//! Enumeration reaches size 5 or so over 40 atoms. This reaches `G((a & !b) -> X c)` and
//! `G(a -> (!b W c))`, because a clause that holds is never extended, and one that fails
//! nearly always does so in the first rows.

use itertools::{Itertools, iproduct};
use rayon::prelude::*;
use tracelore_log::Semantics;

use crate::block::Block;
use crate::corpus::{Corpus, FEW_TRACES};
use crate::row::{Row, vectorised};
use crate::term::{Symbol::*, Term, members};
use crate::word::Word;

/// The most steps in one window of the sample.
const WINDOW: usize = 24;
/// About how many clauses of each family are tested.
const TESTS: f64 = 8e6;
/// The most clauses that are returned, and that one head may make.
const MAX_CLAUSES: usize = 30_000;
const MAX_PER_HEAD: usize = 400;
/// The longest deadline, in steps.
const MAX_DEADLINE: usize = 8;

/// Terms that hold on a sample of the corpus, or on all but a share of its traces.
pub fn mine(corpus: &Corpus<'_>, tolerance: f64) -> Vec<Term> {
    let semantics = corpus.log.semantics();
    let (windows, starts) = sample(corpus);
    let height = windows.iter().map(Word::len).max().unwrap_or(1);
    let block = &Block::pack(&windows, corpus.names.len(), height);
    let literals = iproduct!(0..corpus.names.len(), [true, false])
        .map(|(atom, holds)| Term::literal(atom, holds));
    let literals = literals.collect_vec();
    let (single, paired) = (single_heads(&literals, corpus), paired_heads(&literals, semantics));
    let allowed = (tolerance * corpus.words.len().min(windows.len()) as f64) as u32;
    let mut found = Vec::new();

    if semantics != Semantics::Universal {
        let steps = |words: &[Word]| words.iter().map(Word::len).sum::<usize>() as f64;
        let asked = block.present.iter().map(|&row| row & block.judged).collect();
        let scope = Scope { block, asked, places: steps(&corpus.words), allowed, always: true };
        let next = literals.iter().map(|literal| weak_next(literal.clone(), semantics));
        let timed = scope.parts(literals.iter().cloned().chain(next));
        let depth = depth_for(timed.len(), timed.len(), 3);
        // A clause about the next step alone is news only if it fails at the first.
        let is_news = |clause: &Clause| {
            let now =
                Term(clause.term.0.iter().copied().filter(|&symbol| symbol != Next).collect());
            !block.verdicts(&now).covers(block.judged)
        };
        found.par_extend(timed.par_iter().enumerate().flat_map_iter(|(at, head)| {
            let mut clauses = scope.clauses(head, &[], &timed[at + 1..], depth);
            clauses.retain(|clause| at < literals.len() || is_news(clause));
            clauses
        }));
        let delays = iproduct!(&literals, literals.iter().step_by(2)).map(|(now, next)| Head {
            term: now.clone().join(Iff, &next.clone().under(Next)),
            cores: Vec::new(),
        });
        found.extend(scope.family(&delays.collect_vec(), &[], 1));
        found.extend(scope.family(&single, &timed, 2));
        found.extend(scope.family(&paired, &timed[..literals.len()], 2));
    }

    let asked = vec![block.lanes_of(0..starts)];
    let scope = Scope { block, asked, places: corpus.words.len() as f64, allowed, always: false };
    let plain = literals.iter().map(|literal| Head { term: literal.clone(), cores: Vec::new() });
    let single = plain.chain(single).filter(|head| head.term.0.len() <= 4).collect_vec();
    let conditions = scope.parts(single.iter().map(|head| head.term.clone()));
    found.extend(scope.family(&single, &conditions, 1));
    found.extend(scope.family(&paired, &conditions[..conditions.len().min(256)], 1));

    found.sort_by(|a, b| b.promise.total_cmp(&a.promise));
    found.into_iter().take(MAX_CLAUSES).map(|clause| clause.term).collect()
}

/// Windows of the traces, and how many of them, at the front, start a trace. Beside an even
/// spread there are some for each way in which an atom changes, however rarely.
fn sample(corpus: &Corpus<'_>) -> (Vec<Word>, usize) {
    let words = &corpus.words;
    let capacity = Block::capacity(corpus.longest() > WINDOW || words[0].end.is_unknown());
    if corpus.longest() <= WINDOW && words.len() <= capacity {
        return (words.clone(), words.len());
    }
    let starts = |word: &Word| {
        let last = word.len().saturating_sub(WINDOW);
        (0..last).step_by(WINDOW * 2 / 3).chain([last])
    };
    let all =
        words.iter().flat_map(|word| starts(word).map(move |start| (word, start))).collect_vec();
    let (mut once, mut twice) = ([0u64; 4], [0u64; 4]);
    let is_novel = |&at: &usize| {
        let (word, start) = all[at];
        let pairs = word.steps[start..].iter().take(WINDOW).tuple_windows();
        let seen = pairs.fold([0; 4], |[a, b, c, d], (&x, &y)| {
            [a | x & y, b | x & !y, c | !x & y, d | !x & !y]
        });
        let novel = (0..4).any(|kind| seen[kind] & !twice[kind] != 0);
        for kind in 0..4 {
            twice[kind] |= once[kind] & seen[kind];
            once[kind] |= seen[kind];
        }
        novel
    };
    let novel = (0..all.len()).filter(is_novel).take(capacity / 2).collect_vec();
    let edges =
        (0..all.len()).filter(|&at| all[at].1 == 0 || all[at].1 + WINDOW == all[at].0.len());
    let spread = (0..capacity).map(|lane| lane * all.len() / capacity);
    let chosen =
        novel.into_iter().chain(edges.take(capacity / 4)).chain(spread).unique().take(capacity);
    let chosen = chosen.map(|at| all[at]).sorted_by_key(|&(_, start)| start > 0).collect_vec();
    let windows = chosen.iter().map(|(word, start)| word.window(*start, WINDOW)).collect();
    (windows, chosen.iter().filter(|&&(_, start)| start == 0).count())
}

/// The temporal part of a clause.
struct Head {
    term: Term,
    /// Stronger and simpler terms; a clause that holds with one of them instead is not minimal.
    cores: Vec<Term>,
}

fn weak_next(term: Term, semantics: Semantics) -> Term {
    if semantics == Semantics::Complete {
        term.under(Not).under(Next).under(Not)
    } else {
        term.under(Next)
    }
}

fn single_heads(literals: &[Term], corpus: &Corpus<'_>) -> Vec<Head> {
    let semantics = corpus.log.semantics();
    let mut heads = Vec::new();
    for literal in literals {
        let under = |operators: &[_]| {
            operators.iter().rev().fold(literal.clone(), |term, &op| term.under(op))
        };
        let mut add = |term, cores: &[Term]| heads.push(Head { term, cores: cores.to_vec() });
        add(under(&[Next]), &[]);
        // "From then on" is put to the test once a trace, however long that is.
        if corpus.words.len() >= FEW_TRACES {
            add(under(&[Always]), &[]);
            add(weak_next(under(&[Always]), semantics), &[under(&[Always])]);
        }
        add(under(&[Next, Next]), &[]);
        if semantics == Semantics::Existential {
            // No prefix can break "eventually", so a response needs a deadline.
            let mut soon = under(&[Next]);
            for _ in 1..MAX_DEADLINE {
                let later = literal.clone().join(Or, &soon).under(Next);
                add(later.clone(), &[soon]);
                soon = later;
            }
        } else {
            add(under(&[Eventually]), &[under(&[]), under(&[Next])]);
            add(under(&[Next, Eventually]), &[under(&[Next])]);
            add(under(&[Always, Eventually]), &[under(&[Always])]);
            add(under(&[Eventually, Always]), &[under(&[Always])]);
        }
    }
    heads
}

fn paired_heads(literals: &[Term], semantics: Semantics) -> Vec<Head> {
    let mut heads = Vec::new();
    for (a, b) in iproduct!(literals, literals).filter(|(a, b)| a.atoms() != b.atoms()) {
        let mut add = |term, cores| heads.push(Head { term, cores });
        let (weak, strong) = (a.clone().join(WeakUntil, b), a.clone().join(Until, b));
        let (next, kept) =
            (|term: &Term| weak_next(term.clone(), semantics), a.clone().under(Always));
        add(weak.clone(), vec![b.clone(), kept.clone()]);
        add(next(&weak), vec![next(b), next(&kept)]);

        if semantics != Semantics::Existential {
            add(strong.clone(), vec![b.clone()]);
            add(strong.under(Next), vec![b.clone().under(Next)]);
            add(a.clone().join(And, &b.clone().under(Eventually)).under(Eventually), Vec::new());
            if a < b {
                add(a.clone().join(And, b).under(Eventually), Vec::new());
                add(a.clone().join(Or, b).under(Always).under(Eventually), Vec::new());
            }
        }
    }
    heads
}

/// How many parts of a pool can be added to each head within [`TESTS`].
fn depth_for(heads: usize, pool: usize, most: usize) -> usize {
    let tests = |depth: usize| {
        (1..=depth).fold(heads as f64, |tests, n| tests * pool as f64 / (n + 1) as f64)
    };
    (2..=most).rev().find(|&depth| tests(depth) <= TESTS).unwrap_or(1)
}

/// One disjunct.
struct Part {
    term: Term,
    /// The places asked about at which it is false, and their share.
    fails: Vec<Row>,
    share: f64,
}

struct Clause {
    term: Term,
    /// How many violations independent parts would have shown, for each symbol.
    promise: f64,
}

/// Where clauses must hold.
struct Scope<'a> {
    block: &'a Block,
    asked: Vec<Row>,
    /// How many such places the whole corpus has.
    places: f64,
    /// How many windows may break a clause of one or two parts.
    allowed: u32,
    always: bool,
}

impl Scope<'_> {
    fn part(&self, term: Term) -> Part {
        let fails: Vec<Row> = self.block.with_values(&term, |rows| {
            self.asked.iter().zip(rows).map(|(&asked, &row)| asked & !row).collect()
        });
        let share = f64::from(count(&fails)) / f64::from(count(&self.asked).max(1));
        Part { term, fails, share }
    }

    fn parts(&self, terms: impl Iterator<Item = Term>) -> Vec<Part> {
        terms.map(|term| self.part(term)).collect()
    }

    fn family(&self, heads: &[Head], pool: &[Part], most: usize) -> Vec<Clause> {
        let depth = depth_for(heads.len(), pool.len(), most);
        let clauses = |head: &Head| {
            let cores = self.parts(head.cores.iter().cloned());
            self.clauses(&self.part(head.term.clone()), &cores, pool, depth)
        };
        heads.par_iter().flat_map_iter(clauses).collect()
    }

    /// The minimal clauses of a head and at most `depth` parts of a pool, shortest first.
    fn clauses(&self, head: &Part, cores: &[Part], pool: &[Part], depth: usize) -> Vec<Clause> {
        let mut search = Search { scope: self, cores, chosen: vec![head], found: Vec::new() };
        let broken = broken(&head.fails, &head.fails, self.allowed);
        if broken <= self.allowed {
            search.offer(self.places);
        }
        for depth in (1..=depth).filter(|_| broken > 0) {
            search.extend(&head.fails, self.places * head.share, pool, depth);
        }
        search.found
    }
}

struct Search<'a> {
    scope: &'a Scope<'a>,
    cores: &'a [Part],
    /// The head first.
    chosen: Vec<&'a Part>,
    found: Vec<Clause>,
}

impl<'a> Search<'a> {
    /// Adds exactly `more` parts to those chosen, which are all false at `fails` and would by
    /// chance be so in `expected` places.
    fn extend(&mut self, fails: &[Row], expected: f64, pool: &'a [Part], more: usize) {
        let allowed = if self.chosen.len() == 1 && more == 1 { self.scope.allowed } else { 0 };
        // A clause that chance would hardly break cannot pay for its parts.
        let least = 1.5 * (self.chosen.len() + more) as f64;
        for (at, part) in pool.iter().enumerate() {
            let expected = expected * part.share;
            if expected < least || self.found.len() >= MAX_PER_HEAD {
                continue;
            }
            let broken = broken(fails, &part.fails, allowed);
            self.chosen.push(part);
            if more == 1 && broken <= allowed && expected >= least + 6.0 * f64::from(broken) {
                self.offer(expected);
            } else if more > 1 && broken > 0 {
                let both = fails.iter().zip(&part.fails).map(|(&a, &b)| a & b).collect_vec();
                if both != fails {
                    self.extend(&both, expected, &pool[at + 1..], more - 1);
                }
            }
            self.chosen.pop();
        }
    }

    /// Keeps the chosen parts as a clause, unless it holds with one left out or with a core for its head.
    fn offer(&mut self, expected: f64) {
        let holds = |without: usize, with: Option<&Part>| {
            let parts = self
                .chosen
                .iter()
                .enumerate()
                .filter(|&(at, _)| at != without)
                .map(|(_, &part)| part)
                .chain(with);
            let row = |(row, &asked): (usize, &Row)| {
                parts.clone().fold(asked, |all, part| all & part.fails[row])
            };
            self.scope.asked.iter().enumerate().map(row).all(Row::is_empty)
        };
        let shorter = self.chosen.len() > 1 && (0..self.chosen.len()).any(|at| holds(at, None));
        let atoms = self.chosen.iter().fold(0, |atoms, part| atoms | part.term.atoms());
        let contradicts = |atom| {
            [true, false]
                .iter()
                .all(|&sign| self.chosen.iter().any(|part| part.term == Term::literal(atom, sign)))
        };
        if shorter
            || self.cores.iter().any(|core| holds(0, Some(core)))
            || members(atoms).any(contradicts)
        {
            return;
        }
        let head = &self.chosen[0].term;
        let conditions = self.chosen[1..].iter().map(|part| part.term.clone().under(Not));
        let body = conditions
            .reduce(|all, next| all.join(And, &next))
            .map_or_else(|| head.clone(), |all| all.join(Implies, head));
        let term = if self.scope.always { body.under(Always) } else { body };
        self.found.push(Clause { promise: expected.ln() / term.0.len() as f64, term });
    }
}

vectorised! {
    fn count(rows: &[Row]) -> u32 {
        let mut count = 0;
        for row in rows {
            count += row.count();
        }
        count
    }
}

vectorised! {
    /// The lanes in which both fail at some place; any number over `allowed` if there are more.
    fn broken(a: &[Row], b: &[Row], allowed: u32) -> u32 {
        let mut lanes = Row::NONE;
        for (&a, &b) in a.iter().zip(b) {
            lanes = lanes | a & b;
            if !lanes.is_empty() && (allowed == 0 || lanes.count() > allowed) {
                return allowed + 1;
            }
        }
        lanes.count()
    }
}
