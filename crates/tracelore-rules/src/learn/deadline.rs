//! Responses on a stream. No prefix breaks `G(x -> F y)`, so it earns its bits by its deadline:
//! by how much more surely `y` comes that soon after `x` than after any step.

use itertools::Itertools;
use rayon::prelude::*;
use tracelore_log::{Clock, Log, Trace};

use super::candidate::{Candidate, exception_cost};
use super::code::Code;
use super::corpus::{Run, Symbol};
use super::list::Line;
use super::partners::partners;
use super::shape::Shape;
use crate::Deadline;

const PARTNERS: usize = 4;
/// A reply that mostly comes that soon anyway, as a periodic event does, is no response.
const LEAST_BITS_EACH: f32 = 1.0;

struct Response {
    candidate: Candidate,
    ticks: i64,
    cost: f64,
    has_exceptions: bool,
    /// What it tells of each step that meets it in time.
    bits_each: f32,
    meeting: Vec<u32>,
}

/// The responses that save more than `least` bits beyond the code and each other. Later rules get
/// nothing for the steps that these mostly tell.
pub fn choose(code: &mut Code<'_>, sample: &Log, tolerance: f64, least: f64) -> Vec<Line> {
    let corpus = code.corpus;
    let ticks_of = |(run, trace): (&Run, Trace<'_>)| match trace.times() {
        Some(times) => times[..run.steps.len()].to_vec(),
        None => (0..run.steps.len() as i64).collect(),
    };
    let times = corpus.traces.iter().zip(sample.traces()).flat_map(ticks_of).collect_vec();
    let shape = Shape::named("Response");
    let of = |x: Symbol| {
        let partners = partners(corpus, x).after.iter().copied().take(PARTNERS).collect_vec();
        let single = partners.iter().map(|&y| vec![y]);
        let sets = single.chain(
            (2..=partners.len().min(3))
                .map(|count| partners[..count].iter().copied().sorted().collect()),
        );
        let candidates =
            sets.map(|set| Candidate { shape: shape.clone(), slots: vec![vec![x], set] });
        candidates
            .filter_map(|candidate| fit(candidate, code, &times, tolerance, least))
            .collect_vec()
    };
    let responses: Vec<_> =
        corpus.present().collect_vec().into_par_iter().flat_map_iter(of).collect();

    // A step can give back no more than it costs, and only its best deadline counts.
    let mut told = vec![0.0f32; corpus.text.len()];
    let saved = |response: &Response, step: u32| response.bits_each.min(code.paid(step as usize));
    let bits = |response: &Response, told: &[f32]| {
        response
            .meeting
            .iter()
            .map(|&step| f64::from((saved(response, step) - told[step as usize]).max(0.0)))
            .sum::<f64>()
            - response.cost
    };
    let mut lines = Vec::new();
    let ranked = responses
        .into_iter()
        .map(|response| (bits(&response, &told), response))
        .sorted_by(|a, b| b.0.total_cmp(&a.0));
    for (_, response) in ranked {
        let bits = bits(&response, &told);
        if bits > least {
            response.meeting.iter().for_each(|&step| {
                told[step as usize] = told[step as usize].max(saved(&response, step))
            });
            let deadline = Some(deadline(response.ticks, sample.clock()));
            lines.push(Line {
                parts: vec![response.candidate],
                bits,
                has_exceptions: response.has_exceptions,
                deadline,
            });
        }
    }
    for (step, &told) in told.iter().enumerate() {
        if told > 0.0 && 2.0 * told > code.paid(step) {
            code.settle(step);
        }
    }
    lines
}

pub fn deadline(ticks: i64, clock: Option<Clock>) -> Deadline {
    clock.map_or(Deadline::Steps(ticks as u64), |clock| Deadline::Time(clock.units(ticks)))
}

/// The deadline that saves most, preferring one that was never missed.
fn fit(
    candidate: Candidate,
    code: &Code<'_>,
    times: &[i64],
    tolerance: f64,
    least: f64,
) -> Option<Response> {
    let corpus = code.corpus;
    // Where the code already knows the replies, no deadline can add enough.
    let replies_cost = |y: &Symbol| {
        let at = &corpus.events[*y].positions;
        f64::from(at.iter().take(16).map(|&step| code.paid(step as usize)).sum::<f32>())
            / at.len().min(16) as f64
    };
    let most = candidate.slots[1].iter().map(replies_cost).fold(0.0, f64::max)
        * f64::from(corpus.frequency[candidate.slots[0][0]]);
    if most <= least + candidate.cost(corpus) {
        return None;
    }
    let replies = candidate.slots[1]
        .iter()
        .map(|&y| &corpus.events[y].positions)
        .kmerge()
        .map(|&at| at as usize)
        .collect_vec();
    let trace_of = |step: usize| {
        &corpus.traces[corpus.traces.partition_point(|trace| trace.steps.end <= step)].steps
    };
    let (mut met, mut open) = (Vec::new(), Vec::new());
    for trigger in corpus.events[candidate.slots[0][0]].positions.iter().map(|&at| at as usize) {
        let end = trace_of(trigger).end;
        match replies
            .get(replies.partition_point(|&reply| reply <= trigger))
            .filter(|&&reply| reply < end)
        {
            Some(&reply) => met.push((times[reply].saturating_sub(times[trigger]), reply as u32)),
            None => open.push(times[end - 1].saturating_sub(times[trigger])),
        }
    }
    met.sort_unstable();
    let triggers = (met.len() + open.len()) as f64;

    let with_deadline = |ticks: i64| {
        let in_time = met.partition_point(|&(delay, _)| delay <= ticks);
        let missed = (met.len() - in_time + open.iter().filter(|&&age| age > ticks).count()) as f64;
        let soon_before = |(previous, reply): (usize, usize)| {
            let waiting = &times[previous.max(trace_of(reply).start)..reply];
            waiting.len()
                - waiting.partition_point(|&time| times[reply].saturating_sub(time) > ticks)
        };
        let anyway: usize =
            [0].into_iter().chain(replies.iter().copied()).tuple_windows().map(soon_before).sum();
        let bits_each = (times.len() as f32 / anyway.max(1) as f32).log2();
        let meeting = met[..in_time].iter().map(|&(_, reply)| reply).sorted().dedup().collect_vec();
        // Eight bits state the deadline.
        let cost = candidate.cost(corpus) + 8.0 + exception_cost(missed, triggers);
        // The triggers themselves are among the steps that the reply follows soon, so a rare pair
        // of events earns nothing from one coincidence.
        let worth = f64::from(bits_each) * meeting.len().saturating_sub(1) as f64 - cost;
        let response = Response {
            candidate: candidate.clone(),
            ticks,
            cost,
            has_exceptions: in_time < met.len(),
            bits_each,
            meeting,
        };
        (missed <= tolerance * triggers && worth > 0.0 && bits_each >= LEAST_BITS_EACH)
            .then_some((if missed == 0.0 { 2.0 * worth } else { worth }, response))
    };
    let last = met.len().checked_sub(1)?;
    let deadlines = [0.0, tolerance / 10.0, tolerance / 2.0]
        .map(|share| met[last - (share * last as f64) as usize].0);
    deadlines
        .into_iter()
        .dedup()
        .filter_map(with_deadline)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, response)| response)
}
