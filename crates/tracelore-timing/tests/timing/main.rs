//! The trie against its definitions, and learning against systems that are known.

mod behaviours;
mod definitions;
mod prediction;
mod recovery;

use rand::Rng;
use rand_pcg::Pcg64;
use tracelore_log::{Log, LogBuilder, Semantics, Time};

/// Each event with the delay before it.
type Steps = Vec<(&'static str, i64)>;

/// A log in its own unit of time, in which each trace starts a little after the one before.
fn timed(traces: impl IntoIterator<Item = Steps>, semantics: Semantics) -> Log {
    let mut builder = LogBuilder::default();
    for (index, trace) in (0..).zip(traces) {
        let (case, mut ticks) = (builder.new_trace(&index.to_string(), 1), index);
        for (event, delay) in trace {
            ticks += delay;
            let letter = builder.event(event);
            builder.push(case, letter, Some(Time { ticks, decimals: 0 }), 1).unwrap();
        }
    }
    builder.finish(semantics, false)
}

fn normal(rng: &mut Pcg64, mean: f64, sigma: f64) -> i64 {
    (mean + sigma * (0..12).map(|_| rng.random::<f64>() - 0.5).sum::<f64>()).round() as i64
}

fn read_shared(path: &str) -> Log {
    let root =
        std::env::var_os("TRACELORE_SHARED").expect("TRACELORE_SHARED names the reference folder");
    tracelore_read::read(&[std::path::Path::new(&root).join(path)], &Default::default())
        .unwrap()
        .log
}
