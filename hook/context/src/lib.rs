//! What the judge may learn about the real machine.
