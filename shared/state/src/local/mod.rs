//! State in one folder on this machine, and the job loop that runs from it.

mod blobs;
mod database;
mod disk;
mod job_loop;
mod queue;
mod secrets;
mod store;

pub use blobs::FileBlobs;
pub use job_loop::{drain, serve};
pub use queue::SqliteQueue;
pub use secrets::LocalSecrets;
pub use store::SqliteStore;
