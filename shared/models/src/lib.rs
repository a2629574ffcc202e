//! Model providers and their prices.
//!
//! A [`Model`] speaks Anthropic's Messages protocol or OpenAI's chat protocol, and adapts to what its server lacks.

mod address;
mod anthropic;
mod conversation;
mod dialect;
mod error;
mod extract;
mod model;
mod openai;
mod price;
mod prompt;
mod refusal;
mod stream;

pub use conversation::{Ending, Message, Request, Response, Tool, ToolCall, ToolResult, Turn};
pub use error::ModelError;
pub use extract::extract_json;
pub use model::Model;
pub use price::price;
