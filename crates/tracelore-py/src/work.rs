//! Running the library without the GIL, and without keeping Ctrl-C waiting.

use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::{
        Mutex,
        mpsc::{self, RecvTimeoutError},
    },
    time::Duration,
};

use pyo3::{exceptions::PyOSError, prelude::*};
use serde::Serialize;
use tracelore::log::interrupt::Interrupt;

use crate::error::refused;

const SIGNAL_TICK: Duration = Duration::from_millis(50);
/// As on the command line: formulas are walked recursively.
const STACK_BYTES: usize = 16 << 20;

/// Runs a job on so many threads, or for 0 on one per core, while this one handles signals. After
/// an exception from a handler the job ends at its next checkpoint.
///
/// Each job has its own threads, because a shared pool would not survive `fork`.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    threads: usize,
    job: impl FnOnce() -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    let interrupt = Interrupt::default();
    let heard = interrupt.clone();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
    let pool = pool.start_handler(move |_| heard.listen()).build();
    let pool = pool.map_err(|error| PyOSError::new_err(error.to_string()))?;
    let (sender, receiver) = mpsc::channel();
    pool.spawn(move || _ = sender.send(catch_unwind(AssertUnwindSafe(job))));

    let receiver = Mutex::new(receiver);
    let wait = || receiver.lock().expect("only this thread locks it").recv_timeout(SIGNAL_TICK);
    loop {
        match py.detach(wait) {
            Ok(result) => return result.unwrap_or_else(|panic| resume_unwind(panic)),
            Err(RecvTimeoutError::Disconnected) => unreachable!("the job always answers"),
            Err(RecvTimeoutError::Timeout) => {
                py.check_signals().inspect_err(|_| interrupt.raise())?
            }
        }
    }
}

pub fn json(value: &impl Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(refused)
}
