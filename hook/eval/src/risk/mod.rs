//! Scores verdicts against labels.
