//! A model, and the jobs that need one.

use std::{path::PathBuf, sync::Arc};

use pyo3::prelude::*;
use tracelore::{
    CheckOptions, LearnOptions, PredictOptions,
    log::{PartsError, interrupt::checkpoint},
    model::{self, LearnError, write_atomically},
    report,
};

use crate::{
    cluster,
    error::{bad_argument, of_file, refused},
    jobs::findings,
    source::Log,
    work::{self, json},
};

/// All that was learned from a log.
#[pyclass(frozen, module = "tracelore._native")]
pub struct Model(pub Arc<model::Model>);

/// An exception that a round raised comes out as it is.
pub fn of_learning(error: LearnError) -> PyErr {
    match error {
        LearnError::Parts(PartsError(cause)) => {
            cause.downcast::<PyErr>().map_or_else(|cause| refused(&*cause), |raised| *raised)
        }
        error => refused(error),
    }
}

#[pymethods]
impl Model {
    #[new]
    fn from_json(py: Python<'_>, text: String) -> PyResult<Self> {
        let parse = move || model::Model::from_json(text.as_bytes(), "<text>").map_err(of_file);
        Ok(Self(work::run(py, 1, parse)?.into()))
    }

    fn __getnewargs__(&self, py: Python<'_>) -> (String,) {
        (self.to_json(py),)
    }

    fn to_json(&self, py: Python<'_>) -> String {
        py.detach(|| self.0.to_json())
    }

    /// With `run`, the log is only a pattern for partitions that `run` reaches.
    #[staticmethod]
    fn learn(
        py: Python<'_>,
        log: &Log,
        tolerance: f64,
        false_alarms: Option<f64>,
        faulty: Option<f64>,
        run: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let options = LearnOptions { tolerance, false_alarms, faulty };
        match run {
            Some(run) => cluster::learn(py, log, run, options),
            None => log.run(py, move |input| {
                Ok(Self(model::Model::learn_from(input, options).map_err(of_learning)?.into()))
            }),
        }
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Ok(Self(work::run(py, 1, || model::Model::load(path).map_err(of_file))?.into()))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).map_err(of_file)
    }

    fn summary(&self) -> PyResult<String> {
        json(&self.0.summary())
    }

    /// Whether its delays are seconds.
    #[getter]
    fn dated(&self) -> bool {
        self.0.clock.is_some_and(|clock| clock.dated)
    }

    fn headline(&self) -> String {
        self.0.headline()
    }

    fn fragment(&self, py: Python<'_>) -> PyResult<String> {
        let model = self.0.clone();
        work::run(py, 0, move || Ok(report::fragment(&model)))
    }

    /// The text, and notes on what the format cannot say.
    fn export(&self, py: Python<'_>, to: &str) -> PyResult<(String, Vec<String>)> {
        let (model, to) = (self.0.clone(), to.parse().map_err(|why| bad_argument("to", why))?);
        let exported = work::run(py, 0, move || Ok(model.export(to)))?;
        Ok((exported.text, exported.left_out))
    }

    fn report(&self, py: Python<'_>, path: PathBuf, log: Option<&Log>) -> PyResult<()> {
        let (model, input) = (self.0.clone(), log.map(|log| log.input.clone()));
        work::run(py, log.map_or(0, |log| log.threads), move || {
            let page = report::page(&model, input.as_ref().map(|input| &input.log));
            checkpoint();
            write_atomically(&path, page.map_err(refused)?.as_bytes()).map_err(of_file)
        })
    }

    fn check(&self, py: Python<'_>, log: &Log, listed: bool, all: bool) -> PyResult<String> {
        let model = self.0.clone();
        log.run(py, move |input| {
            let checker = model.checker(input.log.schema(), CheckOptions { listed, all });
            findings(checker.map_err(refused)?.check(&input.log))
        })
    }

    /// The predictions, and notes on them.
    fn predict(
        &self,
        py: Python<'_>,
        log: &Log,
        each: bool,
        within: Option<f64>,
        top: Option<usize>,
    ) -> PyResult<(String, Vec<String>)> {
        let (model, options) = (self.0.clone(), PredictOptions { each, within, top });
        log.run(py, move |input| {
            let predictions = model.predict(&input.log, options);
            let predictions = predictions.map_err(|why| bad_argument("within", why))?;
            Ok((json(&Vec::from_iter(predictions.iter()))?, predictions.notes()))
        })
    }
}
