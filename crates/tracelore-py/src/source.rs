//! What users give as a log, and the log that is read from it.

use std::{ffi::OsString, ops::Range, path::PathBuf, sync::Arc};

use itertools::Itertools;
use pyo3::{
    exceptions::PyTypeError,
    prelude::*,
    types::{PyBytes, PyFrozenSet, PyInt, PyList, PySet, PyString},
};
use tracelore::{
    log::{Clock, Letter, LogBuilder, Names, Semantics, Time},
    read::{self, Draft, Input, Problem, ReadOptions, Table, TimeKind, limits},
};

use crate::{
    cluster::{self, Packed},
    column::Column,
    error::{bad_argument, of_input, refused},
    model::Model,
    work,
};

/// Something to read.
#[pyclass(frozen, module = "tracelore._native")]
pub struct Source(Arc<Origin>);

enum Origin {
    Files(Vec<PathBuf>),
    Frame(Frame),
    Traces(Box<Draft>),
}

struct Frame {
    header: Vec<String>,
    /// One that is not chosen needs only its first rows.
    columns: Vec<Column>,
}

impl Table for Frame {
    fn name(&self) -> &str {
        "<table>"
    }

    fn header(&self) -> &[String] {
        &self.header
    }

    fn row_count(&self) -> usize {
        self.columns.iter().map(Column::len).max().unwrap_or(0)
    }

    fn texts(&self, column: usize, rows: Range<usize>) -> Result<Names, Problem> {
        self.columns[column].texts(rows).map_err(|kind| {
            let name = &self.header[column];
            Problem::Malformed(format!("`{name}` has the type {kind}; cast it to text or numbers"))
        })
    }

    fn times(&self, column: usize, rows: Range<usize>) -> Option<(TimeKind, Vec<Option<Time>>)> {
        self.columns[column].times(rows)
    }
}

#[pymethods]
impl Source {
    #[staticmethod]
    fn files(paths: Vec<PathBuf>) -> Self {
        Self(Origin::Files(paths).into())
    }

    #[staticmethod]
    fn arrow(table: &Bound<'_, PyAny>) -> PyResult<Self> {
        let (header, columns) = Column::all_of(table)?.into_iter().unzip();
        Ok(Self(Origin::Frame(Frame { header, columns }).into()))
    }

    /// Each column is a list of values, or an Arrow table of one column.
    #[staticmethod]
    fn columns(header: Vec<String>, columns: Vec<Bound<'_, PyAny>>) -> PyResult<Self> {
        let column = |values: &Bound<'_, PyAny>| match values.is_instance_of::<PyList>() {
            true => Column::of_values(values),
            false => Ok(Column::all_of(values)?.pop().unwrap_or_default().1),
        };
        let columns = columns.iter().map(column).try_collect()?;
        Ok(Self(Origin::Frame(Frame { header, columns }).into()))
    }

    /// Each trace is a sequence of event names, or of sets of the propositions that are true.
    #[staticmethod]
    fn traces(traces: &Bound<'_, PyAny>) -> PyResult<Self> {
        let (mut builder, mut boolean) = (LogBuilder::default(), None);
        builder.start_file("<traces>");
        for (line, trace) in (1..).zip(traces.try_iter()?) {
            let trace = trace?;
            traces.py().check_signals()?;
            if trace.is_instance_of::<PyString>() || trace.is_instance_of::<PyBytes>() {
                return Err(PyTypeError::new_err(format!("trace {line} is text, not a list")));
            }
            let case = builder.new_trace(&line.to_string(), line);
            for step in trace.try_iter()? {
                let letter = letter(&step?, &mut builder, &mut boolean).map_err(|error| {
                    PyTypeError::new_err(format!("trace {line}: {}", error.value(traces.py())))
                })?;
                builder.push(case, letter, None, line).map_err(of_input)?;
            }
        }
        if boolean == Some(true) && builder.names().len() > limits::COLUMNS {
            return Err(of_input(Problem::Limit { what: "propositions", limit: limits::COLUMNS }));
        }
        let log = builder.finish(Semantics::Complete, false);
        Ok(Self(Origin::Traces(Box::new(log.into())).into()))
    }

    /// The columns of a table that would be read.
    fn chosen(&self, options: &str) -> PyResult<Vec<usize>> {
        match &*self.0 {
            Origin::Frame(frame) if frame.row_count() > 0 => {
                frame.used_columns(&parse(options)?).map_err(of_input)
            }
            _ => Ok(Vec::new()),
        }
    }

    fn read(&self, py: Python<'_>, options: &str, threads: usize) -> PyResult<Log> {
        let (origin, options) = (self.0.clone(), parse(options)?);
        work::run(py, threads, move || {
            let input = origin.draft(&options).and_then(|draft| draft.finish(&options));
            Ok(Log { input: input.map_err(of_input)?.into(), threads })
        })
    }

    /// Reads one partition of a log; `None` if it is empty.
    fn draft(&self, py: Python<'_>, options: &str) -> PyResult<Option<cluster::Draft>> {
        let (origin, options) = (self.0.clone(), parse(options)?);
        work::run(py, 1, move || match (origin.draft(&options), &*origin) {
            (Err(error), _) if matches!(*error.problem, Problem::Empty) => Ok(None),
            (Err(error), _) => Err(of_input(error)),
            (Ok(draft), Origin::Frame(frame)) => {
                Ok(Some(cluster::Draft::new(draft.in_longer_table(), frame.row_count() as u64)))
            }
            (Ok(draft), _) => Ok(Some(cluster::Draft::new(draft, 0))),
        })
    }
}

impl Origin {
    fn draft(&self, options: &ReadOptions) -> Result<Draft, read::ReadError> {
        match self {
            Self::Files(paths) => Draft::read(paths, options),
            Self::Frame(frame) => Draft::of_table(frame, options),
            Self::Traces(draft) => {
                read::Format::Lines.check(options)?;
                let mut log = draft.log().clone();
                log.retain_propositions(|name| options.admits(&[name]));
                Ok(log.into())
            }
        }
    }
}

/// `boolean` remembers what the first step was.
fn letter(
    step: &Bound<'_, PyAny>,
    builder: &mut LogBuilder,
    boolean: &mut Option<bool>,
) -> PyResult<Letter> {
    let is_set = step.is_instance_of::<PySet>() || step.is_instance_of::<PyFrozenSet>();
    if *boolean.get_or_insert(is_set) != is_set {
        return Err(PyTypeError::new_err("some steps are events and others sets of propositions"));
    }
    if !is_set {
        return Ok(builder.event(name(step)?.to_str()?));
    }
    let text = |member: PyResult<Bound<'_, PyAny>>| name(&member?)?.extract::<String>();
    let names: Vec<String> = step.try_iter()?.map(text).try_collect()?;
    // The order of a set differs from run to run.
    Ok(builder.true_names(names.iter().sorted()))
}

fn name<'py>(value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyString>> {
    let is_name = value.is_instance_of::<PyString>()
        || value.is_instance_of::<PyInt>()
        || value.hasattr("__index__")?;
    match value.str()? {
        text if is_name && !text.is_empty()? => Ok(text),
        _ => Err(PyTypeError::new_err(format!(
            "{} is not a name; a step is text, an integer or a set of them, and a log with times is a table",
            value.repr()?
        ))),
    }
}

/// Traces in memory.
#[pyclass(frozen, module = "tracelore._native")]
pub struct Log {
    pub input: Arc<Input>,
    /// For the jobs on it; 0 is one per core.
    pub threads: usize,
}

impl Log {
    /// Runs a job on the traces.
    pub fn run<T: Send + 'static>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&Input) -> PyResult<T> + Send + 'static,
    ) -> PyResult<T> {
        let input = self.input.clone();
        work::run(py, self.threads, move || job(&input))
    }
}

#[pymethods]
impl Log {
    /// Unpickles a partition.
    #[new]
    fn new(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        let (log, options, reading) = cluster::unpack(py, bytes)?;
        Ok(Self { input: Input { log, negatives: None, options, reading }.into(), threads: 1 })
    }

    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<(Packed,)> {
        let Input { log, options, reading, .. } = &*self.input;
        Ok((cluster::pack(py, &(log, options, reading))?,))
    }

    fn __sizeof__(&self) -> usize {
        cluster::size(&self.input.log)
    }

    #[getter]
    fn notes(&self) -> Vec<String> {
        self.input.reading.notes.clone()
    }

    /// Whether its times are seconds.
    #[getter]
    fn dated(&self) -> bool {
        self.input.log.clock().is_some_and(|clock| clock.dated)
    }

    /// How it was understood, as JSON.
    fn inspect(&self, py: Python<'_>) -> PyResult<String> {
        let input = self.input.clone();
        work::run(py, self.threads, move || work::json(&input.summary()))
    }

    /// This partition's summary for a round.
    fn summarise(&self, py: Python<'_>, name: &str, round: Vec<u8>) -> PyResult<Packed> {
        let summarise = cluster::known(name)?.summarise;
        self.run(py, move |input| summarise(&round, &input.log))
    }
}

pub fn parse(options: &str) -> PyResult<ReadOptions> {
    serde_json::from_str(options).map_err(refused)
}

/// The reading options given, with their gaps filled from those that a model stored.
#[pyfunction]
pub fn reading(
    given: &str,
    format: Option<&str>,
    semantics: Option<&str>,
    model: Option<&Model>,
) -> PyResult<String> {
    let mut options = parse(given)?;
    options.layout.format =
        format.map(str::parse).transpose().map_err(|why| bad_argument("format", why))?;
    options.semantics =
        semantics.map(str::parse).transpose().map_err(|why| bad_argument("semantics", why))?;
    work::json(&options.or(model.map_or(&ReadOptions::default(), |model| &model.0.reading)))
}

/// Seconds from text such as `200ms`; a bare number stays as it is.
#[pyfunction]
pub fn duration(text: &str) -> PyResult<f64> {
    read::parse_duration(text).map_err(refused)
}

/// Seconds, or a number in a log's own unit, as people read it.
#[pyfunction]
pub fn delay(delay: f64, dated: bool) -> String {
    Clock { dated, decimals: 0 }.format_delay(delay)
}

/// The files among and under some paths. They stay text, which `pathlib` would normalise.
#[pyfunction]
pub fn files(paths: Vec<PathBuf>) -> PyResult<Vec<OsString>> {
    Ok(read::files(&paths).map_err(of_input)?.into_iter().map(PathBuf::into).collect())
}
