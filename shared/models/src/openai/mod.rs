//! OpenAI's chat protocol, which OpenRouter and most self-hosted servers also speak.

mod answer;
mod request;

pub use answer::Answer;
pub use request::body;
