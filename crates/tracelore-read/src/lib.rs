//! Files to traces.
