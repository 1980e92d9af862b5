//! Adds balk to shells and agents, and takes it out again.

pub mod agents;
pub mod file;
