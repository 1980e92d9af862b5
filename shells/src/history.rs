//! Reading the history files of the four shells.
