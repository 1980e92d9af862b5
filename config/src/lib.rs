//! Settings, their layers and trust.
