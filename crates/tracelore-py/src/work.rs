//! Running the library without the GIL, and without keeping Ctrl-C waiting.

use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, RecvTimeoutError},
    },
    time::Duration,
};

use pyo3::{exceptions::PyOSError, prelude::*};
use serde::Serialize;

use crate::error::refused;

const SIGNAL_TICK: Duration = Duration::from_millis(50);
/// As on the command line: formulas are walked recursively.
const STACK_BYTES: usize = 16 << 20;

/// Tells a job that nobody waits for it any more.
#[derive(Clone, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Unwinds the job, silently, if it was interrupted.
    pub fn obey(&self) {
        if self.0.load(Ordering::Relaxed) {
            resume_unwind(Box::new(()));
        }
    }
}

/// Runs a job on so many threads, or for 0 on one per core, while this one handles signals. After
/// an exception from a handler the job goes on to its next [`Interrupt::obey`] or to its end.
///
/// Each job has its own threads, because a shared pool would not survive `fork`.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    threads: usize,
    job: impl FnOnce(&Interrupt) -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
    let pool = pool.build().map_err(|error| PyOSError::new_err(error.to_string()))?;
    let (sender, receiver) = mpsc::channel();
    let interrupt = Interrupt::default();
    let heard = interrupt.clone();
    pool.spawn(move || _ = sender.send(catch_unwind(AssertUnwindSafe(|| job(&heard)))));

    let receiver = Mutex::new(receiver);
    let wait = || receiver.lock().expect("only this thread locks it").recv_timeout(SIGNAL_TICK);
    loop {
        match py.detach(wait) {
            Ok(result) => return result.unwrap_or_else(|panic| resume_unwind(panic)),
            Err(RecvTimeoutError::Disconnected) => unreachable!("the job always answers"),
            Err(RecvTimeoutError::Timeout) => {
                py.check_signals().inspect_err(|_| interrupt.0.store(true, Ordering::Relaxed))?
            }
        }
    }
}

pub fn json(value: &impl Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(refused)
}
