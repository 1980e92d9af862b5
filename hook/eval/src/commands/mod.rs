//! Scores generated commands against labels.
