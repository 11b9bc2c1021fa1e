//! Writes a seeded stream as CSV: `markov EVENTS TYPES`. Each event has four successors, with
//! probabilities 0.7, 0.15, 0.1 and 0.05, and each step has a normal delay of its own.

use std::error::Error;
use std::io::{BufWriter, Write, stdout};

use rand::{Rng, SeedableRng, seq::index::sample};
use rand_pcg::Pcg64;

fn main() -> Result<(), Box<dyn Error>> {
    let numbers: Vec<usize> =
        std::env::args().skip(1).map(|arg| arg.parse()).collect::<Result<_, _>>()?;
    let [events, types @ (5..)] = numbers[..] else {
        return Err("usage: markov EVENTS TYPES, with 5 or more types".into());
    };
    let rng = &mut Pcg64::seed_from_u64(1);
    let steps = |event: usize| {
        // The likeliest successor is the next type, so that all types are about equally common.
        let others = sample(rng, types - 1, 3).into_iter().map(|offset| offset + 2);
        let successors = [1].into_iter().chain(others).map(|offset| (event + offset) % types);
        successors.map(|next| (next, rng.random_range(100.0..1000.0))).collect()
    };
    let steps: Vec<Vec<(usize, f64)>> = (0..types).map(steps).collect();

    let mut out = BufWriter::new(stdout().lock());
    writeln!(out, "time,event")?;
    let (mut event, mut time) = (0, 0u64);
    for _ in 0..events {
        writeln!(out, "{time},E{event}")?;
        let draw: f64 = rng.random();
        let (next, mean) = steps[event][[0.7, 0.85, 0.95].partition_point(|&share| share < draw)];
        let normal: f64 = (0..12).map(|_| rng.random::<f64>() - 0.5).sum();
        (event, time) = (next, time + (mean * (1.0 + 0.1 * normal)) as u64);
    }
    Ok(out.flush()?)
}
