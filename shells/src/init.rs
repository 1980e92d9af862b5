//! The scripts that hook balk into each shell.
