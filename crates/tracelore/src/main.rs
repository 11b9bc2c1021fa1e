//! The `tracelore` command.

fn main() -> std::process::ExitCode {
    tracelore::cli::run(std::env::args_os()).into()
}
