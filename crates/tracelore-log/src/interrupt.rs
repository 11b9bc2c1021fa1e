//! Stopping a job that nobody waits for any more, as after Ctrl-C in Python.
//!
//! A host gives the job threads of its own and lets them [`Interrupt::listen`]. Long loops call
//! [`checkpoint`], which costs one load and does nothing on other threads.

use std::{
    cell::OnceCell,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

thread_local! {
    static HEARD: OnceCell<Interrupt> = const { OnceCell::new() };
}

/// A flag that ends the work of the threads that listen to it.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Makes this thread obey it, for the rest of its life.
    pub fn listen(&self) {
        HEARD.with(|heard| _ = heard.set(self.clone()));
    }

    /// Makes the listening threads unwind at their next [`checkpoint`].
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Unwinds, with no panic message, if this thread's job was interrupted.
#[inline]
pub fn checkpoint() {
    if HEARD.with(|heard| heard.get().is_some_and(|heard| heard.0.load(Ordering::Relaxed))) {
        std::panic::resume_unwind(Box::new(()));
    }
}
