//! What the page's script needs: the findings, and the steps around them.
//!
//! Each text is stored once and rows are arrays, which keeps 100,000 findings small.

use std::{collections::BTreeMap, ops::Range, ptr};

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Serialize;
use tracelore_log::{Clock, Letter, Trace, text::printable};
use tracelore_model::Model;
use tracelore_monitor::{Finding, Kind};

use crate::Checked;

/// How many steps are kept on each side of a finding: the most that fits [`STEP_BUDGET`].
const CONTEXTS: [usize; 4] = [200, 60, 20, 6];
const STEP_BUDGET: usize = 1_000_000;

/// A place in [`Data::texts`].
type Text = usize;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Data {
    texts: Vec<String>,
    /// All events or propositions, so that sentences can show them as names.
    names: Vec<Text>,
    boolean: bool,
    /// Those in which delays are written; none for plain numbers.
    units: &'static [(f64, &'static str)],
    ticks_per_unit: Option<i64>,
    /// The names that are true in each letter that a stretch uses.
    letters: Vec<Vec<Text>>,
    traces: Vec<TraceRow>,
    findings: Vec<FindingRow>,
}

/// Its case, its length, the step from 0 at which its loop starts, and the stretches kept.
type TraceRow = (Text, usize, Option<usize>, Vec<Stretch>);

/// Its first step from 0, its letters, and the ticks since the step before; for the first, since
/// the start of the trace.
type Stretch = (usize, Vec<usize>, Vec<u64>);

/// Its place in [`Data::traces`], its position, whether it is at the end, its trigger's position,
/// its line, how many other checks it broke, its cause, and the texts of [`Texts::of_finding`].
type FindingRow = (usize, u64, u8, u64, u64, usize, usize, [Text; 10]);

#[derive(Default)]
struct Texts(IndexSet<String, FxBuildHasher>);

impl Texts {
    fn add(&mut self, text: &str) -> Text {
        self.0.get_index_of(text).unwrap_or_else(|| self.0.insert_full(text.to_owned()).0)
    }

    fn of_finding(&mut self, finding: &Finding, formula: &str) -> [Text; 10] {
        let Finding { rule, text, expected, seen, file, .. } = finding;
        let (kind, evidence) = (kind(finding.kind), finding.evidence.as_deref().unwrap_or(""));
        let sequel = &finding
            .sequel
            .as_ref()
            .map(|sequel| format!("{} {sequel}", sequel.link()))
            .unwrap_or_default();
        let time = finding.time.as_deref().unwrap_or_default();
        [kind, rule, text, formula, expected, seen, evidence, file, time, sequel]
            .map(|text| self.add(text))
    }
}

/// JSON that is safe inside a `script` element.
pub fn script_json(model: &Model, checked: Option<&Checked>) -> String {
    let (mut data, mut texts) = (Data::default(), Texts::default());
    let seen = checked.iter().flat_map(|checked| checked.log.alphabet().names());
    data.names =
        model.training.event_types.keys().chain(seen).map(|name| texts.add(name)).collect();
    if let Some(checked) = checked {
        add_findings(&mut data, &mut texts, checked);
    }
    data.texts = texts.0.iter().map(|text| printable(text).into_owned()).collect();
    serde_json::to_string(&data).expect("no map has keys").replace('<', "\\u003c")
}

fn add_findings(data: &mut Data, texts: &mut Texts, Checked { log, report, causes }: &Checked) {
    data.boolean = log.alphabet().is_boolean();
    data.units = if log.clock().is_some_and(|clock| clock.dated) { &Clock::UNITS } else { &[] };
    data.ticks_per_unit = log.clock().map(|clock| clock.ticks_per_unit());

    let mut flagged = BTreeMap::<usize, Vec<&Finding>>::new();
    let located = || report.findings.iter().filter_map(|finding| Some((finding.trace?, finding)));
    located().for_each(|(trace, finding)| flagged.entry(trace).or_default().push(finding));
    let kept = |context| {
        flagged.iter().map(move |(&trace, findings)| {
            (log.trace(trace), windows(findings, context, log.trace(trace).len()))
        })
    };
    let steps = |context| kept(context).flat_map(|(_, kept)| kept).map(|kept| kept.len()).sum();
    let [wider @ .., narrowest] = CONTEXTS;
    let context = wider.into_iter().find(|&context| STEP_BUDGET >= steps(context));

    let mut letters = IndexSet::<Letter, FxBuildHasher>::default();
    for (trace, windows) in kept(context.unwrap_or(narrowest)) {
        let stretches = windows.into_iter().map(|steps| stretch(trace, steps, &mut letters));
        let case = texts.add(trace.case());
        data.traces.push((case, trace.len(), trace.loop_start(), stretches.collect()));
    }
    let names = |letter| log.alphabet().true_names(letter).map(|name| texts.add(name)).collect();
    data.letters = letters.into_iter().map(names).collect();

    let places: FxHashMap<usize, usize> = flagged.keys().copied().zip(0..).collect();
    // The other findings of a trace share the cause of its lead.
    let unit =
        |finding: &Finding| (finding.trace, report.is_of_streams.then(|| ptr::from_ref(finding)));
    let cause_of: FxHashMap<_, usize> = (0..)
        .zip(causes)
        .flat_map(|(place, cause)| cause.leads.iter().map(move |lead| (unit(lead), place)))
        .collect();
    let mut formulas = FxHashMap::default();
    for (trace, finding) in located() {
        let formula = finding
            .formula
            .as_ref()
            .map_or("", |formula| formulas.entry(formula).or_insert_with(|| formula.to_string()));
        data.findings.push((
            places[&trace],
            finding.position,
            finding.at_end.into(),
            finding.trigger.as_ref().map_or(0, |trigger| trigger.position),
            finding.line,
            finding.also.len(),
            cause_of[&unit(finding)],
            texts.of_finding(finding, formula),
        ));
    }
}

fn step(position: u64) -> usize {
    position.saturating_sub(1) as usize
}

/// The steps around a trace's findings, and their triggers: ascending, and apart.
fn windows(findings: &[&Finding], context: usize, length: usize) -> Vec<Range<usize>> {
    let around = |position, context| {
        step(position).saturating_sub(context).min(length)
            ..(step(position) + context + 1).min(length)
    };
    let spots = findings.iter().map(|finding| around(finding.position, context));
    let triggers = findings.iter().flat_map(|finding| &finding.trigger);
    spots
        .chain(triggers.map(|trigger| around(trigger.position, 0)))
        .sorted_unstable_by_key(|window| window.start)
        .coalesce(|a, b| if b.start <= a.end { Ok(a.start..a.end.max(b.end)) } else { Err((a, b)) })
        .collect()
}

fn stretch(
    trace: Trace<'_>,
    steps: Range<usize>,
    letters: &mut IndexSet<Letter, FxBuildHasher>,
) -> Stretch {
    let gaps = trace.times().map(|times| {
        let times = times.first().into_iter().chain(&times[steps.clone()]);
        times.tuple_windows().map(|(before, time)| time.abs_diff(*before)).collect()
    });
    let numbers =
        trace.letters()[steps.clone()].iter().map(|&letter| letters.insert_full(letter).0);
    (steps.start, numbers.collect(), gaps.unwrap_or_default())
}

fn kind(kind: Kind) -> &'static str {
    match kind {
        Kind::UnseenEvent => "new event",
        Kind::Rule => "broken rule",
        Kind::Count => "wrong count",
        Kind::Deadline => "missed deadline",
        Kind::Period => "off its rhythm",
        Kind::Sequence => "new order",
        Kind::Delay => "odd delay",
        Kind::Open => "still owed",
    }
}
