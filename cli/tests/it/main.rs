//! Runs the real `argus` binary against a scripted model and against fake and real hosts.

mod actions;
mod bad_input;
mod e2e;
mod eval;
mod gate;
mod local;
mod models;
mod posting;
mod pushes;
mod reviewer;
mod server;
mod world;
