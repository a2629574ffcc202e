pub mod config;
pub mod local;
pub mod prompts;
pub mod review;
pub mod serve;
