//! All that balk stores: log, grants, sessions and snapshots.
