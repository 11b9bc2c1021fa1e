//! Does one job through the library, and prints its wall and CPU seconds, for `bench/shapes.py`.
//!
//! Usage: `time_job JOB LOG MODEL PAGE`

use std::{error::Error, hint::black_box, time::Instant};

use cpu_time::ProcessTime;
use tracelore::model::{Export, write_atomically};
use tracelore::{Model, PredictOptions, Query, mine};

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [job, log, model, page] = &args[..] else {
        return Err("usage: time_job JOB LOG MODEL PAGE".into());
    };
    let (wall, cpu) = (Instant::now(), ProcessTime::now());
    let read = || tracelore::read(&[log.into()], &Default::default());
    match &**job {
        "inspect" => drop(black_box(read()?.summary())),
        "learn" => Model::learn_from(&read()?, Default::default())?.save(model)?,
        "check" => drop(black_box(Model::load(model)?.check(&read()?.log)?)),
        "predict" => {
            let (model, log) = (Model::load(model)?, read()?.log);
            let options = PredictOptions { top: Some(5), ..Default::default() };
            model.predict(&log, options)?.iter().for_each(|next| drop(black_box(next)));
        }
        "patterns" => drop(black_box(tracelore::patterns(&read()?.log, &Default::default())?)),
        "mine" => {
            let log = read()?.log;
            let query = Query::parse("response", &[], log.schema())?;
            drop(black_box(mine(&log, &query, Default::default())?));
        }
        "rank" => drop(black_box(tracelore::rank(&read()?.log, None, &Default::default())?)),
        "report" => {
            let html = tracelore::report::page(&Model::load(model)?, Some(&read()?.log))?;
            write_atomically(page.as_ref(), html.as_bytes())?;
        }
        "export" => drop(black_box(Model::load(model)?.export(Export::Hoa))),
        _ => return Err(format!("there is no job `{job}`").into()),
    }
    println!("{} {}", wall.elapsed().as_secs_f64(), cpu.elapsed().as_secs_f64());
    Ok(())
}
