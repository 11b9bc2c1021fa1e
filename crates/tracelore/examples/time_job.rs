//! Does one job through the library, and prints the CPU seconds that it took, for `bench/shapes.py`.
//!
//! Usage: `time_job JOB LOG MODEL PAGE`

use std::{error::Error, hint::black_box};

use tracelore::model::{Model, write_atomically};
use tracelore::monitor::Checker;
use tracelore::rules::{Query, mine};
use tracelore::timing::{BehaviourTemplate, Trie, TrieOptions};

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [job, log, model, page] = &args[..] else {
        return Err("usage: time_job JOB LOG MODEL PAGE".into());
    };
    let input = tracelore::read::read(&[log.into()], &Default::default())?;
    let log = &input.log;
    match &**job {
        "learn" => drop(black_box(Model::learn_from(&input, Default::default())?)),
        "check" => drop(black_box(
            Checker::calibrated(&Model::load(model)?.checks, log.schema())?.check(log),
        )),
        "predict" => {
            let model = Model::load(model)?;
            let forecaster = model.timing.predictor.for_schema(log.schema());
            for trace in log.traces() {
                black_box(forecaster.starting_at(trace, trace.len().saturating_sub(1)).next());
            }
        }
        "patterns" => {
            let trie = Trie::build(
                log,
                &TrieOptions { min_count: TrieOptions::ENOUGH_WINDOWS, ..Default::default() },
            )?;
            black_box(trie.main_patterns(Default::default()));
            black_box(trie.main_behaviours(&BehaviourTemplate::library(), Default::default()));
        }
        "mine" => drop(black_box(mine(
            log,
            &Query::parse("response", &[], log.schema())?,
            Default::default(),
        )?)),
        "rank" => drop(black_box(tracelore::rank::rank(log, None, &Default::default())?)),
        "report" => write_atomically(
            page.as_ref(),
            tracelore::report::page(&Model::load(model)?, Some(log))?.as_bytes(),
        )?,
        _ => return Err(format!("there is no job `{job}`").into()),
    }
    println!("{}", cpu_time::ProcessTime::now().as_duration().as_secs_f64());
    Ok(())
}
