//! Any formula as an English sentence.
