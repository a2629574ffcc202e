//! What the code around a change defines, uses and breaks. It parses only the files that the change leads to.

mod graph;
mod resolve;
pub mod syntax;

pub use crate::graph::{Cache, Graph};
