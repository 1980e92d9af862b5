//! Benchmarks and release gates.

#![forbid(unsafe_code)]

pub mod commands;
pub mod parallel;
pub mod risk;
pub mod rows;
