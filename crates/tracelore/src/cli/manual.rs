//! `tracelore manual`.

use std::{io::Write, path::PathBuf};

use clap::CommandFactory;
use clap_complete::Shell;

use super::output::{Outcome, Output};

/// Print the man page, or completions for a shell
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tracelore manual | man -l -\n  source <(tracelore manual --completions bash)"
)]
pub struct Args {
    /// Print completions for this shell instead
    #[arg(long, value_name = "SHELL")]
    completions: Option<Shell>,
    /// Write a page for every command into this folder instead
    #[arg(long, value_name = "FOLDER", conflicts_with = "completions")]
    pages: Option<PathBuf>,
}

pub fn run(args: Args, out: &mut Output) -> anyhow::Result<Outcome> {
    let mut command = super::Cli::command();
    if let Some(shell) = args.completions {
        // The generator panics if it cannot write, as on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut command, "tracelore", &mut script);
        out.write_all(&script)?;
    } else if let Some(folder) = args.pages {
        std::fs::create_dir_all(&folder)?;
        clap_mangen::generate_to(command, folder)?;
    } else {
        clap_mangen::Man::new(command).render(out)?;
    }
    Ok(Outcome::Fine)
}
