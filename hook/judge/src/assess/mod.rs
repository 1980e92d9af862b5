//! How grave an effect is. Severity comes from the target, never from the spelling.

mod context;
mod delete;
mod flow;
mod lookalike;
pub(crate) mod names;
mod permissions;
pub(crate) mod places;
mod write;

pub(crate) use delete::Removal;
pub(crate) use lookalike::is_deceptive;
pub(crate) use permissions::Access;
pub(crate) use write::Change;
