//! Running checks over events, calibrating them, and explaining findings.
#![allow(dead_code)]
mod checks;
mod learn;
mod run;
mod window;
mod wording;

pub use checks::Checks;
pub use learn::{Calibration, Census, Observe, Rehearse};
