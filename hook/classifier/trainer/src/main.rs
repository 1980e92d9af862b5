//! Trains the classifier.

fn main() {}
