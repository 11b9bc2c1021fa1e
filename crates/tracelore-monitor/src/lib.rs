//! Running checks over events, calibrating them, and explaining findings.
