//! The options that say how to read input files.
