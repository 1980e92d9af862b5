//! The history readers.

#![no_main]

use balk_shells::{Dialect, history};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    history::detect(file);
    for dialect in Dialect::ALL {
        let commands = history::commands(file, dialect).unwrap_or_default();
        assert!(commands.iter().all(|command| !command.trim().is_empty()));
    }
});
