//! Searching and ranking LTL formulas for Boolean traces.
