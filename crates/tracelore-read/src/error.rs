//! What can be wrong with an input, and where.

use std::{fmt, io};

use tracelore_log::{BuildError, text::grouped};

/// A problem with its place.
#[derive(Debug)]
pub struct ReadError {
    /// The file as the user named it.
    pub file: Option<String>,
    /// Counts from 1.
    pub line: Option<u64>,
    /// What is wrong there.
    pub problem: Box<Problem>,
    /// Whether `skip_bad_rows` would have passed over it.
    pub can_skip: bool,
}

/// Why an input cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// The file cannot be opened, read or decompressed.
    #[error("{}", describe_io(.0))]
    Io(#[from] io::Error),
    /// There is nothing to read.
    #[error("there are no events to read")]
    Empty,
    /// The bytes are not text in the encoding.
    #[error("this is not UTF-8 text; name its encoding, as in --encoding windows-1252")]
    Encoding,
    /// The input breaks the rules of its format.
    #[error("{0}")]
    Malformed(String),
    /// An option has a wrong value, is missing, or does not suit the input.
    #[error("{0}")]
    Options(String),
    /// A column is missing or ambiguous.
    #[error("{what}; choose with --{role} among: {}", columns.join(", "))]
    Column {
        /// What is wrong.
        what: String,
        /// `case`, `event` or `time`.
        role: &'static str,
        /// The columns that there are.
        columns: Vec<String>,
    },
    /// A row has no time.
    #[error("this event has no time (--time none reads the log without times)")]
    NoTime,
    /// A value is not a time.
    #[error(
        "cannot read the time `{0}`; give its layout with --time-format, as in '%d/%m/%Y %H:%M'"
    )]
    Time(String),
    /// One column holds times of two kinds.
    #[error(
        "this event has {0}, but earlier ones have {1}; --time none reads the log without times"
    )]
    MixedTimes(&'static str, &'static str),
    /// The input is past one of the [`limits`](crate::limits).
    #[error("more than {} {what}, which is the limit", grouped(*limit as u64))]
    Limit {
        /// What there is too much of.
        what: &'static str,
        /// How much is allowed.
        limit: usize,
    },
    /// The rows do not fit in one log.
    #[error(transparent)]
    Build(#[from] BuildError),
    /// The receiver of the rows asked to stop.
    #[error("reading was stopped")]
    Stopped,
}

fn describe_io(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "there is no such file".into(),
        io::ErrorKind::UnexpectedEof => "the file is cut off".into(),
        _ => error.to_string(),
    }
}

impl Problem {
    pub(crate) fn malformed(what: impl fmt::Display) -> Self {
        Self::Malformed(what.to_string())
    }

    pub(crate) fn at(self, line: u64) -> ReadError {
        ReadError { line: Some(line), ..self.into() }
    }

    /// Refuses a count that is past a limit.
    #[inline]
    pub(crate) fn check_limit(count: usize, limit: usize, what: &'static str) -> Result<(), Self> {
        if count > limit { Err(Self::Limit { what, limit }) } else { Ok(()) }
    }
}

/// The start of a value, short enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    let end = text.floor_char_boundary(60);
    format!("{}{}", &text[..end], if end < text.len() { "…" } else { "" })
}

impl ReadError {
    pub(crate) fn in_file(mut self, file: &str) -> Self {
        self.file.get_or_insert_with(|| file.to_owned());
        self
    }
}

impl<P: Into<Problem>> From<P> for ReadError {
    fn from(problem: P) -> Self {
        Self { file: None, line: None, problem: Box::new(problem.into()), can_skip: false }
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{file}, line {line}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        let hint = if self.can_skip { "; --skip-bad-rows passes over such rows" } else { "" };
        write!(f, "{}{hint}", self.problem)
    }
}

impl std::error::Error for ReadError {}
