//! What the Dask driver and its workers call: partitions, and rounds as bytes.

use std::sync::Arc;

use itertools::Itertools;
use pyo3::prelude::*;
use serde::{Serialize, de::DeserializeOwned};
use tracelore::{
    log::{self, Parts, PartsError, Round, Sample, Schema, interrupt::checkpoint},
    model::{self, LearnOptions},
    monitor, read, rules,
};

use crate::{
    error::{Error, of_input, refused},
    model::{Model, of_learning},
    source::{Log, parse},
    work,
};

/// MessagePack. Unlike JSON it keeps infinities and keys that are not text.
pub type Packed = Vec<u8>;

fn encode(value: &impl Serialize) -> PyResult<Packed> {
    rmp_serde::to_vec_named(value).map_err(refused)
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> PyResult<T> {
    rmp_serde::from_slice(bytes).map_err(refused)
}

pub fn pack(py: Python<'_>, value: &(impl Serialize + Sync)) -> PyResult<Packed> {
    py.detach(|| encode(value))
}

pub fn unpack<T: DeserializeOwned + Send>(py: Python<'_>, bytes: &[u8]) -> PyResult<T> {
    py.detach(|| decode(bytes))
}

/// About the bytes that a log takes, by which Dask decides what to move and what to spill.
pub fn size(log: &log::Log) -> usize {
    let step = if log.clock().is_some() { 16 } else { 8 };
    step * log.event_count() + log.traces().map(|trace| 20 + trace.case().len()).sum::<usize>()
}

/// A kind of round, for a worker that has only its name.
pub struct Known {
    name: &'static str,
    pub summarise: fn(&[u8], &log::Log) -> PyResult<Packed>,
    merge: fn(&[u8], &[Packed]) -> PyResult<Packed>,
}

/// Every round that learning may send. A test compares it with the sources.
const ROUNDS: &[Known] = &[
    Known::of::<Sample>(),
    Known::of::<model::Census>(),
    Known::of::<rules::Measure>(),
    Known::of::<monitor::Observe>(),
    Known::of::<monitor::Rehearse>(),
];

impl Known {
    const fn of<R: Round>() -> Self {
        Self {
            name: R::NAME,
            summarise: |round, log| encode(&log.summarise(&decode::<R>(round)?)),
            merge: |round, summaries| {
                let round: R = decode(round)?;
                let summaries = summaries.iter().map(|summary| decode::<R::Summary>(summary));
                encode(&summaries.process_results(|all| all.reduce(|a, b| round.merge(a, b)))?)
            },
        }
    }
}

pub fn known(name: &str) -> PyResult<&'static Known> {
    let unknown = || Error::new_err(format!("this worker does not know the round `{name}`"));
    ROUNDS.iter().find(|round| round.name == name).ok_or_else(unknown)
}

#[pyfunction]
pub fn round_names() -> Vec<&'static str> {
    ROUNDS.iter().map(|round| round.name).collect()
}

/// One summary of one or more.
#[pyfunction]
pub fn merge_summaries(
    py: Python<'_>,
    name: &str,
    round: Packed,
    summaries: Vec<Packed>,
) -> PyResult<Packed> {
    let merge = known(name)?.merge;
    work::run(py, 1, move || merge(&round, &summaries))
}

/// Partitions that a Python function reaches: `run(name, round)` gives their merged summaries.
struct Remote {
    schema: Schema,
    run: Py<PyAny>,
}

impl Parts for Remote {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn run<R: Round>(&self, round: &R) -> Result<R::Summary, PartsError> {
        checkpoint();
        let exchange = || {
            let round = encode(round)?;
            let summary: Packed =
                Python::attach(|py| self.run.bind(py).call1((R::NAME, round))?.extract())?;
            decode(&summary)
        };
        exchange().map_err(|error| PartsError(error.into()))
    }
}

/// A partition as it was read, or a shard of one.
#[pyclass(frozen, module = "tracelore._native")]
pub struct Draft {
    draft: Arc<read::Draft>,
    /// The rows of its stretch of a table; 0 for a file.
    #[pyo3(get)]
    rows: u64,
}

impl Draft {
    pub fn new(draft: read::Draft, rows: u64) -> Self {
        Self { draft: draft.into(), rows }
    }
}

#[pymethods]
impl Draft {
    #[new]
    fn unpickle(py: Python<'_>, bytes: &[u8], rows: u64) -> PyResult<Self> {
        Ok(Self::new(unpack(py, bytes)?, rows))
    }

    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<(Packed, u64)> {
        Ok((pack(py, &*self.draft)?, self.rows))
    }

    fn __sizeof__(&self) -> usize {
        size(self.draft.log())
    }

    fn survey(&self, py: Python<'_>) -> PyResult<Survey> {
        Ok(Survey(py.detach(|| self.draft.survey()).map_err(of_input)?.into()))
    }

    /// `count` shards, by the digit of each case's hash that is worth `unit`.
    fn scatter(&self, py: Python<'_>, count: usize, unit: u64) -> Vec<Draft> {
        let digit = |hash: u64| (hash / unit % count as u64) as usize;
        let shards = py.detach(|| self.draft.scatter(count, digit));
        shards.into_iter().map(|shard| Self::new(shard, self.rows)).collect()
    }
}

/// What some partitions hold.
#[pyclass(frozen, module = "tracelore._native")]
pub struct Survey(Arc<read::Survey>);

#[pymethods]
impl Survey {
    #[new]
    fn unpickle(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        Ok(Self(Arc::new(unpack(py, bytes)?)))
    }

    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<(Packed,)> {
        Ok((pack(py, &*self.0)?,))
    }

    #[getter]
    fn events(&self) -> u64 {
        self.0.events
    }

    #[getter]
    fn has_case_ids(&self) -> bool {
        self.0.has_case_ids
    }

    #[getter]
    fn time_format(&self) -> Option<&str> {
        self.0.time_format()
    }

    fn merge(&self, py: Python<'_>, later: &Survey) -> PyResult<Self> {
        let merged = py.detach(|| (*self.0).clone().merge((*later.0).clone()));
        Ok(Self(merged.map_err(of_input)?.into()))
    }

    fn settle(&self, py: Python<'_>, options: &str) -> PyResult<String> {
        let (survey, options) = (self.0.clone(), parse(options)?);
        work::run(py, 0, move || work::json(&survey.settle(options)))
    }

    fn gather(
        &self,
        py: Python<'_>,
        shards: Vec<(PyRef<'_, Draft>, Option<u64>)>,
        options: &str,
    ) -> PyResult<Log> {
        let (survey, options) = (self.0.clone(), parse(options)?);
        let shards = shards.iter().map(|(shard, rows)| (shard.draft.clone(), *rows)).collect_vec();
        work::run(py, 1, move || {
            let shards = shards.iter().map(|(shard, rows)| (&**shard, *rows));
            Ok(Log { input: survey.gather(shards, &options).map_err(of_input)?.into(), threads: 1 })
        })
    }
}

/// Learns from partitions with the schema and the reading options of `like`.
pub fn learn(py: Python<'_>, like: &Log, run: Py<PyAny>, options: LearnOptions) -> PyResult<Model> {
    let like = like.input.clone();
    work::run(py, 0, move || {
        let parts = Remote { schema: like.log.schema().clone(), run };
        let model = model::Model::learn(&parts, options).map_err(of_learning)?;
        Ok(Model(model::Model { reading: like.options.clone(), ..model }.into()))
    })
}
