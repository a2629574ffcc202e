//! What tests run Argus against: stateful fakes, real services on loopback, and fixtures.

pub mod git;
pub mod ministack;
pub mod server;
pub mod tools;
