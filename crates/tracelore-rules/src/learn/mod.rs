//! Learning a short, ranked, non-redundant set of rules by minimum description length.
//!
//! A rule is worth stating if it makes the traces cheaper to describe than it costs to write down,
//! with its exceptions. The search runs on a bounded sample; the evidence is then counted on the
//! whole log.

mod abreast;
mod candidate;
mod chance;
mod choices;
mod code;
mod contender;
mod corpus;
mod deadline;
mod family;
mod implication;
mod list;
mod measure;
mod partners;
mod points;
mod probe;
mod screen;
mod select;
mod shape;
mod shapes;

use itertools::Itertools;
pub use measure::{Evidence, Measure};
use tracelore_automata::{State, Verdict};
use tracelore_log::{Log, Parts, PartsError, Sample};

use crate::{Example, Rule, Span};
use candidate::Candidate;
use corpus::Corpus;
use list::Line;
use measure::{Measured, Tally};
use select::Selector;
use shape::Shape;
use shapes::NEGATIVE;

const SAMPLE: Sample = Sample { events: 400_000 };
/// With fewer cases than this, or as many occurrences of each event type in a stream, rules that
/// hold but do not pay for themselves fill the list up to [`THIN_LIST`].
const FEW: usize = 20;
const THIN_LIST: usize = 10;
const THIN_BITS: f64 = -30.0;
/// With more event types, each has few rules, and the first look at pairs finds them.
const RESCREENED_TYPES: usize = 200;
const EXAMPLE_STEPS: usize = 14;
const HISTOGRAM_BARS: usize = 16;

/// The rules of an event log.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Learned {
    /// Those that save most first.
    pub rules: Vec<Rule>,
    /// The bits that the log takes with no rules, each event coded by its frequency.
    pub baseline_bits: f64,
}

/// Learns the rules of an event log; Boolean traces get none. Each may be broken by the share `tolerance` of the traces
/// that trigger it; on a stream, of its triggers.
///
/// ```
/// use tracelore_log::Log;
///
/// let log = Log::from_names((1..40).map(|reads| [vec!["open"], vec!["read"; reads % 5], vec!["close"]].concat()));
/// let rules = tracelore_rules::learn(&log, 0.1)?.rules;
/// assert!(rules.iter().any(|rule| rule.text == r#"Every trace starts with "open"."#));
/// # Ok::<(), tracelore_log::PartsError>(())
/// ```
pub fn learn(parts: &impl Parts, tolerance: f64) -> Result<Learned, PartsError> {
    let sample = parts.run(&SAMPLE)?;
    if sample.event_count() == 0 || sample.alphabet().is_boolean() {
        return Ok(Learned::default());
    }
    let corpus = Corpus::new(&sample);
    let lines = list::merge(search(&corpus, &sample, tolerance));

    let measured =
        lines.iter().map(|line| Measured::new(&line.instance(sample.alphabet()), line.deadline));
    let evidence = parts.run(&Measure { rules: measured.collect() })?;
    let is_tolerated = |tally: &Tally| tally.violations as f64 <= tolerance * tally.triggers as f64;
    let found = lines.into_iter().zip(evidence.tallies).filter(|(_, tally)| is_tolerated(tally));
    let (mut lines, tallies): (Vec<_>, Vec<_>) =
        found.sorted_by(|a, b| b.0.bits.total_cmp(&a.0.bits)).unzip();
    lines
        .iter_mut()
        .zip(&tallies)
        .for_each(|(line, tally)| line.has_exceptions = tally.violations > 0);

    let total = f64::from(corpus.total());
    let scale = evidence.events as f64 / (total - f64::from(corpus.frequency[corpus.end()]));
    let kept =
        itertools::izip!(&lines, tallies, list::independent(&lines, &corpus)).filter(|kept| kept.2);
    let rules = (1..).zip(kept).map(|(rank, (line, tally, _))| Rule {
        id: format!("R{rank}"),
        bits: (line.bits * scale * 10.0).round() / 10.0,
        ..rule(line, &tally, &corpus, &sample)
    });
    let frequencies = corpus
        .frequency
        .iter()
        .map(|&frequency| f64::from(frequency))
        .filter(|&frequency| frequency > 0.0);
    let baseline_bits = (scale
        * frequencies.map(|frequency| frequency * (total / frequency).log2()).sum::<f64>())
    .round();
    Ok(Learned { rules: rules.collect(), baseline_bits })
}

fn search(corpus: &Corpus, sample: &Log, tolerance: f64) -> Vec<Line> {
    let mut selector = Selector::new(corpus, tolerance);
    let (only_after, only_before) = (Shape::named("only-after"), Shape::named("only-before"));
    let seed = |candidate: &Candidate, slot: usize| {
        let twins = [("Not Response", &only_after), ("Precedence", &only_before)];
        let twin = twins.into_iter().find(|(name, _)| *name == candidate.shape.template.name());
        (candidate.clone(), slot, twin.map(|(_, twin)| twin.clone()))
    };
    let enter = |selector: &mut Selector<'_>, mut candidates: Vec<Candidate>| {
        // A rule that only the end of a trace can break says nothing of a stream.
        candidates.retain(|candidate| {
            !corpus.is_stream
                || candidate
                    .shape
                    .dfa
                    .states()
                    .any(|state| candidate.shape.dfa.verdict(state) == Verdict::Broken)
        });
        selector.enter_families(
            candidates
                .iter()
                .filter_map(|candidate| Some(seed(candidate, candidate.shape.passive_slot()?))),
        );
        // The family of a rule that only forbids includes the rule itself, and is stricter about it.
        candidates.retain(|candidate| {
            candidate.shape.passive_slot().is_none_or(|slot| {
                candidate.shape.triggers.contains(&slot) || candidate.shape.can_owe()
            })
        });
        selector.enter(candidates);
    };

    for shape in NEGATIVE
        .map(Shape::named)
        .into_iter()
        .filter(|shape| !corpus.is_stream || shape.is_about_order())
    {
        selector.enter_families(
            corpus.present().map(|event| seed(&Candidate::new(&shape, [event; 2]), 1)),
        );
    }
    selector.enter(choices::propose(corpus, tolerance));
    let is_small =
        if corpus.is_stream { corpus.text.len() / corpus.end() } else { corpus.cases.len() } < FEW;
    let pairs = screen::pairs(&selector, if is_small { THIN_BITS } else { 0.0 });
    enter(&mut selector, pairs);
    selector.choose();
    if selector.has_work_left() {
        // What promises most now is what the first rules left unexplained.
        let pairs = if corpus.end() <= RESCREENED_TYPES {
            screen::pairs(&selector, selector.least)
        } else {
            Vec::new()
        };
        let triples = screen::triples(&selector);
        enter(&mut selector, [pairs, triples].concat());
        selector.choose();
    }
    selector.prune();
    let tendencies = selector.put_laws_first();
    // A deadline comes before the rules that would only approximate it by the order of events.
    let responses = match corpus.is_stream {
        true => deadline::choose(&mut selector.code, sample, tolerance, selector.least),
        false => Vec::new(),
    };
    selector.restate(tendencies, selector.least);
    if is_small {
        selector.choose_thin(THIN_LIST.saturating_sub(selector.chosen.len() + responses.len()));
    }
    let line = |rule: contender::Proven| Line {
        has_exceptions: rule.has_exceptions(),
        bits: rule.bits,
        parts: vec![rule.candidate],
        deadline: None,
    };
    selector
        .chosen
        .into_iter()
        .filter(|rule| !rule.is_replaced)
        .map(line)
        .chain(responses)
        .collect()
}

fn rule(line: &Line, tally: &Tally, corpus: &Corpus, sample: &Log) -> Rule {
    let (instance, clock) = (line.instance(sample.alphabet()), sample.clock());
    let bounds = clock.and_then(|clock| tally.delays.describe(clock));
    let bars = clock.map(|clock| tally.delays.histogram(clock, HISTOGRAM_BARS)).unwrap_or_default();
    let is_awaited = corpus.is_stream
        && matches!(instance.template.span, Some(Span::ToNext(..)))
        && can_wait(&line.parts[0].shape);
    let longest =
        tally.delays.max().filter(|_| is_awaited).map(|ticks| deadline::deadline(ticks, clock));
    Rule {
        formula: Some(instance.formula()),
        text: instance.sentence(),
        triggers: tally.triggers,
        violations: tally.violations,
        delay: bounds.map(|bounds| bounds.range()),
        delay_modes: bounds
            .map(|bounds| bounds.modes())
            .filter(|modes| modes.len() > 1)
            .unwrap_or_default(),
        deadline: line.deadline.or(longest),
        histogram: bars.into_iter().map(|bar| (bar.low, bar.high, bar.count)).collect(),
        example: example(&line.parts[0], corpus, sample),
        template: Some(instance.template.name.clone()).filter(|name| !name.is_empty()),
        binding: instance.slots,
        ..Rule::default()
    }
}

/// Whether it can owe something while other events pass.
fn can_wait(shape: &Shape) -> bool {
    let waits = |state: State| {
        shape.dfa.verdict(state) == Verdict::Open && shape.dfa.next(state, shape::OTHER) == state
    };
    shape.dfa.states().any(waits)
}

/// Steps around the first trigger in a short trace that follows the rule.
fn example(candidate: &Candidate, corpus: &Corpus, sample: &Log) -> Option<Example> {
    let triggering = candidate.triggering(corpus);
    let follows = |&trace: &usize| {
        corpus.is_stream || candidate.reach_in(corpus, [&corpus.traces[trace]]).violations == 0
    };
    let traces = (0..corpus.traces.len()).filter(|&trace| triggering[trace]).take(20);
    let trace = traces.sorted_by_key(|&trace| corpus.traces[trace].steps.len()).find(follows)?;
    let trace = sample.trace(corpus.cases.iter().position(|&known| known as usize == trace)?);
    let letters = candidate.letters(corpus.end());
    let first = trace.letters().iter().position(|letter| letters[letter.index()] > 0).unwrap_or(0);
    let start = first.saturating_sub(2).min(trace.len().saturating_sub(EXAMPLE_STEPS));
    let events = trace.letters()[start..]
        .iter()
        .take(EXAMPLE_STEPS)
        .map(|&letter| sample.alphabet().label(letter).into_owned());
    Some(Example {
        case: trace.case().to_owned(),
        position: start as u64 + 1,
        events: events.collect(),
    })
}
