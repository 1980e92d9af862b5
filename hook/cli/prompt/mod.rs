//! Asking on the terminal.
