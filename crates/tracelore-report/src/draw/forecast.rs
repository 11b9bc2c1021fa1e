//! The chance of each next event as time passes: Figure 6 of MINTS.

use itertools::Itertools;
use maud::{Markup, html};
use tracelore_log::Clock;
use tracelore_timing::Next;

use super::plot::{Axis, Plot};

const PLOT: Plot = Plot([600.0, 300.0]);
const SAMPLES: usize = 72;
const MAX_TICKS: usize = 7;
const MINUTE: f64 = 60.0;
const HOUR: f64 = 3_600.0;
const DAY: f64 = 86_400.0;

/// One band for each group of outcomes, stacked; band `n` has the colour of class `series{n}`.
/// `None` if no outcome has a delay.
pub fn forecast(groups: &[&[Next]], clock: Clock) -> Option<Markup> {
    let ends = groups.iter().copied().flatten().filter_map(|next| next.delay).flatten();
    let (shortest, longest) = ends.minmax().into_option()?;
    let tick = clock.units(1);
    let high = 1.5 * longest.max(tick);
    let low = (shortest.max(tick) / 1.5).max(high / 1e7);
    let x = |sample: usize| sample as f64 / SAMPLES as f64;
    let delay = |sample| low * (high / low).powf(x(sample));

    let mut floor = [0.0; SAMPLES + 1];
    let mut band = |group: &[Next]| {
        let chance = |delay| group.iter().filter_map(|next| next.probability_within(delay)).sum();
        let below = floor;
        floor = std::array::from_fn(|sample| f64::min(chance(delay(sample)), 1.0) + below[sample]);
        let outline = floor.iter().enumerate().chain(below.iter().enumerate().rev());
        PLOT.points(outline.map(|(sample, &y)| (x(sample), y)))
    };
    let marks = html! {
        @for (index, group) in groups.iter().enumerate() {
            polygon class={ "band series" (index) } points=(band(group)) {}
        }
    };
    let tick = |delay: f64| ((delay / low).ln() / (high / low).ln(), clock.format_delay(delay));
    let ticks = round_delays(low, high, clock).into_iter().map(tick).collect();
    let across = Axis { title: "time since the event (logarithmic scale)", ticks };
    let up = Axis::of_shares("chance that it has come");
    Some(PLOT.draw("The chance of each next event over time", across, up, marks))
}

/// A few round delays in a range, well apart on a logarithmic scale.
fn round_delays(low: f64, high: f64, clock: Clock) -> Vec<f64> {
    let multiples = |digits: &'static [f64]| {
        let decimal = (-18..19).flat_map(|power| digits.iter().map(move |d| d * 10f64.powi(power)));
        let units = [(1.0, MINUTE), (MINUTE, HOUR), (HOUR, DAY), (DAY, f64::MAX)];
        let in_unit = |(unit, next): (f64, f64)| {
            let counts = decimal.clone().filter(move |&count| count >= 1.0 || unit == 1.0);
            counts.map(move |count| count * unit).filter(move |&delay| delay < next)
        };
        let all = match clock.dated {
            true => units.into_iter().flat_map(in_unit).collect_vec(),
            false => decimal.collect(),
        };
        all.into_iter().filter(|delay| (low..=high).contains(delay)).collect_vec()
    };
    let choices = [&[1.0][..], &[1.0, 2.0, 5.0], &[1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0]];
    let enough = choices.into_iter().map(multiples).find_or_last(|delays| delays.len() >= 3);
    let apart = (high / low).powf(1.0 / (MAX_TICKS + 3) as f64);
    let delays = enough.unwrap_or_default().into_iter();
    delays.coalesce(|a, b| if b < a * apart { Ok(a) } else { Err((a, b)) }).collect()
}
