//! Prediction on systems whose next event is known.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use serde_json::Value;
use tracelore_log::{Log, Semantics};
use tracelore_timing::{Predictor, Timing};

use crate::{Steps, normal, timed};

fn cases(count: usize, seed: u64, mut case: impl FnMut(&mut Pcg64, usize) -> Steps) -> Log {
    let rng = &mut Pcg64::seed_from_u64(seed);
    timed((0..count).map(|index| case(rng, index)), Semantics::Complete)
}

/// A slow reply is followed by a retry; how the case began decides how it ends, however long ago.
fn call(rng: &mut Pcg64, _: usize) -> Steps {
    let (is_slow, is_guest) = (rng.random_bool(0.3), rng.random_bool(0.5));
    let mut steps = vec![(if is_guest { "guest" } else { "member" }, 0)];
    steps.extend((0..10).map(|_| ("work", normal(rng, 500.0, 50.0))));
    steps.push(("reply", normal(rng, if is_slow { 9000.0 } else { 1000.0 }, 100.0)));
    steps.push((if is_slow { "retry" } else { "done" }, normal(rng, 2000.0, 200.0)));
    steps.push((if is_guest { "pay" } else { "bill" }, normal(rng, 700.0, 70.0)));
    steps
}

#[test]
fn order_and_timing_both_count() {
    let score = Predictor::learn(&cases(500, 1, call)).score(&cases(500, 2, call));
    assert_eq!((score.predictions, score.accuracy), (7000, Some(1.0)));
    assert!(
        score.bits.unwrap() < 0.02 && (0.87..0.93).contains(&score.delay_coverage.unwrap()),
        "{score:?}"
    );
}

#[test]
fn it_backs_off_on_new_events_and_without_times() {
    let predictor = Predictor::learn(&cases(500, 1, call));
    let log = Log::from_names([["guest", "new", "reply", "done"]]);
    let forecaster = predictor.for_schema(log.schema());
    let forecasts: Vec<_> = forecaster
        .after_each(log.trace(0))
        .map(|forecast| Vec::from_iter(forecast.iter()))
        .collect();
    let likeliest: Vec<_> = forecasts.iter().map(|forecast| forecast[0].event.unwrap()).collect();
    assert_eq!(likeliest[..3], ["work", "work", "done"]);
    assert!((forecasts[2][0].probability - 0.7).abs() < 0.05);
    assert_eq!(predictor.score(&log).unknown, 1);
}

#[test]
fn probabilities_within_a_time_are_those_of_the_system() {
    let race = |rng: &mut Pcg64, _| {
        let (event, mean) = if rng.random_bool(0.6) { ("fast", 1000.0) } else { ("slow", 5000.0) };
        vec![("go", 0), (event, normal(rng, mean, 100.0))]
    };
    let log = cases(4000, 1, race);
    let predictor = Predictor::learn(&log);
    let forecaster = predictor.for_schema(log.schema());
    let forecast = Vec::from_iter(forecaster.after_each(log.trace(0)).next().unwrap().iter());
    for (limit, expected) in [
        (0.0, [0.0, 0.0]),
        (1000.0, [0.3, 0.0]),
        (1100.0, [0.505, 0.0]),
        (5000.0, [0.6, 0.2]),
        (1e9, [0.6, 0.4]),
    ] {
        for (next, expected) in forecast.iter().zip(expected) {
            assert!(
                (next.probability_within(limit).unwrap() - expected).abs() < 0.03,
                "{limit} {next:?}"
            );
        }
    }
}

#[test]
fn it_follows_a_change_in_events_and_allows_for_one_in_delays() {
    let changing = |rng: &mut Pcg64, index| {
        let wait = normal(rng, if index < 900 { 100.0 } else { 200.0 }, 20.0);
        vec![("open", 0), ("check", wait), (if index < 700 { "fax" } else { "mail" }, 1)]
    };
    let predictor = Predictor::learn(&cases(1000, 1, |rng, index| {
        changing(rng, index)
            .into_iter()
            .zip([index as i64 * 999, 0, 0])
            .map(|((event, delay), start)| (event, delay + start))
            .collect()
    }));
    let score = predictor.score(&cases(500, 2, |rng, _| changing(rng, 1000)));
    assert_eq!(score.accuracy, Some(1.0));
    assert!(score.delay_coverage.unwrap() > 0.88, "{score:?}");
}

fn numbers(value: &Value, path: String, found: &mut Vec<String>) {
    match value {
        Value::Number(_) => found.push(path),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(key, item)| numbers(item, format!("{path}/{key}"), found)),
        Value::Object(items) => {
            items.iter().for_each(|(key, item)| numbers(item, format!("{path}/{key}"), found))
        }
        _ => {}
    }
}

#[test]
fn a_damaged_model_is_refused_or_harmless() {
    let log = cases(40, 1, call);
    let sound = serde_json::to_value(Timing::learn(&log).unwrap()).unwrap();
    let mut paths = Vec::new();
    numbers(&sound, String::new(), &mut paths);
    let mut refused = 0;
    for (path, number) in paths.iter().zip([0, -1, 255, i64::from(u32::MAX), 1].into_iter().cycle())
    {
        let mut damaged = sound.clone();
        *damaged.pointer_mut(path).unwrap() = number.into();
        let Ok(timing) = serde_json::from_value::<Timing>(damaged) else {
            refused += 1;
            continue;
        };
        assert_eq!(timing.predictor.score(&log).predictions, 560);
        assert!(timing.compact.busiest(5).to_dot(log.clock()).starts_with("digraph"));
    }
    assert!(refused > 10);
}
