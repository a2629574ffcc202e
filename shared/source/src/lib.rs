//! Reads a change from git objects: its diff, the files on each side of it, and searches of them.
//!
//! Everything here blocks, so async callers use a blocking thread. No outside program is ever run, and nothing is
//! written to a user's repository.

mod ancestry;
mod diff;
mod error;
mod fetch;
mod files;
mod history;
mod local;
mod mentions;
mod objects;
mod search;
mod snapshot;
mod tree;
mod words;

pub use diff::FileDiff;
pub use error::SourceError;
pub use fetch::{BasePack, Manifest, Wanted, fetch};
pub use files::{BlobId, Files};
pub use history::PastChange;
pub use local::Scope;
pub use mentions::{Mention, Mentions};
pub use search::Hits;
pub use snapshot::{Entry, Side, Snapshot};
