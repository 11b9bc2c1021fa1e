//! Does one job through the library, and prints the CPU seconds that it took, for `bench/shapes.py`.
//!
//! Usage: `time_job JOB LOG MODEL PAGE`

use std::{error::Error, hint::black_box};

use tracelore::{Model, Query, mine, model::write_atomically};

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [job, log, model, page] = &args[..] else {
        return Err("usage: time_job JOB LOG MODEL PAGE".into());
    };
    let input = tracelore::read(&[log.into()], &Default::default())?;
    let log = &input.log;
    match &**job {
        "learn" => drop(black_box(Model::learn_from(&input, Default::default())?)),
        "check" => drop(black_box(Model::load(model)?.check(log)?)),
        "predict" => {
            let model = Model::load(model)?;
            model.predict(log, Default::default())?.iter().for_each(|next| drop(black_box(next)));
        }
        "patterns" => drop(black_box(tracelore::patterns(log, &Default::default())?)),
        "mine" => drop(black_box(mine(
            log,
            &Query::parse("response", &[], log.schema())?,
            Default::default(),
        )?)),
        "rank" => drop(black_box(tracelore::rank(log, None, &Default::default())?)),
        "report" => write_atomically(
            page.as_ref(),
            tracelore::report::page(&Model::load(model)?, Some(log))?.as_bytes(),
        )?,
        _ => return Err(format!("there is no job `{job}`").into()),
    }
    println!("{}", cpu_time::ProcessTime::now().as_duration().as_secs_f64());
    Ok(())
}
