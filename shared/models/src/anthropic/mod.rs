//! Anthropic's Messages protocol.

mod answer;
mod request;

pub use answer::Answer;
pub use request::body;

pub const VERSION: &str = "2023-06-01";
