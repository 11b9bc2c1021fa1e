//! Searching and ranking LTL formulas.

pub mod thesis;
