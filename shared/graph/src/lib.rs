//! What the code around a change defines, uses and breaks. It parses only the files that the change leads to.

pub mod broken;
mod file;
mod graph;
mod lookup;
mod pack;
mod resolve;
pub mod syntax;
mod thin;
mod words;

pub use crate::graph::{Cache, Graph};
pub use crate::lookup::{Lookup, MAX_HITS};
pub use crate::pack::{Impact, Link};
