//! Results go to standard output, notes to standard error.

use std::io::{self, BufWriter, Stdout, Write};

use std::path::PathBuf;

use serde::Serialize;
use tracelore_log::text::{counted, printable};

/// How a command ended, short of an error.
pub enum Outcome {
    Fine,
    Found,
}

/// Buffered standard output. Write users' text through [`Output::line`] or [`Output::json`].
pub struct Output {
    pub wants_json: bool,
    stdout: BufWriter<Stdout>,
}

impl Output {
    pub fn new(wants_json: bool) -> Self {
        Self { wants_json, stdout: BufWriter::with_capacity(1 << 16, io::stdout()) }
    }

    /// One line of text, with control characters escaped.
    pub fn line(&mut self, text: impl AsRef<str>) -> io::Result<()> {
        writeln!(self, "{}", printable(text.as_ref()))
    }

    /// Says how much of a list `--top` cut off, if any.
    pub fn more(&mut self, total: usize, shown: usize, noun: &str) -> io::Result<()> {
        if total <= shown {
            return Ok(());
        }
        let more = counted((total - shown) as u64, &format!("more {noun}"));
        writeln!(self, "\n... and {more} (--top {total} shows all).")
    }

    /// One JSON value on one line.
    pub fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        serde_json::to_writer(&mut self.stdout, value)?;
        writeln!(self)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stdout.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stdout.flush()
    }
}

/// Tells the user something that is not part of the result.
pub fn note(text: impl AsRef<str>) {
    to_stderr(&format!("note: {}", printable(text.as_ref())));
}

/// Unlike `eprintln!`, does not panic when standard error is closed.
pub fn to_stderr(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// Refuses to write over a file that the command reads.
pub fn spare_inputs<'a>(
    outputs: impl IntoIterator<Item = &'a PathBuf>,
    inputs: &[PathBuf],
) -> anyhow::Result<()> {
    for output in outputs.into_iter().filter(|output| output.is_file()) {
        let is_same = |input: &PathBuf| input.canonicalize().ok() == output.canonicalize().ok();
        anyhow::ensure!(
            !inputs.iter().any(is_same),
            "{} is also an input; name another file to write",
            output.display()
        );
    }
    Ok(())
}

/// Parses an option that is a share from 0 to 1.
pub fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("give a number from 0 to 1")
}
