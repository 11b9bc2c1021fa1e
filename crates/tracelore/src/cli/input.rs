//! The options that say how to read input files.

use std::io::{IsTerminal, stdin};
use std::path::PathBuf;

use tracelore_read::{Input, ReadOptions};

use super::output::note;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct InputArgs {
    /// Files or directories, plain or compressed with gzip or zstd; `-` is standard input
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub given: ReadOptions,
}

impl InputArgs {
    /// The files; standard input if none is named and it is not a terminal.
    pub fn paths(&self) -> anyhow::Result<Vec<PathBuf>> {
        if !self.files.is_empty() {
            return Ok(self.files.clone());
        }
        anyhow::ensure!(!stdin().is_terminal(), "name an input file, or `-` for standard input");
        Ok(vec!["-".into()])
    }

    /// The options given, with their gaps filled from those that a model stored.
    pub fn options(&self, stored: Option<&ReadOptions>) -> ReadOptions {
        self.given.clone().or(stored.unwrap_or(&ReadOptions::default()))
    }

    /// Reads the files, and passes the reader's notes on to the user.
    pub fn read(&self, stored: Option<&ReadOptions>) -> anyhow::Result<Input> {
        let input = tracelore_read::read(&self.paths()?, &self.options(stored))?;
        input.reading.notes.iter().for_each(note);
        Ok(input)
    }
}
