pub mod config;
pub mod local;
pub mod review;
pub mod serve;
