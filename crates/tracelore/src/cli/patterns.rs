//! `tracelore patterns`.

use super::output::{Outcome, Output};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, _: &mut Output) -> anyhow::Result<Outcome> {
    anyhow::bail!("this command is not built yet")
}
