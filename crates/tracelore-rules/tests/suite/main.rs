//! `learn` and `mine` against independent answers.

mod learn;
mod mine;
mod plain;
mod planted;
