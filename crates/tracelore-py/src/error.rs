//! The library's errors as Python's exceptions.

use std::{error::Error as StdError, io, path::Path};

use itertools::Itertools;
use pyo3::{exceptions::PyOSError, prelude::*};
use tracelore::{
    model::FileError,
    read::{Problem, ReadError},
};

pyo3::import_exception!(tracelore._errors, Error);
pyo3::import_exception!(tracelore._errors, InputError);
pyo3::import_exception!(tracelore._errors, ModelError);

/// A `tracelore.Error` that tells an error and its causes.
pub fn refused(error: impl StdError) -> PyErr {
    let chain = std::iter::successors(Some(&error as &dyn StdError), |&error| error.source());
    Error::new_err({ chain }.join(": "))
}

/// A `tracelore.Error` about the value of an argument.
pub fn bad_argument(name: &str, why: impl std::fmt::Display) -> PyErr {
    Error::new_err(format!("{name}: {why}"))
}

pub fn of_input(error: impl Into<ReadError>) -> PyErr {
    let error = error.into();
    let from_system = match (&*error.problem, &error.file) {
        (Problem::Io(cause), Some(file)) => of_system(cause, file.as_ref()),
        _ => None,
    };
    from_system.unwrap_or_else(|| InputError::new_err((error.to_string(), error.file, error.line)))
}

pub fn of_file(error: FileError) -> PyErr {
    match &error {
        FileError::Io { path, cause } => {
            of_system(cause, path).unwrap_or_else(|| PyOSError::new_err(error.to_string()))
        }
        FileError::Content { .. } => ModelError::new_err(error.to_string()),
    }
}

/// Python chooses the subclass, such as `FileNotFoundError`, by the number.
fn of_system(cause: &io::Error, path: &Path) -> Option<PyErr> {
    let path = path.as_os_str().to_owned();
    Some(PyOSError::new_err((cause.raw_os_error()?, cause.kind().to_string(), path)))
}
