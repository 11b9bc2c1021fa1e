//! The native module of the Python package. It converts values and calls the library; the public
//! interface is in `python/tracelore`, and `_native.pyi` there gives the types of this one.
//!
//! Options and results cross as JSON, so they have the keys of the command line's.

mod cluster;
mod column;
mod error;
mod jobs;
mod model;
mod source;
mod work;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs a command line and gives its exit code.
#[pyfunction]
fn main(py: Python<'_>, args: Vec<OsString>) -> u8 {
    py.detach(|| tracelore::cli::run(args))
}

/// Text with its control characters escaped, for a terminal.
#[pyfunction]
fn printable(text: &str) -> String {
    tracelore::log::text::printable(text).into_owned()
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        cluster::{Draft, Survey, merge_summaries, round_names},
        jobs::{check, mine, patterns, rank},
        main,
        model::Model,
        printable,
        source::{Log, Source, delay, duration, files, reading},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
